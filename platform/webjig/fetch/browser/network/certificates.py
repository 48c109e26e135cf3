"""Making a Chromium profile trust the certificate authorities of a file. No flag does that safely."""

import hashlib
import sqlite3
import ssl
from contextlib import closing
from pathlib import Path

from webjig.errors import UsageError

# The database behind chrome://certificate-manager.
_SCHEMA = """
CREATE TABLE meta(key LONGVARCHAR NOT NULL UNIQUE PRIMARY KEY, value LONGVARCHAR);
INSERT INTO meta VALUES ('version', '1'), ('last_compatible_version', '1');
CREATE TABLE certificates(
    sha256hash_hex TEXT PRIMARY KEY, der_cert BLOB NOT NULL, trust_settings BLOB NOT NULL
);
"""
_TRUSTED = b"\x0a\x02\x08\x03"  # the protocol buffer {trust: {trust_type: TRUSTED}}


def trust_authorities(profile: Path, ca_file: Path) -> None:
    try:
        blocks = ca_file.read_text("latin-1").split(ssl.PEM_HEADER)[1:]
        certificates = [
            ssl.PEM_cert_to_DER_cert(ssl.PEM_HEADER + block.partition(ssl.PEM_FOOTER)[0] + ssl.PEM_FOOTER)
            for block in blocks
        ]
    except (OSError, ValueError) as error:
        raise UsageError(f"the CA file {ca_file} can't be read: {error}") from None
    (profile / "Default").mkdir()
    with closing(sqlite3.connect(profile / "Default" / "ServerCertificate")) as database, database:
        database.executescript(_SCHEMA)
        rows = [(hashlib.sha256(der).hexdigest(), der, _TRUSTED) for der in certificates]
        database.executemany("INSERT OR IGNORE INTO certificates VALUES (?, ?, ?)", rows)
