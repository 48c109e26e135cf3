"""Making a login from what a person types, and keeping passwords out of templates."""

import asyncio

import pytest

from support.crawling import template, titles
from support.loopback import Reply
from webjig import WebjigError
from webjig.authoring.preview.login import add_login, login_prompt
from webjig.authoring.preview.passwords import with_secrets
from webjig.fetch.credentials import basic_authorization

TYPED = ["'ann'", "secret('pw')"]
SCRIPTED = """<div id=app></div><script>
const show = (markup) => (app.innerHTML = markup);
show("<input id=mail type=email placeholder=Email><button id=on onclick=ask()>Go on</button>");
function ask() {
  const name = mail.value;
  show("<input id=key type=password>");
  key.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    document.cookie = `who=${name}-${key.value}`;
    location = "/item";
  };
}</script>"""


def signed_in(jig, site, password):
    jig.secrets.set("pw", password)
    body, url = template(f"{site.origin}/item"), f"{site.origin}/item"
    prompt = asyncio.run(login_prompt(body, url, jig.settings))
    assert [field.is_secret for field in prompt.fields] == [False, True]
    return asyncio.run(add_login(body, url, prompt.url, TYPED, jig.settings)).template


def test_http_authentication(jig, serve):
    def item(request):
        is_known = request.headers.get("authorization") == basic_authorization("ann:right")
        return (
            "<h1>Jug</h1>" if is_known else Reply("no", 401, headers={"WWW-Authenticate": 'Basic realm="a"'})
        )

    site = serve({"/item": item})
    with pytest.raises(WebjigError, match="did not accept"):
        signed_in(jig, site, "wrong")
    jig.templates.add(signed_in(jig, site, "right"))
    jig.crawl()
    assert titles(jig) == ["Jug"]


def test_a_form_that_a_script_draws_in_two_steps_in_a_browser(jig, serve):
    def item(request):
        return (
            "<h1>Jug</h1>"
            if "who=ann-right" in request.headers.get("cookie", "")
            else "<a href=/enter>Log in</a>"
        )

    body = signed_in(jig, site := serve({"/item": item, "/enter": SCRIPTED}), "right")
    assert [record["title"] for record in jig.try_template(body, f"{site.origin}/item").records] == ["Jug"]
    assert "enter" in body["login"]["check"]


def test_every_typed_password_becomes_a_secret():
    steps = [
        {"do": "fill", "css": "#user", "value": "'ann'"},
        {"do": "fill", "css": "[type=password]", "value": r"'it\'s'"},
        {"do": "open", "url": "'/'", "json": '{"pin": 1234, "passengers": 2}'},
    ]
    body, stored = template("http://ann:a%40b@a.example/", script=steps, headers={"X-Api-Key": "k"}), []
    moved = with_secrets(body, lambda value: stored.append(value) or f"s{len(stored)}")
    assert stored == ["a@b", "k", "it's", "1234"]
    assert (moved["seeds"], moved["auth"]) == (
        ["http://a.example/"],
        {"user": "ann", "password": {"expr": "secret('s1')"}},
    )
    assert moved["script"][2]["json"] == """{"pin": secret('s4'), "passengers": 2}"""
    assert moved["script"][0] == steps[0]
