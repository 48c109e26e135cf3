"""Headers, secrets and passwords reach the sites that they are meant for, and nothing else."""

import gzip
import json
import stat
from pathlib import Path

import pytest

from support.crawling import EMIT, extract, item_pages, links, template, titles, webjig
from support.loopback import Reply
from support.tls import TlsSite, certificate, server_context

MODES = pytest.mark.parametrize("fetch", ["static", "browser"])


@MODES
def test_what_is_meant_for_https_is_not_sent_over_http(jig, stack, tmp_path, monkeypatch, fetch):
    monkeypatch.setenv("WEBJIG_SECRET_KEY", "hunter22")
    authority = certificate(tmp_path, "ca")
    site = stack.enter_context(TlsSite({}, server_context(tmp_path, signer="ca")))
    site.pages = {
        "/": links(f"{site.plain}/item/clear-link", "/item/away", "/item/safe"),
        "/item/away": Reply("", 302, headers={"Location": f"{site.plain}/item/clear-redirect"}),
        "*": "<h1>Item</h1>",
    }
    leak = {"do": "follow", "url": f"'{site.plain}/item/clear-form'", "form": "{'key': secret('KEY')}"}
    jig.templates.add(
        template(
            site.origin.replace("//", "//me:pw@"),
            headers={"X-Key": {"expr": "secret('KEY')"}},
            script=[extract(title="//h1"), EMIT, leak],
            links="site",
            fetch=fetch,
        )
    )
    summary = jig.crawl(ca_file=str(authority), robots=False)
    password = "Basic bWU6cHc=" if fetch == "static" else None  # a browser waits to be asked
    assert {seen.path: (seen.headers["X-Key"], seen.headers["Authorization"]) for seen in site.log} == {
        **dict.fromkeys(["/", "/item/away", "/item/safe"], ("hunter22", password)),
        **dict.fromkeys(["/item/clear-link", "/item/clear-redirect"], (None, None)),
    }
    assert summary.failures == {"secret withheld": 1}


@MODES
def test_a_password_in_a_url_is_sent_and_shown_nowhere(jig, serve, fetch):
    pages = {"/": links("/item/1", "/item/missing"), "/item/1": f"<h1>One</h1>{links('/item/1')}"}

    def guarded(request):
        if request.headers["Authorization"] != "Basic bWU6aHVudGVyMjI=":
            return Reply("", 401, headers={"WWW-Authenticate": "Basic"})
        return pages.get(request.path, Reply("", 404))

    site = serve({"*": guarded, "/open": lambda request: links(written)})
    written = site.origin.replace("//", "//me:hunter22@")
    seed = written if fetch == "browser" else f"{site.origin}/open"  # in a seed, or in a link
    jig.templates.add(template(seed, script=[extract(title="//h1", url="//a/@href"), EMIT], fetch=fetch))
    said = webjig("crawl", "--delay", 0, "--workers", 1, "--archive", "--log", "log", "--json")
    records = list(jig.records.iterate())
    assert [record["_url"] for record in records] == [f"{site.origin}/item/1"]
    (archived,) = Path("archive").iterdir()
    archive = gzip.decompress(archived.read_bytes()).replace(
        links(written).encode(), b""
    )  # the site's own text
    shown = [said.stdout, said.stderr, json.dumps(records), Path("log").read_text()]
    assert "hunter22" not in f"{shown} {archive}"
    files = [archived, *Path().glob("webjig.db"), *Path().glob("webjig.db-wal")]
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600] * 3


def test_trying_a_url_sends_its_password_and_does_not_show_it(serve):
    site = serve({"/item": lambda request: f"<h1>{request.headers['Authorization']}</h1>"})
    Path("t.json").write_text(json.dumps(template()))
    said = webjig("template", "try", "t.json", site.origin.replace("//", "//me:hunter22@") + "/item")
    assert "Basic bWU6aHVudGVyMjI=" in said.stdout
    assert "hunter22" not in said.stdout + said.stderr


def test_public_only_withdraws_the_trust_in_seeds(jig, serve):
    site = serve(item_pages(1))
    jig.templates.add(template(site.origin))
    assert jig.crawl(public_only=True).skipped == {"non-public address": 1}
    assert site.log == []
    jig.crawl(public_only=True, allow_addresses=[site.origin[7:]])
    assert titles(jig) == ["0"]


@pytest.mark.parametrize(
    ("step", "is_literal"),
    [
        ({"do": "open", "from_form": "form", "form": "{'user': 'me', 'password': 'hunter22'}"}, True),
        ({"do": "open", "url": "'/in'", "json": '{"pwd": "hunter22"}'}, True),
        ({"do": "fill", "css": "[type=password]", "value": "'hunter22'"}, True),
        ({"do": "open", "from_form": "form", "form": "{'user': 'me', 'password': secret('PW')}"}, False),
        ({"do": "fill", "css": "#user", "value": "'me'"}, False),
    ],
)
def test_a_password_that_is_written_out_in_a_login_is_warned_of(jig, step, is_literal):
    login = {"url": "https://shop.example/in", "steps": [step]}
    (added,) = jig.templates.add(template("https://shop.example/item", login=login, fetch="browser"))
    assert ["secret('NAME')" in warning for warning in added.warnings] == [True] * is_literal


def test_chromium_inherits_no_secret(jig, serve, monkeypatch):
    from webjig.fetch.browser.install import find_browser

    monkeypatch.setenv("WEBJIG_SECRET_KEY", "hunter22")
    wrapper = Path("chromium").absolute()
    wrapper.write_text(f'#!/bin/sh\nenv > {wrapper}.env\nexec {find_browser(None)} "$@"\n')
    wrapper.chmod(0o700)
    jig.templates.add(template(serve(item_pages(1)).origin + "/item/0", fetch="browser"))
    assert jig.crawl(browser=str(wrapper)).records["new"] == 1
    assert "PATH=" in (environment := Path("chromium.env").read_text())
    assert "WEBJIG" not in environment
