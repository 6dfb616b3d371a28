"""What the thesis claims, and the rule by which each claim is judged."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

SERVER, HYBRID = "client/server", "hybrid"
SIZES = (125, 500, 1000)
ALL_SIZES = (125, 250, 500, 1000)


@dataclass(frozen=True)
class Measure:
    """The sum of some metrics, over another if `per` is given."""

    name: str
    unit: str
    metrics: tuple[str, ...]
    per: str | None = None


STATION = Measure("at a station", "ms", ("arrival_delay_ms",))
AT_HOST = Measure("at the host", "ms", ("host_arrival_delay_ms",))
END_TO_END = Measure("player to player", "ms", ("delay_mean_ms",))
LOSS = Measure("lost", "%", ("loss_share",))
ALL_NODES = Measure("all nodes", "B/s", ("total_in_bytes_per_s",))
AT_SERVER = Measure("server", "B/s", ("server_in_bytes_per_s", "server_out_bytes_per_s"))
REGIONS = Measure("regions", "", ("regions_final",))
DELAY = (STATION, END_TO_END, LOSS)
TRAFFIC = (ALL_NODES, AT_SERVER, LOSS)


def request_delay(kind: str) -> tuple[Measure, ...]:
    return AT_HOST, Measure("round trip", "ms", (f"{kind}_delay_mean_ms",))


def request_traffic(kind: str) -> tuple[Measure, ...]:
    metrics = (f"{kind}_bytes_per_s",)
    per_region = Measure("per region", "B/s", metrics, per="regions_final")
    return Measure("all nodes", "B/s", metrics), AT_SERVER, per_region


Rule = Callable[[float, float], bool]


def lower(first: float, second: float) -> bool:
    """The first is more than 10% below the second."""
    return first < second - 0.1 * abs(second)


def higher(first: float, second: float) -> bool:
    return lower(second, first)


def equal(first: float, second: float) -> bool:
    return not lower(first, second) and not higher(first, second)


def is_about(ours: float, stated: float) -> bool:
    """Within a factor of 1.5."""
    return stated / 1.5 <= ours <= stated * 1.5


def times_lower(factor: float) -> Rule:
    return lambda first, second: is_about(second, factor * first)


def over_times_lower(factor: float) -> Rule:
    return lambda first, second: second > factor * first


@dataclass(frozen=True)
class Side:
    """A point of an experiment, less the same case under another design if `less` is given."""

    case: str
    design: str
    less: str | None = None


@dataclass(frozen=True)
class Claim:
    """The first measure is judged. The others stand beside it."""

    section: str
    text: str
    experiment: str
    sides: tuple[Side, Side]
    measures: tuple[Measure, ...]
    rule: Rule
    sizes: tuple[int, ...] = SIZES
    figure: str = ""


def designs(case: str) -> tuple[Side, Side]:
    return Side(case, HYBRID), Side(case, SERVER)


def cases(design: str, first: str, second: str) -> tuple[Side, Side]:
    return Side(first, design), Side(second, design)


def request(section: str, text: str, kind: str, rule: Rule, sizes: tuple[int, ...], figure: str = "") -> Claim:
    measures = request_delay(kind) if section == "4.5.5.1" else request_traffic(kind)
    return Claim(section, text, "requests", designs(kind), measures, rule, sizes, figure)


def both(
    sections: str, text: str, experiment: str, sides: tuple[Side, Side], rule: Rule, sizes: tuple[int, ...] = SIZES
) -> list[Claim]:
    """A claim that the thesis makes of delay and of traffic alike."""
    kinds = zip(sections.split(), ("delay", "traffic"), (DELAY, TRAFFIC), strict=True)
    return [Claim(at, text.format(kind), experiment, sides, measures, rule, sizes) for at, kind, measures in kinds]


GAPS = Side("UDP", SERVER, less=HYBRID), Side("TCP", SERVER, less=HYBRID)
MOVING, DYNAMIC = "moving, no lists", "moving, dynamic lists"

CLAIMS: list[Claim] = [
    request("4.5.5.1", "Login delay is the same under hybrid and client/server", "login", equal, ALL_SIZES),
    request("4.5.5.1", "Database delay is lower under hybrid", "database", lower, ALL_SIZES),
    request("4.5.5.1", "Database delay is a quarter under hybrid", "database", times_lower(4), ALL_SIZES, "4 times"),
    request("4.5.5.1", "HTTP delay is lower under hybrid", "http", lower, ALL_SIZES),
    request("4.5.5.1", "FTP delay is lower under hybrid", "file", lower, ALL_SIZES),
    request("4.5.5.2", "Login traffic is the same under hybrid and client/server", "login", equal, ALL_SIZES),
    request(
        "4.5.5.3", "Database traffic is a fifth under hybrid", "database", times_lower(5), (500,), "nearly 5 times"
    ),
    request(
        "4.5.5.3",
        "Database traffic is under a tenth under hybrid",
        "database",
        over_times_lower(10),
        (1000,),
        "over 10 times",
    ),
    request(
        "4.5.5.4",
        "HTTP traffic is a seventeenth or less under hybrid",
        "http",
        over_times_lower(17),
        (1000,),
        "under 20 against 340 kB/s",
    ),
    request(
        "4.5.5.5",
        "FTP traffic is about a seventh under hybrid",
        "file",
        times_lower(6.8),
        (1000,),
        "50 against 340 kB/s",
    ),
    *both("5.9.2.2 5.9.2.3", "Over TCP, {} is lower under hybrid", "updates", designs("TCP"), lower),
    *both("5.9.2.2 5.9.2.3", "Over UDP, {} is lower under hybrid", "updates", designs("UDP"), lower, (125,)),
    Claim(
        "5.9.2.2",
        "Over TCP, delay is half under hybrid",
        "updates",
        designs("TCP"),
        DELAY,
        times_lower(2),
        (125,),
        "0.4 against 0.8 ms",
    ),
    Claim(
        "5.9.2.2",
        "Hybrid's lead in delay is greater over UDP than over TCP",
        "updates",
        GAPS,
        DELAY[:2],
        higher,
        (125,),
    ),
    Claim(
        "5.9.2.3",
        "Hybrid's lead in traffic is smaller over UDP than over TCP",
        "updates",
        GAPS,
        TRAFFIC[:2],
        lower,
        (125,),
    ),
    Claim(
        "5.9.2.4",
        "Over TCP, background traffic adds delay under client/server",
        "updates",
        cases(SERVER, "TCP, background", "TCP"),
        DELAY,
        higher,
        (125, 500),
    ),
    Claim(
        "5.9.2.4",
        "Over TCP, background traffic adds little delay under hybrid",
        "updates",
        cases(HYBRID, "TCP, background", "TCP"),
        DELAY,
        equal,
        (125, 500),
    ),
    *(
        Claim(
            "5.9.2.4",
            f"Over UDP, background traffic adds no delay under {design}",
            "updates",
            cases(design, "UDP, background", "UDP"),
            DELAY,
            equal,
            (125,),
        )
        for design in (SERVER, HYBRID)
    ),
    *(
        Claim(
            "5.9.2.4",
            f"Over {transport}, background traffic leaves traffic received as it is under {design}",
            "updates",
            cases(design, f"{transport}, background", transport),
            TRAFFIC,
            equal,
            sizes,
        )
        for transport, sizes in (("TCP", (125, 500)), ("UDP", (125,)))
        for design in (SERVER, HYBRID)
    ),
    *both(
        "6.7.1 6.7.2",
        "Static lists lower {} under client/server",
        "interest",
        cases(SERVER, "static lists", "no lists"),
        lower,
    ),
    *both(
        "6.7.1 6.7.2",
        "Static lists lower {} under hybrid",
        "interest",
        cases(HYBRID, "static lists", "no lists"),
        lower,
    ),
    *both("6.7.1 6.7.2", "With static lists, {} is lower under hybrid", "interest", designs("static lists"), lower),
    *both(
        "6.8.1 6.8.1",
        "Wireless hybrid has less {} than wired client/server",
        "wireless",
        (Side("WLAN", HYBRID), Side("wired", SERVER)),
        lower,
        (125,),
    ),
    *both(
        "6.8.2 6.8.2", "Movement raises {} under hybrid", "interest", cases(HYBRID, MOVING, "no lists"), higher, (125,)
    ),
    Claim("6.11.2", "Dynamic lists lower delay under hybrid", "interest", cases(HYBRID, DYNAMIC, MOVING), DELAY, lower),
    *both(
        "6.11.2 6.11.3",
        "Hybrid with dynamic lists has less {} than client/server without",
        "interest",
        (Side(DYNAMIC, HYBRID), Side(MOVING, SERVER)),
        lower,
    ),
    *both("6.12 6.12", "With dynamic lists on both, {} is lower under hybrid", "interest", designs(DYNAMIC), lower),
    *both(
        "7.9.1 7.9.2",
        "With static balancing, {} is lower under hybrid",
        "balancing",
        (Side("", "round robin"), Side("", SERVER)),
        lower,
        (125, 500),
    ),
    *both(
        "7.11.1 7.11.2",
        "Dynamic balancing has less {} than round robin",
        "balancing",
        (Side("", "dynamic"), Side("", "round robin")),
        lower,
    ),
    *both(
        "7.11.1 7.11.2",
        "By place, dynamic balancing has less {} than a fixed partition",
        "balancing",
        (Side("", "dynamic by place"), Side("", "static by place")),
        lower,
    ),
    *both(
        "7.12.1 7.12.1",
        "Hybrid with dynamic balancing has less {} than client/server",
        "balancing",
        (Side("", "dynamic"), Side("", SERVER)),
        lower,
    ),
]
