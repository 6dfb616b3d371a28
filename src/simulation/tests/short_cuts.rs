//! Every architecture's counts and sampled paths, held to the routes that define them.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::architecture::{Architecture, Router, Tick};
use crate::hosting::{
    Address, HostState, HostTraffic, Message, MessageCounts, Messages, Outbox, Path, Route, Step, Traffic,
    Update,
};
use crate::world::Slot;
use crate::{Scenario, Simulation};

/// Each architecture's settings, and how far its copies and messages may be off: over all hosts, and summed host by host.
const CASES: [(&str, [f64; 2]); 33] = [
    ("ClientServer(overload: SlowTime())", EXACT),
    ("ClientServer(overload: LoginQueue(players_per_server: 60))", EXACT),
    ("Zoned(servers: Fixed(5))", EXACT),
    ("Zoned(servers: Fixed(4), borders: Hard(), instancing: Instances(cap: 10))", EXACT),
    ("Zoned(servers: Fixed(4), proxies: (servers: Fixed(2)), database: (save_period_s: 2))", EXACT),
    ("Zoned(servers: Fixed(3), overload: LowerRate())", EXACT),
    (
        "Zoned(servers: Fixed(3), dungeon: (servers: Fixed(3), instances_per_server: 4, start_s: 0.5, idle_s: 0))",
        EXACT,
    ),
    ("Mirrored(servers: Fixed(4), migration: Simple(interval_s: 1))", EXACT),
    ("Sharded(servers: Fixed(3))", EXACT),
    ("Mirrored(servers: Fixed(4), multicast: true)", EXACT),
    (
        "Sharded(servers: Fixed(2), zones: (count: 3, loading_s: 0.3)), play: (optimistic: (conflict_m: 40))",
        EXACT,
    ),
    (
        "Fleets(players_per_server: 30, fleets: [(servers: Elastic(players_per_server: 30, decide_s: 1, boot_s: 1))])",
        EXACT,
    ),
    ("Hybrid(region_capacity: 12)", EXACT),
    ("Hybrid(region_capacity: 12, files: (file_bytes: 30000, mbps: 0.3, start_within_s: 2))", EXACT),
    ("Hybrid(region_capacity: 20), balancer: RoundRobin()", EXACT),
    ("CloudAssisted(region_capacity: 20, super_peer_use: 0.02, start_s: 0.5)", EXACT),
    ("FullMesh(beacon_period_s: 1)", EXACT),
    ("FullMesh(sync: Lockstep())", EXACT),
    (
        "FullMesh(multicast: true, admission_ms: 1000, sync: Lockstep()), play: (cheating: (share: 0.3, cheat: Collusion()))",
        EXACT,
    ),
    ("Gossip()", EXACT),
    (
        "Gossip(most_links: 5, table: ()), play: (cheating: (share: 0.3, cheat: Suppression(), judges: Referee()))",
        EXACT,
    ),
    ("SectorNodes()", EXACT),
    ("SectorNodes(relays: (fan_out: 3))", EXACT),
    (
        "SectorNodes(sector_side_m: 50, relays: ()), play: (cheating: (share: 0.3, cheat: Suppression(), judges: Referee()))",
        EXACT,
    ),
    ("SimMud(objects: ()), play: (cheating: (share: 0.3, cheat: Suppression(), judges: Referee()))", EXACT),
    ("SimMud(objects: (coordinator: PerRegion))", EXACT),
    ("Voronoi(), play: (cheating: (share: 0.3, cheat: Suppression(), judges: Referee()))", [0.03, 0.20]),
    ("Voronoi(routing: DirectLinks(most_links: 6))", [0.05, 0.20]),
    ("SectorNodes(sector_side_m: 50)", EXACT),
    ("SimMud()", EXACT),
    ("SimMud(survey_period_s: 1)", [0.03, 0.10]),
    ("Voronoi(routing: DirectLinks())", [0.03, 0.20]),
    ("Voronoi(routing: AoiCast())", [0.05, 0.15]),
];
const EXACT: [f64; 2] = [0.0; 2];

