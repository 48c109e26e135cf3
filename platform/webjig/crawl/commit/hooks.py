"""Hooks on the frontier. They run in the coordinator, once for each request that is new to the run."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
HOOK_SECONDS = 5.0


class Candidate(NamedTuple):
    """A request, as hooks see it."""

    url: str
    depth: int
    found_on: str | None  # None for a seed
    priority: int


class Hook(Generic[T]):
    """Use it as a decorator to add a function."""

    def __init__(self) -> None:
        self.functions: list[Callable[[Candidate], T]] = []

    def __call__(self, function: Callable[[Candidate], T]) -> Callable[[Candidate], T]:
        self.functions.append(function)
        return function

    def remove(self, function: Callable[[Candidate], T]) -> None:
        self.functions.remove(function)


rank_url: Hook[int | str | None] = Hook()  # gives a priority, or None to leave it
filter_url: Hook[bool] = Hook()  # gives False to keep it out
url_taken: Hook[object] = Hook()  # is told after it has gone to a worker, at each attempt


class HookCaller:
    """Calls users' functions in another thread, so that one that hangs can be given up. It is then left out."""

    def __init__(self) -> None:
        self._given_up: set[object] = set()

    def map(self, function: Callable[[Any], Any], arguments: Sequence[Any]) -> list[Any]:
        """Each call's result or exception. The list ends early once the function is given up."""
        results: list[Any] = []
        if function in self._given_up or not arguments:
            return results
        began = [time.monotonic()]

        def call_each() -> None:
            for argument in arguments:
                if function in self._given_up:
                    return
                try:
                    results.append(function(argument))
                except Exception as error:
                    results.append(error)
                began[0] = time.monotonic()

        thread = threading.Thread(target=call_each, name="webjig hook", daemon=True)
        thread.start()
        while thread.is_alive():
            if (left := began[0] + HOOK_SECONDS - time.monotonic()) <= 0:
                self._given_up.add(function)
                error = TimeoutError(
                    f"it took over {HOOK_SECONDS:g} s, so the rest of this run goes on without it"
                )
                return [*results, error][: len(arguments)]
            thread.join(left)
        return results
