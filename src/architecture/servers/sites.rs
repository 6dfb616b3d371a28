//! Fleets at work: where their servers stand, who would rather be elsewhere, and each area's service and bill.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::choice::Chooser;
use super::machines::{Health, Machines};
use super::play_time::Client;
use super::{Fleets, ServerPrices, Servers, ticks_in};
use crate::architecture::regions::{Cause, Territory};
use crate::architecture::{DeploymentSpec, Tick, TickStart};
use crate::hosting::{Answer, Assignment, HostId, HostKind};
use crate::metrics::catalogue::servers::{SPILLED_SHARE, WITHIN_TARGET_SHARE};
use crate::metrics::{AreaService, Readings};
use crate::platform::{Platform, Site};
use crate::random::Purpose;
use crate::stats::ratio;
use crate::world::{Slot, World};

/// Slots in one task.
const CHUNK: usize = 1 << 15;
const RETURN: Purpose = Purpose::named("turn to look for a nearer fleet");

pub(super) struct Base {
    pub ids: Range<HostId>,
    pub servers: Servers,
    /// The players that are here, and those that would be if it had room.
    pub demand: f64,
    area: usize,
    prices: ServerPrices,
}

/// One area's sums since the warm-up.
#[derive(Clone, Copy, Default)]
struct Book {
    player_ticks: f64,
    unserved: f64,
    waiting: f64,
    spilled: f64,
    requests: f64,
    answered: f64,
    in_time: f64,
    play_time_s: f64,
    server_hours: f64,
    cost_usd: f64,
}

pub(super) struct Sites {
    pub bases: Vec<Base>,
    /// By server.
    base_of: Vec<u16>,
    /// By area, and then by fleet: the round trip, without the machines' own.
    away_s: Vec<Vec<f64>>,
    /// By slot.
    areas: Vec<u16>,
    /// The spilled players whose turn it is.
    restless: Vec<Slot>,
    room: f64,
    target_s: f64,
    return_ticks: u64,
    warmup_ticks: u64,
    ticks: f64,
    books: Vec<Book>,
}

impl Sites {
    /// Puts the servers in their areas, and plans their outages.
    pub(super) fn new(settings: &Fleets, machines: &mut Machines, spec: &mut DeploymentSpec<'_>) -> Self {
        let (world, platform, mut bases, mut base_of) = (spec.world, spec.platform, Vec::new(), Vec::new());
        for (fleet, area) in settings.fleets.iter().zip(settings.areas(platform).unwrap_or_default()) {
            let first = base_of.len() as HostId;
            let ids = first..first + fleet.servers.count(world.nominal_players()) as HostId;
            for id in ids.clone() {
                machines.hosts[id as usize].machine.area = Some(area as u16);
                fleet
                    .down_s
                    .iter()
                    .for_each(|&(fail_s, recover_s)| spec.outages.schedule(id, fail_s, Some(recover_s)));
                base_of.push(bases.len() as u16);
            }
            bases.push(Base { ids, servers: fleet.servers, demand: 0.0, area, prices: fleet.prices });
        }
        let site = |area| Site { area, latency_s: 0.0, intact: 1.0 };
        let away_s =
            |area| bases.iter().map(|base| platform.round_trip_s(site(area), site(base.area))).collect();
        let mut sites = Self {
            away_s: (0..platform.areas.list.len()).map(away_s).collect(),
            bases,
            base_of,
            areas: (0..world.len() as Slot)
                .map(|slot| platform.player_site(world, slot).area as u16)
                .collect(),
            restless: Vec::new(),
            room: settings.players_per_server.into(),
            target_s: settings.target_ms / 1e3,
            return_ticks: ticks_in(settings.return_s, world).into(),
            warmup_ticks: spec.warmup_ticks,
            ticks: 0.0,
            books: vec![Book::default(); platform.areas.list.len()],
        };
        let mut players = vec![0.0; sites.books.len()];
        sites.areas.iter().for_each(|&area| players[usize::from(area)] += 1.0);
        sites.add_demand(&players, &vec![true; sites.bases.len()]);
        sites
    }

    /// By area: how far the nearest of some fleets is.
    fn nearest_s(&self, is_among: &[bool]) -> Vec<f64> {
        let nearest = |away_s: &Vec<f64>| {
            away_s.iter().zip(is_among).filter(|it| *it.1).map(|it| *it.0).fold(f64::MAX, f64::min)
        };
        self.away_s.iter().map(nearest).collect()
    }

