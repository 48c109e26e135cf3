"""TLS contexts that accept the servers which Chromium accepts, with verification on."""

import re
import ssl
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cryptography.x509 import Certificate, Name

# Python's own list leaves out RSA key exchange and CBC with SHA-1. Level 1 admits 1024-bit keys.
_CIPHERS = (
    "@SECLEVEL=1:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:DHE+AES:RSA+AESGCM:RSA+AES:!aNULL:!aDSS:!PSK:!AESCCM"
)
_LEGACY_SERVER_CONNECT = 0x4  # named in `ssl` only from Python 3.12


class _ChainKeeper(ssl.SSLObject):
    """Adds the server's certificates to a verification error, as `chain`: a list of PEM texts."""

    def do_handshake(self) -> None:
        try:
            super().do_handshake()
        except ssl.SSLCertVerificationError as error:
            connection: Any = vars(self)["_sslobj"]  # its method is public only from Python 3.13
            vars(error)["chain"] = [each.public_bytes() for each in connection.get_unverified_chain() or ()]
            raise


@lru_cache(maxsize=32)
def client_context(
    ca_file: Path | None = None, intermediates: bytes = b"", *, verify: bool = True, dhe: bool = True
) -> ssl.SSLContext:
    """Trusts the system's authorities and those of `ca_file`. `intermediates` (DER) only complete chains."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_ciphers(_CIPHERS if dhe else f"{_CIPHERS}:!DHE")
    context.set_alpn_protocols(["http/1.1"])
    context.options |= _LEGACY_SERVER_CONNECT
    context.sslobject_class = _ChainKeeper
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context
    context.load_default_certs()
    if ca_file:
        context.load_verify_locations(ca_file)
    if intermediates:  # without the flag below, a chain must still end at a self-signed certificate
        context.load_verify_locations(cadata=intermediates)
    else:
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def read_intermediates(content: bytes) -> "list[Certificate]":
    """The certificates of a DER, PEM or PKCS #7 file, without any that could pass for a root."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import pkcs7

    for read in (
        lambda data: [x509.load_der_x509_certificate(data)],
        x509.load_pem_x509_certificates,
        pkcs7.load_der_pkcs7_certificates,
        pkcs7.load_pem_pkcs7_certificates,
    ):
        try:
            return [each for each in read(content) if _letters(each.subject) != _letters(each.issuer)]
        except Exception:  # the library has an error class for each way of being malformed
            continue
    return []


def _letters(name: "Name") -> list[str]:
    """Equal whenever OpenSSL takes two names for equal, as it ignores case, spacing and string types."""
    return sorted(re.findall("[a-z0-9]", "".join(str(part.value) for part in name).lower()))


def issuer_urls(certificate: "Certificate") -> list[str]:
    """Where the certificate says that its issuer's can be fetched."""
    from cryptography import x509

    try:
        access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except (x509.ExtensionNotFound, x509.DuplicateExtension, x509.UnsupportedGeneralNameType, ValueError):
        return []
    places = (
        entry.access_location.value
        for entry in access
        if entry.access_method == x509.oid.AuthorityInformationAccessOID.CA_ISSUERS
    )
    return [place for place in places if isinstance(place, str) and place.startswith("http://")]
