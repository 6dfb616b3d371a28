//! Finding which resources fill, where, and for whom. It looks at players only when a resource sets a new record.

use std::collections::BTreeSet;

use super::Simulation;
use super::frame_limit::FrameLimit;
use crate::architecture::Layout;
use crate::hosting::{Assignment, Host, HostId, HostKind, HostReport, Placement, Window};
use crate::metrics::catalogue::servers::{WAITING_SHARE, WITHHELD_SHARE};
use crate::metrics::{Bottleneck, Limit, Value};
use crate::scenario::Scenario;
use crate::world::Slot;

const RESOURCES: [&str; 3] = ["cpu", "uplink", "downlink"];
const FIELDS: [&str; 3] = ["cpu_speed", "up_mbps", "down_mbps"];
/// A load must pass the last record by this factor to be looked at again.
const RECORD: f64 = 1.02;
/// Fewer players held back than this pass the standard.
const HELD_SHARE: f64 = 0.01;

#[derive(Default)]
pub(super) struct Diagnosis {
    has_peers_only: bool,
    has_super_peer_link: bool,
    has_proxies: bool,
    has_fleets: bool,
    /// The areas that have a shared link.
    shared: Vec<usize>,
    /// The share of updates that were held back, over the window of a utilisation.
    window: Option<Window>,
    withheld: f64,
    /// Each with the load at which it was last looked at.
    found: Vec<(Bottleneck, f64)>,
    /// The highest load on a server's CPU, and the stage of video that made most of it, if one did.
    cpu_peak: (f64, Option<FrameLimit>),
}

