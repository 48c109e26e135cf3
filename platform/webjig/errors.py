"""The errors that webjig raises. Their text is written for the user."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class WebjigError(Exception):
    """The work failed. The root of every error that webjig raises."""


class UsageError(WebjigError):
    """The call is wrong: an argument, a setting, a file or a name."""


class TemplateError(UsageError):
    """A template or a model is wrong. The text gives the JSON path and the cause."""

    def within(self, source: object) -> "TemplateError":
        """The same, with each fault behind the name of its file or row."""
        return TemplateError(re.sub(r"\A|(?<=\n)(?=\$)", lambda _: f"{source}: ", str(self)))


class SamplesChanged(WebjigError):
    """A revision gives other records on its template's samples. The text shows the difference."""


class ConflictError(WebjigError):
    """Someone else has changed it meanwhile."""


class BusyError(WebjigError):
    """Another process is doing this already."""


class StepError(WebjigError):
    """A step can't go on with this page. It costs only that page."""

    path = ""  # of the innermost step or field that failed

    @property
    def is_outage(self) -> bool:
        """Whether a request failed that may succeed another day."""
        cause = self.__cause__ or self.__context__
        return isinstance(cause, TimeoutError) or (
            isinstance(cause, StepError) and cause is not self and cause.is_outage
        )

    def in_full(self) -> str:
        return f"{self.path}: {self}" if self.path else str(self)


class LimitError(StepError):
    """The page has passed a limit. Unlike another failure, this ends the loops around the step too."""


class OutageError(StepError):
    """The page was not read in full, so what it lacks is not gone."""

    @property
    def is_outage(self) -> bool:
        return True


class RecordError(StepError):
    """A record does not fit. It is rejected with this reason."""

    def __init__(self, reason: str, field: str | None = None) -> None:
        super().__init__(reason)
        self.field = field


class MissingPartError(WebjigError):
    """An optional part is not installed. The text says how to install it."""

    @classmethod
    def extra(cls, purpose: str, extra: str) -> "MissingPartError":
        return cls(f"{purpose} needs the {extra} extra: run pip install '.[{extra}]' in webjig's folder")


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message that asks whether the nearest known word was meant; or nothing."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def without_passwords(text: str) -> str:
    """The text with the password of every URL in it hidden."""
    text = re.sub(r"(://[^/\s:@]*):\S*@", r"\1:***@", text)
    return re.sub(r"(?i)([?&;](?:password|passcode|pwd)=)[^&\s]*", r"\1***", text)
