"""Opens reports in headless Chromium and uses them as a reader would.

A report fails on a console error, on a request for anything but itself, and on a
control that does nothing. scripts/check-reports.sh runs this on every kind of report.
"""

import argparse
import re
import socket
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from browser import BrowserError, Tab, chromium
from reading import chart_faults, every, first, map_faults, width_faults

LAPTOP, PHONE = (1366, 800), (390, 844)
# The kinds of report that must have a replay, with their numbers of maps.
MAPS = {"run": 1, "comparison": 2}


def complaints(tab: Tab, page: Path) -> Iterator[str]:
    """What the browser has logged or asked for."""
    for event in tab.seen("Runtime.exceptionThrown"):
        yield f"console error: {event['exceptionDetails'].get('exception')}"
    for event in tab.seen("Runtime.consoleAPICalled"):
        yield f"console {event['type']}: {event['args']}"
    for event in tab.seen("Log.entryAdded"):
        if event["entry"]["level"] in ("error", "warning"):
            yield f"console {event['entry']['level']}: {event['entry']['text']}"
    urls = [event["request"]["url"] for event in tab.seen("Network.requestWillBeSent")]
    for url in urls + [event["url"] for event in tab.seen("Network.webSocketCreated")]:
        if url != page.resolve().as_uri() and not url.startswith("data:"):
            yield f"network request: {url}"


def replay_faults(tab: Tab) -> Iterator[str]:
    slider, play = first("#replay input"), first(".play")
    pictures = f"{every('canvas')}.map((canvas) => canvas.toDataURL())"
    # Regions and loads may end as they began, and players never do.
    tab.value(f"{first('.colouring')}.value = 'density'")
    for what, control in [("slider", slider), ("colouring", first(".colouring"))]:
        tab.press(control, "Home", 36)
        before = tab.value(pictures)
        tab.press(control, "End", 35)
        if any(a == b for a, b in zip(before, tab.value(pictures), strict=True)):
            yield f"the {what} does not change every map"
    tab.hover(first("canvas"))
    if not tab.value(f"!{first('.tip')}.hidden && {first('.tip')}.textContent"):
        yield "hovering shows no details"
    tab.press(slider, "Home", 36)
    tab.click(play)
    give_up_s = tab.settle() + 10
    while tab.value(f"{slider}.value") == "0":
        if tab.settle() > give_up_s:
            yield "Play does not play"
            break


def table_faults(tab: Tab) -> Iterator[str]:
    """Sorts each table both ways, by its first column of unequal numbers or else by its first."""
    tab.value(f"{every('details')}.forEach((folded) => folded.open = true)")
    has_moved = False
    for at in range(tab.value(f"{every('table')}.length")):
        table = f"{every('table')}[{at}]"
        cells = "[...row.cells].map((cell) => cell.dataset.value)"
        read = f"[...{table}.tBodies[0].rows].map((row) => {cells})"
        columns = enumerate(zip(*tab.value(read), strict=True))
        column = next((at for at, cells in columns if len(set(cells) - {None}) > 1), 0)
        for is_reversed in [False, True]:
            before = tab.value(f"{table}.tBodies[0].textContent")
            tab.press(f"{table}.querySelectorAll('th button')[{column}]", " ", 32)
            has_moved |= before != tab.value(f"{table}.tBodies[0].textContent")
            values = [float(row[column]) for row in tab.value(read) if row[column]]
            if values != sorted(values, reverse=is_reversed):
                yield f"table {at + 1} does not sort by column {column + 1}"
    if not has_moved:
        yield "no table could be sorted"


def faults(tab: Tab, page: Path, shots: Path | None = None) -> tuple[list[str], float]:
    """What is wrong with a report, and the seconds that it took to open."""
    opened_s, found = tab.open(page, *LAPTOP), []
    for name, size in [("phone", PHONE), ("laptop", LAPTOP)]:
        tab.resize(*size)
        tab.settle()
        if tab.value("document.documentElement.scrollWidth > innerWidth"):
            found.append(f"it is wider than a {name}")
        if shots:
            tab.photograph(shots / f"{page.parent.name}-{name}.png")
        tab.value(f"{every('details')}.forEach((folded) => folded.open = true)")
        own = [*chart_faults(tab), *(width_faults(tab) if size == PHONE else [])]
        own += map_faults(tab) if tab.value(f"{every('canvas')}.length") else []
        found += [f"on a {name}, {fault}" for fault in own]
        tab.value(f"{every('details')}.forEach((folded) => folded.open = false)")
    maps = tab.value(f"{every('canvas')}.length")
    if maps != MAPS.get(tab.value("document.body.dataset.kind"), 0):
        found.append(f"it has {maps} maps")
    if maps:
        found += replay_faults(tab)
    found += table_faults(tab)
    charts = list(page.parent.glob("charts/*.svg"))
    if len(charts) != tab.value(f"{every('figure svg')}.length"):
        found.append("its charts and the SVG files differ in number")
    for chart in charts:
        try:
            ElementTree.parse(chart)
        except ElementTree.ParseError as error:
            found.append(f"{chart.name} is not XML: {error}")
    tab.settle()
    return found + list(complaints(tab, page)), opened_s


def missed_damage(tab: Tab, page: Path) -> Iterator[str]:
    """Damages copies of a report that has a replay, and gives each fault that goes unseen."""
    html = page.read_text(encoding="utf-8")
    unguarded = re.sub("<meta http-equiv[^>]*>", "", html)
    # The port is ours and does not listen, so the request goes nowhere.
    with socket.socket() as port, TemporaryDirectory() as folder:
        port.bind(("127.0.0.1", 0))
        image = f'<img src="http://127.0.0.1:{port.getsockname()[1]}/">'
        for expected, damaged in [
            ("console error", html + "<script>undefined.field</script>"),
            ("network request", unguarded + image),
            ("the slider", html.replace("slider.oninput", "slider.ignored")),
            ("overlaps", html + "<style>figure text { font-size: 90px }</style>"),
            ("wider than a phone", html.replace("max-width: 700px", "max-width: 1px")),
            ("do not step", html.replace('find(".back").onclick', "slider.ignored")),
            ("does not sort", html.replace("x - y", "y - x")),
        ]:
            copy = Path(folder, "report.html")
            copy.write_text(damaged, encoding="utf-8")
            if not any(expected in fault for fault in faults(tab, copy)[0]):
                yield expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path, metavar="REPORT")
    parser.add_argument("--shots", type=Path, help="a folder for screenshots")
    parser.add_argument(
        "--damage",
        action="store_true",
        help="also show that damaged copies of the first report fail",
    )
    args = parser.parse_args()
    if missing := [str(page) for page in args.pages if not page.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    if args.shots:
        args.shots.mkdir(parents=True, exist_ok=True)
    failures = 0
    with chromium() as tab:
        for page in args.pages:
            found, opened_s = faults(tab, page, args.shots)
            size = f"{page.stat().st_size / 1e6:.2f} MB, opened in {opened_s:.2f} s"
            print(f"{'FAILED' if found else 'ok'} {page}: {size}", *found, sep="\n  ")
            failures += len(found)
        if args.damage:
            missed = list(missed_damage(tab, args.pages[0]))
            print(f"FAILED to see: {missed}" if missed else "ok damaged copies fail")
            failures += len(missed)
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BrowserError as error:
        sys.exit(f"error: {error}")
