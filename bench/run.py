"""Runs the benchmarks, or those named, and prints a table. Leave the machine quiet meanwhile."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for the servers that the tests start

PARTS = (
    "static",
    "real_pages",
    "cores",
    "browser",
    "latency",
    "growth",
    "feel",
    "crashes",
    "sinks",
    "search",
    "cluster",
    "learning",
    "upkeep",
    "studio",
    "soak",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parts = parser.parse_args().parts or PARTS
if unknown := set(parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")
print("| what | result |\n|---|---|")
for part in parts:
    for what, result in import_module(part).measure():
        print(f"| {what} | {result} |", flush=True)
