#!/usr/bin/env python3
"""Time ns-3 and hexpeer in turn, by the clock, with 1,020 players in groups of 60 at 10 Hz."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import build

SCENARIO = Path(__file__).with_name("speed.ron")
NS3_FLAGS = ["--layout=peer", "--groups=17", "--group_size=60", "--warmup_s=0.1", "--measure_s=0.9"]
# Warm-up, measurement, and the 4 ms for which relay.cc sends on.
NS3_SIMULATED_S = 1.004
# The network, its threads, and the seconds to simulate.
SIDES = (("Fast", 1, 2000), ("Packets", 1, 60), ("Packets", 2, 60))


def time_ns3(relay: Path) -> tuple[float, float]:
    """The time for a simulated second, without the set-up, and the mean delay. It has one thread and never waits."""
    figures = json.loads(subprocess.run([relay, *NS3_FLAGS], stdout=subprocess.PIPE, check=True).stdout)
    return figures["run_cpu_s"] / NS3_SIMULATED_S, figures["mean_ms"]


def time_hexpeer(hexpeer: str, model: str, threads: int, simulated_s: int) -> tuple[float, float]:
    """The same."""
    command = [hexpeer, "run", str(SCENARIO), "--set", f"time.duration_s={simulated_s}", f"--set=network.model={model}"]
    with tempfile.TemporaryDirectory() as out:
        subprocess.run([*command, f"--threads={threads}", "--out", out], stdout=subprocess.DEVNULL, check=True)
        timing, summary = (json.loads(Path(out, name).read_bytes()) for name in ("timing.json", "summary.json"))
    return timing["loop_s"] / simulated_s, summary["metrics"]["delay_mean_ms"]


def main() -> None:
    """Print the medians of the costs and of their ratios."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hexpeer", default="target/release/hexpeer", help="default: %(default)s")
    parser.add_argument("--build-dir", type=Path, help="keep ns-3's binary here")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as temporary:
            relay = build(args.build_dir or Path(temporary))
            rounds = [
                [time_ns3(relay), *(time_hexpeer(args.hexpeer, *side) for side in SIDES)] for _ in range(args.rounds)
            ]
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    for at, name in enumerate(["ns-3", *(f"{model} on {threads}" for model, threads, _ in SIDES)]):
        taken_ms, ratios = 1e3 * median(it[at][0] for it in rounds), [it[0][0] / it[at][0] for it in rounds]
        print(
            f"{name}: {taken_ms:,.1f} ms for a simulated second, {median(ratios):,.0f} times as fast",
            f"({min(ratios):,.0f} to {max(ratios):,.0f}), mean delay {rounds[0][at][1]:.3f} ms",
        )


if __name__ == "__main__":
    main()
