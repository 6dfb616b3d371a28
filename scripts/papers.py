#!/usr/bin/env python3
"""Checks the papers' claims for their smaller systems, and writes results/papers. HEXPEER names the binary."""

import argparse
import csv
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena import markdown
from servers import ROOT, Column, Runs, mean

SEEDS = 3


@dataclass(frozen=True)
class Claim:
    """That a metric under one variant is below `factor` times what it is under another."""

    text: str
    metric: str
    lower: str
    higher: str
    factor: float = 1.0

    def verdict(self, runs: dict[str, Runs]) -> str:
        pairs = zip(runs[self.lower], runs[self.higher], strict=True)
        agreeing = sum(float(low[self.metric]) < self.factor * float(high[self.metric]) for low, high in pairs)
        word = {len(runs[self.lower]): "Holds", 0: "Fails"}.get(agreeing, "Unclear")
        low, high = (mean(runs[label], self.metric) for label in (self.lower, self.higher))
        times = "" if self.factor == 1 else f"{self.factor:g} times "
        test = f"is {low:.4g} ({self.lower}) below {times}{high:.4g} ({self.higher})?"
        return f"- **{word}:** {self.text}. In `{self.metric}`, {test}"


@dataclass(frozen=True)
class Study:
    """Variants of one preset, each a list of settings."""

    title: str
    preset: str
    variants: dict[str, list[str]]
    columns: Sequence[Column]
    claims: Sequence[Claim]
    note: str = ""
    seeds: int = SEEDS

    def run(self, settings: Sequence[str]) -> Runs:
        with tempfile.TemporaryDirectory() as folder:
            command = [os.environ.get("HEXPEER", "hexpeer"), "sweep", self.preset, f"--seeds={self.seeds}"]
            subprocess.run(
                [*command, "--out", folder, *(f"--set={it}" for it in settings)], check=True, stdout=subprocess.DEVNULL
            )
            with Path(folder, "runs.csv").open(newline="", encoding="utf-8") as file:
                return list(csv.DictReader(file))

    def section(self) -> str:
        runs = {label: self.run(settings) for label, settings in self.variants.items()}
        rows = ([label, *(column.of(each) for column in self.columns)] for label, each in runs.items())
        parts = [
            f"## {self.title}",
            f"Preset `{self.preset}`. {self.note}".strip(),
            markdown(["", *(column.title for column in self.columns)], rows),
            "\n".join(claim.verdict(runs) for claim in self.claims),
        ]
        return "\n\n".join(parts)


DELAY = Column("Delay, ms", "delay_mean_ms", ".1f")
P99 = Column("p99, ms", "delay_p99_ms", ".0f")
FELT = Column("Felt delay, ms", "felt_delay_mean_ms", ".0f")
LOST = Column("Lost", "loss_share", ".2%")
HOSTS_OUT = Column("From hosts, B/s", "host_out_bytes_per_s", ",.0f")
PEAK = Column("Peak load", "utilisation_peak", ".0%")
HOURS = Column("Server-hours", "server_hours", ".4g")
OVERLOADED = Column("Overloaded", "overloaded_share", ".2%")
LINKS = Column("Links", "overlay_links_mean", ".1f")
PLAY_TIME = Column("Play time, ms", "play_time_mean_ms", ".1f")


