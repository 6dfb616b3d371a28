#!/usr/bin/env python3
"""Writes results/maps: every interest scheme against exact sight, and the balancers with and without walls."""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from arena import RIVALS, markdown, read_rows

# The open field has about as much ground as each map leaves.
GROUNDS = {
    "open field": "size: Fixed(width_m: 700, height_m: 700), cell_radius_m: 18",
    "town": "map: Town(columns: 128, rows: 128, metres_per_tile: 7.5), cell_radius_m: 18",
    "dungeon": "map: Dungeon(columns: 128, rows: 128, metres_per_tile: 7.5), cell_radius_m: 18",
}
PLAYS = {
    "herd": "mobility: Hotspots(count: 1, at: [(0.5, 0.5)], share: 0.5, spread_m: 120, drift_mps: 2, "
    "drift_heading_deg: 30, speed_mps: (5, 10))",
    "flash crowd": "mobility: RandomWaypoint(speed_mps: (3, 7), pause_s: (0, 30)), "
    "events: [Gather(at_s: 40, share: 0.25, spread_m: 70), Disperse(at_s: 150)]",
}
# The busiest host's peak, under a policy that cuts the world again on every report.
PEAK_UTILISATION = 0.9

Row = dict[str, str]


def workload(ground: str, play: str) -> str:
    return f"""(time: (duration_s: 200, warmup_s: 30, tick_hz: 1), world: ({ground}), players: (count: 1500), {play},
        updates: (payload_bytes: 64, send: Periodic(rate_hz: 10)), interest: Visible(radius_m: 30),
        architecture: Zoned(servers: Fixed(6)), hardware: (server: (cpu_speed: 100, up_mbps: 1)),
        network: (follow_jobs: false, samples_per_tick: 16))"""


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def schemes(hexpeer: str, scratch: Path) -> str:
    call(hexpeer, "sweep", "configs/experiments/sight.ron", "--out", scratch / "sight")
    rows = read_rows(scratch / "sight/points.csv")
    parts = []
    for name in dict.fromkeys(row["map"] for row in rows):
        own = {row["interest"]: row for row in rows if row["map"] == name}
        parts += [f"### The {name}", scheme_table(own), claims(own)]
    return "\n\n".join(parts)


def error(row: Row) -> float:
    """The wrong deliveries, needless and missed, for each that exact sight makes."""
    needless, missed = float(row["needless_share"]), float(row["missed_share"])
    return (1 - missed) * needless / (1 - needless) + missed


def scheme_table(rows: dict[str, Row]) -> str:
    exact = float(rows["Visible"]["deliveries"])
    lines = [
        [f"`{name}`", f"{float(row['deliveries']) / exact:.2f}"]
        + [f"{float(row[metric]):.1%}" for metric in ("needless_share", "missed_share")]
        + [f"{error(row):.2f}"]
        for name, row in sorted(rows.items(), key=lambda it: error(it[1]))
    ]
    return markdown(["Scheme", "Deliveries, with sight's at 1", "Needless", "Missed", "Wrong for each right"], lines)


def claims(rows: dict[str, Row]) -> str:
    def verdict(claim: str, metric: str, lower: str, higher: str) -> str:
        low, high = (float(rows[name][metric]) for name in (lower, higher))
        is_sure = float(rows[lower][f"{metric}_high"]) < float(rows[higher][f"{metric}_low"])
        holds = "**Holds**" if is_sure else "**Is within the noise**" if low < high else "**Does not hold**"
        return f"- {claim} {holds}: the `{metric}` of `{lower}` is {low / high:.2f} times that of `{higher}`."

    triangles = next(name for name in rows if "Distance" in name)
    return "\n".join(
        [
            verdict("Triangles send fewer updates than squares (6.4.6).", "deliveries", triangles, "Tiles"),
            verdict("Hexagons are nearer a circle than squares (6.4.7).", "out_of_range_share", "HexRings", "Tiles"),
        ]
    )


def balancers(hexpeer: str, scratch: Path) -> str:
    lines = []
    for number, (play, ground) in enumerate((play, ground) for play in PLAYS for ground in GROUNDS):
        scenario, out = scratch / f"{number}.ron", scratch / str(number)
        scenario.write_text(workload(GROUNDS[ground], PLAYS[play]), encoding="utf-8")
        call(hexpeer, "run", scenario, "--set", "balancer=Bisection(overloaded: 0.01)", "--out", out / "pilot")
        peak = json.loads((out / "pilot/summary.json").read_text(encoding="utf-8"))["metrics"]["utilisation_peak"]
        sized = ["--set", f"hardware.server.up_mbps={peak / PEAK_UTILISATION:.3g}", "--seeds", "2"]
        call(hexpeer, "compare", scenario, *sized, "--policies", ",".join([*RIVALS, "Adaptive"]), "--out", out / "all")
        first_three = read_rows(out / "all/leaderboard.csv")[:3]
        lines.append([play, ground, *map(standing, first_three)])
    return markdown(["Players", "Ground", "First", "Second", "Third"], lines)


def standing(row: Row) -> str:
    overloaded, moves, traffic = (
        float(row[metric]) for metric in ("overloaded_share", "handoffs_chosen", "host_to_host_bytes_per_s")
    )
    return f"`{row['policy']}`: {overloaded:.4f}, {moves:,.0f}, {traffic / 1e3:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hexpeer", default="target/release/hexpeer", help="the binary")
    hexpeer = parser.parse_args().hexpeer
    with tempfile.TemporaryDirectory() as scratch:
        page = f"""# Maps

Written by `scripts/results/maps.sh`. [docs/maps.md](../../docs/maps.md) describes the schemes.

## Interest schemes against exact sight

`experiments/sight`: 1,500 players who see 50 m, on generated maps, with three seeds. Each scheme has its default
settings unless they are shown. The thesis gives no ranking in figures; its section 6.4 makes two claims of order.

{schemes(hexpeer, Path(scratch))}

## Do walls change which balancer wins?

1,500 players on six servers, with exact sight and two seeds. Each pool is sized so that cutting the world again on every
report peaks at {PEAK_UTILISATION} of a host. The policies that own by place and move players are ranked as on the
leaderboard. Each is shown with its overloaded share, its chosen moves, and its traffic between hosts in kB/s.

{balancers(hexpeer, Path(scratch))}
"""
    Path("results/maps").mkdir(exist_ok=True)
    Path("results/maps/README.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
