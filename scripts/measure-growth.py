#!/usr/bin/env python3
"""Measures how a run's cost grows with ten times its duration, its servers or its empty area. Needs a Unix.

A figure is the least CPU time of some runs on one thread; the small and the large run take turns. It exits with 1 if
a case is over its limit: 11 times the time and 1.25 times the memory for the duration, and 12 times the time otherwise.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

DAY_S = 86_400
POOLS = ("Zoned", "Mirrored", "Sharded")
# What overloads each kind of host.
SHORT = ["hardware.server.up_mbps=0.2", "hardware.players=[(up_mbps: 0.03)]"]
OUTAGES = "hosting.failures=[Random(mean_up_s: 1200, mean_down_s: 60)]"
OPTIONS = {
    "an overloaded database": ["architecture=Zoned(servers: Fixed(2), database: (transactions_per_s: 1))"],
    "slowed time": ["architecture=Zoned(servers: Fixed(4), overload: SlowTime)", *SHORT],
    "a login queue": ["architecture=Zoned(servers: Fixed(2), overload: LoginQueue(players_per_server: 40))"],
    "parties in instances": [
        "architecture=Zoned(servers: Fixed(2), instancing: Instances(cap: 5))",
        "mobility=Parties",
    ],
    "parties in shards": ["architecture=Sharded(servers: Fixed(4), keep_parties: true)", "mobility=Parties"],
    "failing elastic zones": ["architecture=Zoned(servers: Elastic(players_per_server: 50), proxies: ())", OUTAGES],
    "failing mirrors": ["architecture=Mirrored(servers: Fixed(4), migration: Damped)", OUTAGES],
    "failing super-peers": ["architecture=Hybrid", OUTAGES],
}


@dataclass(frozen=True)
class Case:
    name: str
    small: list[str]
    large: list[str]
    most_time: float = 12.0
    most_memory: float = float("inf")


def names(hexpeer: str, kind: str) -> list[str]:
    listed = subprocess.run([hexpeer, "list", kind], check=True, capture_output=True, text=True)
    return [line.split()[0] for line in listed.stdout.splitlines()]


def designs(hexpeer: str, servers: str) -> Iterator[tuple[str, list[str]]]:
    """Every architecture under its default policy, and every policy on servers and on super-peers."""
    written = {
        name: f"{name}(servers: {servers})" if name in POOLS else name for name in names(hexpeer, "architectures")
    }
    for name, architecture in written.items():
        yield name, [f"architecture={architecture}"]
    for name in ("Zoned", "Hybrid"):
        for policy in names(hexpeer, "policies"):
            yield f"{name} with {policy}", [f"architecture={written[name]}", f"balancer={policy}"]


def longer(hexpeer: str) -> Iterator[Case]:
    """A day against a tenth of one, with 200 players that stay for two minutes."""
    plain = {name: changes for name, changes in designs(hexpeer, "Fixed(4)") if " with " not in name}
    overloaded = {f"{name}, overloaded": changes + SHORT for name, changes in plain.items()}
    for name, changes in (plain | overloaded | OPTIONS).items():
        shared = ["players=(count: 200, sessions: Exponential(mean_s: 120), crash_share: 0.1)", *changes]
        small, large = ([*shared, f"time=(duration_s: {DAY_S // part}, tick_hz: 0.2)"] for part in (10, 1))
        yield Case(name, small, large, most_time=11.0, most_memory=1.25)


def more_servers(hexpeer: str) -> Iterator[Case]:
    """4,000 servers against 400, with 25 players on each, so busy that chance overloads some of them.

    Players are spread evenly, so that load need not travel further in the larger world.
    """
    busy = ["mobility=RandomWalk", "world.cell_radius_m=20", "updates.send=EveryTick", "hardware.server.up_mbps=1"]
    for name, changes in designs(hexpeer, "PerPlayers(25)"):
        shared = ["time=(duration_s: 20, warmup_s: 0, tick_hz: 2)", *busy, *changes]
        yield Case(name, [*shared, "players.count=10k"], [*shared, "players.count=100k"])


def more_area(hexpeer: str) -> Iterator[Case]:
    """The same 2,000 players, in a few crowds, on 1,000 km² against 100."""
    for name, changes in designs(hexpeer, "Fixed(16)"):
        shared = ["time=(duration_s: 10, warmup_s: 0, tick_hz: 2)", "players.count=2k", "mobility=Hotspots", *changes]
        small, large = ([*shared, f"world.size=Fixed(width_m: {side}, height_m: {side})"] for side in (10_000, 31_623))
        yield Case(name, small, large)


def cost(hexpeer: str, changes: list[str]) -> tuple[float, float]:
    """The CPU time and the peak memory of one run."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        command = [hexpeer, "run", "default", "--threads=1", "--out", folder, "--set=balancer=None"]
        command += [f"--set={change}" for change in changes]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            errors.seek(0)
            raise OSError(f"{' '.join(changes)}: {errors.read().decode(errors='replace').strip()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def measure(hexpeer: str, case: Case, repeats: int) -> bool:
    """Prints a row, and gives whether the case is within its limits."""
    runs = [[cost(hexpeer, changes) for changes in (case.small, case.large)] for _ in range(repeats)]
    small_s, large_s, small_peak, large_peak = (min(run[size][of] for run in runs) for of in (0, 1) for size in (0, 1))
    time, memory = large_s / small_s, large_peak / small_peak
    holds = time <= case.most_time and memory <= case.most_memory
    print(
        f"| {case.name} | {small_s:.2f} | {large_s:.2f} | {time:.1f} | {memory:.2f} | {'' if holds else 'over'} |",
        flush=True,
    )
    return holds


def main() -> int:
    growths = {"duration": longer, "servers": more_servers, "area": more_area}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("growth", choices=growths)
    parser.add_argument("only", nargs="*", help="measure only the cases whose names contain one of these")
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=3, metavar="N", help="default: 3")
    parser.add_argument("--hexpeer", default=os.environ.get("HEXPEER", "hexpeer"), help="default: $HEXPEER, or hexpeer")
    arguments = parser.parse_intermixed_args()
    try:
        every = growths[arguments.growth](arguments.hexpeer)
        cases = [case for case in every if any(word in case.name for word in arguments.only or [""])]
        if not cases:
            parser.error("no case has such a name")
        print("| Case | Small, s | Large, s | Time ratio | Memory ratio | |\n|---|---|---|---|---|---|")
        held = [measure(arguments.hexpeer, case, arguments.repeats) for case in cases]
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
