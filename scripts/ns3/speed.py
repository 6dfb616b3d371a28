#!/usr/bin/env python3
"""Time ns-3 and hexpeer in turn, on one core, with 1,020 players in groups of 60 at 10 Hz."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import build

SCENARIO = Path(__file__).with_name("speed.ron")
NS3_FLAGS = ["--layout=peer", "--groups=17", "--group_size=60", "--warmup_s=0.1", "--measure_s=0.9"]
# Warm-up, measurement, and the 4 ms for which relay.cc sends on.
NS3_SIMULATED_S = 1.004
# For each network: the seconds to simulate, and how many times as fast as ns-3 it is to be.
MODELS = {"Fast": (2000, 2000), "Packets": (30, 50)}


def children_cpu_s() -> float:
    """User and system time of the programs that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_ns3(relay: Path) -> tuple[float, float]:
    """CPU seconds for a simulated second, without the set-up, and the mean delay."""
    figures = json.loads(subprocess.run([relay, *NS3_FLAGS], stdout=subprocess.PIPE, check=True).stdout)
    return figures["run_cpu_s"] / NS3_SIMULATED_S, figures["mean_ms"]


def time_hexpeer(hexpeer: str, model: str, out: Path) -> tuple[float, float]:
    """The same, with the set-up and the writing of results."""
    simulated_s = MODELS[model][0]
    command = [hexpeer, "run", str(SCENARIO), "--set", f"time.duration_s={simulated_s}", f"--set=network.model={model}"]
    before_s = children_cpu_s()
    subprocess.run([*command, "--threads", "1", "--out", str(out)], stdout=subprocess.DEVNULL, check=True)
    cpu_s = children_cpu_s() - before_s
    summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
    return cpu_s / simulated_s, summary["metrics"]["delay_mean_ms"]


def main() -> None:
    """Print the costs and their ratios, and fail if one is below its aim."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hexpeer", default="target/release/hexpeer", help="default: %(default)s")
    parser.add_argument("--build-dir", type=Path, help="keep ns-3's binary here")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as temporary:
            ours = {model: time_hexpeer(args.hexpeer, model, Path(temporary) / model) for model in MODELS}
            theirs = time_ns3(build(args.build_dir or Path(temporary)))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    for name, (cpu_s, mean_ms) in {"ns-3": theirs, **ours}.items():
        print(f"{name}: {cpu_s * 1e3:,.3f} ms of CPU for a simulated second, mean delay {mean_ms:.3f} ms")
    ratios = {model: theirs[0] / cpu_s for model, (cpu_s, _) in ours.items()}
    for model, ratio in ratios.items():
        print(f"{model} is {ratio:,.0f} times as fast; the aim is {MODELS[model][1]:,}")
    sys.exit(0 if all(ratio >= MODELS[model][1] for model, ratio in ratios.items()) else 1)


if __name__ == "__main__":
    main()
