"""Hooks on the frontier. They run in the coordinator, once for each request that is new to the run."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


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
url_taken: Hook[object] = Hook()  # is told as it goes to a worker, at each attempt
