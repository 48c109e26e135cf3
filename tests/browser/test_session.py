"""Cookies, headers, secrets, the address guard, proxies and TLS."""

import ssl
import subprocess

import pytest

from support.loopback import Reply, Site
from webjig.errors import StepError
from webjig.fetch.contract import FetchError, Refused
from webjig.fetch.cookies import parse_cookie
from webjig.language.runtime.request import Request
from webjig.language.runtime.secrets import placeholder
from webjig.page.urls import site_of


def test_cookies_pass_both_ways_with_their_deletions(rig, serve):
    pages = {
        "/": lambda request: f"<h1>{request.headers.get('Cookie')}</h1>",
        "/set": Reply(
            "<script>document.cookie = 'script=3'</script>", headers={"Set-Cookie": "jar=; Max-Age=0"}
        ),
    }
    url, jar = serve(pages, "127.0.0.3").origin + "/", rig.session.cookies
    jar.adopt([parse_cookie("jar=1; Max-Age=900", url)])
    assert rig.heading(url) == "jar=1"
    assert rig.heading(Request(url, headers={"cookie": "own=2", "host": "x"})) == "own=2; jar=1"
    assert jar.take_changes() == []
    rig.page(url + "set")
    assert jar.header(url) == "script=3"
    jar.adopt([parse_cookie("script=; Max-Age=0", url)])
    assert rig.heading(url) == "None"


def test_headers_reach_their_site_and_no_other(rig, serve, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_key", "open sesame")
    other = serve({"*": "<h1>Other</h1>"})
    away = Reply("", 302, headers={"Location": other.origin + "/redirected"})
    script = f"fetch('/api'); fetch('/away', {{mode: 'no-cors'}}); fetch('{other.origin}/direct')"
    own = serve({"/": f"<script>{script}</script>", "/api": "", "/away": away})
    monkeypatch.setitem(rig.session.site_headers, site_of(own.origin + "/"), {"X-Key": placeholder("key")})
    monkeypatch.setitem(rig.session.site_secrets, site_of(own.origin + "/"), {"key"})
    rig.page(own.origin + "/")
    rig.page(Request(own.origin + "/away", headers={"X-Own": "1"}))
    assert [request.headers["X-Key"] for request in own.log] == ["open sesame"] * 4
    assert [(request.headers["X-Key"], request.headers["X-Own"]) for request in other.log] == [
        (None, None)
    ] * 3
    assert {request.headers["User-Agent"] for request in own.log + other.log} == {"webjig-test"}


def test_a_secret_is_typed_only_on_its_site(rig, serve, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_word", "sesame")
    other = serve({"/": "<input>"})
    own = serve(
        {
            "/": f"<form action=/in><input name=w><button></button></form><iframe src={other.origin}>",
            "/in": "",
        }
    )
    monkeypatch.setitem(rig.session.site_secrets, site_of(own.origin + "/"), {"word"})

    async def work(tab):
        async with tab.frame(tab.page.tree.select_one("iframe")):
            with pytest.raises(StepError, match="the secret 'word' is not for"):
                await tab.fill(tab.page.tree.select_one("input"), placeholder("word"))
        await tab.fill(tab.page.tree.select_one("input"), placeholder("word"))
        await tab.click(tab.page.tree.select_one("button"))
        return tab.page.url

    assert "sesame" not in rig.within(own.origin + "/", work) + str(rig.throttle.permits)
    assert own.log[-1].path == "/in?w=sesame"


def test_nothing_reaches_an_address_that_was_not_named(rig, serve):
    inner = serve({"*": "<h1>Inner</h1>"}, "127.0.0.4", trusted=False)
    to = inner.origin
    markup = f"""<script src={to}/script></script><iframe src={to}/frame></iframe><img src={to}/image>
    <button onclick="window.open('{to}/pop-up')"></button><script>
    fetch("{to}/fetch"); fetch("/away"); navigator.sendBeacon("{to}/beacon");
    const code = new Blob([`fetch("{to}/worker").catch(() => postMessage(1))`]);
    new Worker(URL.createObjectURL(code)).onmessage = ended;
    new WebSocket("{to.replace("http", "ws")}/socket").onclose = ended;
    function ended() {{ document.body.append(document.createElement("hr")) }}</script>"""
    outer = serve({"/": markup, "/away": Reply("", 302, headers={"Location": to + "/redirect"})})
    steps = {"do": "wait", "xpath": "//hr[2]"}, {"do": "click", "css": "button"}
    assert rig.output(outer.origin + "/", *steps, load=frozenset({"images"})).problems == []
    for url in (outer.origin + "/away", to + "/"):
        with pytest.raises(Refused, match="non-public address"):
            rig.page(url)
    assert inner.log == []


def test_a_closed_port_is_worth_a_retry(rig):
    with Site({}) as site:
        url = rig.trust(site) + "/"
    with pytest.raises(FetchError, match="can't connect") as caught:
        rig.page(url)
    assert caught.value.retry


def test_a_sites_proxy_is_used(rig, serve, monkeypatch):
    site, proxy = serve({}), serve({"*": "<h1>Proxied</h1>"}, trusted=False)
    address = proxy.origin.replace("//", "//me:pass@")
    monkeypatch.setitem(rig.session.site_proxies, site_of(site.origin + "/"), address)
    assert [rig.heading(f"{site.origin}/{path}") for path in "ab"] == ["Proxied"] * 2
    assert [request.path for request in proxy.log] == [f"{site.origin}/a", f"{site.origin}/b"]
    assert (proxy.log[0].headers["Proxy-Authorization"], site.log) == ("Basic bWU6cGFzcw==", [])


def test_tls_is_verified_unless_the_user_says_otherwise(rig, own_rig, tmp_path):
    def openssl(name: str, *more: str) -> None:
        command = (
            f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
        )
        subprocess.run([*command.split(), *more], cwd=tmp_path, check=True, capture_output=True)

    def secure_site(name: str, *signer: str) -> Site:
        openssl(
            name, *signer, "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / f"{name}.pem", tmp_path / f"{name}.key")
        site = Site({"/": f"<h1>{name}</h1>"})
        site.socket = context.wrap_socket(site.socket, server_side=True, do_handshake_on_connect=False)
        site.origin = site.origin.replace("http", "https")
        return site

    openssl("ca")
    with (
        secure_site("signed", "-CA", "ca.pem", "-CAkey", "ca.key") as signed,
        secure_site("excused") as excused,
        secure_site("unknown") as unknown,
    ):
        told = own_rig(ca_file=tmp_path / "ca.pem", unverified_sites={site_of(excused.origin + "/")})
        for browser, site in ((rig, signed), (told, unknown)):
            with pytest.raises(FetchError, match="TLS"):
                browser.page(browser.trust(site) + "/")
        assert [told.heading(told.trust(site) + "/") for site in (signed, excused)] == ["signed", "excused"]
        with pytest.raises(FetchError, match="TLS"):
            told.page(unknown.origin + "/")
