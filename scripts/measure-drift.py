#!/usr/bin/env python3
"""Runs the default preset for four hours, and sets its last ten minutes against minutes 5 to 15.

The population is a steady 2,000, with and without churn. Each figure is late over early, so 1 is no drift.
`architectures` runs each under its default policy, and exits with 1 if delay or traffic moves by more than 15%.
`policies` runs each on super-peers, and on eight servers that are about three quarters busy.
"""

from __future__ import annotations

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HOURS, MOST_DRIFT = 4, 0.15
METRICS = ("delay_mean_ms", "host_to_host_bytes_per_s")
SESSIONS = {"churn": "Exponential(mean_s: 1800)", "no churn": "Endless"}
POOLS = ("Zoned", "Mirrored", "Sharded")


def names(hexpeer: str, kind: str) -> list[str]:
    listed = subprocess.run([hexpeer, "list", kind], check=True, capture_output=True, text=True)
    return [line.split()[0] for line in listed.stdout.splitlines()]


def cases(hexpeer: str, kind: str) -> dict[str, list[str]]:
    if kind == "architectures":
        return {
            name: [f"architecture={name}(servers: Fixed(8))" if name in POOLS else f"architecture={name}"]
            for name in names(hexpeer, kind)
        }
    pool = ["architecture=Zoned(servers: Fixed(8))", "updates.send=Periodic(rate_hz: 1)", "hardware.server.up_mbps=6"]
    hosts = {"Hybrid": [], "Zoned": pool}
    return {
        f"{name} with {policy}": [*changes, f"balancer={policy}"]
        for name, changes in hosts.items()
        for policy in names(hexpeer, kind)
    }


def drifts(hexpeer: str, changes: list[str]) -> list[float | None]:
    """For each metric; `None` if the run has none of it."""
    with tempfile.TemporaryDirectory() as folder:
        command = [hexpeer, "run", "default", "--threads=1", "--out", folder, *(f"--set={each}" for each in changes)]
        subprocess.run(command, check=True, capture_output=True)
        with (Path(folder) / "ticks.csv").open(newline="", encoding="utf-8") as file:
            ticks = [{key: float(row[key] or 0) for key in ("time_s", *METRICS)} for row in csv.DictReader(file)]

    def mean(metric: str, from_s: float) -> float:
        return statistics.fmean(tick[metric] for tick in ticks if from_s <= tick["time_s"] < from_s + 600)

    return [mean(metric, 3600 * HOURS - 600) / early if (early := mean(metric, 300)) else None for metric in METRICS]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("architectures", "policies"))
    parser.add_argument("only", nargs="*", help="run only the cases whose names contain one of these")
    parser.add_argument("--tick-hz", type=float, default=10.0, help="default: 10, the preset's")
    parser.add_argument("--hexpeer", default=os.environ.get("HEXPEER", "hexpeer"), help="default: $HEXPEER, or hexpeer")
    arguments = parser.parse_intermixed_args()
    shared = ["players.count=2k", "balancer=None", f"time=(duration_s: {3600 * HOURS}, tick_hz: {arguments.tick_hz})"]
    worst = 0.0
    try:
        every = cases(arguments.hexpeer, arguments.kind)
        chosen = [name for name in every if any(word in name for word in arguments.only or [""])]
        if not chosen:
            parser.error("no case has such a name")
        print("| Case | Delay, churn | Traffic, churn | Delay, no churn | Traffic, no churn |\n|---|---|---|---|---|")
        for name in chosen:
            runs = ([*shared, *every[name], f"players.sessions={sessions}"] for sessions in SESSIONS.values())
            row = [ratio for changes in runs for ratio in drifts(arguments.hexpeer, changes)]
            worst = max([worst, *(abs(ratio - 1) for ratio in row if ratio is not None)])
            print("|", name, *("|" if ratio is None else f"| {ratio:.2f}" for ratio in row), "|", flush=True)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(arguments.kind == "architectures" and worst > MOST_DRIFT)


if __name__ == "__main__":
    sys.exit(main())
