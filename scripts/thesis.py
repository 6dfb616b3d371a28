#!/usr/bin/env python3
"""Reruns the thesis's experiments with `hexpeer sweep`, and judges its claims by the results."""

from __future__ import annotations

import argparse
import csv
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from string import Template

from arena import markdown
from thesis_claims import ALL_NODES, AT_SERVER, CLAIMS, END_TO_END, LOSS, REGIONS, STATION, Claim, Measure, Side

ROOT = Path(__file__).resolve().parent.parent
EXPERIMENTS = ("requests", "updates", "interest", "wireless", "balancing", "scale")
PEAK = Measure("busiest host's peak load", "%", ("utilisation_peak",))
OVERVIEW = (REGIONS, STATION, END_TO_END, LOSS, ALL_NODES, AT_SERVER, PEAK)
HOLDS, FAILS, UNCLEAR, UNSETTLED, MIXED = "holds", "fails", "unclear", "not settled", "at some sizes"

Run = dict[str, str]
# The runs of each experiment, case, design and number of players, in the order of their seeds.
Points = dict[tuple[str, str, str, int], list[Run]]


def sweep(hexpeer: Sequence[str], sweeps: Path) -> None:
    for name in EXPERIMENTS:
        # A sweep would keep the runs that it finds, even if the model has changed since.
        if (sweeps / name / "experiment.json").exists():
            shutil.rmtree(sweeps / name)
        experiment = f"configs/experiments/thesis-{name}.ron"
        subprocess.run([*hexpeer, "sweep", experiment, "--out", str(sweeps / name)], cwd=ROOT, check=True)


def load(sweeps: Path) -> Points:
    points: Points = {}
    for name in EXPERIMENTS:
        with (sweeps / name / "runs.csv").open(newline="", encoding="utf-8") as file:
            for run in csv.DictReader(file):
                points.setdefault((name, run.get("case", ""), run["design"], int(run["players.count"])), []).append(run)
    return points


def values(runs: list[Run], measure: Measure) -> list[float]:
    """One value for each seed, or none if any seed has none."""
    if any(not run[metric] for run in runs for metric in measure.metrics):
        return []
    return [
        sum(float(run[metric]) for metric in measure.metrics) / float(run[measure.per] if measure.per else 1)
        for run in runs
    ]


def side_values(points: Points, claim: Claim, side: Side, players: int, measure: Measure) -> list[float]:
    own = values(points[claim.experiment, side.case, side.design, players], measure)
    if side.less is None:
        return own
    other = values(points[claim.experiment, side.case, side.less, players], measure)
    return [first - second for first, second in zip(own, other, strict=False)]


def runs_behind(points: Points, claim: Claim, players: int) -> list[Run]:
    designs = [(side.case, design) for side in claim.sides for design in (side.design, side.less) if design]
    return [run for case, design in designs for run in points[claim.experiment, case, design, players]]


def verdict(points: Points, claim: Claim, players: int) -> str:
    """A verdict needs every run to have settled, and every seed to agree."""
    if any(run["drifting"] for run in runs_behind(points, claim, players)):
        return UNSETTLED
    first, second = (side_values(points, claim, side, players, claim.measures[0]) for side in claim.sides)
    outcomes = {claim.rule(*pair) for pair in zip(first, second, strict=False)}
    return HOLDS if outcomes == {True} else FAILS if outcomes == {False} else UNCLEAR


def overall(points: Points, claim: Claim) -> str:
    verdicts = {verdict(points, claim, players) for players in claim.sizes}
    if len(verdicts) == 1 and UNSETTLED not in verdicts:
        return verdicts.pop()
    return MIXED if HOLDS in verdicts else UNCLEAR


def shown(seeds: list[float], unit: str, missing: str = "none") -> str:
    """The mean, to three digits."""
    if not seeds:
        return missing
    mean = statistics.fmean(seeds)
    if unit == "%":
        return f"{100 * mean:,.1f}%"
    if unit in ("ratio", "$"):
        return f"{mean:,.2f}" if unit == "ratio" else f"${mean:.2g}"
    if not unit:
        return f"{mean:,.0f}"
    units = {"ms": ["ms", "s"], "B/s": ["B/s", "kB/s", "MB/s", "GB/s"]}[unit]
    while abs(mean) >= 999.5 and len(units) > 1:
        mean, units = mean / 1000, units[1:]
    return f"{float(f'{mean:.3g}'):g} {units[0]}"