def thesis() -> Iterator[Study]:
    yield Study(
        "Sharing through the super-peer (thesis 4.4.2.2)",
        "file_sharing",
        {"no file": ["architecture.files=None"], "centre": ["architecture.files.source=Centre"], "peers": []},
        [DELAY, P99, Column("Egress, GB", "egress_gb", ".3f"), Column("Download, s", "fetch_mean_s", ".1f")],
        [
            Claim("super-peers take load off the central server", "egress_gb", "peers", "centre"),
            Claim(
                "our own question: sharing adds under 5% to the game's delay", "delay_p99_ms", "peers", "centre", 1.05
            ),
        ],
    )
    yield Study(
        "Overlapping lists (thesis 6.6)",
        "overlapping_lists",
        {
            "no overlap": ["interest.overlap_share=0"],
            "a third": [],
            "everyone": ["interest.overlap_share=1"],
            "whole region": ["interest=OwnRegion"],
        },
        [Column("Deliveries", "deliveries", ",.0f"), Column("Duplicates", "duplicates", ",.0f"), HOSTS_OUT],
        [
            Claim(
                "lists halve the traffic of sending to the region",
                "host_out_bytes_per_s",
                "no overlap",
                "whole region",
                0.5,
            ),
            Claim(
                "they save some with a third of the players on two", "host_out_bytes_per_s", "a third", "whole region"
            ),
            Claim("they save some with everyone on two", "host_out_bytes_per_s", "everyone", "whole region"),
        ],
    )
    yield Study(
        "Aura and nimbus (thesis 6.4.2)",
        "aura",
        {"aura": [], "one radius": ["interest=Radius(radius_m: 100)"]},
        [Column("Deliveries", "deliveries", ",.0f"), HOSTS_OUT],
        [Claim("separate radii send fewer messages", "deliveries", "aura", "one radius")],
        "The one radius is the least that misses nobody.",
    )


def moraal() -> Iterator[Study]:
    yield Study(
        "NPCs on players' machines (Moraal 5.2)",
        "peer_npcs",
        {
            "server": ["entities.0.run_by_players=None"],
            "players": [],
            "ten times the players": ["players.count=5000"],
            "cheap minds, server": ["entities.0.cost_us=0.5", "entities.0.run_by_players=None"],
            "cheap minds, players": ["entities.0.cost_us=0.5"],
        },
        [
            Column("Server CPU", "server_cpu_share", ".1%"),
            HOSTS_OUT,
            Column("Reaction, ms", "npc_reaction_mean_ms", ".0f"),
            Column("Idle", "npc_idle_share", ".2%"),
            Column("In its runner's sight", "npc_in_sight_share", ".2%"),
        ],
        [
            Claim("peers relieve the server", "server_cpu_share", "players", "server"),
            Claim(
                "they do so even for minds of 0.5 µs a tick",
                "server_cpu_share",
                "cheap minds, players",
                "cheap minds, server",
            ),
            Claim(
                "with more peers a runner can seldom gain",
                "npc_in_sight_share",
                "ten times the players",
                "players",
                0.5,
            ),
        ],
    )
    yield Study(
        "Zones inside shards (Moraal 3.3.1)",
        "zoned_shards",
        {
            "2 shards": ["architecture.zones=None"],
            "2 of 4 zones": [],
            "8 shards": ["architecture=Sharded(servers: Fixed(8))"],
        },
        [PEAK, Column("Hidden pairs", "hidden_share", ".0%"), LOST],
        [
            Claim("zones spread a shard's load over a cluster", "utilisation_peak", "2 of 4 zones", "2 shards", 0.5),
            Claim(
                "they keep more of the world massive than more shards do", "hidden_share", "2 of 4 zones", "8 shards"
            ),
        ],
    )
    crowd = "mobility=Hotspots(count: 1, share: 0.5, spread_m: 40)"
    yield Study(
        "A coordinator for each object (Moraal 4.3.3)",
        "shared_objects",
        {"by region": [crowd, "architecture.objects.coordinator=PerRegion"], "by object": [crowd]},
        [
            Column("Busiest coordinator, actions/s", "object_actions_busiest_hz", ".1f"),
            Column("Action, ms", "object_action_mean_ms", ".0f"),
        ],
        [
            Claim(
                "objects with ids of their own relieve the coordinator",
                "object_actions_busiest_hz",
                "by object",
                "by region",
                0.5,
            )
        ],
        "Half of the players are in one crowd.",
    )
    yield Study(
        "Admission by latency (Moraal 4.3.5)",
        "admission",
        {"everyone": ["architecture.admission_ms=None"], "under 150 ms": []},
        [FELT, Column("Turns a second", "sync_turns_per_s", ".1f"), Column("Refused", "refused_share", ".1%")],
        [
            Claim(
                "the slowest peer sets the pace, unless it is refused",
                "felt_delay_mean_ms",
                "under 150 ms",
                "everyone",
                0.5,
            )
        ],
    )


