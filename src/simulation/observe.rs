//! What can be seen of a run, between ticks and at its end.

use std::collections::BTreeMap;
use std::time::Duration;

use rayon::prelude::*;

use super::Simulation;
use crate::architecture::RegionReport;
use crate::hex::{Cell, HexGrid};
use crate::hosting::{Host, HostId, HostReport, HostState, RegionId};
use crate::metrics::{AreaService, Group, GroupId, Metric, Standard, Summary, Value};
use crate::network::{ByteLedger, Workload};
use crate::random::fold;
use crate::stats::Histogram;
use crate::world::Position;

/// An online player at the last tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerReport {
    /// Its id for this stay.
    pub id: u32,
    /// Where it is, from the world's corner.
    pub at_m: [f64; 2],
    /// The cell that it is in.
    pub cell: Cell,
    /// The region that it is in.
    pub region: RegionId,
    /// The updates that it sent.
    pub sent: u32,
    /// The updates that it was to receive.
    pub heard: u64,
    /// The other hosts that got a copy of each of its updates.
    pub copies: u32,
}

/// A host at the last tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostLoad {
    /// It is in use, and has not failed.
    pub is_working: bool,
    /// Offered load over capacity: of its CPU, its uplink and its downlink. `None` before the first step.
    pub utilisation: Option<[f64; 3]>,
}

impl Simulation {
    /// The ticks that have run.
    pub fn ticks_done(&self) -> u64 {
        self.ticks_done
    }

    /// The ticks of the whole run.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// What the user should know about the input, such as a setting that has no effect.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The scenario's fields whose place a part of the user's own has taken.
    pub(crate) fn plugged_in(&self) -> &[String] {
        &self.plugged_in
    }

    pub(crate) fn terrain(&self) -> Option<&crate::world::Terrain> {
        self.world.terrain().map(AsRef::as_ref)
    }

    /// As [`LoadView::passages`](crate::hosting::LoadView::passages).
    #[doc(hidden)]
    pub fn passages(&self) -> &[u8] {
        self.world.cell_ground().map_or(&[], |ground| &ground.passages)
    }

    /// The world's cells.
    pub fn grid(&self) -> &HexGrid {
        self.world.grid()
    }

