//! How much memory a run will take. `scripts/check-memory.py` holds these figures against measured peaks.

use super::pilot::Pilot;
use crate::Scenario;
use crate::architecture::Footprint;
use crate::balance::{Ownership, Policy};
use crate::formats::text_bytes;
use crate::platform::NetworkModel;
use crate::validate::{Invalid, require};
use crate::world::{BYTES_A_TEXT_BYTE, Extent, Mobility, TraceSizes};

/// The program, and what its allocator keeps in hand.
const FIXED_BYTES: u64 = 30_000_000;
/// A host's queues, sheets and reports, and its region.
const HOST_BYTES: u64 = 1000;
/// An entity beside players; what each kind of those adds to a player; and under the packet network, one in a view.
const ENTITY_BYTES: u64 = 130;
const WATCHER_BYTES: u64 = 35;
const VIEWED_BYTES: u64 = 330;
/// A sampled delivery's way and its delay.
const SAMPLE_BYTES: u64 = 150;
/// In an overlay whose jobs are followed: a peer's share of the trees that are kept, which have room for so many peers.
const TREE_BYTES: u64 = 1500;
const MOST_TREES: u64 = 20_000;
/// A trace's sample while its file is read and sorted, and afterwards.
const READ_POSITION_BYTES: u64 = 56;
const KEPT_POSITION_BYTES: u64 = 24;
/// One stay of a trace's player, with its name.
const TRACK_BYTES: u64 = 100;
/// On a map: a tile; the fields that lead over an open one, once all have been needed; and a player's trip and place in a bin.
const TILE_BYTES: u64 = 60;
const OPEN_TILE_BYTES: u64 = 700;
const TRIP_BYTES: u64 = 60;

/// Under the packet network: a machine; a message on its way, with room for its list to grow; an update's leg, until
/// the last of them has arrived; and a connection.
const STATION_BYTES: u64 = 450;
const MESSAGE_BYTES: u64 = 150;
const LEG_BYTES: u64 = 40;
const CONNECTION_BYTES: u64 = 1500;
/// No larger run is piloted unless the budget is known.
const MOST_PILOT_BYTES: u64 = 4_000_000_000;

/// What a run will take.
pub(crate) struct Needs {
    pub memory_bytes: u64,
    /// The messages that the packet network will follow; 0 under the fast one.
    pub messages: u64,
}

/// Things of one kind that take memory.
#[derive(Clone, Copy)]
struct Part {
    count: u64,
    things: &'static str,
    bytes: u64,
    /// The setting that has most to do with their number.
    field: &'static str,
}

impl Part {
    fn new((count, field): (u64, &'static str), things: &'static str, bytes_each: u64) -> Self {
        Self { count, things, bytes: count.saturating_mul(bytes_each), field }
    }
}

fn total_bytes(parts: &[Part]) -> u64 {
    parts.iter().fold(FIXED_BYTES, |total, part| total.saturating_add(part.bytes))
}

impl Scenario {
    /// An estimate of a run's peak memory, good to a factor of two. It reads a trace, to count its players.
    /// For the packet network it runs the first seconds with the fast one, to count the packets.
    pub fn memory_bytes(&self) -> u64 {
        self.needs(&mut TraceSizes::default(), u64::MAX).memory_bytes
    }

    /// Refuses a run whose estimate is above the budget, and names the setting that weighs most.
    pub fn fits_in(&self, budget_bytes: u64) -> Result<(), Invalid> {
        let (parts, _) = self.parts_and_messages(&mut TraceSizes::default(), budget_bytes);
        let needed_bytes = total_bytes(&parts);
        let most =
            parts.iter().fold(parts[0], |most, &part| if part.bytes > most.bytes { part } else { most });
        require(needed_bytes <= budget_bytes, most.field, || {
            let [needed, part, budget] =
                [needed_bytes, most.bytes, budget_bytes].map(|it| it.div_ceil(1_000_000));
            format!(
                "makes {} {}, which take about {part} MB; the run needs about {needed} MB, and the memory budget is {budget} MB",
                most.count, most.things
            )
        })
    }

    /// The estimate, for many scenarios that share traces. One that is too long for `most_bytes` is not read.
    pub(crate) fn needs(&self, traces: &mut TraceSizes, most_bytes: u64) -> Needs {
        let (parts, messages) = self.parts_and_messages(traces, most_bytes);
        Needs { memory_bytes: total_bytes(&parts), messages }
    }