    /// Shares some players of each area among the nearest of the fleets that are up.
    fn add_demand(&mut self, players: &[f64], is_up: &[bool]) {
        for ((away_s, nearest_s), players) in self.away_s.iter().zip(self.nearest_s(is_up)).zip(players) {
            let nearest = || (0..is_up.len()).filter(|&base| is_up[base] && away_s[base] == nearest_s);
            let each = ratio(*players, nearest().count() as f64);
            nearest().for_each(|base| self.bases[base].demand += each);
        }
    }

    /// Follows the players, and moves those that have spilled over and now find room nearer home.
    pub(super) fn follow(
        &mut self,
        tick: &TickStart<'_>,
        machines: &Machines,
        territory: &mut Territory,
        chooser: &mut Chooser,
    ) {
        let TickStart { world, platform, .. } = *tick;
        if world.tick() == 0 {
            return;
        }
        world.edits().apply(&mut self.areas, 0);
        for &slot in &world.edits().arrived {
            self.areas[slot as usize] = platform.player_site(world, slot).area as u16;
        }
        let mut restless = std::mem::take(&mut self.restless);
        if !restless.is_empty() && !world.edits().keeps_slots() {
            let new_slots = world.edits().new_slots();
            restless = restless
                .into_iter()
                .map(|old| new_slots[old as usize])
                .filter(|&it| (it as usize) < world.len())
                .collect();
        }
        for (&slot, to) in restless.iter().zip(chooser.choose(
            (world, platform, machines),
            territory.players.clone(),
            &restless,
        )) {
            let member = machines.members[to as usize];
            let has_room =
                member.is_sound() && f64::from(territory.players[to as usize]) < self.room * member.scale;
            if has_room && self.away_s(slot, to) < self.away_s(slot, territory.assignment.host[slot as usize])
            {
                territory.hand_off(world, slot, to, Cause::Moved);
            }
        }
    }

    /// Of the fleet that a server is in.
    pub(super) fn demand_at(&self, server: HostId) -> f64 {
        self.bases[usize::from(self.base_of[server as usize])].demand
    }

    fn away_s(&self, slot: Slot, server: HostId) -> f64 {
        self.away_s[usize::from(self.areas[slot as usize])][usize::from(self.base_of[server as usize])]
    }

    /// Counts who plays where, once all are placed.
    pub(super) fn count(
        &mut self,
        world: &World,
        machines: &Machines,
        assignment: &Assignment,
        readings: &mut Readings,
    ) {
        let is_up =
            |base: &Base| base.ids.clone().any(|id| machines.members[id as usize].health == Health::Sound);
        let is_up: Vec<bool> = self.bases.iter().map(is_up).collect();
        let [nearest_s, nearest_up_s] = [&vec![true; is_up.len()], &is_up].map(|among| self.nearest_s(among));
        let (mut books, mut wishing) = (vec![Book::default(); self.books.len()], vec![0.0; self.books.len()]);
        let count = |(task, servers): (usize, &[HostId])| {
            let (mut by_area, mut by_base) =
                (vec![[0_u32; 5]; self.books.len()], vec![0_u32; self.bases.len()]);
            let mut restless = Vec::new();
            for (slot, &server) in ((task * CHUNK) as Slot..).zip(servers) {
                let (area, away_s) = (usize::from(self.areas[slot as usize]), self.away_s(slot, server));
                let (waits, wishes) =
                    (assignment.layer_of(slot) == Assignment::WAITING, away_s > nearest_up_s[area]);
                let facts =
                    [true, waits, !machines.works(server), !waits && away_s > nearest_s[area], wishes];
                by_area[area].iter_mut().zip(facts).for_each(|(sum, fact)| *sum += u32::from(fact));
                by_base[usize::from(self.base_of[server as usize])] += 1;
                let turn =
                    || RETURN.bits(world.seed(), world.ids()[slot as usize].into(), 0) % self.return_ticks;
                if wishes && !waits && turn() == world.tick() % self.return_ticks {
                    restless.push(slot);
                }
            }
            (by_area, by_base, restless)
        };
        let found: Vec<_> = assignment.host.par_chunks(CHUNK).enumerate().map(count).collect();
        self.bases.iter_mut().for_each(|base| base.demand = 0.0);
        for (by_area, by_base, restless) in found {
            for ((book, wishing), counts) in books.iter_mut().zip(&mut wishing).zip(by_area) {
                let sums = [
                    &mut book.player_ticks,
                    &mut book.waiting,
                    &mut book.unserved,
                    &mut book.spilled,
                    wishing,
                ];
                sums.into_iter().zip(counts).for_each(|(sum, count)| *sum += f64::from(count));
            }
            self.bases.iter_mut().zip(by_base).for_each(|(base, players)| base.demand += f64::from(players));
            self.restless.extend(restless);
        }
        self.add_demand(&wishing, &is_up);
        readings.ratio(SPILLED_SHARE, books.iter().map(|book| book.spilled).sum(), world.len() as f64);
        if world.tick() >= self.warmup_ticks {
            self.ticks += 1.0;
            for (sum, book) in self.books.iter_mut().zip(books) {
                (sum.player_ticks, sum.waiting) =
                    (sum.player_ticks + book.player_ticks, sum.waiting + book.waiting);
                (sum.unserved, sum.spilled) = (sum.unserved + book.unserved, sum.spilled + book.spilled);
            }
        }
    }