    /// The online players in the order of their ids; for a trace, with its own ids and origin.
    pub fn positions(&self) -> impl Iterator<Item = Position<'_>> {
        self.world.positions()
    }

    /// The online players of the last tick, in no stated order. There are none before the first step.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerReport> + '_ {
        let (world, audiences, assignment) =
            (&self.world, self.listener.audiences(), self.deployment.placement().assignment);
        (0..audiences.audience.len().min(assignment.host.len()).min(world.len())).map(move |slot| {
            PlayerReport {
                id: world.ids()[slot],
                at_m: [world.xs_m()[slot], world.ys_m()[slot]],
                cell: world.cells()[slot],
                region: assignment.host[slot],
                sent: assignment.gated_sends.get(slot).copied().unwrap_or(world.sends()[slot]).into(),
                heard: audiences.heard(slot),
                copies: audiences.copies[slot],
            }
        })
    }

    /// The region of each of [`positions`](Self::positions), in the same order.
    pub fn player_regions(&self) -> Vec<RegionId> {
        let hosts = &self.deployment.placement().assignment.host;
        let mut seats: Vec<_> = self.world.ids().iter().zip(hosts).collect();
        seats.sort_unstable();
        seats.into_iter().map(|(_, &region)| region).collect()
    }

    /// Every host, by id. One that answers for a region has that region's id.
    pub fn host_loads(&self) -> Vec<HostLoad> {
        let reports = if self.ticks_done > 0 { &self.network.report().hosts[..] } else { &[] };
        let load = |(id, host): (usize, &Host)| HostLoad {
            is_working: host.state == HostState::Working,
            utilisation: reports.get(id).map(|report| report.utilisation),
        };
        self.deployment.placement().hosts.iter().enumerate().map(load).collect()
    }

    /// Whether the last tick was part of the warm-up.
    pub(crate) fn was_warmup(&self) -> bool {
        self.ticks_done <= self.warmup_ticks
    }

    /// The place and region of every player or, if they are too many, of one drawn from each of `most` equal runs
    /// of slots. Slots are in rough spatial order, so the sample is spread evenly.
    pub(crate) fn sample(&self, most: usize) -> Vec<([f64; 2], RegionId)> {
        let (xs_m, ys_m, hosts) =
            (self.world.xs_m(), self.world.ys_m(), &self.deployment.placement().assignment.host);
        let (players, wanted) = (self.players().len(), most.min(self.players().len()));
        let stride = players as f64 / wanted as f64;
        let ticks_done = self.ticks_done;
        let draw = |nth: usize| {
            let within = (fold(ticks_done, nth as u64) >> 40) as f64 / f64::from(1 << 24);
            let slot = (((nth as f64 + within) * stride) as usize).min(players - 1);
            ([xs_m[slot], ys_m[slot]], hosts[slot])
        };
        (0..wanted).into_par_iter().with_min_len(2048).map(draw).collect()
    }

    /// The place and region of each player whose machine is its region's host.
    pub(crate) fn hosting_players(&self) -> impl Iterator<Item = ([f64; 2], RegionId)> {
        let (world, assignment) = (&self.world, self.deployment.placement().assignment);
        let slots = assignment.is_host.iter().take(world.len()).enumerate().filter(|(_, is_host)| **is_host);
        slots.map(move |(slot, _)| ([world.xs_m()[slot], world.ys_m()[slot]], assignment.host[slot]))
    }

    /// The regions in use, in the order of their ids.
    pub fn regions(&self) -> Vec<RegionReport> {
        self.deployment.regions()
    }

    /// A host's offered load over capacity in the last tick, for its busiest resource.
    pub fn utilisation(&self, host: RegionId) -> Option<f64> {
        Some(self.network.report().hosts.get(host as usize)?.busiest())
    }

    /// The resources that have filled so far.
    pub(crate) fn bottlenecks(&self) -> Vec<crate::metrics::Bottleneck> {
        self.diagnosis.bottlenecks()
    }

    /// What each working loop had to do in the last tick, under the fast network.
    pub(crate) fn workloads(&self) -> &[Workload] {
        self.network.workloads()
    }

    /// Each host of the last tick, by id, with its players and its load.
    pub(crate) fn hosts(&self) -> impl ExactSizeIterator<Item = (&Host, u32, &HostReport)> {
        let hosts = self
            .deployment
            .placement()
            .hosts
            .iter()
            .zip(&self.traffic.hosts)
            .zip(&self.network.report().hosts);
        hosts.map(|((host, traffic), report)| (host, traffic.players, report))
    }

    /// The last tick's loops: each one's host, the work of its tick and its period, in seconds.
    pub(crate) fn loops(&self) -> &[(HostId, [f64; 2])] {
        &self.network.report().loops
    }

    pub(crate) fn groups(&self) -> BTreeMap<GroupId, Group> {
        self.network.groups()
    }

    pub(crate) fn areas(&self) -> BTreeMap<String, AreaService> {
        self.deployment.areas(&self.platform)
    }

    /// The name of the network area that a host is in.
    pub(crate) fn area_of(&self, host: &Host) -> String {
        self.platform.areas.label(self.platform.host_site(host).area)
    }

    /// The wire bytes so far, by their fate.
    pub fn ledger(&self) -> ByteLedger {
        self.network.ledger()
    }

    /// The packets that machines have sent so far. `None` unless `network.model` is `Packets`.
    pub fn packets(&self) -> Option<u64> {
        self.network.packets()
    }

    /// The distribution behind a sampled mean such as `delay_mean_ms`, after the warm-up. Empty for other metrics.
    pub fn histogram(&self, metric: Metric) -> &Histogram {
        self.totals.histogram(metric)
    }

    /// The wall-clock time of each stage so far.
    pub fn stage_times(&self) -> Vec<(&'static str, Duration)> {
        self.stopwatch.times()
    }

    /// The part of the `balance` stage that was spent inside the policy.
    pub fn decision_time(&self) -> Duration {
        self.deployment.decision_time()
    }

    /// The results of the ticks so far.
    pub fn summary(&self) -> Summary {
        // Added up, so that the order of the slots does not matter.
        let assignment = self.world.ids().iter().zip(&self.deployment.placement().assignment.host);
        let seating =
            assignment.fold(0_u64, |sum, (&id, &host)| sum.wrapping_add(fold(id.into(), host.into())));
        let (groups, (drifting, settling)) = (self.network.groups(), self.drift.findings());
        let value =
            |metric| Group::worst(&groups, metric).map(Value::Real).or_else(|| self.totals.value(metric));
        let shortfalls =
            Standard::default().shortfalls(|name| value(Metric::named(name)?).map(Value::as_f64));
        Summary {
            shortfalls: shortfalls.iter().map(|(bound, _)| bound.metric.name().to_owned()).collect(),
            drifting: drifting.iter().map(|metric| metric.name().to_owned()).collect(),
            settling,
            format: Summary::FORMAT,
            ticks: self.ticks_done,
            world_hash: format!("{:016x}", self.world.hash()),
            state_hash: format!("{:016x}", fold(fold(self.state_hash, self.world.hash()), seating)),
            limit: self.network.limit().map(|limit| self.diagnosis.refine(limit)),
            bottlenecks: self.diagnosis.bottlenecks(),
            notes: [self.notes.clone(), self.network.notes()].concat(),
            plugged_in: self.plugged_in.clone(),
            metrics: Metric::all().map(|metric| (metric.name().to_owned(), value(metric))).collect(),
            groups,
            areas: self.areas(),
        }
    }
}
