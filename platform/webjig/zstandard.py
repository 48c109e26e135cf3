"""The standard library's zstd module, or its backport."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ZSTD_START", "zstd"]
ZSTD_START = b"\x28\xb5\x2f\xfd"
