#!/usr/bin/env python3
"""Compare hexpeer with the ns-3 results in some tables: print the errors, and draw a chart."""

import argparse
import csv
import math
import statistics
import subprocess
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

EXAMPLE = ["cargo", "run", "--quiet", "--release", "--example", "ns3_relay", "--"]
COLOURS = ["#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#d55e00"]
WIDTH, HEIGHT, TOP, PANEL, MARGIN = 900, 400, 60, 370, 65
PLOT_HEIGHT = HEIGHT - TOP - 55
# Errors beyond this are drawn at the edge, as rings.
WIDEST_PERCENT = 30
BOUNDS = {"mean %": 5, "p99 %": 10, "loss points": 2, "bytes %": 4}
HEADING = """# {} against ns-3

Made by `scripts/results/validation.sh`; [docs/validation.md](../../../docs/validation.md) reads the results. Errors past
the bounds of 5% on the mean, 10% on p99, 2 points on loss and 4% on bytes are in bold.

![Each row's error against its delay in ns-3](errors.svg)

"""


@dataclass
class Point:
    """One row: ns-3's delays, and hexpeer's errors."""

    row: str
    family: str
    mean_ms: float
    p99_ms: float
    errors: dict[str, float]


def compare(table: Path, command: list[str]) -> list[Point]:
    """Run a table through hexpeer."""
    done = subprocess.run([*command, str(table)], stdout=subprocess.PIPE, text=True, check=True)
    with table.open(newline="", encoding="utf-8-sig") as file:
        pairs = zip(csv.DictReader(file), csv.DictReader(done.stdout.splitlines()), strict=True)
        return [point(measured, ours) for measured, ours in pairs]


def point(measured: dict[str, str], ours: dict[str, str]) -> Point:
    """The errors of one row."""

    def percent(column: str, truth: str) -> float:
        return 100 * (float(ours[column]) / float(measured[truth]) - 1)

    errors = {
        "mean %": percent("mean_ms", "mean_ms"),
        "p99 %": percent("p99_ms", "p99_pooled_ms"),
        "loss points": 100 * (float(ours["loss_share"]) - float(measured["loss_share"])),
        "bytes %": percent("host_tx_bytes_per_s", "host_tx_bytes_per_s"),
    }
    delays = float(measured["mean_ms"]), float(measured["p99_pooled_ms"])
    return Point(ours["row"], measured.get("family", ""), *delays, errors)


def line(cells: list[str]) -> str:
    """A row of a Markdown table."""
    return f"| {' | '.join(cells)} |"


def report(tables: dict[str, list[Point]]) -> str:
    """Each table's median and worst errors, then every row's, as Markdown."""
    titles = list(BOUNDS)
    lines = ["Errors are median / worst, without their sign.", ""]
    lines += [line(["Table", "Rows", "Within all four bounds", *titles]), line(["---"] * 7)]
    for name, points in tables.items():
        within = sum(all(abs(each.errors[title]) <= BOUNDS[title] for title in titles) for each in points)
        sizes = [[abs(each.errors[title]) for each in points] for title in titles]
        cells = [f"{statistics.median(size):.1f} / {max(size):.1f}" for size in sizes]
        lines.append(line([name, str(len(points)), str(within), *cells]))
    for name, points in tables.items():
        lines += ["", f"## {name}", "", line(["Row", "Family", "ns-3's mean, ms", *titles]), line(["---"] * 7)]
        for each in points:
            marks = {title: "**" if abs(each.errors[title]) > BOUNDS[title] else "" for title in titles}
            cells = [f"{marks[title]}{each.errors[title]:+.1f}{marks[title]}" for title in titles]
            lines.append(line([each.row, each.family, f"{each.mean_ms:,.1f}", *cells]))
    return "\n".join(lines) + "\n"


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    """A label."""
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def panel(tables: dict[str, list[Point]], left: int, title: str, aim: int) -> list[str]:
    """Errors against ns-3's delay, from 1 ms to 100 s, with a band for the aim."""

    def x(delay_ms: float) -> float:
        return left + PANEL * min(max(math.log10(delay_ms), 0), 5) / 5

    def y(error: float) -> float:
        return TOP + PLOT_HEIGHT * (1 - min(max(error / WIDEST_PERCENT, -1), 1)) / 2

    band = f'x="{left}" y="{y(aim):.1f}" width="{PANEL}" height="{y(-aim) - y(aim):.1f}"'
    parts = [
        f'<rect {band} fill="#eef2f6"/>',
        text(left + PANEL / 2, TOP - 10, f"Error in {title} delay (band: ±{aim}%)"),
        text(left + PANEL / 2, HEIGHT - 14, f"ns-3's {title} delay (ms)"),
    ]
    for error in range(-WIDEST_PERCENT, WIDEST_PERCENT + 1, 10):
        parts.append(f'<path d="M{left} {y(error):.1f}h{PANEL}" stroke="#ccc"/>')
        parts.append(text(left - 8, y(error) + 4, f"{error:+}%" if error else "0", "end"))
    parts += [text(x(10**power), HEIGHT - 36, f"{10**power:,}") for power in range(6)]
    for colour, points in zip(COLOURS, tables.values(), strict=False):
        for each in points:
            percent = each.errors[f"{title} %"]
            place = f'cx="{x(each.mean_ms if title == "mean" else each.p99_ms):.1f}" cy="{y(percent):.1f}"'
            fill = colour if abs(percent) <= WIDEST_PERCENT else "none"
            tip = f"<title>row {escape(each.row)}: {percent:+.1f}%</title>"
            parts.append(f'<circle {place} r="3.5" fill="{fill}" stroke="{colour}" opacity="0.8">{tip}</circle>')
    return parts


def chart(tables: dict[str, list[Point]]) -> str:
    """The SVG of both panels."""
    size = f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', '<rect width="100%" height="100%" fill="white"/>']
    for at, (colour, name) in enumerate(zip(COLOURS, tables, strict=False)):
        left = MARGIN + 135 * at
        parts += [f'<circle cx="{left}" cy="16" r="4" fill="{colour}"/>', text(left + 9, 20, name, "start")]
    parts += panel(tables, MARGIN, "mean", 5) + panel(tables, 2 * MARGIN + PANEL, "p99", 10)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    """Compare the tables named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", help="CSV with ns-3's results")
    parser.add_argument("--out", type=Path, help="a folder for the errors and a chart of them")
    parser.add_argument("--binary", help="a built ns3_relay, in place of cargo run")
    parser.add_argument("--packets", action="store_true", help="compare the packet network, in place of the fast one")
    args = parser.parse_args()
    if args.out and len(args.tables) > len(COLOURS):
        parser.error(f"a chart holds at most {len(COLOURS)} tables")
    try:
        command = ([args.binary] if args.binary else EXAMPLE) + ["--packets"] * args.packets
        tables = {table.name: compare(table, command) for table in args.tables}
        print(report(tables), end="")
        if args.out:
            args.out.mkdir(parents=True, exist_ok=True)
            heading = HEADING.format("The packet network" if args.packets else "The fast network")
            (args.out / "README.md").write_text(heading + report(tables), encoding="utf-8")
            (args.out / "errors.svg").write_text(chart(tables), encoding="utf-8")
    except KeyError as column:
        sys.exit(f"error: a table lacks the column {column}; measure.py adds ns-3's results")
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
