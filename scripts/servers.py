#!/usr/bin/env python3
"""Runs the experiments of docs/servers.md, and writes their tables into results/. HEXPEER names the binary."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from arena import markdown

ROOT = Path(__file__).resolve().parent.parent
WEEK_S = 7 * 86400

# One design's runs, in the order of their seeds.
Runs = list[dict[str, str]]
Points = dict[tuple[str, ...], Runs]


@dataclass(frozen=True)
class Column:
    title: str
    metric: str
    style: str

    def of(self, runs: Runs) -> str:
        return format(mean(runs, self.metric), self.style) if all(run[self.metric] for run in runs) else ""


def mean(runs: Runs, metric: str) -> float:
    return fmean(float(run[metric]) for run in runs)


def sweep(name: str, axes: Sequence[str], *changes: str) -> tuple[Points, str]:
    """Gives the runs and what the sweep printed. The folder is new, since an old one may hold another model's runs."""
    with tempfile.TemporaryDirectory() as folder:
        experiment = ROOT / f"configs/experiments/{name}.ron"
        command = [os.environ.get("HEXPEER", "hexpeer"), "sweep", str(experiment), "--out", folder]
        printed = subprocess.check_output(command + [f"--set={change}" for change in changes], text=True)
        points: Points = {}
        with Path(folder, "runs.csv").open(newline="", encoding="utf-8") as file:
            for run in csv.DictReader(file):
                points.setdefault(tuple(run[axis] for axis in axes), []).append(run)
    return points, "\n".join(line for line in printed.splitlines() if folder not in line).strip()