    pub(super) fn record_replies(
        &mut self,
        tick: &Tick<'_>,
        replies: &[(Client, Answer)],
        readings: &mut Readings,
    ) {
        for (client, answer) in replies {
            let answered = client.weight * answer.survival;
            let in_time = if answer.delay_s <= self.target_s { answered } else { 0.0 };
            readings.ratio(WITHIN_TARGET_SHARE, in_time, client.weight);
            if tick.world.tick() >= self.warmup_ticks {
                let book = &mut self.books[tick.platform.areas.of(HostKind::Peer(client.id), client.class)];
                (book.requests, book.answered) = (book.requests + client.weight, book.answered + answered);
                (book.in_time, book.play_time_s) =
                    (book.in_time + in_time, book.play_time_s + answered * answer.delay_s);
            }
        }
    }

    /// Books each fleet's cost, and gives the prices at which all servers together cost the same. The traffic is shared
    /// out by what each fleet's uplinks carry.
    pub(super) fn bill(&mut self, tick: &Tick<'_>, machines: &Machines) -> ServerPrices {
        let sent = |id: HostId| {
            tick.report.hosts[id as usize].utilisation[1].min(1.0)
                * machines.hosts[id as usize].machine.capacity[1]
        };
        let used = |base: &Base| [machines.rented(base.ids.clone()), base.ids.clone().map(sent).sum()];
        let used: Vec<[f64; 2]> = self.bases.iter().map(used).collect();
        let all = used.iter().fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
        let mut mean = ServerPrices {
            server_usd_per_hour: 0.0,
            egress_usd_per_gb: 0.0,
            between_servers_usd_per_gb: 0.0,
        };
        for (Base { area, prices, .. }, [servers, sent]) in self.bases.iter().zip(used) {
            let (hours, traffic_share) = (servers / tick.world.tick_hz() / 3600.0, ratio(sent, all[1]));
            mean.server_usd_per_hour += ratio(servers, all[0]) * prices.server_usd_per_hour;
            mean.egress_usd_per_gb += traffic_share * prices.egress_usd_per_gb;
            mean.between_servers_usd_per_gb += traffic_share * prices.between_servers_usd_per_gb;
            if tick.world.tick() >= self.warmup_ticks {
                self.books[*area].server_hours += hours;
                self.books[*area].cost_usd +=
                    prices.usd(hours, tick.report.bytes.billed.map(|bytes| traffic_share * bytes));
            }
        }
        mean
    }

    pub(super) fn service(&self, platform: &Platform) -> BTreeMap<String, AreaService> {
        let of_area = |(area, book): (usize, &Book)| {
            let (over, has_fleet) = (
                |sum: f64, whole: f64| (whole > 0.0).then(|| sum / whole),
                self.bases.iter().any(|it| it.area == area),
            );
            let service = AreaService {
                players_mean: ratio(book.player_ticks, self.ticks),
                play_time_mean_ms: over(1e3 * book.play_time_s, book.answered),
                within_target_share: over(book.in_time, book.requests),
                unserved_share: over(book.unserved, book.player_ticks),
                waiting_share: over(book.waiting, book.player_ticks),
                spilled_share: over(book.spilled, book.player_ticks),
                server_hours: has_fleet.then_some(book.server_hours),
                cost_usd: has_fleet.then_some(book.cost_usd),
            };
            (platform.areas.label(area), service)
        };
        self.books.iter().enumerate().map(of_area).collect()
    }
}
