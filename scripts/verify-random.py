#!/usr/bin/env python3
"""Draw scenarios across all that hexpeer models, verify each, and tabulate the fast network's errors."""

import argparse
import json
import math
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ELASTIC = "players_per_server: 40, most: 6, decide_s: 3, boot_s: 2, billing_period_s: 1"
POOLS = {
    "ClientServer": ["", "overload: LowerRate()", "overload: LoginQueue(players_per_server: 50)"],
    "Zoned": ["servers: Fixed(4)", "servers: Fixed(2)", "servers: Fixed(3), proxies: (servers: Fixed(2))"],
    "Mirrored": ["servers: Fixed(2)", "servers: Fixed(3)", "servers: Fixed(4), multicast: true"],
    "Sharded": [
        "servers: Fixed(2)",
        "servers: Fixed(3), overload: SlowTime()",
        "servers: Fixed(2), zones: (count: 2, loading_s: 0.3)",
        f"servers: Elastic({ELASTIC}, scaling: Forecast(by: Neural()))",
        f"servers: Elastic({ELASTIC}, scaling: ResponseTime())",
    ],
    "Fleets": [
        'players_per_server: 50, fleets: [(area: "West", servers: Fixed(1)), (area: "East", servers: Fixed(2))]',
        f'players_per_server: 50, fleets: [(area: "West", down_s: [(12, 18)]), (area: "East", servers: Elastic({ELASTIC}))]',
    ],
}
SUPER_PEERS = {
    "Hybrid": [
        "region_capacity: 20, super_peer_use: None",
        "region_capacity: 40, super_peer_use: None",
        "region_capacity: 30, super_peer_use: None, files: (file_bytes: 50000, mbps: 0.1)",
    ],
    "CloudAssisted": ["region_capacity: 30"],
}
OVERLAYS = {
    "FullMesh": ["", "sync: Lockstep()", "multicast: true", "admission_ms: 100"],
    "SimMud": ["", "objects: ()"],
    "Voronoi": ["routing: DirectLinks()", "routing: AoiCast()", "routing: DirectLinks(most_links: 8)"],
    "SectorNodes": ["", "relays: ()"],
    "Gossip": ["", "table: ()"],
}
ARCHITECTURES = POOLS | SUPER_PEERS | OVERLAYS
MOBILITY = [
    "Static()",
    "RandomWaypoint()",
    "Hotspots(count: 2, share: 0.6, spread_m: 25)",
    "RandomWalk()",
    "GaussMarkov()",
    "LevyWalk()",
    "Parties()",
    "Teleport()",
    "Mixed(parts: [(share: 1, model: Static()), (share: 1, model: Hotspots(count: 1, spread_m: 20))])",
    'Trace(path: "walkers.csv")',
]
INTEREST = ["Radius()", "Radius()", "Aura()", "StaticLists(size: 10, overlap_share: 0.3)"]
CHEATS = ["FixedDelay()", "FalseTimestamp()", "Suppression()", "Inconsistency()", "Collusion()", "RuleBreaking()"]
AREAS = 'areas: [(name: "West"), (name: "East")], latency: Uniform(between_ms: 30)'
SEND = [
    "EveryTick",
    "Periodic(rate_hz: {})",
    "Poisson(rate_hz: {})",
    "DeadReckoning(threshold_m: 0.3, heartbeat_s: 0.5)",
]
DURATION_S, WARMUP_S = 30, 8
BANDS = {"0.1 to 0.7": 0.7, "0.7 to 1": 1.0, "1 to 2": 2.0, "2 to 3": 3.0}
ROOMY = {"up_mbps": 1000.0, "down_mbps": 1000.0, "cpu_speed": 8.0}
UTILISATION = {"up_mbps": "uplink", "down_mbps": "downlink", "cpu_speed": "cpu"}


@dataclass
class Case:
    """One scenario, and how it came out."""

    number: int
    architecture: str
    transport: str
    load: float
    words: str
    agrees: bool
    errors: dict[str, float]


