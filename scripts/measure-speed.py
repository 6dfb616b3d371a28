#!/usr/bin/env python3
"""Measures the figures of docs/performance.md. Needs Linux and a quiet machine.

Usage: scripts/measure-speed.py [--rounds N] [PART]...
The sides of each comparison run in turn, and a ratio is the median over the rounds.
HEXPEER names a binary to use in place of a release build.
The part `ns3` needs the packages in scripts/ns3/README.md, `reports` Chromium, `huge` 8 GB of memory, and `krabmaga`
Debian's pkg-config and libfontconfig-dev.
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
# Servers with room to spare, for the designs that would leave the default ones nearly full. The part `busy` has those.
ROOMY = "hardware.server=(up_mbps: 100000, down_mbps: 100000, cpu_speed: 10)"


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
    """Prints each side's speed, and that over the first side's."""
    found: dict[str, list[Timing]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            found[name].append(side())
    first = next(iter(found.values()))
    for name, runs in found.items():
        ratios = [run[SPEED] / base[SPEED] for base, run in zip(first, runs)]
        line = f"{name:54} {median(run[SPEED] for run in runs) / 1e6:6.2f} M player-ticks/s"
        line += f"   x{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        if "players" in runs[0]:
            line += f"   {max(run['peak_memory_bytes'] / run['players'] for run in runs):.0f} bytes a player"
            line += f"   set-up {median(run['setup_s'] for run in runs):.1f} s"
        print(line, flush=True)
    return found


def print_growth(small: list[Timing], large: list[Timing]) -> None:
    print(f"  {median(b['loop_s'] / a['loop_s'] for a, b in zip(small, large)):.1f} times the time", flush=True)


def script(name: str, *arguments: str) -> None:
    """Runs another script, which prints its own figures. Status 1 says only that one is over its limit."""
    status = subprocess.run([ROOT / "scripts" / name, *arguments], env=os.environ | {"HEXPEER": binary()}, check=False)
    if status.returncode > 1:
        status.check_returncode()


def peers(rounds: int) -> None:
    compare(max(rounds, 9), {"floor": partial(peer, "floor", 100), "hexpeer": walk()})
    compare(rounds, {"kiddo": partial(peer, "kiddo", 20), "hexpeer": walk()})


def krabmaga(rounds: int) -> None:
    compare(rounds, {"hexpeer": walk(), "krabMaga": partial(peer, "krabmaga", 6)})


def threads(rounds: int) -> None:
    two, one = compare(rounds, {"2 threads": walk(threads=2), "1 thread": walk(threads=1)}).values()
    for stage in two[0]["stages_s"]:
        share = median(run["stages_s"][stage] / run["loop_s"] for run in two)
        gain = median(alone["stages_s"][stage] / run["stages_s"][stage] for alone, run in zip(one, two))
        print(f"  {stage:10} {share:6.1%} of a tick on two threads, x{gain:.2f} from the second")


def architectures(rounds: int) -> None:
    """Each as a share of Zoned's speed."""

    def sides(designs: dict[str, list[str]], *changes: str) -> dict[str, Side]:
        all_designs = {"Zoned()": [], **designs}.items()
        return {name: walk(f"architecture={name}", "balancer=None", *changes, *more) for name, more in all_designs}

    servers: dict[str, list[str]] = {
        "ClientServer()": [],
        "Zoned(borders: Hard())": [],
        "Zoned(instancing: Layers(cap: 20))": [],
        "Zoned(instancing: Instances(cap: 20))": [],
        "Zoned(proxies: (), database: ())": [ROOMY],
        "Zoned(servers: Elastic(decide_s: 1, boot_s: 1))": [ROOMY],
        "Zoned(overload: LowerRate())": [ROOMY],
        "Zoned(overload: LoginQueue(players_per_server: 4000))": [ROOMY],
        "Mirrored()": [],
        # Pings that vary, so that clients do migrate.
        "Mirrored(migration: Damped())": ["network.jitter=(mean_ms: 6, spread_ms: 6)"],
        "Sharded()": [],
        "Fleets()": [],
        "Hybrid()": [],
        "CloudAssisted()": [],
    }
    compare(rounds, sides(servers))
    compare(min(rounds, 3), sides({"SimMud()": [], "SectorNodes()": [], "FullMesh()": []}))
    print("100,000 players")
    overlays = ("SimMud()", "SectorNodes()", "FullMesh()", "Voronoi()", "Voronoi(routing: AoiCast)", "Gossip()")
    compare(min(rounds, 3), sides({name: [] for name in overlays}, "players.count=100k"))


def busy(rounds: int) -> None:
    for design in ("proxies: ()", "servers: Elastic(decide_s: 1, boot_s: 1)", "overload: LowerRate()"):
        print(design)
        changes = (f"architecture=Zoned({design})", "balancer=None", "time.duration_s=3")
        compare(min(rounds, 2), {"with room": walk(*changes, ROOMY), "nearly full": walk(*changes)})


def scale(rounds: int) -> None:
    print_growth(*compare(rounds, {"1M": walk(), "10M": walk("players.count=10M")}).values())


def huge(_rounds: int) -> None:
    print_growth(*compare(1, {"1M": walk(), "50M": walk("players.count=50M")}).values())


def crowds(rounds: int) -> None:
    square = ("world.size=Fixed(width_m: 70, height_m: 70)", "time.duration_s=3")
    for design in ("Hybrid", "Zoned(servers: Fixed(16))", "ClientServer"):
        print(design)
        sizes = {count: walk(*square, f"architecture={design}", f"players.count={count}") for count in ("30k", "300k")}
        print_growth(*compare(rounds, sizes).values())


def cliffs(rounds: int) -> None:
    cells = {f"cells of {radius_m} m": walk(f"world.cell_radius_m={radius_m}") for radius_m in (12.5, 25, 200, 1000)}
    # Larger worlds make up for the hotspots, so that a player still has 30 to 33 neighbours on average.
    travelling = ("mobility=Hotspots(count: 800, spread_m: 200)", "world.size=PerPlayer(area_m2: 450)")
    staying = ("mobility=Hotspots(count: 800, spread_m: 600, pause_s: (0, 1e5))", "world.size=PerPlayer(area_m2: 1000)")
    hotspots = {"hotspots, travelling": walk(*travelling), "hotspots, staying": walk(*staying)}
    churn = ("players.sessions=Exponential(mean_s: 60)", "players.crash_share=0.2")
    compare(rounds, {"walk": walk(), **cells, **hotspots, "churn": walk(*churn)})


def ns3(rounds: int) -> None:
    script("ns3/speed.py", f"--hexpeer={binary()}", f"--rounds={rounds}")


def maps(_rounds: int) -> None:
    script("measure-maps.sh")


def memory(_rounds: int) -> None:
    script("check-memory.py")


def growth(_rounds: int) -> None:
    for kind in ("area", "servers", "duration"):
        script("measure-growth.py", kind, "--repeats=1")


def sweeps(_rounds: int) -> None:
    script("measure-sweep.sh")


def reports(_rounds: int) -> None:
    script("measure-report.sh")


def main() -> None:
    speeds = (peers, threads, scale, crowds, cliffs, architectures, busy, ns3, maps)
    parts = {part.__name__: part for part in (*speeds, memory, growth, sweeps, reports, huge, krabmaga)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all but the last")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in arguments.parts or list(parts)[:-1]:
        print(f"\n## {name}", flush=True)
        parts[name](arguments.rounds)


if __name__ == "__main__":
    main()
