"""When each login must run, and which pages wait for it."""

import json
import logging
from dataclasses import dataclass

from webjig.crawl.ipc.messages import Failure
from webjig.frontier.scope import Scope

log = logging.getLogger("webjig")
# More would risk locking the account.
_MOST_UNCONFIRMED_LOGINS = 3
# If sessions end only during a script, the password is right.
_MOST_SHORT_SESSIONS = 10


@dataclass(eq=False)
class LoginState:
    template: str
    has_worked: bool
    is_needed: bool
    is_wanted: bool = False  # a page waits for it
    is_running: bool = False
    failure: Failure | None = None
    unconfirmed: int = 0  # logins since a page was last read whole
    pages_in_flight: int = 0


class Logins:
    def __init__(self, scope: Scope, has_session: bool) -> None:
        """A resumed run `has_session`, which its checks will judge."""
        self._scope = scope
        self.by_template: dict[str, LoginState] = {}
        alike: dict[str, LoginState] = {}
        for template in scope.templates:
            if template.login:
                login = LoginState(
                    template.name, has_session, is_needed=not (has_session and template.login.check)
                )
                self.by_template[template.name] = alike.setdefault(json.dumps(template.body["login"]), login)

    def of(self, url: str) -> list[LoginState]:
        if not self.by_template:
            return []
        templates = [*self._scope.owners(url), *self._scope.matching(url)]
        return list({self.by_template[t.name]: None for t in templates if t.name in self.by_template})

    def awaited(self, url: str) -> LoginState | None:
        for login in self.of(url):
            if login.is_needed:
                login.is_wanted = True
                return login
        return None

    def failure_for(self, url: str) -> Failure | None:
        return next((login.failure for login in self.of(url) if login.failure), None)

    @property
    def is_due(self) -> bool:
        return any(map(_can_start, self.by_template.values()))

    def to_start(self) -> LoginState | None:
        login = next(filter(_can_start, self.by_template.values()), None)
        if login:
            login.is_running = True
        return login

    def ended(self, login: LoginState, failure: Failure | None) -> None:
        login.is_needed = login.is_wanted = login.is_running = False
        login.unconfirmed += 1
        if failure is None:
            login.has_worked = True
            return
        cause = (
            failure.detail
            if failure.reason == "processing failed"
            else f"{failure.reason} {failure.detail}".strip()
        )
        log.warning("the login of %s failed: %s", login.template, cause)
        if not login.has_worked:  # else the session may well be alive, and the login page have no form
            login.failure = Failure("login failed", cause)

    def check_failed(self, failure: Failure) -> bool:
        """A page has failed a check. Says in the failure whether a new login may help.

        True if the end of the session was known already, so that the page's attempt should not count.
        """
        login = self.by_template[str(failure.signed_out_of)]
        was_known = login.is_needed
        most = _MOST_SHORT_SESSIONS if failure.is_in_step else _MOST_UNCONFIRMED_LOGINS
        failure.retry = login.is_needed = was_known or login.unconfirmed < most
        return was_known


def _can_start(login: LoginState) -> bool:
    """Pages in flight go first: their replies could overwrite the new session's cookies."""
    return login.is_wanted and not login.is_running and not login.pages_in_flight