def cheating() -> Iterator[Study]:
    schemes = ["Unsynchronised", "LocalLag(lag_ms: 60)", "Bucket(playout_ms: 60)", "Lockstep", "SlidingPipeline"]
    cheats = ["FixedDelay", "FalseTimestamp", "Suppression", "Inconsistency", "Collusion"]
    variants = {
        f"{scheme.split('(')[0]}, {cheat}": [f"architecture.sync={scheme}", f"play.cheating.cheat={cheat}"]
        for scheme in schemes
        for cheat in cheats
    }
    verdicts = [
        Column("Works", "cheat_success_share", ".0%"),
        Column("Caught", "cheats_caught_share", ".0%"),
        Column("Honest accused", "honest_accused_share", ".1%"),
    ]
    gains = [Column("Gain, ms", "cheat_advantage_ms", ".0f"), Column("Sight, times", "cheat_sight_ratio", ".2f")]
    yield Study(
        "Cheats against each scheme (Moraal 4.3.2 and 4.3.6)",
        "cheating",
        variants,
        [*gains, *verdicts, FELT, HOSTS_OUT],
        [
            *(
                Claim(
                    f"lockstep prevents {cheat}",
                    "cheat_success_share",
                    f"Lockstep, {cheat}",
                    f"Unsynchronised, {cheat}",
                    0.1,
                )
                for cheat in cheats
            ),
            Claim(
                "buckets leave false timestamps a chance",
                "cheat_success_share",
                "Lockstep, FalseTimestamp",
                "Bucket, FalseTimestamp",
            ),
            Claim("prevention adds delay", "felt_delay_mean_ms", "Unsynchronised, FixedDelay", "Lockstep, FixedDelay"),
            Claim(
                "prevention adds bytes", "host_out_bytes_per_s", "Unsynchronised, FixedDelay", "Lockstep, FixedDelay"
            ),
        ],
        "What each scheme leaves a cheat follows from its rules, applied to the measured delays.",
    )
    yield Study(
        "Judges of the game's own rules (Moraal 4.3.6 and 4.4.2)",
        "cheating",
        {
            f"{judges}, {share:.0%} cheat": [f"play.cheating=(share: {share}, cheat: RuleBreaking(), judges: {judges})"]
            for judges, share in [("Nobody", 0.05), ("Replicas()", 0.05), ("Replicas()", 0.3), ("Referee()", 0.3)]
        },
        [*verdicts, Column("Check, ms", "cheat_check_ms", ".0f"), HOSTS_OUT, Column("Cost, $", "cost_usd", ".4f")],
        [
            Claim("replicas partly prevent it", "cheat_success_share", "Replicas(), 5% cheat", "Nobody, 5% cheat", 0.5),
            Claim(
                "only a referee ends it", "cheat_success_share", "Referee(), 30% cheat", "Replicas(), 30% cheat", 0.1
            ),
        ],
    )


def grumme() -> Iterator[Study]:
    yield Study(
        "Relays (Grümme)",
        "relays",
        {"direct": ["architecture.relays=None"], "fan-out 16": ["architecture.relays.fan_out=16"], "fan-out 4": []},
        [
            LINKS,
            Column("Most links", "overlay_links_peak", ".0f"),
            Column("Hops", "overlay_hops_mean", ".1f"),
            DELAY,
            PEAK,
        ],
        [
            Claim("hops reduce a node's degree", "overlay_links_peak", "fan-out 4", "direct", 0.5),
            Claim("they cost time", "delay_mean_ms", "direct", "fan-out 4"),
        ],
    )
    yield Study(
        "Clocks (Grümme)",
        "clocks",
        {"1 ms": ["play.clocks.error_ms=1"], "20 ms": [], "20 ms, logical": ["play.clocks.logical=true"]},
        [
            Column("Effect before cause", "effect_before_cause_share", ".1%"),
            Column("Out of order", "out_of_order_share", ".1%"),
            Column("Late", "sync_late_share", ".1%"),
        ],
        [
            Claim("NTP's 20 ms are a problem", "out_of_order_share", "1 ms", "20 ms", 0.5),
            Claim("logical time keeps causes first", "effect_before_cause_share", "20 ms, logical", "20 ms", 0.1),
            Claim("it puts all updates in order", "out_of_order_share", "20 ms, logical", "20 ms", 0.1),
        ],
    )