    fn parts_and_messages(&self, traces: &mut TraceSizes, most_bytes: u64) -> (Vec<Part>, u64) {
        let mut parts = self.memory_parts(traces, most_bytes);
        let fits = total_bytes(&parts) <= if most_bytes == u64::MAX { MOST_PILOT_BYTES } else { most_bytes };
        let is_piloted = fits && self.network.model == NetworkModel::Packets;
        let Some(pilot) = is_piloted.then(|| Pilot::of(self)).flatten() else { return (parts, 0) };
        let during = |time_s: f64| ((pilot.messages_hz * time_s) as u64, "network.model");
        parts.extend([
            Part::new(during(pilot.leg_s), "packets on their way", MESSAGE_BYTES),
            Part::new(during(pilot.journey_s), "legs of updates on their way", LEG_BYTES),
            Part::new((pilot.connections as u64, "network.transport"), "connections", CONNECTION_BYTES),
            Part::new((pilot.viewed as u64, "network.model"), "entities in views", VIEWED_BYTES),
        ]);
        (parts, during(self.time.ticks() as f64 / self.time.tick_hz).0)
    }

    /// What is held at the peak, which comes either while the files are read or in the ticks. Never empty.
    fn memory_parts(&self, traces: &mut TraceSizes, most_bytes: u64) -> Vec<Part> {
        let Extent { players, cells, trace, size_m, tiles: [tiles, open_tiles] } =
            self.world_spec().extent(traces, most_bytes);
        let Footprint { player_bytes, cell_bytes, hosts } =
            self.architecture.blueprint().footprint(players.0);
        let cell_bytes = cell_bytes.unwrap_or_else(|| self.bytes_a_balanced_cell());
        let player_bytes =
            player_bytes + if self.network.model == NetworkModel::Packets { STATION_BYTES } else { 0 };
        let samples = u64::from(self.network.samples_per_tick.unwrap_or(0));
        let mut running = vec![
            Part::new(players, "players", player_bytes + self.interest.extra_bytes_per_player()),
            Part::new(cells, "cells", cell_bytes),
            Part::new((samples, "network.samples_per_tick"), "samples a tick", SAMPLE_BYTES),
            Part::new((trace.samples, "mobility.path"), "recorded positions", KEPT_POSITION_BYTES),
            Part::new((trace.tracks, "mobility.path"), "recorded stays", TRACK_BYTES),
        ];
        let hosts = hosts.into_iter().chain(self.play.referees(players.0));
        running.extend(hosts.map(|hosts| Part::new(hosts, "hosts", HOST_BYTES)));
        let follows_jobs = self.network.follow_jobs && self.network.model == NetworkModel::Fast;
        if follows_jobs && self.architecture.blueprint().is_serverless() {
            running.push(Part::new(
                (players.0.min(MOST_TREES), players.1),
                "routes of busy peers",
                TREE_BYTES,
            ));
        }

        if tiles > 0 {
            running.push(Part::new((tiles, "world.map"), "tiles", TILE_BYTES));
            running.push(Part::new((open_tiles, "world.map"), "open tiles", OPEN_TILE_BYTES));
            running.push(Part::new(players, "players", TRIP_BYTES));
        }
        let entities =
            self.entities.iter().fold(0, |all: u64, kind| all.saturating_add(kind.count(players.0, size_m)));
        running.push(Part::new((entities, "entities"), "entities", ENTITY_BYTES));
        running.push(Part::new(players, "players", WATCHER_BYTES * self.entities.len() as u64));
        let mut others = self.clone();
        others.mobility = Mobility::default();
        let files = [
            ("players.population", others.players.paths_mut()),
            ("hosting.failures", others.hosting.paths_mut()),
            ("network", others.network.paths_mut()),
        ];
        running.extend(files.map(|(field, paths)| {
            let bytes = paths.iter().map(|path| text_bytes(path)).sum();
            Part::new((bytes, field), "bytes of text", BYTES_A_TEXT_BYTE)
        }));

        let reading = match trace.samples {
            0 => Part::new((trace.text_bytes, "mobility.path"), "bytes of text", BYTES_A_TEXT_BYTE),
            samples => {
                let each = READ_POSITION_BYTES.max(KEPT_POSITION_BYTES + trace.text_bytes / samples);
                Part::new((samples, "mobility.path"), "recorded positions", each)
            }
        };
        let reading = vec![reading, running[4]];
        if total_bytes(&reading) > total_bytes(&running) { reading } else { running }
    }

    /// A policy that goes by place is shown every cell.
    fn bytes_a_balanced_cell(&self) -> u64 {
        match self.policy() {
            None => 12,
            Some(Policy::Adaptive(_)) => 240,
            Some(Policy::Metis(_)) => 450,
            Some(policy) if policy.start(self.seed).ownership() == Ownership::ByPlayer => 16,
            _ => 170,
        }
    }
}
