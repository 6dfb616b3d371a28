#!/usr/bin/env python3
"""Judges one policy against its rivals, from the workloads.csv of `hexpeer compare`. Prints a Markdown table.

The rivals are the built-in policies that own by place and move players. On a workload, the policy meets the test if its
overloaded share is at most 0.005 above the best rival's, and if it chooses at most half as many moves, with at most 1.1
times the host-to-host traffic, as the rival that moves fewest among those within 0.005 of that best.
"""

from __future__ import annotations

import argparse
import csv
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

RIVALS = (
    "Central",
    "Threshold",
    "KdTree",
    "Progrega",
    "BorderShedding",
    "Locality",
    "Microcells",
    "Bisection",
    "Hilbert",
    "Metis",
    "GreedyRefine",
)
OVERLOAD_MARGIN, MOVED_RATIO, TRAFFIC_RATIO = 0.005, 0.5, 1.1


@dataclass(frozen=True)
class Score:
    policy: str
    overloaded: float
    moved: float
    traffic: float


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def load(folder: Path) -> dict[str, list[Score]]:
    workloads: dict[str, list[Score]] = {}
    for row in read_rows(folder / "workloads.csv"):
        name = ", ".join(list(row.values())[: list(row).index("policy")]) or folder.name
        if row["unfinished"] != "0":
            raise ValueError(f"{row['policy']} has unfinished runs on {name}")
        figures = (float(row[metric]) for metric in ("overloaded_share", "handoffs_chosen", "host_to_host_bytes_per_s"))
        workloads.setdefault(name, []).append(Score(row["policy"], *figures))
    return workloads


def against(ours: float, theirs: float) -> str:
    return f"{ours:,.0f} : {theirs:,.0f}" + (f" ({ours / theirs:.2f})" if theirs else "")


def judge(name: str, scores: list[Score], policy: str) -> list[str]:
    ours = next((score for score in scores if score.policy == policy), None)
    rivals = [score for score in scores if score.policy.partition("(")[0] in RIVALS and score is not ours]
    if ours is None or not rivals:
        raise ValueError(f"{name} needs both {policy} and a rival")
    best = min(rival.overloaded for rival in rivals)
    near_best = (rival for rival in rivals if rival.overloaded <= best + OVERLOAD_MARGIN)
    rival = min(near_best, key=lambda rival: (rival.moved, rival.traffic))
    checks = {
        "overload": ours.overloaded <= best + OVERLOAD_MARGIN,
        "moves": ours.moved <= MOVED_RATIO * rival.moved,
        "traffic": ours.traffic <= TRAFFIC_RATIO * rival.traffic,
    }
    missed = [check for check, holds in checks.items() if not holds]
    return [
        name,
        f"{ours.overloaded:.4f} : {best:.4f}",
        rival.policy,
        against(ours.moved, rival.moved),
        against(ours.traffic / 1e3, rival.traffic / 1e3),
        f"misses on {' and '.join(missed)}" if missed else "meets it",
    ]


def orders(folder: Path, other: Path) -> str:
    """Whether two comparisons of the same workloads rank their policies alike."""
    first, second = (
        {"Overall": [row["policy"] for row in read_rows(it / "leaderboard.csv")]}
        | {name: [score.policy for score in scores] for name, scores in load(it).items()}
        for it in (folder, other)
    )

    def row(name: str) -> list[str]:
        changes = [
            f"{policy} is {second[name].index(policy) + 1}, not {place + 1}"
            for place, policy in enumerate(first[name])
            if second[name][place] != policy
        ]
        return [name, ", ".join(first[name]), "; ".join(changes) or "The same"]

    return markdown(["Workload", f"Order under {folder.name}", f"Under {other.name}"], map(row, first))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the --out of `hexpeer compare`")
    parser.add_argument("--policy", default="Adaptive", help="its label in the results (default: Adaptive)")
    parser.add_argument("--order-beside", type=Path, metavar="FOLDER", help="only compare the order with this folder's")
    arguments = parser.parse_args()
    try:
        if arguments.order_beside:
            print(orders(arguments.folder, arguments.order_beside))
            return 0
        rows = [judge(name, scores, arguments.policy) for name, scores in load(arguments.folder).items()]
    except (OSError, KeyError, ValueError) as error:
        print(f"error: cannot judge {arguments.folder}: {error}", file=sys.stderr)
        return 2
    met = sum(row[-1] == "meets it" for row in rows)
    print(
        f"{arguments.policy} meets the test on {met} of {len(rows)} workloads. In each pair its figure comes first.\n"
    )
    print(
        markdown(
            ["Workload", "Overloaded : best rival", "Rival to beat", "Chosen moves", "Host to host, kB/s", "Verdict"],
            rows,
        )
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