def ricci() -> Iterator[Study]:
    travel = ["players.count=5000", "mobility=Teleport(count: 20, spread_m: 150, stay_s: 30)", "time.duration_s=20"]
    yield Study(
        "Gossip and the cloud (Ricci)",
        "gossip",
        {
            "walking, alone": ["architecture.table=None"],
            "walking, backed": [],
            "teleporting, alone": [*travel, "architecture.table=None"],
            "teleporting, backed": travel,
            "teleporting, table alone": [*travel, "architecture.partners=0", "architecture.table.query_share=1"],
        },
        [
            Column("Neighbours known", "neighbours_known_share", ".1%"),
            LOST,
            Column("Upkeep, B/s", "overlay_upkeep_bytes_per_s", ",.0f"),
            Column("From servers, B/s", "server_out_bytes_per_s", ",.0f"),
        ],
        [
            Claim(
                "the cloud finds those that the crowd misses", "loss_share", "teleporting, backed", "teleporting, alone"
            ),
            Claim(
                "the crowd spares the cloud",
                "server_out_bytes_per_s",
                "teleporting, backed",
                "teleporting, table alone",
                0.5,
            ),
        ],
    )
    mirrors = "architecture=Mirrored(servers: Fixed(8), multicast: {})"
    yield Study(
        "IP multicast (Ricci)",
        "multicast",
        {
            "mesh": ["architecture.multicast=false"],
            "mesh, multicast": [],
            "mirrors": [mirrors.format("false")],
            "mirrors, multicast": [mirrors.format("true")],
        },
        [Column("Sent between hosts, B/s", "host_to_host_bytes_per_s", ",.0f"), HOSTS_OUT, P99],
        [
            Claim("it relieves a mesh's uplinks", "host_out_bytes_per_s", "mesh, multicast", "mesh", 0.5),
            Claim(
                "it makes synchronising mirrors cheaper",
                "host_to_host_bytes_per_s",
                "mirrors, multicast",
                "mirrors",
                0.5,
            ),
        ],
    )
    yield Study(
        "Optimistic execution (Ricci)",
        "optimistic",
        {
            "in Europe": ["network.areas.1.share=0", "network.areas.2.share=0"],
            "in Australia": ["network.areas.0.share=0", "network.areas.1.share=0"],
            "in Europe, shooting": [
                "network.areas.1.share=0",
                "network.areas.2.share=0",
                "play.optimistic=(actions_hz: 5, conflict_m: 50)",
            ],
        },
        [Column("Corrected", "corrected_share", ".1%"), PLAY_TIME],
        [
            Claim("far players are at a disadvantage", "corrected_share", "in Europe", "in Australia", 0.5),
            Claim("it suits only some events", "corrected_share", "in Europe", "in Europe, shooting", 0.5),
        ],
        "The servers are in Europe. Without optimism every action would wait for the play time.",
    )
    yield Study(
        "A shrinking area of interest (VON)",
        "shrinking_area",
        {"no limit": ["architecture.routing.most_links=None"], "20 links": []},
        [LINKS, Column("Most links", "overlay_links_peak", ".0f"), PEAK, LOST],
        [
            Claim("it bounds a peer's links in a crowd", "overlay_links_peak", "20 links", "no limit", 0.5),
            Claim("and so its load", "utilisation_peak", "20 links", "no limit", 0.5),
        ],
        "What is lost is what lies beyond the shrunken areas.",
    )
    timed = "play.optimistic=(conflict_share: 0)"
    yield Study(
        "Provisioning by response time (Ricci)",
        "response_time",
        {
            "fixed for the peak": ["architecture.servers=Fixed(12)", timed],
            "by fullness": ["architecture.servers.scaling=Threshold", timed],
            "by response time": [],
        },
        [HOURS, PLAY_TIME, P99, OVERLOADED],
        [
            Claim("it rents less than a pool for the peak", "server_hours", "by response time", "fixed for the peak"),
            Claim(
                "response time stays within a fifth of that pool's",
                "play_time_mean_ms",
                "by response time",
                "fixed for the peak",
                1.2,
            ),
        ],
    )
    yield Study(
        "Cloud gaming (Ricci)",
        "cloud_gaming",
        {
            "snapshots": ["network.forwarding.video=None"],
            "video": [],
            "video, twice the players": ["players.count=400", "architecture.servers=Fixed(5)"],
        },
        [
            DELAY,
            P99,
            Column("Frames a second", "server_tick_hz_mean", ".0f"),
            Column("Encoders", "utilisation_encoding", ".0%"),
            Column("Egress, GB", "egress_gb", ".3f"),
        ],
        [
            Claim(
                "it feels like playing locally: a picture comes within a fifth of a snapshot's time",
                "delay_mean_ms",
                "video",
                "snapshots",
                1.2,
            )
        ],
    )