def publish(name: str, title: str, parts: Sequence[str], points: Points, fields: Sequence[str]) -> None:
    folder = ROOT / "results" / name
    folder.mkdir(parents=True, exist_ok=True)
    source = (
        f"Made by `scripts/results/{name}.sh` from [{name}.ron](../../configs/experiments/{name}.ron). "
        "[runs.csv](runs.csv) has each run, and [docs/servers.md](../../docs/servers.md#findings) reads the results."
    )
    (folder / "README.md").write_text("\n\n".join([f"# {title}", source, *parts]) + "\n", encoding="utf-8")
    with (folder / "runs.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, fields, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(run for runs in points.values() for run in runs)
    print(f"Wrote {folder / 'README.md'}")


def figures(points: Points, axes: Sequence[str], columns: Sequence[Column]) -> str:
    header = [*(axis.capitalize() for axis in axes), *(column.title for column in columns)]
    return markdown(header, ([*labels, *(column.of(runs) for column in columns)] for labels, runs in points.items()))


def fields(axes: Sequence[str], columns: Sequence[Column]) -> list[str]:
    return [*axes, "seed", *(column.metric for column in columns)]


def verdict(lower: Runs, higher: Runs, metric: str) -> str:
    """A verdict needs every seed to agree. Both sides of a seed have the same clients."""
    pairs = [(float(a[metric]), float(b[metric])) for a, b in zip(lower, higher, strict=True)]
    agreeing = sum(a < b for a, b in pairs)
    word = "holds" if agreeing == len(pairs) else "fails" if all(a > b for a, b in pairs) else "unclear"
    return f"**{word}** ({agreeing} of {len(pairs)}), ×{mean(higher, metric) / mean(lower, metric):.3f}"


def migration() -> None:
    axes = ["case", "migration"]
    columns = [
        Column("Play time, ms", "play_time_mean_ms", ".1f"),
        Column("p99, ms", "play_time_p99_ms", ".0f"),
        Column("Variance, ms²", "play_time_variance_ms2", ",.0f"),
        Column("Jain's index", "play_time_fairness", ".3f"),
        Column("Migrations", "migrations", ",.0f"),
        Column("Straight back", "migrations_back", ",.0f"),
        Column("Lost", "loss_share", ".2%"),
        Column("Imbalance", "imbalance_mean", ".2f"),
        Column("Peak load", "utilisation_peak", ".0%"),
    ]
    # Each says that a metric is lower under the first rule than under the second.
    claims = [
        ("Variance is higher with none than with simple", "simple", "none", "play_time_variance_ms2"),
        ("Variance is higher with early than with simple", "simple", "early", "play_time_variance_ms2"),
        ("Mean play time is higher with early than with simple", "simple", "early", "play_time_mean_ms"),
        ("Early swings back more often than simple", "simple", "early", "migrations_back"),
        ("Early unbalances the servers more than simple", "simple", "early", "imbalance_mean"),
        (
            "Not in the paper: variance is higher with simple than with damped",
            "damped",
            "simple",
            "play_time_variance_ms2",
        ),
    ]
    points, _ = sweep("migration", axes)
    cases = list(dict.fromkeys(case for case, _ in points))
    verdicts = (
        [text, *(verdict(points[case, lower], points[case, higher], metric) for case in cases)]
        for text, lower, higher, metric in claims
    )
    parts = [
        "## The paper's claims",
        (
            "A claim holds if every seed agrees with it, and fails if every seed goes against it. "
            "Each cell has the seeds that agree, and the ratio of the means."
        ),
        markdown(["Claim", *(case.capitalize() for case in cases)], verdicts),
        "## Means over the seeds",
        figures(points, axes, columns),
    ]
    publish("migration", "Client migration between mirrors", parts, points, fields(axes, columns))


ELASTIC = [
    Column("Server-hours", "server_hours", ",.0f"),
    Column("Cost, $", "cost_usd", ",.0f"),
    Column("Time short of servers", "under_provisioned_share", ".2%"),
    Column("Play on an overloaded server", "overloaded_share", ".2%"),
    Column("Servers started", "servers_started", ",.0f"),
]


def against_the_peak(points: Points) -> str:
    """The first point is the fixed pool, and every elastic one has the same bound."""
    fixed, elastic, *_ = points.values()
    peak = mean(fixed, "server_hours")
    rows = [
        [*labels, *(column.of(runs) for column in ELASTIC), f"{1 - mean(runs, 'server_hours') / peak:.1%}"]
        for labels, runs in points.items()
    ]
    bound = mean(elastic, "server_hours_bound")
    rows.append(["clairvoyant bound", f"{bound:,.0f}", *[""] * (len(ELASTIC) - 1), f"{1 - bound / peak:.1%}"])
    return markdown(["Rule", *(column.title for column in ELASTIC), "Saved"], rows)


def elastic() -> None:
    points, _ = sweep("elastic", ["rule"])
    kept = [*fields(["rule"], ELASTIC), "server_hours_bound", "server_hours_at_peak"]
    publish("elastic", "Elastic hosting over two daily cycles", [against_the_peak(points)], points, kept)


def week(curve: Path) -> None:
    path = json.dumps(str(curve.resolve()), ensure_ascii=False)
    points, _ = sweep("elastic", ["rule"], f"players.population=Curve(path: {path})", f"time.duration_s={WEEK_S}")
    print(against_the_peak(points))


def launch_day() -> None:
    axes = ["design", "forwarding"]
    columns = [
        Column("Cost, $", "cost_usd", ".2f"),
        Column("p99 delay, ms", "delay_p99_ms", ".0f"),
        Column("Server-hours", "server_hours", ".1f"),
        Column("Egress, GB", "egress_gb", ",.0f"),
        Column("Served", "served_share", ".1%"),
        Column("Lost", "loss_share", ".1%"),
        Column("Hidden", "hidden_share", ".1%"),
        Column("Withheld", "withheld_share", ".1%"),
        Column("Waiting", "waiting_share", ".1%"),
        Column("Peak load", "utilisation_peak", ".0%"),
    ]
    points, printed = sweep("launch-day", axes)
    by_cost = dict(sorted(points.items(), key=lambda point: mean(point[1], "cost_usd")))
    parts = [
        "## Means over the seeds, the cheapest first",
        figures(by_cost, axes, columns),
        "## The sweep's notes and verdict",
        *(line for line in printed.splitlines() if line.startswith(("Note", "No point", "Cheapest"))),
    ]
    publish("launch-day", "Launch day: cost against delay", parts, points, fields(axes, columns))


def main() -> int:
    experiments: dict[str, Callable[[], None]] = {"migration": migration, "elastic": elastic, "launch-day": launch_day}
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="name", required=True)
    for name in experiments:
        commands.add_parser(name, help=f"write results/{name}")
    on_curve = commands.add_parser("week", help="print the elastic experiment's table for a measured population")
    on_curve.add_argument("curve", type=Path, help="a table of times and players; its first week is used")
    arguments = parser.parse_args()
    try:
        if arguments.name == "week":
            week(arguments.curve)
        else:
            experiments[arguments.name]()
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return error.returncode if isinstance(error, subprocess.CalledProcessError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
