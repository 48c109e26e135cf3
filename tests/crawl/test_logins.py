import sqlite3
import threading
from urllib.parse import parse_qs

import pytest

from support.crawling import item_pages, links, template, titles, webjig
from support.loopback import Reply

PASSWORD = "p&ss wörd=1"
FORM = '<form method="post"><input type="hidden" name="csrf" value="t"><input name="pw"><button>Go</button></form>'
STEPS = {
    "static": [{"do": "open", "from_form": "form", "form": "{'pw': secret('PW')}"}],
    "browser": [
        {"do": "fill", "css": "[name=pw]", "value": "secret('PW')"},
        {"do": "click", "css": "button"},
    ],
}


class Club:
    """Its sessions end after so many pages."""

    def __init__(self, items, lasts):
        self.items, self.lasts, self.sessions, self.lock = items, lasts, [], threading.Lock()

    def __call__(self, request):
        with self.lock:
            if request.path == "/login":
                if parse_qs(request.body.decode()) != {"csrf": ["t"], "pw": [PASSWORD]}:
                    return FORM
                self.sessions.append(self.lasts)
                return Reply("Welcome", headers={"Set-Cookie": f"s={len(self.sessions) - 1}"})
            session = request.headers.get("Cookie", "")[2:]
            if not session or not self.sessions[int(session)]:
                return Reply("", 302, headers={"Location": "/login"})
            self.sessions[int(session)] -= 1
        return f'<p id="me"><h1>{request.path}</h1>' + item_pages(self.items)["/"] + links("/logout")


def member(site, fetch="static", **keys):
    login = {"url": f"{site.origin}/login", "steps": STEPS[fetch], "check": "css('#me') != null"}
    return template(site.origin, login=login, fetch=fetch, **keys)


@pytest.fixture
def club(serve, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_PW", PASSWORD)

    def open_club(items, lasts=1000):
        members = Club(items, lasts)
        return members, serve({"/robots.txt": "User-agent: *\nDisallow: /login", "*": members})

    return open_club


def test_one_login_serves_all_workers_and_no_secret_is_stored(jig, club):
    members, site = club(30)
    jig.templates.add(member(site))
    jig.crawl(workers=2, per_host=6, max_pages=10)
    assert jig.crawl(workers=2, per_host=6).records["new"] == 30
    assert (len(members.sessions), "/logout" in site.hits) == (1, False)
    assert "wörd" not in "".join(sqlite3.connect("webjig.db").iterdump())


def test_it_signs_in_again_whenever_the_session_ends(jig, club):
    members, site = club(40, lasts=7)
    jig.templates.add(member(site))
    summary = jig.crawl(workers=2, per_host=6)
    assert (summary.failures, summary.skipped) == ({}, {})
    assert titles(jig) == sorted(f"/item/{n}" for n in range(40))
    assert len(members.sessions) == 6


def test_a_browsers_login_serves_static_templates_too(jig, club):
    members, site = club(4, lasts=3)
    jig.templates.add(
        member(site, "browser", pattern="/item/[01]"), template(name="static", pattern="/item/[23]")
    )
    assert jig.crawl().records["new"] == 4
    assert "webjig" in site.log[-1].headers["User-Agent"]
    assert len(members.sessions) == 2


def test_a_wrong_password_is_tried_three_times_and_fails_the_crawl(jig, club, monkeypatch):
    _, site = club(3)
    jig.templates.add(member(site))
    monkeypatch.setenv("WEBJIG_SECRET_PW", "wrong-one")
    said = webjig("crawl", "--delay", 0, status=1).stderr
    assert "not signed in" in said
    assert "wrong-one" not in said
    assert sum(request.method == "POST" for request in site.log) == 3


def test_a_missing_secret_is_told_before_any_request(jig, club, monkeypatch):
    _, site = club(3)
    jig.templates.add(member(site))
    monkeypatch.delenv("WEBJIG_SECRET_PW")
    assert "WEBJIG_SECRET_PW" in webjig("crawl", status=2).stderr
    assert site.log == []


def test_a_failed_login_costs_only_its_site(jig, serve, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_PW", PASSWORD)
    closed = serve({"/login": "<p>no form"}, "127.0.0.2")
    jig.templates.add(member(closed, name="closed", pattern="nothing"), template(serve(item_pages(2)).origin))
    summary = jig.crawl()
    assert (summary.failures, summary.records["new"]) == ({"login failed": 1}, 2)
