#!/usr/bin/env python3
"""Finds the three AWS regions that keep most players under 80 ms, and writes results/regions. HEXPEER names the binary."""

import argparse
import csv
import itertools
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from arena import markdown
from servers import ROOT

HOUR_S, DAY_S, PEAK_HOUR = 3600, 86400, 20
# Standard time, in hours from UTC.
ZONES = {
    "af-south-1": 2, "ap-east-1": 8, "ap-northeast-1": 9, "ap-northeast-2": 9, "ap-northeast-3": 9, "ap-south-1": 5.5,
    "ap-southeast-1": 8, "ap-southeast-2": 10, "ca-central-1": -5, "eu-central-1": 1, "eu-north-1": 1, "eu-south-1": 1,
    "eu-west-1": 0, "eu-west-2": 0, "eu-west-3": 1, "me-south-1": 3, "sa-east-1": -3, "us-east-1": -5, "us-east-2": -5,
    "us-west-1": -8, "us-west-2": -8,
}  # fmt: skip
METHOD = """\
Made by `scripts/results/regions.sh`, from the round trips between 21 AWS regions in relab/hotstuff. One seed.

**The players are an assumption, and decide the answer.** Each region has the same number, so Europe has six times as many as
South America. Together they would be 21,000 if all peaked at once. Each region peaks at 20:00 local time, at twice its trough.
A player is 10 ms from its region, and sends two updates of 64 bytes a second. A server holds 500 players, costs $0.35 an hour in every
region, and boots in two minutes. Egress costs $0.09 a GB. A month is 30 times one simulated day.

Each region is first run as the only fleet. A player goes to the nearest, so that ranks all 1,330 triples. The best are then run."""

Summary = dict[str, Any]


def peak_s(site: str) -> float:
    return (PEAK_HOUR - ZONES[site.split()[-1]]) * HOUR_S % DAY_S


def short(site: str) -> str:
    return site.split("(")[1].split(")", maxsplit=1)[0].replace("Central", "Canada")


def run(
    matrix: Path, sites: Sequence[str], fleets: Sequence[str], time: str, start_s: float, down: str = ""
) -> Summary:
    """`start_s` is the time of day, in UTC. The fleet that is `down` fails after an hour, for the rest of the run."""
    areas = (
        f"(name: {json.dumps(site, ensure_ascii=False)}, daily: (peak_at_s: {(peak_s(site) - start_s) % DAY_S}))"
        for site in sites
    )
    pools = (
        f"(area: {json.dumps(site, ensure_ascii=False)}, servers: Elastic(players_per_server: 500, most: 60), down_s: [{'(3600, 1e9)' * (site == down)}])"
        for site in fleets
    )
    scenario = f"""(
        time: {time}, players: (count: 21000, sessions: Exponential(mean_s: 7200)),
        world: (size: Fixed(width_m: 500, height_m: 500)), mobility: Static(), updates: (send: Periodic(rate_hz: 2)),
        architecture: Fleets(players_per_server: 500, target_ms: 80, fleets: [{", ".join(pools)}]),
        hardware: (server: (latency_ms: 0)),
        network: (areas: [{", ".join(areas)}], latency: File(path: {json.dumps(str(matrix), ensure_ascii=False)}), samples_per_tick: 2000),
    )"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "game.ron").write_text(scenario, encoding="utf-8")
        command = [os.environ.get("HEXPEER", "hexpeer"), "run", f"{folder}/game.ron", "--out", f"{folder}/out"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        summary: Summary = json.loads(Path(folder, "out/summary.json").read_text(encoding="utf-8"))
    return summary


def service(figures: dict[str, Any]) -> list[str]:
    return [f"{figures['within_target_share']:.1%}", f"{figures['play_time_mean_ms']:.0f}"]


def monthly(figures: dict[str, Any]) -> str:
    return "" if figures["cost_usd"] is None else f"{30 * figures['cost_usd']:,.0f}"


def failure(matrix: Path, sites: Sequence[str], best: Sequence[str], site: str) -> list[list[str]]:
    """Two hours around a region's peak, without the failure and with it."""
    time = "(duration_s: 10800, warmup_s: 3600, tick_hz: 0.05)"
    runs = [run(matrix, sites, best, time, peak_s(site) - 2 * HOUR_S, down)["metrics"] for down in ("", site)]
    return [
        [
            f"{short(site)} {state}",
            *service(it),
            f"{it['spilled_share']:.0%}",
            f"{it['waiting_share']:.2%}",
            f"{it['cost_usd'] / 2:.2f}",
        ]
        for state, it in zip(["up", "down"], runs, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrix", type=Path, help="aws_21.csv")
    matrix = parser.parse_args().matrix.resolve()
    with matrix.open(newline="", encoding="utf-8") as file:
        sites = [name for name in next(csv.reader(file)) if name]
    alone = {site: run(matrix, sites, [site], "(duration_s: 2, tick_hz: 1)", 0)["areas"] for site in sites}

    def rank(triple: Sequence[str]) -> tuple[float, float]:
        served = [
            min((alone[fleet][site] for fleet in triple), key=lambda it: it["play_time_mean_ms"]) for site in sites
        ]
        return -round(fmean(it["within_target_share"] for it in served), 2), fmean(
            it["play_time_mean_ms"] for it in served
        )

    triples = sorted(itertools.combinations(sites, 3), key=rank)
    days = [run(matrix, sites, triple, f"(duration_s: {DAY_S}, tick_hz: {1 / 120})", 0) for triple in triples[:3]]
    ties = sum(rank(triple)[0] == rank(triples[0])[0] for triple in triples)
    titles = ["Under 80 ms", "Mean round trip, ms"]
    parts = [
        "# Which three regions?",
        METHOD,
        "## The best triples",
        f"{ties} triples reach the same share, and are ranked by their mean round trip.",
        markdown(
            ["Fleets", *titles, "Cost a month, $", "Of that egress, $"],
            (
                [", ".join(map(short, triple)), *service(it), monthly(it), f"{30 * 0.09 * it['egress_gb']:,.0f}"]
                for triple, it in zip(triples[:3], (day["metrics"] for day in days), strict=True)
            ),
        ),
        "## The best, by area",
        markdown(
            ["Area", *titles, "Cost a month, $"],
            ([short(site), *service(it), monthly(it)] for site, it in days[0]["areas"].items()),
        ),
        "## When one fails",
        "For the two hours around its own peak. Players wait until the other fleets have booted servers for them.",
        markdown(
            ["", *titles, "Spilled over", "Waiting", "Cost an hour, $"],
            (row for site in triples[0] for row in failure(matrix, sites, triples[0], site)),
        ),
    ]
    page = ROOT / "results/regions/README.md"
    page.parent.mkdir(exist_ok=True)
    page.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    print(f"Wrote {page}")


if __name__ == "__main__":
    main()
