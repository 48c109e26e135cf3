"""Talking to one Solr core or collection, with failures that say what happened."""

import re
import uuid
from typing import Any

import msgspec
import pysolr
import requests

from webjig.errors import UsageError
from webjig.sinks.address import Address, malformed
from webjig.sinks.contract import SinkError
from webjig.sinks.http_session import connect_as_crawler

EXAMPLE = "http://HOST:8983/solr/CORE"
CONNECT_SECONDS = 4
ANSWER_SECONDS = 20


class SolrReplyError(SinkError):
    """Solr answered with an error. pysolr's own would leave the status in its text."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"Solr answered HTTP {status}: {reason}")
        self.status = status
        self.reason = reason


class NotSolrError(SinkError):
    """Another kind of server has answered."""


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

    def check_writable(self) -> None:
        """Raises SinkError if the core takes no document at all, as when it has too many fields.

        The test document must replace one that does not exist, so a sound core answers 409 and stores nothing.
        """
        try:
            self.call(f"{self.url}/update", body=[{"id": f"webjig-probe-{uuid.uuid4()}", "_version_": 1}])
        except SolrReplyError as error:
            if error.status != 409:
                raise

    def probe(self) -> str | None:
        """Why the core can't be used now, if it can't. Raises UsageError if the server is not Solr at all."""
        failure = None
        for path in (f"{self.core}/schema/uniquekey", "admin/info/system"):
            try:
                if "responseHeader" in self.call(
                    f"{self.root}/{path}", seconds=CONNECT_SECONDS, omitHeader="false"
                ):
                    return failure
            except (NotSolrError, msgspec.DecodeError):
                continue
            except SinkError as error:
                if not (isinstance(error, SolrReplyError) and error.status in (400, 404, 405, 410, 501)):
                    return str(error)
                failure = str(error)
        raise UsageError(f"the server at {self.root} is not Solr, which an http sink must be: {EXAMPLE}")

    def close(self) -> None:
        self._session.close()


class _Encoder:
    def encode(self, documents: Any) -> str:
        return msgspec.json.encode(documents).decode()


class _Session(requests.Session):
    def __init__(self, address: Address) -> None:
        super().__init__()
        self._address = address
        self._is_set_up = False

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        address = self._address
        if address.user is not None:
            options["auth"] = (address.user.encode(), address.password().encode())
        options |= {
            "verify": None,
            "allow_redirects": False,
        }  # pysolr's `verify` would overrule the session's
        try:
            if not self._is_set_up:
                connect_as_crawler(self, url, address.certificates())
                self._is_set_up = True
            reply = super().request(method, url, *arguments, **options)
        except requests.Timeout:
            raise SinkError("Solr did not answer in time") from None
        except (OSError, ValueError) as error:
            raise SinkError(f"can't reach Solr: {_first_cause(error)}") from None
        if reply.status_code != 200:
            raise SolrReplyError(reply.status_code, _reason(reply))
        if not re.match(rb"\s*\{", reply.content):
            raise NotSolrError("the answer is not Solr's: check the URL")
        return reply


def _first_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error)


def _reason(reply: requests.Response) -> str:
    if reply.status_code in (401, 403):
        return "the user name or the password is wrong or missing, or the user lacks permission"
    try:
        error = reply.json()["error"]
        details = [line for detail in error.get("details", ()) for line in detail.get("errorMessages", ())]
        return " ".join(" ".join(details or [error["msg"]]).split())
    except (ValueError, LookupError, TypeError, AttributeError):
        if reply.status_code in (404, 405):
            return "there is no such core or collection (`webjig solr init URL` makes one)"
        return reply.reason
