"""The bytes that a request sends."""

import pytest

from webjig.fetch.contract import FetchError


@pytest.fixture
def heard(client):
    """A server's URL, and the head's lines and the body of each request that it gets."""
    requests = []

    def answer(peer):
        while lines := [line.decode() for line in peer.read_head()]:
            length = sum(int(line[15:]) for line in lines if line.startswith("content-length:"))
            requests.append((lines, peer.rfile.read(length)))
            peer.wfile.write(
                b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n" + b"ok" * ("HEAD" not in lines[0])
            )

    return client.serve_raw(answer), requests


def test_each_request_on_a_connection_is_framed(client, heard):
    url, requests = heard
    large = b"x" * 3_000_000
    for method, body in [("GET", None), ("POST", None), ("HEAD", None), ("PUT", large), ("DELETE", None)]:
        page = client.fetch(f"{url}a?b=%20", method=method, body=body)
        lines, received = requests[-1]
        assert lines[:2] == [f"{method} /a?b=%20 HTTP/1.1", f"Host: {url[7:-1]}"]
        assert (f"content-length: {len(body or b'')}" in lines) == (method not in ("GET", "HEAD"))
        assert (received, page.content) == (body or b"", b"" if method == "HEAD" else b"ok")


def test_a_host_header_replaces_the_urls(client, heard):
    url, requests = heard
    client.fetch(url, headers={"host": "a.example", "x": "é"})
    assert [line for line in requests[0][0] if line.lower().startswith(("host", "x"))] == [
        "Host: a.example",
        "x: é",
    ]


@pytest.mark.parametrize(
    ("path", "request_"),
    [
        ("", {"headers": {"x": "a\r\ny: b"}}),
        ("", {"headers": {"x": "a\nb"}}),
        ("", {"headers": {"x\r\ny": "b"}}),
        ("", {"headers": {"x": "\0"}}),
        ("", {"method": "GET /other"}),
        ("a HTTP/1.0", {}),
        ("a\r\nb", {}),
    ],
)
def test_a_part_that_could_pass_for_another_is_not_sent(client, heard, path, request_):
    url, requests = heard
    with pytest.raises(FetchError, match="request can't be sent"):
        client.fetch(url + path, **request_)
    assert client.fetch(url).content == b"ok"
    assert len(requests) == 1