impl Diagnosis {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let (blueprint, areas) = (scenario.architecture.blueprint(), &scenario.network.areas);
        let has_peers_only = blueprint.layout() == Layout::Peers;
        Self {
            has_peers_only,
            has_super_peer_link: scenario.hardware.super_peer.is_some() && !has_peers_only,
            has_proxies: blueprint.has_proxies(),
            has_fleets: blueprint.layout() == Layout::Fleets,
            shared: (0..areas.len()).filter(|&at| areas[at].shared_link.is_some()).collect(),
            found: Vec::new(),
            window: Some(Window::new(scenario.time.tick_hz)),
            withheld: 0.0,
            cpu_peak: (0.0, None),
        }
    }

    pub(super) fn bottlenecks(&self) -> Vec<Bottleneck> {
        self.found.iter().map(|it| it.0.clone()).collect()
    }

    /// The network's limit, with video told apart from the CPU.
    pub(super) fn refine(&self, limit: Limit) -> Limit {
        match &self.cpu_peak.1 {
            Some(frames) if limit.resource == "server_cpu" => {
                Limit { resource: frames.resource.into(), ..limit }
            }
            _ => limit,
        }
    }

    /// Call it after each tick.
    pub(super) fn observe(&mut self, simulation: &Simulation) {
        let share =
            |metric| simulation.readings.value(metric).map(Value::as_f64).filter(|it| *it > HELD_SHARE);
        let Some(window) = &mut self.window else { return };
        window.advance();
        let withheld =
            window.add(&mut self.withheld, share(WITHHELD_SHARE).unwrap_or(0.0) / simulation.world.tick_hz());
        if simulation.ticks_done < simulation.warmup_ticks {
            return;
        }
        let withheld = Some(withheld).filter(|it| *it > HELD_SHARE);
        let (peaks, online) = (simulation.network.latest_peaks(), simulation.world.len() as u64);
        if peaks[0] > self.cpu_peak.0 {
            let is_game_servers = |_: &FrameLimit| {
                simulation
                    .hosts()
                    .all(|(host, _, report)| host.hosts_players || report.utilisation[0] < peaks[0])
            };
            self.cpu_peak =
                (peaks[0], FrameLimit::of(&simulation.readings, peaks[0]).filter(is_game_servers));
        }
        if peaks[..3].iter().any(|&load| load > 1.0) || withheld.is_some() {
            self.servers(simulation, withheld);
        }
        for at in (0..3).filter(|at| peaks[3 + at] > 1.0) {
            let whose = if self.has_peers_only { "peer" } else { "super_peer" };
            let has_own_link = self.has_super_peer_link && at > 0;
            self.note(simulation, format!("{whose}_{}", RESOURCES[at]), peaks[3 + at], || {
                peers(simulation, at, has_own_link)
            });
        }
        for at in (1..3).filter(|at| peaks[5 + at] > 1.0) {
            self.note(simulation, format!("player_{}", RESOURCES[at]), peaks[5 + at], || {
                links(simulation, at, peaks[5 + at])
            });
        }
        for at in (1..3).filter(|at| peaks[7 + at] > 1.0) {
            let settings = self
                .shared
                .iter()
                .map(|area| format!("network.areas.{area}.shared_link.{}", FIELDS[at]))
                .collect();
            self.note(simulation, format!("shared_{}", RESOURCES[at]), peaks[7 + at], || Bottleneck {
                settings,
                ..Bottleneck::default()
            });
        }
        if let Some(waiting) = share(WAITING_SHARE) {
            let queued = (waiting * online as f64).round() as u64;
            let under = if self.has_fleets { "architecture" } else { "architecture.overload" };
            let settings = vec![format!("{under}.players_per_server")];
            let load = online as f64 / online.saturating_sub(queued).max(1) as f64;
            self.note(simulation, "login_queue".into(), load, || Bottleneck {
                players: [queued, 0],
                settings,
                ..Bottleneck::default()
            });
        }
    }

    fn note(
        &mut self,
        simulation: &Simulation,
        resource: String,
        load: f64,
        look: impl FnOnce() -> Bottleneck,
    ) {
        let now_s = simulation.world.time_s();
        let at = self.found.iter().position(|it| it.0.resource == resource).unwrap_or_else(|| {
            self.found.push((Bottleneck { saturated_at_s: now_s, ..Bottleneck::default() }, 0.0));
            self.found.len() - 1
        });
        let (found, record) = &mut self.found[at];
        if load > RECORD * *record {
            let saturated_at_s = found.saturated_at_s;
            (*found, *record) = (Bottleneck { resource, saturated_at_s, peaked_at_s: now_s, ..look() }, load);
            found.players[1] = simulation.world.len() as u64;
        }
        found.utilisation = found.utilisation.max(load);
    }

    fn servers(&mut self, simulation: &Simulation, withheld: Option<f64>) {
        let (Placement { databases, central_server, .. }, has_proxies) =
            (simulation.deployment.placement(), self.has_proxies);
        let role = |id: HostId, host: &Host| match host.kind {
            HostKind::Peer(_) => None,
            _ if host.hosts_players => Some("server"),
            _ if databases.iter().any(|it| it.0 == id) => Some("database"),
            _ if has_proxies && central_server != Some(id) => Some("proxy"),
            _ => Some("central_server"),
        };
        let all: Vec<(&str, HostId, u32, &HostReport)> = (0..)
            .zip(simulation.hosts())
            .filter_map(|(id, (host, players, report))| Some((role(id, host)?, id, players, report)))
            .collect();
        let busiest = all.iter().filter(|it| it.0 == "server").map(|it| it.3.busiest()).fold(0.0, f64::max);
        for (whose, at) in ["server", "proxy", "database", "central_server"]
            .into_iter()
            .flat_map(|it| (0..3).map(move |at| (it, at)))
        {
            let own = all.iter().filter(|it| it.0 == whose);
            let Some(&(_, id, _, report)) =
                own.clone().max_by(|a, b| a.3.utilisation[at].total_cmp(&b.3.utilisation[at]))
            else {
                continue;
            };
            let withheld = withheld.filter(|_| whose == "server" && report.utilisation[at] == busiest);
            // A relay's load goes with what it passes on, and a loop's hardly does.
            let is_relay = simulation.platform.settings.server_loop().is_none();
            let load =
                report.utilisation[at] / (1.0 - withheld.filter(|_| is_relay).unwrap_or(0.0)).max(1e-3);
            if load <= 1.0 && withheld.is_none() {
                continue;
            }
            let (resource, settings) = match (whose, at, FrameLimit::of(&simulation.readings, load)) {
                ("server", 0, Some(frames)) => (frames.resource.into(), frames.settings),
                ("database", 0, _) => (whose.into(), vec!["architecture.database.transactions_per_s".into()]),
                _ => (format!("{whose}_{}", RESOURCES[at]), vec![format!("hardware.server.{}", FIELDS[at])]),
            };
            let full = own.filter(|it| it.3.utilisation[at] > 1.0 || it.1 == id);
            self.note(simulation, resource, load, || Bottleneck {
                host: Some(id),
                at_m: most_heard_m(simulation, id),
                players: [full.map(|it| u64::from(it.2)).sum(), 0],
                settings,
                ..Bottleneck::default()
            });
        }
    }
}

