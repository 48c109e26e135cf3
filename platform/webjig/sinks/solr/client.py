"""Talking to one Solr core or collection, with failures that say what happened."""

import re
from typing import Any

import msgspec
import pysolr
import requests

from webjig.sinks.address import Address, malformed
from webjig.sinks.contract import SinkError

EXAMPLE = "http://HOST:8983/solr/CORE"
CONNECT_SECONDS = 4
ANSWER_SECONDS = 20


class SolrReplyError(SinkError):
    """Solr answered with an error. pysolr's own would leave the status in its text."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"Solr answered HTTP {status}: {reason}")
        self.status = status
        self.reason = reason


class SolrClient:
    def __init__(self, url: str) -> None:
        address = Address.parse(url, EXAMPLE, ("ca",))
        root, _, self.core = address.path.rpartition("/")
        is_core = self.core and address.path != "/solr"
        if address.scheme not in ("http", "https") or len(address.hosts) > 1 or not is_core:
            raise malformed(url, EXAMPLE)
        self.root = f"{address.scheme}://{address.authority}{root}"
        self.url = f"{self.root}/{self.core}"
        self._session = _Session(address)
        self.pysolr = pysolr.Solr(
            self.url, session=self._session, encoder=_Encoder(), timeout=(CONNECT_SECONDS, ANSWER_SECONDS)
        )

    def call(self, url: str, *, seconds: float = ANSWER_SECONDS, body: Any = None, **form: Any) -> Any:
        """For the APIs that pysolr lacks: schema, real-time get and administration."""
        timeout = (CONNECT_SECONDS, seconds)
        if body is not None:
            reply = self._session.post(url, json=body, params=form, timeout=timeout)
        elif url.endswith("/get"):  # its ids don't fit a URL
            reply = self._session.post(url, data=form, timeout=timeout)
        else:
            reply = self._session.get(url, params=form, timeout=timeout)
        return msgspec.json.decode(reply.content)

    def close(self) -> None:
        self._session.close()


class _Encoder:
    def encode(self, documents: Any) -> str:
        return msgspec.json.encode(documents).decode()


class _Session(requests.Session):
    def __init__(self, address: Address) -> None:
        super().__init__()
        self._address = address

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        address = self._address
        if address.user is not None:
            options["auth"] = (address.user.encode(), address.password().encode())
        # Given with each request, since REQUESTS_CA_BUNDLE would win over the session's setting.
        options |= {"verify": address.certificates(), "allow_redirects": False}
        try:
            reply = super().request(method, url, *arguments, **options)
        except requests.Timeout:
            raise SinkError("Solr did not answer in time") from None
        except (OSError, ValueError) as error:
            raise SinkError(f"can't reach Solr: {_first_cause(error)}") from None
        if reply.status_code != 200:
            raise SolrReplyError(reply.status_code, _reason(reply))
        if not re.match(rb"\s*\{", reply.content):
            raise SinkError("the answer is not Solr's: check the URL")
        return reply


def _first_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error)


def _reason(reply: requests.Response) -> str:
    if reply.status_code in (401, 403):
        return "the user name or the password is wrong or missing, or lacks the right"
    try:
        error = reply.json()["error"]
        details = [line for detail in error.get("details", ()) for line in detail.get("errorMessages", ())]
        return " ".join(" ".join(details or [error["msg"]]).split())
    except (ValueError, LookupError, TypeError, AttributeError):
        if reply.status_code in (404, 405):
            return "there is no such core or collection (`webjig solr init URL` makes one)"
        return reply.reason
