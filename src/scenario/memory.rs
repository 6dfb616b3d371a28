//! How much memory a run will take. `scripts/check-memory.py` holds these figures against measured peaks.

use super::Scenario;
use crate::architecture::{Architecture, Servers, VoronoiRouting};
use crate::balance::{Ownership, Policy};
use crate::formats::text_bytes;
use crate::validate::{Invalid, require};
use crate::world::{BYTES_A_TEXT_BYTE, Extent, Mobility, TraceSizes};

/// The program, and what its allocator keeps in hand.
const FIXED_BYTES: u64 = 30_000_000;
/// A host's queues, sheets and reports, and its region.
const HOST_BYTES: u64 = 1000;
/// A sampled delivery's way and its delay.
const SAMPLE_BYTES: u64 = 150;
/// A trace's sample while its file is read and sorted, and afterwards.
const READ_POSITION_BYTES: u64 = 56;
const KEPT_POSITION_BYTES: u64 = 24;
/// One stay of a trace's player, with its name.
const TRACK_BYTES: u64 = 100;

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
    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes_with(&mut TraceSizes::default(), u64::MAX)
    }

    /// Refuses a run whose estimate is above the budget, and names the setting that weighs most.
    pub fn fits_in(&self, budget_bytes: u64) -> Result<(), Invalid> {
        let parts = self.memory_parts(&mut TraceSizes::default(), budget_bytes);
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
    pub(crate) fn memory_bytes_with(&self, traces: &mut TraceSizes, most_bytes: u64) -> u64 {
        total_bytes(&self.memory_parts(traces, most_bytes))
    }

    /// What is held at the peak, which comes either while the files are read or in the ticks. Never empty.
    fn memory_parts(&self, traces: &mut TraceSizes, most_bytes: u64) -> Vec<Part> {
        let Extent { players, cells, trace } = self.world_spec().extent(traces, most_bytes);
        let (player_bytes, cell_bytes) = self.bytes_a_player_and_a_cell();
        let samples = u64::from(self.network.samples_per_tick.unwrap_or(0));
        let mut running = vec![
            Part::new(players, "players", player_bytes + self.interest.extra_bytes_per_player()),
            Part::new(cells, "cells", cell_bytes),
            Part::new((samples, "network.samples_per_tick"), "samples a tick", SAMPLE_BYTES),
            Part::new((trace.samples, "mobility.path"), "recorded positions", KEPT_POSITION_BYTES),
            Part::new((trace.tracks, "mobility.path"), "recorded stays", TRACK_BYTES),
        ];
        running.extend(self.hosts(players.0).into_iter().map(|hosts| Part::new(hosts, "hosts", HOST_BYTES)));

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

    fn bytes_a_player_and_a_cell(&self) -> (u64, u64) {
        // A policy that goes by place is shown every cell.
        let balanced_cell = match self.policy() {
            Some(Policy::Adaptive(_)) => 240,
            Some(policy) if policy.start(self.seed).ownership() == Ownership::ByPlayer => 16,
            _ => 170,
        };
        match &self.architecture {
            Architecture::ClientServer(_) | Architecture::Mirrored(_) => (170, 12),
            Architecture::Sharded(_) => (230, 12),
            Architecture::Zoned(_) => (200, balanced_cell),
            Architecture::Hybrid(_) | Architecture::CloudAssisted(_) => (200, balanced_cell),
            // Every player is a host, with queues and links of its own.
            Architecture::FullMesh(_) => (1000, 20),
            Architecture::SimMud(_) => (1300, 80),
            Architecture::SectorNodes(_) => (1300, 100),
            Architecture::Voronoi(voronoi) => match voronoi.routing {
                VoronoiRouting::DirectLinks(_) => (1900, 20),
                VoronoiRouting::AoiCast(_) => (2000, 20),
            },
        }
    }

    /// The hosts that are not counted with the players, and the setting behind each lot.
    fn hosts(&self, players: u64) -> Vec<(u64, &'static str)> {
        let pool = |servers: Servers, field| (servers.count(players), field);
        // Regions are about two thirds full, and each has a super-peer and a clone.
        let regions = |capacity: u32| {
            (players.saturating_mul(3) / u64::from(capacity.max(1)), "architecture.region_capacity")
        };
        match &self.architecture {
            Architecture::Zoned(zoned) => {
                let proxies = zoned.proxies.map(|tier| pool(tier.servers, "architecture.proxies.servers"));
                let database = zoned.database.map(|tier| pool(tier.servers, "architecture.database.servers"));
                [Some(pool(zoned.servers, "architecture.servers")), proxies, database]
                    .into_iter()
                    .flatten()
                    .collect()
            }
            Architecture::Mirrored(mirrored) => vec![pool(mirrored.servers, "architecture.servers")],
            Architecture::Sharded(sharded) => vec![pool(sharded.servers, "architecture.servers")],
            Architecture::Hybrid(hybrid) => vec![regions(hybrid.region_capacity)],
            Architecture::CloudAssisted(cloud) => vec![regions(cloud.region_capacity)],
            _ => Vec::new(),
        }
    }
}