def forecasts(data: Path) -> Iterator[Study]:
    """A decision for each point of a curve, and a server that takes as long to boot."""
    curves = [
        ("RuneScape, two weeks", "osrs_2021.csv", "", 14 * 288),
        (
            "Dota 2, by the day",
            "steamdb_top10.csv",
            ', format: (players: "Dota 2"), from_s: 8.64e7, speedup: 288',
            2000,
        ),
    ]
    for title, file, options, points in curves:
        path = json.dumps(str((data / "population" / file).resolve()), ensure_ascii=False)
        common = [
            f"players=(count: 2000, population: Curve(path: {path}{options}))",
            f"time=(duration_s: {300 * points}, tick_hz: {1 / 150})",
            "mobility=Static",
            "updates.send=Periodic(rate_hz: 0.01)",
            "network=(samples_per_tick: 1)",
            "architecture.servers=Elastic(players_per_server: 10, most: 400, decide_s: 300, boot_s: 300, billing_period_s: 150)",
        ]
        yield Study(
            f"A neural forecaster on {title} (Ricci)",
            "neural_forecast",
            {
                by: [*common, f"architecture.servers.scaling=Forecast(by: {by}(), headroom_share: 0.02)"]
                for by in ["MovingAverage", "Smoothing", "Autoregression", "Neural"]
            },
            [
                Column("Server-hours", "server_hours", ",.0f"),
                Column("Time short of servers", "under_provisioned_share", ".2%"),
            ],
            [
                Claim(f"it is short of servers less often than {by}", "under_provisioned_share", "Neural", by)
                for by in ["MovingAverage", "Smoothing", "Autoregression"]
            ],
            "The slides list it without a claim. Each rule adds 2% to its forecast. The curve decides all, so there is one seed.",
            seeds=1,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder with population/osrs_2021.csv and population/steamdb_top10.csv"
    )
    studies = [*thesis(), *moraal(), *cheating(), *grumme(), *ricci(), *forecasts(parser.parse_args().data)]
    head = [
        "# The papers' smaller systems",
        (
            f"Made by `scripts/results/papers.sh`. Figures are means of {SEEDS} seeds. A claim holds if every seed agrees with "
            "it, and fails if none does. The papers give these systems no figures, so the measure of each claim is ours. "
            "The curves are from ys-lin14/osrs-player-count-scraper and mezkymy/SteamDBAnalysis."
        ),
    ]
    page = ROOT / "results/papers/README.md"
    page.parent.mkdir(exist_ok=True)
    page.write_text("\n\n".join([*head, *(study.section() for study in studies)]) + "\n", encoding="utf-8")
    print(f"Wrote {page}")


if __name__ == "__main__":
    main()
