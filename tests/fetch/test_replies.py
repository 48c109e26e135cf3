"""Whatever a server sends."""

import gzip
import socket
import struct
import threading
import time
import tracemalloc
import zlib

import brotli
import pytest

from support.loopback import Reply
from webjig import limits
from webjig.fetch.contract import FetchError
from webjig.fetch.http.decompression import decompress
from webjig.fetch.http.lenient_parser import normalized
from webjig.zstandard import zstd

BODY = b"<h1>ok</h1>"
OK, LENGTH, CHUNKED = b"HTTP/1.1 200 OK\r\n", b"Content-Length: 11\r\n", b"Transfer-Encoding: chunked\r\n"
PLAIN, CHUNKS = b"\r\n" + BODY, b"\r\nb\r\n" + BODY + b"\r\n0\r\n\r\n"
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda content: brotli.compress(content, quality=2),
    "zstd": zstd.compress,
}
# Chromium shows all of these.
ODD = {
    "folded": OK + b"X: a\r\n b\r\n" + LENGTH + PLAIN,
    "bare line feeds": (OK + LENGTH + PLAIN).replace(b"\r", b""),
    "bad lines": OK + b"X : a\r\nX Y: a\r\njunk\r\n: a\r\nX\xe9: a\r\n" + LENGTH + PLAIN,
    "two lengths": OK + LENGTH * 2 + PLAIN,
    "listed lengths": OK + b"Content-Length: 11, 11\r\n" + PLAIN,
    "no number": OK + b"Content-Length: -1\r\n" + PLAIN,
    "length and chunks": OK + LENGTH + CHUNKED + CHUNKS,
    "identity": OK + b"Transfer-Encoding: identity\r\n" + LENGTH + PLAIN,
    "bytes after the body": OK + LENGTH + PLAIN + b"junk\r\n",
    "bytes after the chunks": OK + CHUNKED + CHUNKS + b"junk",
    "loose status line": b"\r\nhttp/1.1  200\r\n" + PLAIN,
    "version 2": b"HTTP/2 200\r\n" + PLAIN,
    "ended by closing": b"HTTP/1.0 200 OK\r\n" + PLAIN,
    "interim replies": b"HTTP/1.1 103 Hints\r\nLink: x\r\n\r\nHTTP/1.1 100 Go\r\n\r\n" + OK + LENGTH + PLAIN,
    "long header": OK + b"X: " + b"a" * 100_000 + b"\r\n" + LENGTH + PLAIN,
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_reply_is_read(client, name):
    reply = ODD[name]
    assert client.fetch_raw(reply).content == BODY
    assert client.fetch_raw(*(reply[at : at + 3] for at in range(0, len(reply), 3))).content == BODY


def test_a_tidy_head_is_left_alone():
    head = OK + LENGTH + b"\r\n"
    assert normalized(head) is head


BROKEN = {
    "short of its length": (OK + b"Content-Length: 12\r\n" + PLAIN, "body cut short"),
    "no last chunk": (OK + CHUNKED + CHUNKS[:-5], "body cut short"),
    "bad chunk": (OK + CHUNKED + CHUNKS[:-5] + b"zz\r\n", "body cut short"),
    "half a head": (OK + b"X: a", "connection lost"),
    "lengths that disagree": (OK + LENGTH + b"Content-Length: 5\r\n" + PLAIN, "not HTTP"),
    "another protocol": (b"SSH-2.0\r\n", "not HTTP"),
    "huge head": (OK + b"X: " + b"a" * limits.HEADER_BYTES + b"\r\n" + PLAIN, "too large"),
    "too many lines": (OK + b"X: a\r\n" * (limits.HEADER_LINES + 1) + PLAIN, "too large"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_reply_is_worth_a_retry(client, name):
    reply, reason = BROKEN[name]
    with pytest.raises(FetchError, match=reason) as caught:
        client.fetch_raw(reply)
    assert caught.value.retry


def test_a_reset_does_not_end_a_body(client):
    def answer(peer):
        peer.read_head()
        peer.wfile.write(OK + PLAIN)
        peer.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        peer.rfile.close()
        peer.connection.close()

    with pytest.raises(FetchError) as caught:
        client.fetch(client.serve_raw(answer))
    assert caught.value.retry


def test_a_dropped_request_is_not_sent_again_and_its_retry_gets_a_new_connection(client):
    heads = []

    def answer_once(peer):
        heads.append(peer.read_head())
        peer.wfile.write(OK + LENGTH + PLAIN)
        heads.append(peer.read_head())

    url = client.serve_raw(answer_once)
    client.fetch(url)
    with pytest.raises(FetchError, match="connection lost"):
        client.fetch(url)
    assert len(heads) == 2
    assert [client.fetch(url).content for _ in range(3)] == [BODY] * 3


def test_a_connection_whose_upload_was_not_read_is_not_used_again(client):
    ended = threading.Event()

    def answer_early(peer):
        peer.read_head()
        peer.wfile.write(OK + LENGTH + PLAIN)
        ended.wait(60)

    url = client.serve_raw(answer_early)
    try:
        assert client.fetch(url, method="POST", body=b"x" * 20_000_000).content == BODY
        assert client.fetch(url).content == BODY
    finally:
        ended.set()


def test_a_drip_runs_out_of_time(client):
    def drip(peer):
        peer.wfile.write(OK + PLAIN)
        while True:
            time.sleep(0.02)
            peer.wfile.write(b"x")

    client.session.timeout = 0.3
    with pytest.raises(FetchError, match="timed out"):
        client.fetch(client.serve_raw(drip))


def test_a_redirect_whose_body_never_ends_is_followed(client):
    def answer(peer):
        moved = b"HTTP/1.1 302 Found\r\nLocation: /new\r\n" + PLAIN
        peer.wfile.write(OK + LENGTH + PLAIN if b"/new" in peer.read_head()[0] else moved)
        peer.read_head()

    assert client.fetch(client.serve_raw(answer)).content == BODY


def test_a_body_that_is_too_large_is_refused_by_its_length_or_as_it_comes(client):
    with pytest.raises(FetchError, match="body too large"):
        client.fetch_raw(OK + b"Content-Length: %d\r\n" % (limits.BODY_BYTES + 1) + PLAIN)
    with pytest.raises(FetchError, match="body too large"):
        client.fetch_raw(OK + PLAIN, b"x" * limits.BODY_BYTES)


@pytest.mark.parametrize("coding", PACKERS)
def test_codings_as_servers_send_them(client, coding):
    content = b"<p>" + b" ".join(b"%d" % (n * n) for n in range(30_000))
    packed = PACKERS[coding](content)
    bodies = {"/": packed, "/trailing": packed + b"<!-- 2 ms -->", "/plain": content, "/cut": packed[:-50]}
    site = client.serve(
        {path: Reply(body, headers={"Content-Encoding": coding}) for path, body in bodies.items()}
    )
    for path in ("/", "/trailing", "/plain"):
        assert client.fetch(site.origin + path).content == content
    with pytest.raises(FetchError, match="body cut short"):
        client.fetch(site.origin + "/cut")


def test_codings_stacked_mislabelled_and_in_members():
    assert decompress(brotli.compress(gzip.compress(BODY)), "gzip, BR", 100) == BODY
    assert decompress(zlib.compress(BODY), "gzip", 100) == decompress(BODY, "UTF-8", 100) == BODY
    for coding in ("gzip", "zstd"):
        assert decompress(PACKERS[coding](BODY) * 3, coding, 100) == BODY * 3


@pytest.mark.parametrize("coding", PACKERS)
def test_a_bomb_is_refused_before_it_is_unpacked(coding):
    bomb = PACKERS[coding](bytes(50_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(FetchError, match="body too large"):
            decompress(bomb, coding, 1_000_000)
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("location", "path"),
    [
        ("b c", "/a/b%20c"),
        ("/\xe9", "/%E9"),
        ("/\xc3\xa9", "/%C3%A9"),
        ("../%7e%zz/%2F?a=%2B+#f", "/%7e%zz/%2F?a=%2B+"),
    ],
)
def test_a_location_is_sent_back_byte_for_byte(client, location, path):
    site = client.serve({"/a/": Reply("", 301, headers={"Location": location}), "*": "ok"})
    assert client.fetch(site.origin + "/a/").url == site.origin + path
    assert site.log[-1].path == path


@pytest.mark.parametrize(
    ("location", "reason"), [("", "HTTP 302"), ("/", "too many redirects"), ("mailto:a", "bad redirect")]
)
def test_a_redirect_that_leads_nowhere(client, location, reason):
    site = client.serve({"/": Reply("", 302, headers={"Location": location})})
    with pytest.raises(FetchError, match=reason):
        client.fetch(site.origin + "/")
    assert len(site.log) <= limits.REDIRECTS + 1


@pytest.mark.parametrize(
    ("status", "sent"), [(302, ("GET", b"")), (303, ("GET", b"")), (307, ("POST", b"a"))]
)
def test_only_some_redirects_keep_the_body(client, status, sent):
    site = client.serve({"/": Reply("", status, headers={"Location": "/next"}), "/next": "ok"})
    client.fetch(site.origin + "/", method="POST", body=b"a")
    assert (site.log[-1].method, site.log[-1].body) == sent
