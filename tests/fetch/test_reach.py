"""Where requests may go, and what they take along."""

import itertools
import socket
import ssl
import subprocess
import threading
from pathlib import Path

import pytest

from support.loopback import Reply, Site
from webjig import limits
from webjig.fetch.contract import FetchError, Refused
from webjig.fetch.cookies import MAX_PER_DOMAIN, MAX_SIZE, CookieJar, parse_cookie
from webjig.fetch.guard import AddressGuard, is_public
from webjig.language.runtime.secrets import placeholder
from webjig.page.urls import site_of

NOT_PUBLIC = ["0.0.0.0", "127.1.2.3", "10.0.0.1", "172.31.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1"]
NOT_PUBLIC += [
    "192.0.0.9",
    "198.18.0.1",
    "224.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "fe80::1%lo",
    "fd00::1",
]
NOT_PUBLIC += ["::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "2001::1", "fec0::1", "ff02::1"]


def moved(url: str, status: int = 302) -> Reply:
    return Reply("", status, headers={"Location": url})


def test_address_ranges():
    assert [address for address in NOT_PUBLIC if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "172.32.0.1", "2606:4700::1", "::ffff:93.184.216.34"]))


def test_what_the_user_allows():
    guard = AddressGuard(["10.1.0.0/16", "intranet:81", "wiki"])
    assert guard.permits("any", 1, "10.1.2.3") and not guard.permits("any", 1, "10.2.0.1")
    assert guard.permits("intranet", 81, "10.2.0.1") and not guard.permits("intranet", 82, "10.2.0.1")
    assert guard.permits("wiki", 82, "10.2.0.1")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_no_spelling_of_loopback_reaches_another_port(client, host):
    other = client.serve({"*": "private"}, trusted=False)
    site = client.serve({"/": moved(f"http://{host}:{other.server_port}/")})
    for get in (client.fetch, client.download):
        with pytest.raises(Refused, match="--allow-address"):
            get(site.origin + "/")
    assert other.log == []


