"""Telling a broken template from ordinary variation, by comparing two profiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, lgamma

from webjig.monitor.health.profile import Examples, FieldProfile, Profile

SMALLEST_SAMPLE = 8
CHANCE = 0.001  # a difference that chance gives more often raises no alarm


@dataclass(frozen=True)
class Alarm:
    template: str
    field: str | None  # None if it is about the pages or the records as a whole
    kind: str  # docs/explanation/health.md lists them
    message: str
    urls: list[str]
    after_edit: bool = False  # the template or its model has changed since the last healthy pass

    def __str__(self) -> str:
        where = f" (for example on {', '.join(self.urls)})" * bool(self.urls)
        return f"{self.template}: {f'{self.field}: ' * bool(self.field)}{self.message}{where}"


def field_alarms(name: str, before: Profile, now: Profile, examples: Examples) -> list[Alarm]:
    anywhere, alarms = examples.get(("", "any"), []), []
    for field, old in before.fields.items():
        if field in before.declared and field not in now.declared:
            continue
        new = now.fields.get(field, FieldProfile())
        for kind, message, case in _faults(
            old, before.sampled, new, now.sampled, before.revision == now.revision
        ):
            alarms.append(Alarm(name, field, kind, message, examples.get((field, case), anywhere)))
            break
    return alarms


def _faults(
    old: FieldProfile, old_total: int, new: FieldProfile, new_total: int, is_same_revision: bool
) -> Iterator[tuple[str, str, str]]:
    """Each with its kind, its message and the case that shows it, the most serious first."""
    if _has_fallen(old.filled, old_total, new.filled, new_total):
        yield (
            "empty",
            f"filled in {new.filled / new_total:.0%} of the records, and in {old.filled / old_total:.0%} before",
            "empty",
        )
    old_count, new_count = sum(old.kinds.values()), sum(new.kinds.values())
    # A new revision may mean to differ.
    if min(old_count, new_count) < SMALLEST_SAMPLE or not is_same_revision:
        return
    usual, commonest = (max(kinds, key=kinds.__getitem__) for kinds in (old.kinds, new.kinds))
    is_uniform = old.kinds[usual] >= 0.9 * old_count
    if (
        is_uniform
        and usual != commonest
        and _has_fallen(old.kinds[usual], old_count, new.kinds.get(usual, 0), new_count)
    ):
        yield "kind", f"its values are of the kind {commonest}, and were {usual} before", commonest
    if old.distinct >= 0.3 * old_count and old.distinct >= 5 and new.distinct <= max(1, 0.02 * new_count):
        yield (
            "same",
            f"it has {new.distinct:,} different value{'s' * (new.distinct != 1)}, and had {old.distinct:,} before",
            commonest,
        )
    if usual == "text" and old.length and new.length and not 0.25 < new.length / old.length < 4:
        yield (
            "length",
            f"its texts have about {new.length:,.0f} characters, and had {old.length:,.0f} before",
            commonest,
        )
    if (
        new.compared >= SMALLEST_SAMPLE
        and new.replaced >= 0.7 * new.compared
        and old.replaced <= 0.3 * old.compared
    ):
        yield (
            "replaced",
            f"{new.replaced / new.compared:.0%} of its values have little in common with those before",
            "replaced",
        )


def _has_fallen(old: int, old_total: int, new: int, new_total: int) -> bool:
    if min(old_total, new_total) < SMALLEST_SAMPLE:
        return False
    before, now = old / old_total, new / new_total
    is_large = (before >= 0.2 and now <= before / 3) or (before >= 0.9 and now <= before - 0.4)
    return is_large and _chance_of(old, old_total, new, new_total) < CHANCE


def _chance_of(old: int, old_total: int, new: int, new_total: int) -> float:
    """The probability of so few or fewer, if nothing had changed: Fisher's exact test."""

    def log_choose(n: int, k: int) -> float:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    both = old + new
    return sum(
        exp(
            log_choose(new_total, k)
            + log_choose(old_total, both - k)
            - log_choose(old_total + new_total, both)
        )
        for k in range(max(0, both - old_total), new + 1)
    )
