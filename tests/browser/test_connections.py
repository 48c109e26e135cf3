"""TLS, authentication, proxies, headers and cookies: the same in both fetch modes."""

import hashlib
import socket
import ssl
import urllib.request

import pytest

from browser.conftest import Rig
from support.loopback import Reply
from support.socks import SocksServer
from support.tls import TlsSite, certificate, openssl, server_context
from webjig.fetch.contract import FetchError
from webjig.fetch.credentials import Account
from webjig.language.runtime.request import Request
from webjig.page.urls import site_of

PAGES = {"/": "<h1>Here</h1>"}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    certificate(folder, "root")
    certificate(folder, "stranger")
    return folder


@pytest.fixture(scope="module")
def rig(keys):
    trusting = Rig(timeout=30, retries=0, ca_file=keys / "root.pem")
    yield trusting
    trusting.close()


@pytest.fixture(params=["static", "browser"])
def get(request, rig):
    def fetch(url, **more):
        if request.param == "browser":
            return rig.page(Request(url, **more), reads_cookies=True)
        return rig.run(rig.http.fetch(Request(url, **more), rig.throttle))

    return fetch


@pytest.fixture
def secure(rig, stack):
    def start(context):
        site = stack.enter_context(TlsSite(PAGES, context))
        return rig.trust(site) + "/"

    return start


def heading(page):
    return page.tree.select_one("h1").text


@pytest.mark.parametrize("ciphers", ["AES256-GCM-SHA384", "AES128-SHA", "ECDHE-RSA-AES256-SHA"])
def test_an_old_tls_server(get, keys, secure, ciphers):
    context = server_context(keys, signer="root")
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(ciphers)
    assert heading(get(secure(context))) == "Here"


def short_chain(keys, serve, signer, offered):
    """A server that sends its own certificate alone, and names a place that has the `offered` one."""
    authority = serve({})
    authority.pages = {"/issuer": Reply(offered, type="application/pkix-cert")}
    return server_context(
        keys, "short", signer, "-addext", f"authorityInfoAccess=caIssuers;URI:{authority.origin}/issuer"
    )


def der(file):
    return ssl.PEM_cert_to_DER_cert(file.read_text())


def test_missing_intermediates_are_fetched(get, keys, serve, secure):
    upper = certificate(keys, "upper", "-CA", "root.pem", "-CAkey", "root.key")
    place = serve({"/upper": Reply(der(upper), type="application/pkix-cert")}).origin
    certificate(
        keys,
        "lower",
        "-CA",
        "upper.pem",
        "-CAkey",
        "upper.key",
        "-addext",
        f"authorityInfoAccess=caIssuers;URI:{place}/upper",
    )
    openssl(keys, "crl2pkcs7 -nocrl -certfile lower.pem -outform DER -out lower.p7c")
    url = secure(short_chain(keys, serve, "lower", (keys / "lower.p7c").read_bytes()))
    assert heading(get(url)) == "Here"


@pytest.mark.parametrize("name", ["stranger", "middle", "STRANGER"])
def test_a_fetched_certificate_is_never_trusted_by_itself(rig, keys, serve, secure, name):
    """Neither a root, nor an intermediate of an unknown root, nor one that OpenSSL takes for its own issuer."""
    if name != "stranger":
        certificate(
            keys,
            name,
            "-CA",
            "stranger.pem",
            "-CAkey",
            "stranger.key",
            "-addext",
            "authorityKeyIdentifier=none",
        )
    url = secure(short_chain(keys, serve, name, der(keys / f"{name}.pem")))
    with pytest.raises(FetchError, match="TLS certificate not trusted"):
        rig.run(rig.http.fetch(Request(url), rig.throttle))


def digest_site(algorithm, more=""):
    def digest(*parts):
        return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

    def answer(request):
        scheme, _, rest = request.headers.get("Authorization", "").partition(" ")
        if scheme == "Digest":
            given = urllib.request.parse_keqv_list(urllib.request.parse_http_list(rest))
            key, asked = digest("me", "a, b", "pw"), digest(request.method, request.path)
            if given["response"] == digest(key, "n1", given["nc"], given["cnonce"], "auth", asked):
                return PAGES["/"]
        challenge = f'{more}Digest realm="a, b", nonce="n1", qop="auth", opaque="o", algorithm={algorithm}'
        return Reply("", 401, headers={"WWW-Authenticate": challenge})

    return answer


def basic_site(request):
    if request.headers["Authorization"] == "Basic bWU6cHc=":
        return PAGES["/"]
    return Reply("", 401, headers={"WWW-Authenticate": 'Basic realm="x"'})


