"""The records that fields are proposed from, and the selector for one column of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.columns.alignment import Column
from webjig.authoring.learn.columns.cell_contents import Cells
from webjig.authoring.learn.fields.candidates import all_queries, with_attribute
from webjig.authoring.learn.fields.locations import ValueLocation
from webjig.authoring.learn.fields.selectors import xpath_literal
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage, read

_MISS_COST = 5


@dataclass
class ItemSample:
    """Each of `trials` is one record, as an item or a whole page, and has its elements in `extents`."""

    trials: Sequence[TrialPage]
    extents: Sequence[list[Element]]
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.trials)

    def read(self, spec: Spec) -> list[Any]:
        return read(spec, self.trials)

    def select(self, css: str) -> list[list[Element]]:
        """In each record, with its own outermost elements."""
        return [
            [each for own in extent for each in [own] * own.matches(css) + own.select(css)]
            for extent in self.extents
        ]

    def query_for(self, column: Column) -> Spec | None:
        """The selector that finds the column's cell in each record, and nothing where a record has none."""
        model = column.model
        trial = self.trials[next(at for at, cell in column.cells.items() if cell is model)]
        queries = all_queries(ValueLocation(model, column.attribute), trial, is_checked=True)
        if column.prefix and (literal := xpath_literal(column.prefix)):
            queries.append((1.5, {"xpath": f".//{model.tag}[starts-with(normalize-space(), {literal})]"}))
        lowest, best = inf, None
        for cost, query in sorted(queries, key=lambda pair: pair[0]):
            if cost >= lowest:
                break
            if trial.select(query)[:1] == [model] and (total := cost + self._faults(query, column)) < lowest:
                lowest, best = total, query
        return best

    def _faults(self, query: Spec, column: Column) -> float:
        cost, wrong = 0.0, 0
        for at, trial in enumerate(self.trials):
            found, wanted = trial.select(query), column.elements(at)
            cost += (len(found) > len(wanted)) / len(self)
            found = found if column.lists else found[:1]
            if found != wanted and (wanted or any(each.text.strip() for each in found)):
                cost, wrong = cost + _MISS_COST, wrong + bool(found)
            if wrong > 0.1 * len(self):
                return inf
        return cost

    def attribute_field(self, cells: Cells, attribute: str) -> Spec | None:
        query = self.query_for(Column(cells)) if cells else None
        return with_attribute(query, attribute) if query else None
