"""Content encodings, as servers really send them."""

import re
import zlib
from typing import Any

from webjig.fetch.contract import FetchError
from webjig.zstandard import ZSTD_START, zstd

GZIP_START = b"\x1f\x8b"
_PLAIN_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?\s*[<{\[\w#][^\x00-\x08\x0e-\x1a]*")
_PIECE_BYTES = 16_384
_MOST_MEMBERS = 100_000


def too_large(limit: int) -> FetchError:
    return FetchError("body too large", f"it exceeds the limit of {limit:,} bytes")


def _cut_short() -> FetchError:
    return FetchError("body cut short", "its compressed data is incomplete", retry=True)


def _damaged(coding: str) -> FetchError:
    return FetchError("body damaged", f"it is not valid {coding}", retry=True)


def is_compression(content_encoding: str) -> bool:
    return re.search("gzip|deflate|br|zstd", content_encoding.lower()) is not None


def decompress(content: bytes, content_encoding: str, limit: int) -> bytes:
    """A coding that the bytes plainly don't have, or that is none (such as "utf-8"), is passed over."""
    for coding in reversed(content_encoding.lower().replace(" ", "").split(",")[:5]):
        if not content:
            break
        try:
            content = _decompress_once(content, coding, limit)
        except FetchError as error:
            # Deflate and brotli have no signature, so only failing shows that the body was never compressed.
            if not (error.retry and _PLAIN_TEXT.fullmatch(content[:1024])):
                raise
        if len(content) > limit:
            raise too_large(limit)
    return content


def _decompress_once(content: bytes, coding: str, limit: int) -> bytes:
    if coding in ("gzip", "x-gzip", "deflate"):
        if content.startswith(GZIP_START):
            return gunzip(content, limit)
        has_zlib_header = content[0] & 0x0F == 8 and int.from_bytes(content[:2]) % 31 == 0
        if has_zlib_header or coding == "deflate":
            whole = bytearray()
            _inflate(content, 2 * has_zlib_header, whole, limit)
            return bytes(whole)
    if coding == "br":
        return _unbrotli(content, limit)
    return _unzstd(content, limit) if coding == "zstd" and content.startswith(ZSTD_START) else content


def gunzip(content: bytes, limit: int) -> bytes:
    """As browsers do, ignores the checksum and anything after the last member."""
    whole, at = bytearray(), 0
    for _ in range(_MOST_MEMBERS):
        at = _inflate(content, _after_gzip_header(content, at), whole, limit) + 8
        if not content.startswith(GZIP_START + b"\x08", at):
            return bytes(whole)
    raise _damaged("gzip")


def _after_gzip_header(content: bytes, start: int) -> int:
    flags, end = int.from_bytes(content[start + 3 : start + 4]), start + 10
    if flags & 4:
        end += 2 + int.from_bytes(content[end : end + 2], "little")
    for text_flag in (8, 16):
        if flags & text_flag:
            end = content.find(b"\0", end) + 1 or len(content)
    return end + (flags & 2)


def _inflate(content: bytes, start: int, whole: bytearray, limit: int) -> int:
    try:
        return _drain(zlib.decompressobj(-zlib.MAX_WBITS), content, start, whole, limit)
    except zlib.error:
        raise _damaged("gzip or deflate") from None


def _drain(stream: Any, content: bytes, start: int, whole: bytearray, limit: int) -> int:
    """Adds one stream's bytes to `whole`, and says where it ended. In pieces, since what is unused is copied."""
    for at in range(start, len(content), _PIECE_BYTES):
        piece = content[at : at + _PIECE_BYTES]
        whole += stream.decompress(piece, limit + 1 - len(whole))
        if len(whole) > limit:
            raise too_large(limit)
        if stream.eof:
            return at + len(piece) - len(stream.unused_data)
    raise _cut_short()


def _unbrotli(content: bytes, limit: int, bytewise_from: int | None = None) -> bytes:
    import brotli

    stream, whole, at = brotli.Decompressor(), bytearray(), 0
    while at < len(content):
        size = 1 if bytewise_from is not None and at >= bytewise_from else _PIECE_BYTES
        try:
            whole += stream.process(content[at : at + size], output_buffer_limit=limit + 1 - len(whole))
        except brotli.error:
            if bytewise_from is None:  # bytes after the stream are an error too, so look for its end
                return _unbrotli(content, limit, at)
            raise _damaged("brotli") from None
        if len(whole) > limit:
            raise too_large(limit)
        if stream.is_finished():
            return bytes(whole)
        at += size
    raise _cut_short()


def _unzstd(content: bytes, limit: int) -> bytes:
    whole, at = bytearray(), 0
    for _ in range(_MOST_MEMBERS):
        try:
            at = _drain(zstd.ZstdDecompressor(), content, at, whole, limit)
        except zstd.ZstdError:
            break
        if not content.startswith(ZSTD_START, at):
            return bytes(whole)
    raise _damaged("zstd")
