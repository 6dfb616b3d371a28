//! hosts.csv and areas.csv: how each host and each network area fared after the warm-up.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use super::cells::{cell, figure, table};
use super::files::{AREAS, HOSTS};
use super::{Observer, TickRow};
use crate::hosting::{HostKind, HostState};
use crate::metrics::{AreaService, Group};
use crate::simulation::Simulation;

/// With more hosts, only dedicated servers are listed, and they are looked at in every tenth tick.
const MOST_HOSTS: usize = 10_000;

const HOST_COLUMNS: [&str; 11] = [
    "host",
    "kind",
    "area",
    "working_share",
    "players_mean",
    "utilisation_cpu",
    "utilisation_uplink",
    "utilisation_downlink",
    "utilisation_peak",
    "tick_ms_mean",
    "tick_hz_mean",
];

/// Over the ticks in which a host worked.
#[derive(Clone, Default)]
struct Sums {
    /// As it last was.
    kind: &'static str,
    area: String,
    machine: Option<HostKind>,
    ticks: f64,
    /// Its players, and the utilisation of each resource.
    loads: [f64; 4],
    peak: f64,
    /// Of its loop: the ticks of the world in which it had one, its work and its rate.
    loops: [f64; 3],
}

/// Writes hosts.csv and areas.csv into a run's folder.
#[derive(Default)]
pub struct HostTables {
    ticks: f64,
    hosts: Vec<Sums>,
}

impl Observer for HostTables {
    fn tick(&mut self, simulation: &Simulation, row: &TickRow) -> io::Result<()> {
        let is_large = simulation.hosts().len() > MOST_HOSTS;
        if simulation.was_warmup() || is_large && self.ticks > 0.0 && !row.tick.is_multiple_of(10) {
            return Ok(());
        }
        self.ticks += 1.0;
        for (id, (host, players, report)) in simulation.hosts().enumerate() {
            let is_peer = host.kind.is_peer();
            if host.state != HostState::Working || is_large && is_peer {
                continue;
            }
            self.hosts.resize(self.hosts.len().max(id + 1), Sums::default());
            let sums = &mut self.hosts[id];
            if sums.machine.replace(host.kind) != Some(host.kind) {
                sums.kind = if is_peer {
                    "peer"
                } else if host.hosts_players {
                    "server"
                } else {
                    "tier"
                };
                sums.area = simulation.area_of(host);
            }
            let [cpu, up, down] = report.utilisation;
            sums.loads.iter_mut().zip([players.into(), cpu, up, down]).for_each(|(sum, load)| *sum += load);
            (sums.ticks, sums.peak) = (sums.ticks + 1.0, sums.peak.max(report.busiest()));
        }
        for &(id, [work_s, period_s]) in simulation.loops() {
            let sums = self.hosts.get_mut(id as usize).into_iter().flat_map(|it| &mut it.loops);
            sums.zip([1.0, 1e3 * work_s, 1.0 / period_s]).for_each(|(sum, amount)| *sum += amount);
        }
        Ok(())
    }

    fn finish(&mut self, simulation: &Simulation, folder: &Path) -> io::Result<()> {
        let (mut hosts, mut areas) =
            (table(File::create(folder.join(HOSTS))?), BTreeMap::<&str, (u64, Option<Group>)>::new());
        hosts.write_record(HOST_COLUMNS)?;
        for (id, sums) in self.hosts.iter().enumerate().filter(|(_, sums)| sums.ticks > 0.0) {
            let [turns, work_ms, rate_hz] = sums.loops;
            let loads = [sums.ticks / self.ticks]
                .into_iter()
                .chain(sums.loads.map(|sum| sum / sums.ticks))
                .chain([sums.peak])
                .map(Some);
            let figures =
                loads.chain([work_ms, rate_hz].map(|sum| (turns > 0.0).then(|| sum / turns))).map(figure);
            hosts.write_record(
                [id.to_string(), sums.kind.into(), cell(&sums.area).into_owned()].into_iter().chain(figures),
            )?;
            areas.entry(&sums.area).or_default().0 += 1;
        }
        let (groups, served) = (simulation.groups(), simulation.areas());
        served.keys().for_each(|area| _ = areas.entry(area).or_default());
        for (area, group) in
            groups.iter().filter_map(|(id, group)| Some((id.0.strip_prefix("area ")?, group)))
        {
            areas.entry(area).or_default().1 = Some(*group);
        }
        let mut out = table(File::create(folder.join(AREAS))?);
        let of_fleets = AreaService::NAMES.into_iter().filter(|_| !served.is_empty());
        out.write_record(
            ["area", "hosts", "samples"]
                .into_iter()
                .chain(Group::METRICS.map(|it| it.name()))
                .chain(of_fleets),
        )?;
        for (area, (count, group)) in areas {
            let figures = Group::METRICS.map(|metric| figure(group.and_then(|it| it.metric(metric.name()))));
            out.write_record(
                [cell(area).into_owned(), count.to_string(), group.map_or(0, |it| it.samples).to_string()]
                    .into_iter()
                    .chain(figures)
                    .chain(served.get(area).into_iter().flat_map(AreaService::figures).map(figure)),
            )?;
        }
        hosts.flush().and(out.flush())
    }
}
