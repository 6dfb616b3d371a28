#!/usr/bin/env python3
"""Measures the figures of docs/performance.md. Needs Linux and a quiet machine.

Usage: scripts/measure-speed.py [--rounds N] [PART]...
The sides of each comparison run in turn, and a ratio is the median over the rounds.
HEXPEER names a binary to use in place of a release build.
The peer `krabmaga` needs Debian's pkg-config and libfontconfig-dev. The part `serial` needs perf, and `huge` 8 GB of memory.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
SPEED = "player_ticks_per_s"
Timing = dict[str, Any]
Side = Callable[[], Timing]


@cache
def binary() -> str:
    if "HEXPEER" in os.environ:
        return os.environ["HEXPEER"]
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return str(TARGET / "release" / "hexpeer")


def walk(*changes: str, threads: int | None = None) -> Side:
    """The preset `walk` with these changes."""

    def run() -> Timing:
        with tempfile.TemporaryDirectory() as folder:
            command = [binary(), "run", "walk", "--out", folder, *(f"--set={change}" for change in changes)]
            subprocess.run(command + ([f"--threads={threads}"] if threads else []), check=True, capture_output=True)
            timing: Timing = json.loads(Path(folder, "timing.json").read_text())
            timing["players"] = timing[SPEED] * timing["loop_s"] / timing["ticks"]
            return timing

    return run


def peer(name: str, ticks: int) -> Timing:
    """Builds a peer for this very processor, and runs a million players on it."""
    command = ["cargo", "run", "--quiet", "--release", "--manifest-path", str(ROOT / "scripts/peers/Cargo.toml")]
    command += ["--features", name] if name == "krabmaga" else []
    flags = {"RUSTFLAGS": "-C target-cpu=native", "CARGO_TARGET_DIR": str(TARGET / "peers")}
    printed = subprocess.check_output([*command, "--bin", name, "--", "1000000", str(ticks)], env=os.environ | flags)
    return {SPEED: float(printed.rsplit(b"=", 1)[1])}


def compare(rounds: int, sides: dict[str, Side]) -> dict[str, list[Timing]]:
    """Prints each side's speed, and its time for a player-tick over the first side's."""
    found: dict[str, list[Timing]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            found[name].append(side())
    first = next(iter(found.values()))
    for name, runs in found.items():
        ratios = [base[SPEED] / run[SPEED] for base, run in zip(first, runs)]
        line = f"{name:28} {median(run[SPEED] for run in runs) / 1e6:6.2f} M player-ticks/s"
        line += f"   time x{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        if "players" in runs[0]:
            line += f"   {max(run['peak_memory_bytes'] / run['players'] for run in runs):.0f} bytes a player"
            line += f"   set-up {median(run['setup_s'] for run in runs):.1f} s"
        print(line, flush=True)
    return found


def peers(rounds: int) -> None:
    compare(rounds, {"hexpeer": walk(), "kiddo": partial(peer, "kiddo", 20), "floor": partial(peer, "floor", 100)})


def krabmaga(rounds: int) -> None:
    compare(rounds, {"hexpeer": walk(), "krabMaga": partial(peer, "krabmaga", 6)})


def threads(rounds: int) -> None:
    two, one = compare(rounds, {"2 threads": walk(threads=2), "1 thread": walk(threads=1)}).values()
    for stage in two[0]["stages_s"]:
        share = median(run["stages_s"][stage] / run["loop_s"] for run in two)
        gain = median(alone["stages_s"][stage] / run["stages_s"][stage] for alone, run in zip(one, two))
        print(f"  {stage:10} {share:6.1%} of a tick on two threads, x{gain:.2f} from the second")


def serial(_rounds: int) -> None:
    """The share of a one-thread tick's profile samples that lie outside every parallel loop."""
    hz = 500
    with tempfile.TemporaryDirectory() as folder:
        record = ["perf", "record", "-o", f"{folder}/perf", "-F", str(hz), "--call-graph", "dwarf,32768"]
        subprocess.run(
            [*record, binary(), "run", "walk", "--threads=1", f"--out={folder}/run"], check=True, capture_output=True
        )
        stacks = subprocess.check_output(
            ["perf", "script", "-i", f"{folder}/perf", "--no-inline", "-F", "ip,sym"], text=True
        )
        timing = json.loads(Path(folder, "run/timing.json").read_text())
    callees = [stack.partition("Simulation::step")[0] for stack in stacks.split("\n\n") if "Simulation::step" in stack]
    serial_s = sum("rayon" not in stack for stack in callees) / hz + timing["stages_s"]["observers"]
    print(f"serial part: {serial_s / timing['loop_s']:.1%}")


def overlays(rounds: int) -> None:
    churn = (
        "players.sessions=Exponential(mean_s: 1800)",
        "players.crash_share=0.1",
        "balancer=None",
    )
    small = ["FullMesh", "Voronoi", "Voronoi(routing: AoiCast)", "SectorNodes", "SimMud", "CloudAssisted"]
    for count, designs in (("100k", small), ("1M", small[-2:])):
        print(count)
        compare(
            rounds, {design: walk(*churn, f"players.count={count}", f"architecture={design}") for design in designs}
        )


def scale(rounds: int) -> None:
    compare(rounds, {"1M": walk(), "10M": walk("players.count=10M")})


def huge(_rounds: int) -> None:
    compare(1, {"1M": walk(), "50M": walk("players.count=50M")})


def crowds(rounds: int) -> None:
    square = ("world.size=Fixed(width_m: 70, height_m: 70)", "time.duration_s=3")
    for design in ("Hybrid", "Zoned(servers: Fixed(16))", "ClientServer"):
        print(design)
        compare(
            rounds,
            {count: walk(*square, f"architecture={design}", f"players.count={count}") for count in ("30k", "300k")},
        )


def cliffs(rounds: int) -> None:
    cells = {f"cells of {radius_m} m": walk(f"world.cell_radius_m={radius_m}") for radius_m in (12.5, 25, 200, 1000)}
    # Larger worlds make up for the hotspots, so that a player still has 30 to 33 neighbours on average.
    travelling = ("mobility=Hotspots(count: 800, spread_m: 200)", "world.size=PerPlayer(area_m2: 450)")
    staying = ("mobility=Hotspots(count: 800, spread_m: 600, pause_s: (0, 1e5))", "world.size=PerPlayer(area_m2: 1000)")
    hotspots = {"hotspots, travelling": walk(*travelling), "hotspots, staying": walk(*staying)}
    churn = ("players.sessions=Exponential(mean_s: 60)", "players.crash_share=0.2")
    compare(rounds, {"walk": walk(), **cells, **hotspots, "churn": walk(*churn)})


def main() -> None:
    parts = {part.__name__: part for part in (peers, threads, scale, crowds, cliffs, overlays, serial, krabmaga, huge)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all but the last three")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in arguments.parts or list(parts)[:-3]:
        print(f"\n## {name}", flush=True)
        parts[name](arguments.rounds)


if __name__ == "__main__":
    main()
