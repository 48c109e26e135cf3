"""Content encodings, as servers really send them."""

import sys
import zlib

from webjig.fetch.contract import FetchError

GZIP_START = b"\x1f\x8b"
_ZSTD_START = b"\x28\xb5\x2f\xfd"


def too_large(limit: int) -> FetchError:
    return FetchError("body too large", f"it passes the limit of {limit:,} bytes")


def _cut_short() -> FetchError:
    return FetchError("body cut short", "its compressed stream does not end", retry=True)


def _damaged(coding: str) -> FetchError:
    return FetchError("body damaged", f"it is not valid {coding}", retry=True)


def unpack(content: bytes, content_encoding: str, limit: int) -> bytes:
    """A coding that the bytes plainly don't have, or that is none (such as "utf-8"), is passed over."""
    for coding in reversed(content_encoding.lower().replace(" ", "").split(",")[:5]):
        if not content:
            break
        if coding in ("gzip", "x-gzip", "deflate") and content.startswith(GZIP_START):
            content = gunzip(content, limit)
        elif coding == "deflate":
            has_zlib_header = content[0] & 0x0F == 8 and int.from_bytes(content[:2]) % 31 == 0
            content = _inflate(content[2:] if has_zlib_header else content, limit)[0]
        elif coding == "br":
            content = _unbrotli(content, limit)
        elif coding == "zstd" and content.startswith(_ZSTD_START):
            content = _unzstd(content, limit)
        if len(content) > limit:
            raise too_large(limit)
    return content


def gunzip(content: bytes, limit: int) -> bytes:
    """As browsers do, ignores the checksum and anything after the last member."""
    whole = bytearray()
    for _ in range(10_000):
        member, rest = _inflate(content[_gzip_header_size(content) :], limit - len(whole))
        whole += member
        content = rest[8:]
        if len(whole) > limit:
            raise too_large(limit)
        if not content.startswith(GZIP_START + b"\x08"):
            return bytes(whole)
    raise _damaged("gzip")


def _gzip_header_size(content: bytes) -> int:
    flags, size = int.from_bytes(content[3:4]), 10
    if flags & 4:
        size += 2 + int.from_bytes(content[10:12], "little")
    for text_flag in (8, 16):
        if flags & text_flag:
            size = content.find(b"\0", size) + 1 or len(content)
    return size + (flags & 2)


def _inflate(content: bytes, limit: int) -> tuple[bytes, bytes]:
    """Up to one byte more than the limit of a raw deflate stream, and the bytes after it."""
    stream = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        inflated = stream.decompress(content, limit + 1)
    except zlib.error:
        raise _damaged("gzip or deflate") from None
    if not stream.eof and len(inflated) <= limit:
        raise _cut_short()
    return inflated, stream.unused_data


def _unbrotli(content: bytes, limit: int) -> bytes:
    import brotli

    stream = brotli.Decompressor()
    try:
        unpacked: bytes = stream.process(content, output_buffer_limit=limit + 1)
    except brotli.error:
        raise _damaged("brotli") from None
    if not stream.is_finished() and len(unpacked) <= limit:
        raise _cut_short()
    return unpacked


def _unzstd(content: bytes, limit: int) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    whole = bytearray()
    while content.startswith(_ZSTD_START) and len(whole) <= limit:
        frame = zstd.ZstdDecompressor()
        try:
            whole += frame.decompress(content, limit + 1 - len(whole))
        except zstd.ZstdError:
            raise _damaged("zstd") from None
        if not frame.eof and len(whole) <= limit:
            raise _cut_short()
        content = frame.unused_data
    return bytes(whole)
