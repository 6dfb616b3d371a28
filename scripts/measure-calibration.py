#!/usr/bin/env python3
"""Hold `hexpeer calibrate` against real load tests, or against tests that hexpeer made with known costs."""

import argparse
import csv
import json
import math
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

METRICS = ["server_cpu_share", "server_tick_ms_mean", "server_tick_hz_mean", "server_out_bytes_per_s", "delay_mean_ms"]
KEYS = ["players.count", "interest.radius_m", "updates.send.rate_hz", "network.forwarding.tick_hz"]
MADE_UP = """(
    time: (duration_s: 4, warmup_s: 1),
    world: (size: Fixed(width_m: 300, height_m: 300)),
    mobility: RandomWalk(speed_mps: (4, 4), step_s: (2, 6)),
    updates: (send: Periodic(rate_hz: 10)),
    architecture: ClientServer(),
    hardware: (server: (cpu_speed: 1, up_mbps: 1e5, latency_ms: 0), players: [(up_mbps: 1e4, down_mbps: 1e4, latency_ms: 0)]),
    network: (forwarding: Loop()),
)"""
# Each trial's true value lies within a factor of three of these.
COSTS: dict[str, float] = {
    "tick_us": 500,
    "input_us": 15,
    "entity_us": 3,
    "client_us": 15,
    "sent_us": 0.5,
    "packet_us": 15,
    "byte_ns": 3,
    "variation": 0.15,
}
SIZES: dict[str, float] = {"snapshot_bytes": 12, "delta_bytes": 20, "full_bytes": 80}

Row = dict[str, str]


def hexpeer(binary: str, *arguments: str | Path) -> None:
    """Run a command quietly."""
    subprocess.run([binary, *arguments], check=True, stdout=subprocess.DEVNULL)


def read(path: Path) -> list[Row]:
    """A table's rows."""
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def real(binary: str, folder: Path, scratch: Path) -> None:
    """For each NAME.ron: fit on NAME-light.csv, and predict NAME-heavy.csv."""
    print("| Server | Metric | Median error | In its interval | High over low, median |\n|---|---|---|---|---|")
    for scenario in sorted(folder.glob("*.ron")):
        light, heavy = (scenario.with_name(f"{scenario.stem}-{part}.csv") for part in ["light", "heavy"])
        out, start = scratch / scenario.stem, time.monotonic()
        hexpeer(binary, "calibrate", scenario, light, "--predict", heavy, "--out", out)
        took_s, rows = time.monotonic() - start, list(zip(read(heavy), read(out / "predictions.csv"), strict=True))
        for metric in METRICS:
            found = [
                (float(test[metric]), *(float(guess[metric + end]) for end in ["", "_low", "_high"]))
                for test, guess in rows
                if test[metric] and guess.get(metric)
            ]
            if found:
                error = statistics.median(abs(value / measured - 1) for measured, value, _, _ in found)
                inside = sum(low <= measured <= high for measured, _, low, high in found)
                width = statistics.median(high / low for _, _, low, high in found)
                unfit = ", named as not fitted" * (metric in rows[0][1]["unfit"].split())
                print(f"| {scenario.stem} | `{metric}` | {error:.1%}{unfit} | {inside} of {len(found)} | {width:.2f} |")
        print(f"| {scenario.stem} | Time to fit and predict | {took_s:.0f} s | | |")


def truth(binary: str, scratch: Path, costs: list[str], tests: list[list[int]]) -> list[Row]:
    """What hexpeer gives for some tests, under a seed that the fit does not know."""
    varied = [f"--vary={key}={','.join(str(test[at]) for test in tests)}" for at, key in enumerate(KEYS)]
    hexpeer(binary, "sweep", scratch / "game.ron", *costs, *varied, "--zip", ",".join(KEYS), "--out", scratch / "truth")
    return read(scratch / "truth/runs.csv")


def trial(binary: str, draw: random.Random, scratch: Path) -> list[list[tuple[bool, bool]]]:
    """For a test among the others, and one with five times the most players: by metric, whether a new measurement is in
    its interval, and whether the figure without noise is in the narrower one."""
    (scratch / "game.ron").write_text(MADE_UP, encoding="utf-8")
    costs = [f"--seed={draw.randint(2, 10**9)}", f"--set=network.forwarding.cost.early_share={draw.random()}"]
    for part, usual in [("cost", COSTS), ("sizes", SIZES)]:
        costs += [f"--set=network.forwarding.{part}.{key}={it * 3 ** draw.uniform(-1, 1)}" for key, it in usual.items()]
    counts = [*range(40, 151, 10), 95, 750]
    tests = [
        [count, draw.choice([30, 60, 120]), draw.choice([5, 10, 30]), draw.choice([10, 20, 30])] for count in counts
    ]
    rows = truth(binary, scratch, costs, tests)

    def measure(row: Row, metric: str) -> float:
        value = float(row[metric]) * math.exp(draw.gauss(0, 0.05))
        return min(value, 1) if metric.endswith("_share") else value

    for name, some in [("tests.csv", rows[:-2]), ("planned.csv", rows[-2:])]:
        lines = [[*(row[key] for key in KEYS), *(str(measure(row, it)) for it in METRICS)] for row in some]
        (scratch / name).write_text("\n".join(",".join(line) for line in [KEYS + METRICS, *lines]), encoding="utf-8")
    tables = [scratch / "tests.csv", "--predict", scratch / "planned.csv"]
    hexpeer(binary, "calibrate", scratch / "game.ron", *map(str, tables), "--out", scratch / "fit")
    predictions = json.loads((scratch / "fit/calibration.json").read_text(encoding="utf-8"))["predictions"]

    def holds(ends: list[float], value: str) -> bool:
        return ends[0] * (1 - 1e-9) <= float(value) <= ends[1] * (1 + 1e-9)

    return [
        [
            (holds(it["metrics"][name]["interval"], new[name]), holds(it["metrics"][name]["expected"], row[name]))
            for name in METRICS
        ]
        for it, new, row in zip(predictions, read(scratch / "planned.csv"), rows[-2:], strict=True)
    ]


def made_up(binary: str, trials: int, seed: int) -> None:
    """How often the intervals hold."""
    found = []
    for number in range(trials):
        with tempfile.TemporaryDirectory() as scratch:
            found.append(trial(binary, random.Random(f"{seed} {number}"), Path(scratch)))
    print(f"| Players | Interval | {' | '.join(METRICS)} | All |\n{'|---' * (len(METRICS) + 3)}|")
    for row, players in enumerate(["As in the tests", "Five times the most"]):
        for kind, name in enumerate(["A new test's", "`expected`"]):
            shares = [statistics.mean(it[row][at][kind] for it in found) for at in range(len(METRICS))]
            print(f"| {players} | {name} | {' | '.join(f'{it:.0%}' for it in [*shares, statistics.mean(shares)])} |")


def main() -> None:
    """Print the table that is asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="of NAME.ron, NAME-light.csv and NAME-heavy.csv")
    parser.add_argument("--hexpeer", default="target/release/hexpeer", help="default: %(default)s")
    parser.add_argument("--trials", type=int, default=200, help="without a folder; default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="of the trials; default: %(default)s")
    args = parser.parse_args()
    if args.folder is None:
        made_up(args.hexpeer, args.trials, args.seed)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            real(args.hexpeer, args.folder, Path(scratch))


if __name__ == "__main__":
    main()