def test_headers_and_secrets_stay_on_their_site(client, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_key", "hunter22")
    other = client.serve({"*": "ok"})
    site = client.serve({"/": moved(other.origin, 307), "/echo": moved("/in?k=hunter22"), "/in": "ok"})
    own = site_of(site.origin + "/")
    client.session.site_headers[own] = {"x-key": placeholder("key")}
    client.session.site_secrets[own] = {"key"}
    client.fetch(site.origin + "/", headers={"authorization": "a"})
    with pytest.raises(FetchError, match="secret withheld"):
        client.fetch(site.origin + "/", method="POST", body=placeholder("key").encode(), secrets=("key",))
    assert site.log[0].headers["x-key"] == "hunter22"
    assert [(seen.headers["x-key"], seen.headers["authorization"]) for seen in other.log] == [(None, None)]
    assert "hunter22" not in client.fetch(site.origin + "/echo").url
    assert site.log[-1].path == "/in?k=hunter22"


def test_a_urls_user_and_password_are_sent_as_a_header(client):
    site = client.serve({"/": "ok"})
    client.fetch(site.origin.replace("//", "//a:b@") + "/")
    assert site.log[0].headers["authorization"] == "Basic YTpi"


@pytest.fixture
def secure(client, tmp_path):
    """A site with a certificate of its own making: its URL, and the certificate."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    site = Site({"/": "secure"})
    site.socket = context.wrap_socket(site.socket, server_side=True)
    client.session.guard.trust("127.0.0.1", site.server_port)
    with site:
        yield f"https://127.0.0.1:{site.server_port}/", certificate


def test_tls_is_verified_unless_the_user_says_otherwise(client, secure):
    url, certificate = secure
    with pytest.raises(FetchError, match="ca_file") as caught:
        client.fetch(url)
    assert not caught.value.retry
    client.session.unverified_sites = {site_of(url)}
    assert client.fetch(url).text == "secure"
    client.session.unverified_sites, client.session.ca_file = set(), certificate
    assert client.fetch(url).text == "secure"


def test_a_proxy_is_asked_only_for_what_the_guard_allows(client):
    proxy, other = client.serve({"*": "proxied"}, trusted=False), client.serve({}, trusted=False)
    site = client.serve({})
    client.session.proxy = proxy.origin.replace("//", "//a:b@")
    assert client.fetch(site.origin + "/").text == "proxied"
    with pytest.raises(Refused):
        client.fetch(f"http://localhost:{other.server_port}/")
    assert [(r.path, r.headers["proxy-authorization"]) for r in proxy.log] == [
        (site.origin + "/", "Basic YTpi")
    ]


def test_https_goes_through_a_proxys_tunnel(client, secure):
    url, client.session.ca_file = secure
    asked = []

    def copy(source, target):
        while piece := source.recv(65536):
            target.sendall(piece)

    def tunnel(peer):
        asked.append(peer.read_head()[0].split()[0])
        with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2][:-1]))) as upstream:
            peer.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            threading.Thread(target=copy, args=(upstream, peer.connection), daemon=True).start()
            copy(peer.connection, upstream)

    client.session.proxy = client.serve_raw(tunnel)
    assert (client.fetch(url).text, asked) == ("secure", [b"CONNECT"])


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        ('attachment; filename="../../up.pdf"', "up.pdf"),
        ("attachment; filename=..%5C..%2Fup%00.pdf", "up_.pdf"),
        ("attachment; filename=\"e.pdf\"; filename*=UTF-8''%C3%A9.pdf", "é.pdf"),
        ("", "file.pdf"),
    ],
)
def test_a_download_stays_in_its_folder(client, disposition, name):
    site = client.serve(
        {"/": Reply("%PDF-", type="application/pdf", headers={"Content-Disposition": disposition})}
    )
    path = Path(client.download(site.origin + "/")["path"])
    assert list(client.session.downloads.iterdir()) == [path]
    assert (path.name.partition("-")[2], path.read_text()) == (name, "%PDF-")


def test_a_download_that_is_too_large_leaves_nothing(client, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 10)
    with pytest.raises(FetchError, match="body too large"):
        client.download(client.serve({"/": "x" * 11}).origin + "/")
    assert list(client.session.downloads.iterdir()) == []


def jar_of(*headers: str) -> CookieJar:
    jar = CookieJar()
    jar.adopt(filter(None, (parse_cookie(header, "https://www.shop.co.uk/a/b") for header in headers)))
    return jar


@pytest.mark.parametrize(
    ("attributes", "url", "is_sent"),
    [
        ("", "http://www.shop.co.uk/a/c", True),
        ("", "https://www.shop.co.uk/ab", False),
        ("Path=/", "https://x.www.shop.co.uk/", False),
        ("Domain=.SHOP.co.uk", "https://x.shop.co.uk/a", True),
        ("Domain=co.uk", "https://www.shop.co.uk/a", False),
        ("Domain=other.example", "https://other.example/a", False),
        ("Secure", "http://www.shop.co.uk/a", False),
    ],
)
def test_where_a_cookie_goes(attributes, url, is_sent):
    assert jar_of(f"a=é; {attributes}").header(url) == "a=é" * is_sent


@pytest.mark.parametrize(
    ("attributes", "lives"),
    [
        ("Expires=Thu, 01-Jan-70 00:00:01 GMT", False),
        ("Expires=Sat, 30 Dec 1899 00:00:00 GMT", False),
        ("Expires=Mon, 01-Jan-0001 00:00:00 GMT", False),
        ("Expires=Sun Nov  6 08:49:37 1994", False),
        ("Expires=Fri, 31 Dec 9999 23:59:59 GMT", True),
        ("Expires=Session", True),
        ("Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", True),
        ("Max-Age=-1", False),
    ],
)
def test_when_a_cookie_ends(attributes, lives):
    assert [cookie.value for cookie in jar_of("a=old", f"a=new; {attributes}")] == ["new"] * lives


def test_cookies_are_limited():
    assert list(jar_of("a=" + "x" * MAX_SIZE)) == []
    assert len(list(jar_of(*(f"a{n}=b" for n in range(MAX_PER_DOMAIN + 1))))) == MAX_PER_DOMAIN


def test_jars_agree_in_whatever_order_they_hear_of_changes():
    url, first, second = "http://a.example/", CookieJar(), CookieJar()
    for jar, line in ((first, "s=1"), (first, "gone=1"), (second, "s=2"), (first, "gone=; Max-Age=0")):
        jar.set(parse_cookie(line, url))
    changes = first.take_changes() + second.take_changes()
    for order in itertools.permutations(changes):
        for jar in (first, second, CookieJar()):
            jar.adopt(order)
            assert jar.header(url) == "s=2"
