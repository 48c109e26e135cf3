"""Scores `number` and `pubDate` on text with known answers: python bench/score_readers.py FOLDER

The folder holds prices.json, [{"text", "amount"}], and dates.json, [{"text", "iso", "now"}].
"""

import argparse
import json
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from webjig.language.parsing.dates import read_date
from webjig.language.parsing.numbers import read_number


def moment(iso: str | None) -> datetime | None:
    if iso is None:
        return None
    read = datetime.fromisoformat(iso)
    return read if read.tzinfo else read.replace(tzinfo=UTC)


def price(case: dict[str, Any]) -> tuple[object, object]:
    return read_number(case["text"]), case["amount"]


def date(case: dict[str, Any]) -> tuple[object, object]:
    return read_date(case["text"], moment(case["now"]) or datetime.now(UTC), UTC, None), moment(case["iso"])


def score(file: Path, read: Callable[[dict[str, Any]], tuple[object, object]]) -> float:
    cases = json.loads(file.read_text(encoding="utf-8"))
    right = 0
    for case in cases:
        got, wanted = read(case)
        right += got == wanted
        if got != wanted:
            print(f"  {case['text']!r}: {got}, not {wanted}")
    print(f"{file.name}: {right} of {len(cases)} ({right / len(cases):.1%})")
    return right / len(cases)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    prices, dates = score(folder / "prices.json", price), score(folder / "dates.json", date)
    sys.exit(prices < 0.98 or dates < 0.95)
