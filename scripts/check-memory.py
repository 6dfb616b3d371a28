#!/usr/bin/env python3
"""Requires the memory estimate to be within a factor of two of the measured peak. Linux only.

Every architecture runs with many players, many cells and, where it has them, many servers; then come policies,
kinds of interest and traces. Words on the command line choose the cases whose names hold one.
HEXPEER names a binary to use in place of a release build.
"""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FEW = "players.count=100"
MANY = "players.count=400k"
WIDE = [FEW, "world.size=Fixed(width_m: 150000, height_m: 150000)"]
POOLS = ["Zoned", "Mirrored", "Sharded"]
OVERLAYS = ["FullMesh", "SimMud", "Voronoi", "Voronoi(routing: AoiCast())", "SectorNodes", "Gossip"]


def trace(folder: Path, name: str, players: int, rows: int, tiles: int = 1) -> str:
    """Writes players that walk in a square of 300 m, and gives the setting that reads them."""
    text = "time,id,x,y\n" + "".join(
        f"{time},{player},{(player * 37 + time) % 300}.25,{(player * 101 + time) % 299}.75\n"
        for time in range(rows)
        for player in range(players)
    )
    (folder / name).write_bytes(gzip.compress(text.encode(), 1) if name.endswith(".gz") else text.encode())
    return f"mobility=Trace(path: {json.dumps(str(folder / name))}, tiles: ({tiles}, {tiles}))"


def cases(folder: Path) -> Iterator[tuple[str, list[str]]]:
    for kind in ["ClientServer", *POOLS, "Hybrid", "CloudAssisted", *OVERLAYS]:
        chosen = f"architecture={kind}"
        yield f"{kind}, small", [chosen, "players.count=1000"]
        yield f"{kind}, players", [chosen, "players.count=80k" if kind in OVERLAYS else MANY]
        yield f"{kind}, cells", [chosen, *WIDE]
    for kind in POOLS:
        yield f"{kind}, servers", [FEW, f"architecture={kind}(servers: Fixed(200000))", "balancer=Static"]
    for tier in ["proxies", "database"]:
        yield f"Zoned, {tier}", [FEW, f"architecture=Zoned({tier}: (servers: Fixed(200000)))"]
    yield "Hybrid, regions", ["players.count=200k", "architecture=Hybrid(region_capacity: 4)"]
    yield "Hybrid by player, cells", ["balancer=Login", *WIDE]
    for kind in ["Hybrid", "Zoned", *OVERLAYS]:
        yield (
            f"{kind}, crowd",
            [f"architecture={kind}", "players.count=20k", "world.size=Fixed(width_m: 300, height_m: 300)"],
        )
    for policy in hexpeer("list", "policies").splitlines():
        name = policy.split()[0]
        yield f"policy {name}", ["architecture=Zoned(servers: Fixed(4))", f"balancer={name}", *WIDE]
    for interest in ["Nearest", "Falloff", "Tiles", "DynamicLists", "Aura"]:
        yield f"interest {interest}", ["architecture=Zoned", "players.count=200k", f"interest={interest}"]
    yield "samples", ["architecture=Zoned", "players.count=1000", "network.samples_per_tick=500000"]
    yield "trace, tiles", [trace(folder, "short.csv", 250, 5, tiles=40)]
    yield "trace, long", [trace(folder, "long.csv", 1000, 2000)]
    yield "trace, zipped", [trace(folder, "long.csv.gz", 1000, 2000)]


def hexpeer(*words: str) -> str:
    program = os.environ.get("HEXPEER")
    command = [program] if program else ["cargo", "run", "--quiet", "--release", "--bin", "hexpeer", "--"]
    return subprocess.run([*command, *words], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def estimate_and_peak(settings: list[str], folder: Path) -> tuple[float, float]:
    always = ["time=(duration_s: 1.2, warmup_s: 0, tick_hz: 2.5)", "balancer=None"]
    words = ["default", "--threads", "2", *(word for it in always + settings for word in ["--set", it])]
    listed = hexpeer("sweep", *words, "--dry-run", "--out", str(folder / "plan"))
    amount, unit = re.findall(r"needs about ([\d.]+) (MB|GB)", listed)[0]
    hexpeer("run", *words, "--overwrite", "--out", str(folder / "run"))
    peak = json.loads((folder / "run/timing.json").read_text())["peak_memory_bytes"]
    return float(amount) * (1e6 if unit == "MB" else 1e9), peak


def main() -> None:
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, settings in cases(Path(folder)):
            if any(word in name for word in sys.argv[1:] or [""]):
                estimate, peak = estimate_and_peak(settings, Path(folder))
                ratios[name] = estimate / peak
                print(f"{name:40} {estimate / 1e6:5.0f} MB for {peak / 1e6:5.0f} MB: {ratios[name]:.2f}", flush=True)
    if wrong := [name for name, ratio in ratios.items() if not 0.5 <= ratio <= 2]:
        sys.exit(f"check-memory: FAILED: {'; '.join(wrong)}")
    print(
        f"check-memory: {len(ratios)} estimates, {min(ratios.values()):.2f} to {max(ratios.values()):.2f} of the peak"
    )


if __name__ == "__main__":
    main()
