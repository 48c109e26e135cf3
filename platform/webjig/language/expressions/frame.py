"""One run of an expression or a script: its own names, and the steps that it has left."""

from collections.abc import Callable
from typing import Any

from webjig import limits
from webjig.language.expressions.values import check_count, check_length, measure
from webjig.language.runtime.context import Context

# How much one step pays for. Together with the limit on steps they bound memory as well as time.
CHARACTERS_MADE = 64
CHARACTERS_READ = 1024
ITEMS_COPIED = 8
ITEMS_READ = 32


class EvaluationFrame:
    __slots__ = ("context", "slots", "steps")

    def __init__(self, context: Context, slots: list[Any]) -> None:
        self.context = context
        self.slots = slots  # `value`, then the names of comprehensions and lambdas
        self.steps = limits.EXPRESSION_STEPS

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise ValueError(f"the expression takes more than the limit of {limits.EXPRESSION_STEPS:,} steps")

    def make_text(self, length: int) -> None:
        if length >= CHARACTERS_MADE:
            check_length(length)
            self.spend(length // CHARACTERS_MADE)

    def copy_items(self, count: int) -> None:
        check_count(count)
        self.spend(count // ITEMS_COPIED)

    def pay_for(self, value: Any) -> None:
        """Charges for a value that a call has just made."""
        if type(value) is str:
            self.make_text(len(value))
        elif type(value) is list or type(value) is dict:
            self.spend(len(value))

    def pay_for_whole(self, value: Any) -> None:
        """Charges for a value whose inner parts may be new too, as a function's result is."""
        if type(value) is str:
            self.make_text(len(value))
        elif type(value) is list or type(value) is dict:
            self.spend(len(value) + measure(value) // CHARACTERS_MADE)

    def read(self, value: Any) -> None:
        """Charges for one pass over a text or a list."""
        if type(value) is str:
            self.spend(len(value) // CHARACTERS_READ)
        elif type(value) is list or type(value) is dict:
            self.spend(len(value) // ITEMS_READ)


Evaluate = Callable[[EvaluationFrame], Any]
Store = Callable[[EvaluationFrame, Any], None]
