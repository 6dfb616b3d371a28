#!/usr/bin/env python3
"""Runs the peer-to-peer experiment, and writes its tables into results/peers. HEXPEER names the binary."""

import argparse
import csv
import subprocess
import sys

from arena import markdown
from servers import ROOT, Points, sweep
from thesis import shown, values
from thesis_claims import Measure

AXES = ("case", "players.count", "design")
MEASURES = [
    Measure(title, unit, (metric,))
    for title, unit, metric in [
        ("Mean delay", "ms", "delay_mean_ms"),
        ("p99", "ms", "delay_p99_ms"),
        ("Served", "%", "served_share"),
        ("Lost", "%", "loss_share"),
        ("No route", "%", "overlay_missed_share"),
        ("Overloaded", "%", "overloaded_share"),
        ("From servers", "B/s", "server_out_bytes_per_s"),
        ("From all hosts", "B/s", "host_out_bytes_per_s"),
        ("Upkeep", "B/s", "overlay_upkeep_bytes_per_s"),
        ("Hops", "ratio", "overlay_hops_mean"),
        ("Copies a delivery", "ratio", "overlay_copies_mean"),
        ("Rented servers", "ratio", "cloud_servers_mean"),
        ("Bill", "$", "cost_usd"),
    ]
]
ONLY_IN_CSV = ["overlay_duplicates_mean", "lookup_hops_mean", "sector_chain_mean", "sector_broadcasts", "states_lost"]
HEADING = """# Peer-to-peer architectures under churn and in a flash crowd

Made by `scripts/results/peers.sh` from [peers.ron](../../configs/experiments/peers.ron). [runs.csv](runs.csv) has each
run, and [docs/peers.md](../../docs/peers.md#findings) reads the results. Delay covers only what arrives, so read it
beside the share served. The bill is for the time after the warm-up."""


def write(points: Points) -> None:
    folder, parts = ROOT / "results/peers", [HEADING]
    folder.mkdir(parents=True, exist_ok=True)
    for case, players in dict.fromkeys(point[:2] for point in points):
        rows = [
            [point[2], *(shown(values(runs, measure), measure.unit, "") for measure in MEASURES)]
            for point, runs in points.items()
            if point[:2] == (case, players)
        ]
        header = ["Design", *(measure.name for measure in MEASURES)]
        parts += [f"## {case.capitalize()}, {int(players):,} players", markdown(header, rows)]
    (folder / "README.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    with (folder / "runs.csv").open("w", newline="", encoding="utf-8") as file:
        fields = [*AXES, "seed", "limited_by", *(measure.metrics[0] for measure in MEASURES), *ONLY_IN_CSV]
        writer = csv.DictWriter(file, fields, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(run for runs in points.values() for run in runs)
    print(f"Wrote {folder / 'README.md'}")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        write(sweep("peers", AXES)[0])
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
