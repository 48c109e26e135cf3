from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from support.crawling import EMIT, extract, item_pages, template, webjig
from support.services import wait_until


def test_other_sites_and_strangers_are_turned_away(studio, start_studio):
    own = requests.get(f"{studio}/api/templates", headers={"origin": studio})
    assert (own.status_code, "default-src 'self'" in own.headers["content-security-policy"]) == (200, True)
    for headers in (
        {"host": "shop.example"},
        {"origin": "http://shop.example"},
        {"origin": "null"},
        {"sec-fetch-site": "same-site"},
    ):
        assert requests.get(f"{studio}/api/templates", headers=headers).status_code == 403
    assert "WEBJIG_TOKEN" in webjig("serve", "--host", "0.0.0.0", status=2).stderr
    guarded = start_studio("--token", "long-enough").origin
    for headers, wanted in (
        ({}, 401),
        ({"authorization": "Bearer wrong"}, 401),
        ({"authorization": "Bearer long-enough"}, 200),
    ):
        assert requests.get(f"{guarded}/api/templates", headers=headers).status_code == wanted
    with requests.Session() as visitor:
        assert visitor.get(f"{guarded}/?token=long-enough").url == f"{guarded}/"
        assert visitor.get(f"{guarded}/api/templates").ok


def test_a_browsers_cookie_is_useless_to_another_service_on_the_host(start_studio):
    studio = start_studio("--token", "long-enough").origin
    reply = requests.get(
        f"{studio}/?token=long-enough", headers={"accept": "text/html"}, allow_redirects=False
    )
    (cookie,), key = reply.cookies.values(), reply.headers["location"].removeprefix("/#session=")
    assert "long-enough" not in cookie
    for headers, wanted in (
        ({}, 401),
        ({"authorization": f"Bearer {cookie}"}, 401),
        ({"x-webjig-session": cookie}, 401),
        ({"x-webjig-session": key}, 200),
    ):
        assert (
            requests.get(f"{studio}/api/templates", cookies=reply.cookies, headers=headers).status_code
            == wanted
        )


def test_the_api_reads_no_file_of_the_server(studio, tmp_path):
    (tmp_path / "t.json").write_text('{"name": "t", "url_pattern": ".", "script": []}')
    assert (
        requests.post(f"{studio}/api/templates", json={"templates": ["t.json"], "over": {}}).status_code
        == 400
    )
    assert requests.post(f"{studio}/api/views", json={"url": f"file://{tmp_path}/t.json"}).status_code == 400


@pytest.mark.parametrize("over", [0, 1])
def test_of_several_who_save_at_once_one_wins(start_studio, database_url, over):
    api = f"{start_studio('--db', database_url).origin}/api/templates"
    if over:
        requests.post(api, json={"templates": [template()], "over": {}}).raise_for_status()

    def save(number):
        return requests.post(
            api, json={"templates": [template(description=str(number))], "over": {"items": over}}
        ).status_code

    with ThreadPoolExecutor(6) as people:
        assert sorted(people.map(save, range(6))) == [200] + [409] * 5


def test_a_crawl_outlives_the_server(start_studio, jig, serve):
    jig.templates.add(template(serve(item_pages(8)).origin))
    server = start_studio()
    requests.post(f"{server.origin}/api/runs", json={"delay": 0.2}).raise_for_status()
    server.kill()
    wait_until(lambda: jig.runs.list()[0].state == "finished")
    assert jig.runs.list()[0].records["total"] == 8


def test_no_call_that_schemathesis_makes_breaks_the_api(studio, jig, serve):
    site = serve(item_pages(3))
    body = template(site.origin, script=[extract(title="//h1"), EMIT])
    jig.templates.add(body)
    jig.crawl(archive=True)
    view = requests.post(f"{studio}/api/views", json={"url": f"{site.origin}/item/0"}).json()["id"]
    real = {"name": "items", "view": view, "run": 1, "record": next(jig.records.iterate())["_id"]}
    checks = [
        not_a_server_error,
        status_code_conformance,
        content_type_conformance,
        response_schema_conformance,
    ]
    operations = [
        result.ok() for result in schemathesis.openapi.from_url(f"{studio}/openapi.json").get_all_operations()
    ]
    statuses = set()
    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
        cases = operation.as_strategy() | operation.as_strategy(
            generation_mode=schemathesis.GenerationMode.NEGATIVE
        )

        @given(cases, st.booleans())
        @settings(
            max_examples=2 if operation.label in ("POST /api/runs", "POST /api/scrapes") else 7,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        )
        def call(case, is_real):
            if is_real and isinstance(case.path_parameters, dict):
                case.path_parameters |= {
                    name: real[name] for name in case.path_parameters.keys() & real.keys()
                }
            if isinstance(case.body, dict):  # the studio fetches what these name
                case.body |= {"url": site.origin, "like": []} if case.path == "/api/views" else {}
                case.body |= {"url": site.origin, "delay": 0} if case.path == "/api/scrapes" else {}
                case.body |= {"url": site.origin} if case.path in ("/api/notifications", "/api/sinks") else {}
                case.body |= {"url": site.origin, "form_url": site.origin} if "/login" in case.path else {}
                case.body |= {"seeds": None} if case.path == "/api/schedules" else {}
                case.body |= {"template": body} if is_real and "template" in case.body else {}
            statuses.add(case.call_and_validate(checks=checks, timeout=120).status_code)

        call()
    assert len(operations) > 30
    assert statuses >= {200, 400, 422}