fn most_heard_m(simulation: &Simulation, host: HostId) -> Option<[f64; 2]> {
    let (hosts, audience) =
        (&simulation.deployment.placement().assignment.host, &simulation.listener.audiences().audience);
    let own = (0..simulation.world.len()).filter(|&slot| hosts[slot] == host);
    own.max_by_key(|&slot| audience[slot]).map(|slot| simulation.world.at_m(slot as Slot))
}

fn of_classes(classes: BTreeSet<u8>, at: usize) -> Vec<String> {
    classes.into_iter().map(|class| format!("hardware.players.{class}.{}", FIELDS[at])).collect()
}

fn peers(simulation: &Simulation, at: usize, has_own_link: bool) -> Bottleneck {
    let (mut busiest, mut players, mut has_class) = (None, 0, [false; 256]);
    for (id, (host, on_it, report)) in (0..).zip(simulation.hosts()) {
        let load = report.utilisation[at];
        if host.kind.is_peer() && load > 1.0 {
            busiest = busiest.filter(|&(_, most)| most > load).or(Some((id, load)));
            (players, has_class[usize::from(host.machine.class)]) = (players + u64::from(on_it), true);
        }
    }
    let settings = match has_own_link {
        true => vec![format!("hardware.super_peer.{}", FIELDS[at])],
        false => of_classes((0..=u8::MAX).filter(|&class| has_class[usize::from(class)]).collect(), at),
    };
    let (host, players) = (busiest.map(|it| it.0), [players, 0]);
    Bottleneck {
        host,
        at_m: host.and_then(|id| most_heard_m(simulation, id)),
        players,
        settings,
        ..Bottleneck::default()
    }
}

/// The network gives only the fullest link's load. The others' go by their rates and, on the way down, by what they hear.
fn links(simulation: &Simulation, at: usize, peak: f64) -> Bottleneck {
    let (Simulation { world, platform, listener, .. }, seats) =
        (simulation, simulation.deployment.placement().assignment);
    let weight = |slot: usize| {
        let work = if at == 1 { 1.0 } else { f64::from(listener.audiences().audience[slot]) + 1.0 };
        work / platform.player_machine(world, slot).capacity[at]
    };
    let clients = (0..world.len()).filter(|&slot| {
        seats.is_host.get(slot) != Some(&true) && seats.layer_of(slot as Slot) != Assignment::WAITING
    });
    let Some(fullest) = clients.clone().max_by(|&a, &b| weight(a).total_cmp(&weight(b))) else {
        return Bottleneck::default();
    };
    let full = clients.filter(|&slot| weight(slot) * peak >= weight(fullest));
    Bottleneck {
        at_m: (at == 2).then(|| world.at_m(fullest as Slot)),
        players: [full.clone().count() as u64, 0],
        settings: of_classes(full.map(|slot| world.classes()[slot]).collect(), at),
        ..Bottleneck::default()
    }
}
