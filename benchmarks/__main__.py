"""Times arena beside its peers, checks that they agree, and prints a Markdown table.

python -m benchmarks                  everything, in about ten minutes
python -m benchmarks rounds plain     some parts
"""

import importlib
import sys

from benchmarks.common import NoPeer, Row

PARTS = ("processes", "rounds", "floor", "plain", "scale", "forecasting")


def line(row: Row) -> str:
    ratio = row.theirs / row.ours
    goal = (
        ""
        if row.goal is None
        else f"{row.goal:.3g}, {'met' if ratio >= row.goal else '**missed**'}"
    )
    costs = [
        f"{cost:,.{0 if cost >= 100 else 1 if cost >= 10 else 2}f} {row.unit}" for cost in row[2:4]
    ]
    return f"| {row.workload} | {costs[0]} | {row.peer} | {costs[1]} | {ratio:.2f} | {goal} |"


def main(parts: list[str]) -> None:
    if not set(parts) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    print("| Workload | arena | Peer | Peer's cost | Ratio | Goal |\n|---|--:|---|--:|--:|---|")
    for part in parts or PARTS:
        try:
            for row in importlib.import_module(f"benchmarks.{part}").rows():
                print(line(row), flush=True)
        except (NoPeer, ModuleNotFoundError) as reason:
            print(f"Skipped the rest of {part}: {reason}", file=sys.stderr)


main(sys.argv[1:])
