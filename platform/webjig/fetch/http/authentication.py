"""Answering a server's challenge for basic (RFC 7617) or digest (RFC 7616) authentication."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from urllib.parse import quote

from webjig.fetch.credentials import Account
from webjig.page.urls import origin_of, path_of

_PART = re.compile(r'([\w-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s,]*))|([\w-]+)')
_HASHES = {"SHA-512-256": "sha512_256", "SHA-256": "sha256", "MD5": "md5"}  # the strongest first


def _challenges(header: str) -> list[tuple[str, dict[str, str]]]:
    challenges: list[tuple[str, dict[str, str]]] = []
    for name, quoted, plain, scheme in _PART.findall(header):
        if scheme:
            challenges.append((scheme.lower(), {}))
        elif challenges:
            challenges[-1][1][name.lower()] = re.sub(r"\\(.)", r"\1", quoted) or plain
    return challenges


def _hash_name(challenge: dict[str, str]) -> str | None:
    return _HASHES.get(challenge.get("algorithm", "MD5").upper().removesuffix("-SESS"))


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


@dataclass
class _Digest:
    challenge: dict[str, str]
    uses: int = 0

    def authorization(self, account: Account, method: str, target: str, body: bytes) -> str:
        challenge, algorithm = self.challenge, _hash_name(self.challenge) or "md5"

        def digest(*parts: str) -> str:
            return hashlib.new(algorithm, ":".join(parts).encode(errors="surrogateescape")).hexdigest()

        self.uses += 1
        realm, nonce = challenge.get("realm", ""), challenge.get("nonce", "")
        count, own_nonce = f"{self.uses:08x}", secrets.token_hex(8)
        offered = re.findall(r"[\w-]+", challenge.get("qop", "").lower())
        quality = next((name for name in ("auth", "auth-int") if name in offered), None)
        key = digest(account.user, realm, account.password)
        if challenge.get("algorithm", "").upper().endswith("-SESS"):
            key = digest(key, nonce, own_nonce)
        content = [hashlib.new(algorithm, body).hexdigest()] if quality == "auth-int" else []
        middle = [count, own_nonce, quality] if quality else []
        response = digest(key, nonce, *middle, digest(method, target, *content))
        fields = {"realm": realm, "nonce": nonce, "uri": target, "response": response}
        fields |= {"opaque": challenge["opaque"]} if "opaque" in challenge else {}
        user = (
            f"username={_quoted(account.user)}"
            if account.user.isprintable()
            else f"username*=UTF-8''{quote(account.user, safe='')}"
        )
        parts = [user, *(f"{name}={_quoted(value)}" for name, value in fields.items())]
        parts += [f"algorithm={challenge['algorithm']}"] if "algorithm" in challenge else []
        parts += [f"qop={quality}", f"nc={count}", f'cnonce="{own_nonce}"'] if quality else []
        return f"Digest {', '.join(parts)}"


class Authenticator:
    """Remembers each origin's last challenge, so that only its first request costs a 401."""

    def __init__(self) -> None:
        self._schemes: dict[str, _Digest | None] = {}  # None stands for basic

    def authorization(self, account: Account, method: str, url: str, body: bytes | None) -> str | None:
        origin = origin_of(url)
        if digest := self._schemes.get(origin):
            return digest.authorization(account, method, path_of(url), body or b"")
        return account.basic if origin in self._schemes or account.is_sent_unasked(url) else None

    def accepts(self, url: str, header: str, sent: str | None) -> bool:
        """Takes a 401's challenges. Tells whether another answer than the one `sent` can be given."""
        challenges = _challenges(header)
        digests = [fields for scheme, fields in challenges if scheme == "digest" and _hash_name(fields)]
        if digests:
            best = min(digests, key=lambda fields: list(_HASHES.values()).index(_hash_name(fields) or ""))
            self._schemes[origin_of(url)] = _Digest(best)
            return True
        if challenges and all(scheme != "basic" for scheme, _ in challenges):
            return False
        self._schemes[origin_of(url)] = None
        return not (sent or "").startswith("Basic ")