@pytest.mark.parametrize(
    "answer", [basic_site, digest_site("MD5"), digest_site("SHA-256")], ids=["basic", "MD5", "SHA-256"]
)
def test_authentication(get, rig, serve, monkeypatch, answer):
    site, wrong, other = (serve({"*": answer}) for _ in range(3))
    for each, password in ((site, "pw"), (wrong, "no")):
        monkeypatch.setitem(rig.session.site_accounts, site_of(each.origin + "/"), Account("me", password))
    assert [heading(get(f"{site.origin}/{path}")) for path in ("?a=b%20c", "next")] == ["Here"] * 2
    assert [seen.headers["Authorization"] is None for seen in site.log] == [True, False, False]
    for each, requests in ((wrong, 2), (other, 1)):
        with pytest.raises(FetchError, match="HTTP 401"):
            get(each.origin + "/")
        assert len(each.log) == requests


def test_a_password_in_a_url_answers_a_digest_challenge_too(get, serve):
    assert heading(get(serve({"*": digest_site("MD5")}).origin + "/", userinfo="me:pw")) == "Here"


def test_socks_proxies_are_used_in_turn_and_a_dead_one_is_passed_over(get, rig, keys, stack, monkeypatch):
    context = server_context(keys, signer="root")
    sites = [stack.enter_context(TlsSite(PAGES, context)) for _ in range(4)]
    live = [stack.enter_context(SocksServer(*sites)) for _ in range(2)]
    dead = stack.enter_context(socket.socket())
    dead.bind(("127.0.0.1", 0))
    monkeypatch.setattr(
        rig.session, "proxy", [f"http://127.0.0.1:{dead.getsockname()[1]}", *(each.url for each in live)]
    )
    urls = [
        rig.trust(site) + "/" if number % 2 else rig.trust(site).replace("https", "http") + "/"
        for number, site in enumerate(sites)
    ]
    assert [heading(get(url)) for url in urls] == ["Here"] * 4
    assert all(each.log for each in live)
    assert {port for each in live for _, port in each.log} >= {site.server_port for site in sites}


def test_a_socks_proxys_refusal_is_told_without_its_password(get, rig, serve, stack, monkeypatch):
    site = serve(PAGES)
    monkeypatch.setattr(
        rig.session, "proxy", stack.enter_context(SocksServer(site)).url.replace("p%40ss", "hunter22")
    )
    with pytest.raises(FetchError, match="proxy failed") as raised:
        get(site.origin + "/")
    assert ("hunter22" in str(raised.value), site.log) == (False, [])


def test_the_proxy_variables_count_only_when_asked_for(get, rig, serve, monkeypatch):
    proxy = serve({"*": "<h1>Proxy</h1>"})
    first, second, exempt = (serve(PAGES, f"127.0.0.{number}").origin + "/" for number in (1, 1, 2))
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", "127.0.0.2")
    assert heading(get(first)) == "Here"
    monkeypatch.setattr(rig.session, "proxy", "env")
    assert [heading(get(url)) for url in (second, exempt)] == ["Proxy", "Here"]


def test_repeated_headers(get, serve):
    headers = {"content-type": "text/html", "Link": "<a>", "link": "<b>", "ETag": '"1"', "etag": '"2"'}
    body = Reply("<h1>5 €</h1>".encode("iso-8859-15"), type="text/html; charset=iso-8859-15", headers=headers)
    page = get(serve({"/": body}).origin + "/")
    assert (heading(page), page.headers["link"], page.headers["etag"]) == ("5 €", "<a>, <b>", '"1"')


def test_a_cookie_goes_back_byte_for_byte(get, serve, request):
    sent = "town=K\xf6ln; word=" + "né".encode().decode("latin-1")
    first, second = sent.split("; ")
    host = "127.0.0.5" if "static" in request.node.name else "127.0.0.6"
    site = serve({"/": Reply("<p>", headers={"Set-Cookie": first, "set-cookie": second}), "*": "<p>"}, host)
    get(site.origin + "/")
    get(site.origin + "/next")
    get(site.origin + "/form", method="POST", body=b"\xef\x9f\xb6")
    assert [seen.headers["Cookie"] for seen in site.log[1:]] == [sent] * 2
    assert site.log[-1].body == b"\xef\x9f\xb6"


def test_cookie_sessions_are_apart_also_over_tls(get, rig, keys, stack, request):
    def answer(seen):
        return Reply(f"<h1>{seen.headers['Cookie']}</h1>", headers={"Set-Cookie": f"path={seen.path}"})

    url = rig.trust(stack.enter_context(TlsSite({"*": answer}, server_context(keys, signer="root"))))
    one, two = (f"{request.node.name} {number}" for number in (1, 2))
    pages = [get(f"{url}/{path}", session=name) for path, name in (("a", one), ("b", two), ("c", one))]
    assert [(heading(page), page.cookies) for page in pages] == [
        ("None", "path=/a"),
        ("None", "path=/b"),
        ("path=/a", "path=/c"),
    ]
    assert "path=" not in rig.session.cookies.header(url + "/")