fn scenario(architecture: &str, seed: usize) -> Scenario {
    let send =
        ["EveryTick", "Poisson(rate_hz: 7)", "DeadReckoning(threshold_m: 0.5)", "Periodic(rate_hz: 12)"]
            [seed % 4];
    let mobility =
        ["RandomWaypoint(speed_mps: (5, 20))", "Hotspots(count: 2, spread_m: 40, speed_mps: (5, 20))"]
            [seed / 2 % 2];
    let text = format!(
        "(seed: {seed}, time: (duration_s: 6, warmup_s: 0, tick_hz: 5), architecture: {architecture},
          world: (size: Fixed(width_m: 400, height_m: 300), cell_radius_m: 45), mobility: {mobility}, updates: (send: {send}),
          players: (count: 120, sessions: Exponential(mean_s: 15), crash_share: 0.4), interest: Radius(radius_m: 40),
          hosting: (crash_timeout_s: 0.5), hardware: (server: (up_mbps: 2)), network: (model: Packets, samples_per_tick: 24))"
    );
    let mut scenario = crate::scenario::Draft::from_ron(&text)
        .unwrap_or_else(|error| panic!("{architecture}: {error}"))
        .scenario_mut()
        .clone();
    if !scenario.architecture.blueprint().is_serverless() {
        scenario.set("hosting.failures", "[Random(mean_up_s: 6, mean_down_s: 1)]").unwrap();
        let others = [
            "Radius(radius_m: 90)",
            "HexRings(rings: 1)",
            "Nearest(count: 5)",
            "Falloff()",
            "StaticLists(size: 6)",
            "DynamicLists()",
            "Tiles(side_m: 50)",
            "Everyone()",
            "OwnRegion()",
            "StaticLists(size: 4, overlap_share: 0.5)",
            "Aura()",
        ];
        seed.checked_sub(3)
            .into_iter()
            .for_each(|at| scenario.set("interest", others[at % others.len()]).unwrap());
    }
    let needs_map = architecture.contains("dungeon") || architecture.contains("sector_side_m");
    if needs_map || [1, 14, 15, 16, 17].contains(&seed) {
        let maps = "Joined(gap_m: 95, maps: [Town(columns: 40, rows: 48, metres_per_tile: 5), Dungeon(columns: 32, rows: 40, metres_per_tile: 5)])";
        let interest = ["Visible(radius_m: 40)", "TileSight()", "Triangles()", "Quadtree(most_players: 4)"];
        scenario
            .set("world", &format!("(map: {maps}, portals: [(travel_s: 0.5)], cell_radius_m: 45)"))
            .unwrap();
        scenario.set("interest", interest[seed.saturating_sub(14)]).unwrap();
    }
    scenario
}

/// What a run has shown.
#[derive(Default)]
struct Seen {
    /// By host: copies and messages, out and in, as counted and by the routes.
    copies: BTreeMap<usize, [[f64; 2]; 2]>,
    paths: u32,
    other_paths: u32,
    had_host_down: bool,
}

impl Simulation {
    /// A tick, with a look at what the network is given.
    fn checked_tick(&mut self, is_exact: bool, seen: &mut Seen) {
        self.readings.begin(self.ticks_done);
        if self.ticks_done > 0 {
            self.world.advance().unwrap();
        }
        self.place().unwrap();
        let held_back = self.listen();
        self.route();
        self.compare(is_exact, seen);
        self.carry();
        let review = self.review().unwrap();
        self.score(&review, held_back);
        self.ticks_done += 1;
    }

