"""What a reader needs of a report beyond working controls: legible charts, and a replay that shows what the page claims."""

import re
from collections.abc import Iterator

from browser import Tab

KEYS = {"ArrowRight": 39, "ArrowUp": 38}
TIP = "(document.querySelector('.tip').hidden ? '' : document.querySelector('.tip').textContent)"
OVERLAPS = """[...document.querySelectorAll('figure svg')].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll('text')].map((it) => [it.textContent.trim(), it.getBoundingClientRect()]).filter(([text]) => text);
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
  const isCut = (a) => a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1;
  return texts.flatMap(([text, a], at) => [
    ...texts.slice(0, at).filter(([, b]) => meet(a, b)).map(([other]) => `"${text}" overlaps "${other}"`),
    ...(isCut(a) ? [`"${text}" is cut off`] : []),
  ]);
})"""


def first(selector: str) -> str:
    return f"document.querySelector({selector!r})"


def every(selector: str) -> str:
    return f"[...document.querySelectorAll({selector!r})]"


def chart_faults(tab: Tab) -> Iterator[str]:
    yield from tab.value(OVERLAPS)
    figure = first("figure[tabindex]")
    if tab.value(f"!{figure}"):
        return
    tab.hover(f"{figure}.querySelector('svg')")
    if not re.search(r"\d", tab.value(TIP)):
        yield "hovering over a chart shows no value"
    tab.press(figure, "Escape", 27)
    tab.press(figure, "ArrowRight", KEYS["ArrowRight"])
    if not re.search(r"\d", tab.value(TIP)):
        yield "the keyboard shows no value of a chart"
    if tab.value(f"{every('.finding a')}.some((link) => !document.querySelector(link.hash))"):
        yield "a claim links to nothing"


def width_faults(tab: Tab) -> Iterator[str]:
    """For a phone."""
    if tab.value(f"{every('.scroll')}.some((box) => box.scrollWidth > box.clientWidth + 1)"):
        yield "a table is wider than a phone"


def time_s(tab: Tab) -> float:
    return float(tab.value(f"{first('output')}.value").removesuffix(" s").replace(",", ""))


def map_faults(tab: Tab) -> Iterator[str]:
    tab.press(first("#replay input"), "Home", 36)
    tab.click(first(".next"))
    stepped_s = time_s(tab)
    tab.click(first(".back"))
    if not time_s(tab) < stepped_s:
        yield "the buttons do not step"
    cells = set()
    for key, code in KEYS.items():
        tab.press(first("canvas"), key, code)
        cells.add(tab.value(TIP))
    if len(cells - {""}) < len(KEYS):
        yield "the keyboard does not inspect cells"
    part, words = tab.value(f"{first('#replay')}.dataset.part"), tab.value(f"{first('#replay')}.innerText").lower()
    if part in ("mirror", "shard", "peer") and re.search("region|zone|super-peer", words):
        yield f"{part}s are shown as places"
    for at in range(tab.value(f"{every('a[data-time]')}.length")):
        link = f"{every('a[data-time]')}[{at}]"
        tab.click(link)
        claim, shown = tab.value(f"{link}.parentNode.textContent"), tab.value(f"{TIP} + {first('.hosts')}.textContent")
        if time_s(tab) != float(tab.value(f"{link}.dataset.time")):
            yield f"the replay has no frame for: {claim}"
        if " failed at " in claim and "DOWN" not in shown:
            yield f"the replay shows no dead server for: {claim}"