def hexpeer(binary: str, *arguments: str | Path) -> int:
    """Run a command, and give its status unless that says that it did not work."""
    done = subprocess.run([binary, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0 and "DISAGREE" not in done.stdout:
        sys.exit(f"error: {' '.join(map(str, arguments))}: {done.stderr.strip()}")
    return done.returncode


def write_trace(path: Path, draw: random.Random, players: int, side_m: float) -> None:
    """Players that each walk one straight line, half of them towards the middle."""
    rows = ["time,id,x,y"]
    for player in range(players):
        x, y = draw.uniform(0, side_m), draw.uniform(0, side_m)
        pull = 0.7 * (player % 2)
        rows += [
            f"0,{player},{x},{y}",
            f"{DURATION_S},{player},{x + pull * (side_m / 2 - x)},{y + pull * (side_m / 2 - y)}",
        ]
    path.write_text("\n".join(rows) + "\n", encoding="utf-8")


def draw_game(draw: random.Random, name: str, folder: Path, has_loop: bool) -> tuple[str, list[str]]:
    """All of a scenario but its hardware and network, and some words for it."""
    players, mobility = draw.randint(50, 150), draw.choice(MOBILITY)
    side_m = math.sqrt(players * math.pi * 50**2 / draw.uniform(6, 16))
    send = draw.choice(SEND).format(draw.choice([2, 5, 10]))
    architecture = f"{name}({draw.choice([it for it in ARCHITECTURES[name] if not (has_loop and re.search('proxies|LowerRate', it))])})"
    crowd, fails, is_trace = draw.random() < 0.3, draw.random() < 0.3, mobility.startswith("Trace")
    fields = [
        f"seed: {draw.randint(1, 10**6)}, time: (duration_s: {DURATION_S}, warmup_s: {WARMUP_S})",
        f"architecture: {architecture}, mobility: {mobility}",
        f"updates: (send: {send}, payload_bytes: {draw.choice([32, 64, 200])})",
    ]
    interest = "Radius()" if name in OVERLAYS or has_loop else draw.choice(INTEREST)
    cheating = (
        f"cheating: (share: 0.2, cheat: {draw.choice(CHEATS)}, judges: {draw.choice(['Replicas()', 'Referee()'])})"
    )
    play = draw.choice(["", "clocks: ()", cheating] if name in OVERLAYS else ["", "optimistic: ()" * (name in POOLS)])
    fields += [f"interest: {interest}, play: ({play})"]
    if is_trace:
        write_trace(folder / "walkers.csv", draw, players, side_m)
    else:
        sessions = ", sessions: Exponential(mean_s: 120), crash_share: 0.5" if fails else ""
        fields += [
            f"players: (count: {players}{sessions})",
            f"world: (size: Fixed(width_m: {side_m:.0f}, height_m: {side_m:.0f}))",
        ]
        fields += ["events: [Gather(at_s: 2, share: 0.3, spread_m: 25, speed_mps: (10, 20))]"] * crowd
    if fails and name not in OVERLAYS:
        fields.append(f"hosting: (failures: [At(host: {int(name in SUPER_PEERS)}, fail_s: 14, recover_s: 20)])")
    words = [
        architecture,
        mobility.split("(", maxsplit=1)[0],
        send,
        interest,
        play,
        *["crowd"] * crowd,
        *["failures"] * fails,
    ]
    return ",\n    ".join(fields), words


def draw_loop(draw: random.Random, name: str) -> tuple[str, str, str]:
    """A server's loop, its entities, and some words for them."""
    rate_hz, state, budget = (
        draw.choice([10, 20, 30]),
        draw.choice(["Simulated", "Relayed"]),
        draw.choice([None, 120, 300]),
    )
    entities = draw.choice(
        ["", "(amount: PerPlayer(1))", "(amount: PerPlayer(2), rate_hz: 2, cost_us: 5, importance: 0.5)"]
        + ["(amount: PerPlayer(1), cost_us: 20, run_by_players: ())"] * (name in ["ClientServer", "Zoned"])
    )
    settings = f"tick_hz: {rate_hz}, state: {state}, budget_bytes: {budget}, cost: (variation: {draw.choice([0, 0.3])})"
    settings += draw.choice(["", "", ", video: (mbps: 1, render_ms: 0.1, encode_ms: 0.1)"])
    return f"Loop({settings})", f"entities: [{entities}]", f"{settings}; {entities}"


def hardware(name: str, part: str, field: str, value: float, buffer_ms: float) -> str:
    """Roomy machines, but for one resource of the hosts or of the players."""
    machine = {**ROOMY, field: value}
    buffer_bytes = 262144 if field == "cpu_speed" else max(4096, round(value * 125 * buffer_ms))
    link = f"up_mbps: {machine['up_mbps']}, down_mbps: {machine['down_mbps']}, buffer_bytes: {buffer_bytes}"
    tight, roomy = f"{link}, cpu_speed: {machine['cpu_speed']}", ", ".join(f"{k}: {v}" for k, v in ROOMY.items())
    if part == "server":
        return f"(server: ({tight}), players: [({roomy})])"
    if name in OVERLAYS or field == "cpu_speed":
        return f"(players: [({tight})])"
    if part == "peer":
        return f"(super_peer: ({link}), players: [({roomy})])"
    return f"(super_peer: (up_mbps: 1000, down_mbps: 1000), players: [({tight})])"


def run_case(binary: str, seed: int, number: int, folder: Path, seeds: int, has_loop: bool) -> Case:
    """Draw a scenario, scale one resource to the load drawn, and verify it."""
    draw, names = random.Random(f"{seed} {number}"), list(POOLS if has_loop else ARCHITECTURES)
    name = names[number % len(names)]
    folder.mkdir(parents=True, exist_ok=True)
    game, words = draw_game(draw, name, folder, has_loop)
    transport, forwarding = draw.choice(["Udp", "Tcp"]), draw.choice(["Immediate()", "Batched(tick_hz: 20)"])
    transport = "Udp" if "multicast" in game else transport
    field = draw.choice(["up_mbps", "up_mbps", "cpu_speed", "down_mbps"])
    if has_loop:
        forwarding, entities, more = draw_loop(draw, name)
        game, field, words = f"{game}, {entities}", "cpu_speed", [*words, more]
    is_players = name not in OVERLAYS and field != "cpu_speed" and draw.random() < 0.25
    part = "player" if is_players else "server" if name in POOLS else "peer"
    load, buffer_ms, file = (
        draw.uniform(0.1, 3 if has_loop else 2),
        draw.choice([30, 100, 300]),
        folder / "scenario.ron",
    )

    def write(value: float) -> None:
        network = f"network: (transport: {transport}(), forwarding: {forwarding}, {AREAS * (name == 'Fleets')})"
        machines = hardware(name, part, field, value, buffer_ms)
        file.write_text(f"(\n    {game},\n    {network},\n    hardware: {machines},\n)\n", encoding="utf-8")

    if not (folder / "roomy").exists():
        write(ROOMY[field])
        hexpeer(binary, "run", file, "--out", folder / "roomy")
    metrics = json.loads((folder / "roomy/summary.json").read_text(encoding="utf-8"))["metrics"]
    write(float(f"{max(ROOMY[field] * metrics[f'utilisation_{part}_{UTILISATION[field]}'] / load, 1e-3):.4g}"))
    agrees = hexpeer(binary, "verify", file, "--seeds", str(seeds), "--out", folder / "verify") == 0
    verdict = json.loads((folder / "verify/verify.json").read_text(encoding="utf-8"))
    found = verdict["metrics"]
    if any("followed every packet" in note for note in verdict["notes"]):
        transport += " by packets"
    errors: dict[str, float] = {
        metric: 100.0 * (each["error"] or 0) for metric, each in found.items() if each["verdict"]
    }
    differing = [f"{metric} {errors[metric]:+.0f}" for metric in errors if found[metric]["verdict"] == "differs"]
    words += [
        transport,
        forwarding.split("(", maxsplit=1)[0],
        f"{part} {field} at {load:.2f}, {buffer_ms} ms",
        *differing,
    ]
    return Case(number, name, transport, load, "; ".join(words), agrees, errors)


def table(title: str, cases: list[Case], key: Callable[[Case], str]) -> str:
    """For each group: how many agree, and the median and worst size of each error."""
    lines = [f"| {title} | Agree | Mean delay, % | p99, % | Loss, points | Bytes, % |", "|---|---|---|---|---|---|"]
    for label in sorted({key(case) for case in cases}):
        group = [case for case in cases if key(case) == label]
        cells = [label, f"{sum(case.agrees for case in group)} of {len(group)}"]
        for metric in ["delay_mean_ms", "delay_p99_ms", "loss_share", "host_out_bytes_per_s"]:
            sizes = [abs(case.errors[metric]) for case in group]
            cells.append(f"{statistics.median(sizes):.1f} / {max(sizes):.0f}")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def band(case: Case) -> str:
    """A case's transport, and the range that its load is in."""
    return f"{case.transport}, {next(name for name, most in BANDS.items() if case.load <= most)}"


def main() -> None:
    """Print the cases that differ and the tables, and fail if too few agree."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hexpeer", default="target/release/hexpeer", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="of the draw; default: %(default)s")
    parser.add_argument("--count", type=int, default=300, help="scenarios; default: %(default)s")
    parser.add_argument("--seeds", type=int, default=5, help="replications of each; default: %(default)s")
    parser.add_argument("--least", type=float, default=0.95, help="the share that must agree; default: %(default)s")
    parser.add_argument("--loops", action="store_true", help="draw servers that run a loop, loaded by their CPUs")
    parser.add_argument("--out", type=Path, help="keep the scenarios and their results here")
    args = parser.parse_args()
    cases = []
    with tempfile.TemporaryDirectory() as temporary:
        for number in range(args.count):
            folder = (args.out or Path(temporary)) / f"{args.seed}-{number}"
            cases.append(run_case(args.hexpeer, args.seed, number, folder, args.seeds, args.loops))
            if not cases[-1].agrees:
                print(f"{number}: {cases[-1].words}", file=sys.stderr)
    agreeing, far = sum(case.agrees for case in cases), sum(abs(case.errors["delay_mean_ms"]) > 20 for case in cases)
    print(f"{agreeing} of {len(cases)} agree, and {far} means are off by more than 20%. Errors are median / worst.\n")
    print(table("Transport and load", cases, band), end="\n\n")
    print(table("Architecture", cases, lambda case: f"{case.architecture}, {case.transport}"))
    sys.exit(0 if agreeing >= args.least * len(cases) else 1)


if __name__ == "__main__":
    main()
