#!/usr/bin/env python3
"""What Python costs: a run against the binary's, and the environment's steps a second. It needs the package installed."""

import argparse
import itertools
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import gymnasium
import numpy as np

import hexpeer

RUNS = {"default": {}, "100,000 players": {"players.count": 100_000, "time.duration_s": 30}}
EVERY_TICK = {"players.count": 2000, "architecture": "Zoned(servers: Fixed(8))"}
STEPPED = {
    "default": EVERY_TICK | {"hosting.report_period_s": 0.1},
    "suite/flash-crowd": EVERY_TICK | {"hosting.report_period_s": 0.5, "hosting.report_delay_s": 0},
}


def cpu_s(work: Callable[[], object]) -> float:
    def used_s() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start_s = used_s()
    work()
    return used_s() - start_s


def process(*arguments: str) -> None:
    subprocess.run(arguments, check=True, capture_output=True)


def compare_runs(binary: str, turns: int, threads: int) -> None:
    for name, settings in RUNS.items():
        flags = [f"--set={key}={value}" for key, value in settings.items()]
        pairs = []
        for _ in range(turns):
            with tempfile.TemporaryDirectory() as folder:
                command = cpu_s(partial(process, binary, "run", *flags, f"--threads={threads}", f"--out={folder}"))
            pairs.append((command, cpu_s(partial(hexpeer.run, set=settings, threads=threads))))
        low, middle, high = statistics.quantiles([python / command - 1 for command, python in pairs], n=4)
        medians = [statistics.median(times) for times in zip(*pairs, strict=True)]
        print(f"{name}: command {medians[0]:.3f} s, Python {medians[1]:.3f} s of CPU;", end=" ")
        print(f"Python costs {middle:+.1%}, quartiles {low:+.1%} and {high:+.1%}")
    start_s = statistics.median(cpu_s(partial(process, sys.executable, "-c", "import hexpeer")) for _ in range(5))
    print(f"Starting Python and importing hexpeer: {start_s:.2f} s, once")


def steps_per_s(scenario: str, is_rough: bool, seed: int) -> float:
    """Over an episode and its reset. Each step gives a cell to the region beside it."""
    env = gymnasium.make(
        "hexpeer/Balance-v0", scenario=scenario, set=STEPPED[scenario], rough_delay=is_rough, threads=1
    )
    assert isinstance(env.unwrapped, hexpeer.BalanceEnv)
    neighbours, random = env.unwrapped.grid.neighbours, np.random.default_rng(seed)
    start_s, steps, is_over = time.process_time(), 0, False
    observation, _ = env.reset(seed=seed)
    while not is_over:
        owners = observation["cell_region"]
        borders = np.flatnonzero(owners != owners[neighbours[:, steps % 6]])
        cell = borders[random.integers(len(borders))]
        owners[cell] = owners[neighbours[cell, steps % 6]]
        observation, _, _, is_over, _ = env.step(owners)
        steps += 1
    return steps / (time.process_time() - start_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hexpeer", default=os.environ.get("HEXPEER", "target/release/hexpeer"))
    parser.add_argument("--turns", type=int, default=21)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    for scenario, is_rough in itertools.product(STEPPED, [True, False]):
        rates = sorted(steps_per_s(scenario, is_rough, seed) for seed in range(arguments.turns))
        print(f"{scenario}, rough_delay={is_rough}:", end=" ")
        print(f"{statistics.median(rates):,.0f} steps a CPU second, {rates[0]:,.0f} to {rates[-1]:,.0f}")
    compare_runs(arguments.hexpeer, arguments.turns, arguments.threads)


if __name__ == "__main__":
    main()
