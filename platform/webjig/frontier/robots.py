"""What a robots.txt allows, by RFC 9309."""

import math
import re
from dataclasses import dataclass

from protego import Protego

FRESH_SECONDS = 24 * 3600
UNREACHABLE_SECONDS = 300
_AGENT_LINE = re.compile(r"(?i)((?:^|[\r\n])[ \t]*user[- ]?agent[ \t]*:[ \t]*)([a-z][^\r\n#]*)")


@dataclass(frozen=True)
class Robots:
    """One origin's rules. With a `failure`, they could not be had, so nothing there may be fetched."""

    expires_at: float
    agent: str = ""
    rules: Protego | None = None
    failure: str | None = None
    failure_detail: str = ""
    refused: bool = False  # the failure is the address guard's doing

    @classmethod
    def parse(cls, content: bytes, user_agent: str, now: float) -> "Robots":
        encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        text = _AGENT_LINE.sub(_with_bare_name, content.decode(encoding, "replace"))
        rules = Protego.parse(text) if content.strip() else None
        return cls(now + FRESH_SECONDS, product_token(user_agent), rules)

    def allows(self, url: str) -> bool:
        return self.rules is None or self.rules.can_fetch(url.partition("#")[0], self.agent)

    @property
    def crawl_delay(self) -> float:
        delay = (self.rules.crawl_delay(self.agent) if self.rules else None) or 0.0
        return delay if math.isfinite(delay) and delay > 0 else 0.0


def _with_bare_name(line: re.Match[str]) -> str:
    """Owners copy a crawler's name from their log, with its version and comments."""
    return line[1] + (
        product_token(line[2]) if re.match(r"[\w-]+(?:/|\s*[(;]|\s+v?\d)", line[2]) else line[2]
    )


def product_token(user_agent: str) -> str:
    """The crawler's name: that after "compatible;" if there is one, else the first word."""
    match = re.search(r"compatible;\s*([\w-]+)", user_agent) or re.search(r"([\w-]+)", user_agent)
    return match[1] if match else user_agent