    fn compare(&self, is_exact: bool, seen: &mut Seen) {
        let Self { world, platform, listener, outbox, .. } = self;
        let (placement, tick) = (self.deployment.placement(), world.tick());
        let router = Router::new(
            &*self.deployment,
            Tick { world, platform, listener, entities: &self.entities, report: self.network.report() },
        );
        let (mut traffic, mut messages) = (Traffic::default(), MessageCounts::default());
        messages.cover(placement.hosts.len());
        router.add_up(&mut traffic, &mut messages);
        let (long, short): (Vec<_>, Vec<_>) =
            outbox.list.iter().flatten().partition(|it| it.payload_bytes > Outbox::LONG_BYTES);
        assert!(
            long.into_iter().map(|&it| Message { waits: false, ..it }).eq(outbox.long.iter().copied()),
            "tick {tick}"
        );
        for message in short {
            messages.add(message.from, message.to, Messages::of(1, message.payload_bytes));
        }
        for transaction in &outbox.transactions {
            let [server, database] = [transaction.server, transaction.database].map(Address::Host);
            let works = placement.hosts[transaction.database as usize].state == HostState::Working;
            messages.add(server, database, Messages::of(1, transaction.payload_bytes[0]));
            messages.add(database, server, Messages::of(works.into(), transaction.payload_bytes[1]));
        }
        assert_eq!(self.traffic.multiplied, traffic.multiplied, "tick {tick}");
        assert_eq!(outbox.counts.between_players, messages.between_players, "tick {tick}");
        for (id, (bulk, trees)) in self.traffic.hosts.iter().zip(&traffic.hosts).enumerate() {
            let sides = [(bulk, outbox.counts.hosts[id]), (trees, messages.hosts[id])];
            let amounts = sides.map(|(sheet, sent)| {
                [sheet.copies_out + sent.to_hosts.count, sheet.copies_in + sent.from_hosts.count]
            });
            let sums = seen.copies.entry(id).or_default();
            *sums = [0, 1].map(|side| [0, 1].map(|way| sums[side][way] + amounts[side][way] as f64));
            let HostTraffic { copies_in, copies_out, .. } = if is_exact { *bulk } else { *trees };
            assert_eq!(
                HostTraffic { relaying: None, copies_in, copies_out, ..*bulk },
                *trees,
                "tick {tick}, host {id}"
            );
            assert!(!is_exact || sides[0].1 == sides[1].1, "tick {tick}, host {id}: {sides:?}");
        }

        // Each player's own downlink.
        let (mut heard, mut route) = (vec![0; world.len()], Route::default());
        for update in
            (0..world.len() as Slot).flat_map(|slot| Update::all_of(world, placement.assignment, slot))
        {
            router.route(&update, &mut route);
            let delivered = route.steps.iter().filter_map(|(_, step)| match step {
                Step::Deliver { receiver, .. } => Some(receiver),
                _ => None,
            });
            delivered.chain(&route.missed).for_each(|&receiver| heard[receiver as usize] += 1);
        }
        assert_eq!(
            (0..world.len()).map(|slot| listener.audiences().heard(slot)).collect::<Vec<_>>(),
            heard,
            "tick {tick}"
        );

        let way = |path: &Path| {
            let works = path.hosts.iter().all(|&id| placement.hosts[id as usize].state == HostState::Working);
            let mut hosts = path.hosts.clone();
            hosts.dedup();
            (works && !path.lost).then_some(hosts)
        };
        for sample in &self.paths {
            let mut traced = sample.clone();
            router.trace(&mut traced);
            assert!(!is_exact || way(sample) == way(&traced), "tick {tick}: {sample:?} against {traced:?}");
            seen.paths += 1;
            seen.other_paths += u32::from(way(sample).map(|it| it.len()) != way(&traced).map(|it| it.len()));
        }
        seen.had_host_down |= placement.hosts.iter().any(|host| host.state == HostState::Down);
    }
}

#[test]
fn bulk_counts_are_the_sums_of_the_routes() {
    for (name, _) in Architecture::KINDS {
        assert!(CASES.iter().any(|(case, _)| case.starts_with(name)), "{name} has no case");
    }
    let check = |&(architecture, allowed): &(&str, [f64; 2])| {
        let (mut had_host_down, mut handoffs, mut faults) = (false, None, Vec::new());
        let is_serverless = scenario(architecture, 0).architecture.blueprint().is_serverless();
        for seed in 0..if is_serverless { 4 } else { 18 } {
            let (scenario, mut seen) = (scenario(architecture, seed), Seen::default());
            let mut simulation = Simulation::new(&scenario).unwrap();

            let run =
                || (0..simulation.ticks).for_each(|_| simulation.checked_tick(allowed == EXACT, &mut seen));
            if let Err(panic) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) {
                faults.push(format!(
                    "{architecture}, seed {seed}: {}",
                    panic.downcast_ref::<String>().unwrap()
                ));
                continue;
            }
            let sum = |of: &dyn Fn(&[[f64; 2]; 2]) -> f64| seen.copies.values().map(of).sum::<f64>();
            for way in 0..2 {
                let misses =
                    [sum(&|it| it[0][way] - it[1][way]).abs(), sum(&|it| (it[0][way] - it[1][way]).abs())];
                let errors = misses.map(|miss| miss / sum(&|it| it[1][way]).max(1.0));
                if errors[0] > allowed[0] || errors[1] > allowed[1] {
                    faults.push(format!(
                        "{architecture}, seed {seed}, way {way}: copies are off by {errors:.3?}"
                    ));
                }
            }
            if f64::from(seen.other_paths) > 0.02 * f64::from(seen.paths) {
                faults.push(format!(
                    "{architecture}, seed {seed}: {} of {} paths differ",
                    seen.other_paths, seen.paths
                ));
            }
            had_host_down |= seen.had_host_down;
            handoffs = handoffs.max(simulation.summary().metric("handoffs_walked").map(|count| count as u64));
        }
        let hands_off = ["Zoned", "Hybrid(region_capacity: 12", "CloudAssisted"]
            .iter()
            .any(|it| architecture.starts_with(it));
        if !had_host_down || hands_off && handoffs < Some(20) {
            faults.push(format!("{architecture} had no failure, or only {handoffs:?} handoffs"));
        }
        faults
    };
    let faults: Vec<String> = CASES.par_iter().flat_map_iter(check).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