def compared(points: Points, claim: Claim, players: int, measure: Measure) -> str:
    return " : ".join(shown(side_values(points, claim, side, players, measure), measure.unit) for side in claim.sides)


def side_name(side: Side) -> str:
    design = f"{side.design} less {side.less}" if side.less else side.design
    return f"{design} ({side.case})" if side.case else design


def claims_table(points: Points, chapter: str) -> str:
    rows = []
    for claim in (claim for claim in CLAIMS if claim.section.startswith(chapter)):
        judged, *others = claim.measures
        heading = [f"**{claim.text}** ({claim.section})<br>{' : '.join(map(side_name, claim.sides))}", claim.figure]
        for players in claim.sizes:
            beside = "<br>".join(f"{other.name} {compared(points, claim, players, other)}" for other in others)
            ours = f"{judged.name} {compared(points, claim, players, judged)}"
            rows.append([*heading, f"{players:,}", ours, beside, verdict(points, claim, players)])
            heading = ["", ""]
    return markdown(["Claim", "Thesis", "Players", "Ours", "Beside it", "Verdict"], rows)


def overview(points: Points, experiment: str) -> str:
    rows = (
        [
            side_name(Side(case, design)),
            f"{players:,}",
            *(shown(values(runs, measure), measure.unit) for measure in OVERVIEW),
        ]
        for (name, case, design, players), runs in points.items()
        if name == experiment
    )
    return markdown(["Design", "Players", *(measure.name.capitalize() for measure in OVERVIEW)], rows)


def write_page(points: Points, path: Path) -> str:
    counts = Counter(overall(points, claim) for claim in CLAIMS)
    unsettled = [verdict(points, claim, players) == UNSETTLED for claim in CLAIMS for players in claim.sizes]
    tally = (
        f"Of {len(CLAIMS)} claims, {counts[HOLDS]} hold at every size, {counts[MIXED]} at some, "
        f"{counts[FAILS]} fail and {counts[UNCLEAR]} are unclear. "
        f"Of the {len(unsettled)} comparisons behind them, {sum(unsettled)} have a run that had not settled."
    )
    tables = {f"chapter_{chapter}": claims_table(points, chapter) for chapter in "4567"}
    tables |= {name: overview(points, name) for name in EXPERIMENTS}
    page = Template((ROOT / "scripts/thesis_page.md").read_text(encoding="utf-8"))
    path.write_text(page.substitute(tables, tally=tally), encoding="utf-8")
    return tally


def write_claims(points: Points, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        sides = [f"{side}{part}" for side in ("first", "second") for part in ("", "_mean", "_least", "_most")]
        writer.writerow(["section", "claim", "thesis", "players", "metric", *sides, "verdict"])
        for claim in CLAIMS:
            for players in claim.sizes:
                row = [claim.section, claim.text, claim.figure, str(players), "+".join(claim.measures[0].metrics)]
                for side in claim.sides:
                    seeds = side_values(points, claim, side, players, claim.measures[0])
                    row += [
                        side_name(side),
                        *(f"{of(seeds):.5g}" if seeds else "" for of in (statistics.fmean, min, max)),
                    ]
                writer.writerow([*row, verdict(points, claim, players)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hexpeer", type=Path, help="the binary to run (default: cargo builds one)")
    parser.add_argument("--out", type=Path, default=ROOT / "results/thesis", help="default: results/thesis")
    parser.add_argument("--sweeps", type=Path, default=ROOT / "out/thesis", help="for the runs (default: out/thesis)")
    parser.add_argument("--tables-only", action="store_true", help="write the tables from the last sweeps")
    arguments = parser.parse_args()
    out, sweeps = arguments.out.resolve(), arguments.sweeps.resolve()
    hexpeer = (
        [str(arguments.hexpeer.resolve())] if arguments.hexpeer else ["cargo", "run", "--release", "--quiet", "--"]
    )
    try:
        if not arguments.tables_only:
            sweep(hexpeer, sweeps)
        points = load(sweeps)
        out.mkdir(parents=True, exist_ok=True)
        write_claims(points, out / "claims.csv")
        print(write_page(points, out / "README.md"), f"See {out / 'README.md'}")
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
