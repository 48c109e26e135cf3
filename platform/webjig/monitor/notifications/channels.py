"""Where a digest goes: to a webhook, or through Apprise."""

import re
from contextlib import suppress
from typing import Protocol
from urllib.parse import quote

import msgspec

from webjig.errors import UsageError, WebjigError, without_passwords
from webjig.language.runtime.secrets import value_of
from webjig.monitor.notifications.message_text import Digest
from webjig.page.urls import absolute, fetchable
from webjig.sinks.contract import one_line

TIMEOUT_SECONDS = 15
MOST_BYTES, FEWEST_BYTES = 8_000_000, 16_000  # of the JSON in one message
CHAT_CHARACTERS, MAIL_CHARACTERS = 3500, 30_000
_SECRET = re.compile(r"secret\((\w+)\)")


class NotificationError(WebjigError):
    """The message was not sent."""


class MessageTooLarge(NotificationError):
    """The receiver may take a smaller one."""


class NotificationChannel(Protocol):
    takes_json: bool
    name: str  # the URL with its passwords and tokens hidden

    def send(self, digest: Digest) -> None: ...


def open_channel(url: str) -> NotificationChannel:
    """Raises UsageError for a wrong URL. `secret(NAME)` stands for the whole URL, or for any part of it."""
    if " " in url or not url.isprintable():
        raise UsageError("a notification's URL can't hold spaces or control characters: write a space as %20")
    if whole := _SECRET.fullmatch(url):
        revealed = value_of(whole[1])
    else:
        revealed = _SECRET.sub(lambda secret: quote(value_of(secret[1]), safe=_kept_in(secret)), url)
    kind = Webhook if revealed.lower().startswith(("http://", "https://")) else AppriseChannel
    channel: NotificationChannel = kind(revealed)
    if revealed != url:
        channel.name = _masked(url)
    return channel


def _kept_in(secret: re.Match[str]) -> str:
    """A secret in the path may be several segments."""
    before = secret.string[: secret.start()].partition("://")[2]
    return "/:" if "/" in before and "?" not in before else ""


def _masked(url: str) -> str:
    """A webhook's token is usually a long segment of its path, or in its query."""
    address, mark, _ = without_passwords(url).partition("?")
    address = re.sub(r"(?<=://)[^/:@]+@", "***@", address)
    return re.sub(r"(?<=/)[\w-]{20,}(?=/|$)", "***", address) + "?***" * bool(mark)


class Webhook:
    takes_json = True

    def __init__(self, url: str) -> None:
        self._url, self.name = url, _masked(url)
        if not fetchable(absolute(url)):
            raise UsageError("that is not a URL such as https://HOST/PATH")

    def send(self, digest: Digest) -> None:
        from webjig.sinks.http_session import post_json

        # Chat services show `text`, and read links and mentions between angle brackets.
        text = f"{digest.title}\n{digest.body(CHAT_CHARACTERS)}".replace("<", "‹").replace(">", "›")
        body = msgspec.json.encode({"text": text, "changes": digest.changes, "alarms": digest.alarms})
        try:
            status = post_json(self._url, body, TIMEOUT_SECONDS)
        except (OSError, ValueError) as error:
            raise NotificationError(_cause(error)) from None
        if status >= 300:
            raise (MessageTooLarge if status == 413 else NotificationError)(f"it answered HTTP {status}")


def _cause(error: BaseException) -> str:
    """The innermost one, since the others quote the URL's path."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, TimeoutError):
        return f"no answer in {TIMEOUT_SECONDS} s"
    return f"can't reach it: {getattr(error, 'strerror', None) or type(error).__name__}"


class AppriseChannel:
    takes_json = False

    def __init__(self, url: str) -> None:
        import apprise

        service = None
        with suppress(ValueError):
            service = apprise.Apprise.instantiate(url)
        if service is None:
            raise UsageError(
                "that is neither an http(s) URL nor one that Apprise takes, such as"
                " mailtos://USER:PASSWORD@HOST?to=ADDRESS or slack://TOKEN_A/TOKEN_B/TOKEN_C"
            )
        self._service = service
        hidden = service.url(privacy=True)  # type: ignore[no-untyped-call]
        self.name = without_passwords(hidden.partition("?")[0].rstrip("/"))

    def send(self, digest: Digest) -> None:
        import apprise

        sender = apprise.Apprise()
        sender.add(self._service)
        # Declared as text, it is escaped for the services that take HTML or Markdown.
        with sender.notify(
            digest.body(min(self._service.body_maxlen, MAIL_CHARACTERS)),
            digest.title,
            apprise.NotifyType.WARNING if digest.counts["started"] else apprise.NotifyType.INFO,
            body_format=apprise.NotifyFormat.TEXT,
            interpret_escapes=False,
        ) as result:
            if not result:
                said = dict.fromkeys(entry.message for entry in result.logs())
                raise NotificationError(one_line(" ".join(said) or "Apprise could not send it"))
