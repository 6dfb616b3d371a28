//! Every scheme against brute force, on seats that no architecture would choose: random hosts, layers and gates.

mod rules;

use std::collections::{BTreeMap, BTreeSet};

use fearless_simd::Level;
use rand::RngExt;
use ron::extensions::Extensions;

use super::scheme::Scheme;
use super::{Interest, Listener, Scene};
use crate::Scenario;
use crate::hosting::{Assignment, Audiences, HostId, HostTraffic, Presence, Traffic};
use crate::hosting::{Audience, Update};
use crate::metrics::catalogue::interest::*;
use crate::metrics::{Metric, Readings};
use crate::random::Purpose;
use crate::world::{PlayerId, World};
use rules::{Expected, Rules};

const HOSTS: u32 = 5;
const TICK_HZ: f64 = 2.0;
const DRAW: Purpose = Purpose::named("test");

const SCHEMES: [&str; 21] = [
    "Everyone()",
    "OwnRegion()",
    "StaticLists(size: 1)",
    "StaticLists(size: 7)",
    "HexRings(rings: 0)",
    "HexRings(rings: 1)",
    "HexRings(rings: 3)",
    "Tiles(side_m: 45, rings: 0)",
    "Tiles(side_m: 21, rings: 2)",
    "Nearest(count: 1)",
    "Nearest(count: 9, radius_m: 60)",
    "DynamicLists(radius_m: 45, size: 1000)",
    "DynamicLists(radius_m: 70, size: 6, refresh_s: 1.5, across_regions: false)",
    "Falloff(bands: [(radius_m: 20), (radius_m: 40, every: 2), (radius_m: 70, every: 6)])",
    "Radius(radius_m: 40)",
    "Aura(kinds: [(aura_m: 5, nimbus_m: 30), (aura_m: 35, nimbus_m: 10), (share: 0.3, aura_m: 0, nimbus_m: 0)])",
    "Quadtree(most_players: 5, least_side_m: 10)",
    "Visible(radius_m: 50)",
    "TileSight()",
    "Triangles(area_m2: 90)",
    "Triangles(by: Path)",
];

#[derive(Clone, Copy, Debug)]
struct Player {
    id: PlayerId,
    at_m: [f64; 2],
    cell: u32,
    host: HostId,
    layer: u32,
    sends: u64,
}

/// A world whose players change host and layer now and then.
struct Bench {
    interest: Interest,
    world: World,
    listener: Listener,
    /// The listener's scheme once more, to be asked about any player.
    twin: Box<dyn Scheme>,
    assignment: Assignment,
    presence: Option<Presence>,
    looks_ahead: bool,
    layers: u32,
    traffic: Traffic,
    readings: Readings,
}

impl Bench {
    fn new(fields: &str, layers: u32, forwards: bool) -> Self {
        let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES;
        let text = format!("(time: (duration_s: 1000, warmup_s: 0, tick_hz: {TICK_HZ}), {fields})");
        let scenario: Scenario =
            ron::Options::default().with_default_extension(extensions).from_str(&text).unwrap();
        scenario.validate().unwrap();
        let world = World::with_model(&scenario.world_spec(), Level::new(), None).unwrap();
        let prepared = scenario.interest.prepare(&world).unwrap();
        Self {
            world,
            listener: Listener::new(&prepared, 1),
            twin: prepared.build(),
            interest: scenario.interest,
            assignment: Assignment::default(),
            presence: forwards.then(Presence::default),
            looks_ahead: false,
            layers,
            traffic: Traffic::default(),
            readings: Readings::new(TICK_HZ),
        }
    }

    fn scene(&self) -> Scene<'_> {
        let (world, assignment, presence) = (&self.world, &self.assignment, self.presence.as_ref());
        Scene { world, assignment, presence, level: Level::new() }
    }

    fn step(&mut self, tick: u64) -> Vec<Player> {
        if tick > 0 {
            self.world.advance().unwrap();
        }
        if self.looks_ahead {
            self.listener.look_ahead(&self.world, &mut || {});
        }
        let (world, layers) = (&self.world, self.layers);
        let player = |slot: usize| {
            let id = world.ids()[slot];
            // Three players in a row change at the same tick.
            let mut random = DRAW.stream(0, id.into(), (tick + u64::from(id / 3)) / 7);
            let is_waiting = layers > 1 && random.random_bool(0.1);
            Player {
                id,
                at_m: [world.xs_m()[slot], world.ys_m()[slot]],
                cell: world.cells()[slot],
                host: random.random_range(0..HOSTS),
                layer: if is_waiting { Assignment::WAITING } else { random.random_range(0..layers) },
                sends: if is_waiting || layers > 1 && random.random_bool(0.2) {
                    0
                } else {
                    world.sends()[slot].into()
                },
            }
        };
        let players: Vec<Player> = (0..world.len()).map(player).collect();
        self.assignment.host = players.iter().map(|player| player.host).collect();
        self.assignment.is_host = vec![false; players.len()];
        if layers > 1 {
            self.assignment.layer = players.iter().map(|player| player.layer).collect();
            self.assignment.gated_sends = players.iter().map(|player| player.sends as u16).collect();
        }
        if let Some(presence) = &mut self.presence {
            *presence = Presence::new(world.grid().cells());
            players.iter().for_each(|player| presence.enter(player.cell, player.host));
        }
        self.traffic = Traffic { hosts: vec![HostTraffic::default(); HOSTS as usize], ..Traffic::default() };
        self.readings.begin(tick);
        let scene = Scene {
            world,
            assignment: &self.assignment,
            presence: self.presence.as_ref(),
            level: Level::new(),
        };
        self.twin.hear(
            &scene,
            &mut Audiences::default(),
            &mut self.traffic.clone(),
            &mut self.readings.clone(),
        );
        self.listener.listen(&scene, &mut self.traffic, &mut self.readings);
        players
    }

    fn read(&self, metric: Metric) -> f64 {
        self.readings.value(metric).map_or(0.0, |value| value.as_f64())
    }

    /// Sender and receiver, for enough deliveries that every one of them is drawn many times.
    fn drawn(&self, each: u64) -> BTreeMap<[PlayerId; 2], u64> {
        let (mut paths, mut drawn) = (Vec::new(), BTreeMap::new());
        self.listener.sample(&self.scene(), (each * self.listener.deliveries()) as usize, &mut paths);
        for path in paths {
            *drawn
                .entry([path.sender, path.receiver].map(|slot| self.world.ids()[slot as usize]))
                .or_default() += 1;
        }
        drawn
    }
}

fn moving(seed: u64, interest: &str, count: u32) -> String {
    let mobility = ["RandomWaypoint(speed_mps: (5, 30))", "Hotspots(count: 2, share: 0.7, spread_m: 15)"]
        [seed as usize / 2 % 2];
    let send = ["EveryTick", "Poisson(rate_hz: 3)", "Periodic(rate_hz: 1)"][seed as usize % 3];
    let ground = match ["Visible", "TileSight", "Triangles"].iter().any(|name| interest.starts_with(name)) {
        true => format!(
            "map: {}(columns: 52, rows: 34, metres_per_tile: 5, seed: {seed})",
            ["Town", "Dungeon"][seed as usize % 2]
        ),
        false => "size: Fixed(width_m: 260, height_m: 170)".into(),
    };
    format!(
        "seed: {seed}, interest: {interest}, mobility: {mobility}, updates: (send: {send}),
         world: ({ground}, cell_radius_m: 17), players: (count: {count}, sessions: Exponential(mean_s: 15))"
    )
}

fn check_counts(bench: &Bench, players: &[Player], expected: &Expected, case: &str) {
    let slot_of: BTreeMap<PlayerId, usize> =
        (0..).zip(players).map(|(slot, player)| (player.id, slot)).collect();
    let (mut audience, mut heard) = (vec![0; players.len()], vec![0; players.len()]);
    let mut hosts = vec![BTreeSet::new(); players.len()];
    for [sender, receiver] in expected.pairs.iter().map(|pair| pair.map(|id| slot_of[&id])) {
        audience[sender] += 1;
        heard[receiver] += players[sender].sends;
        hosts[sender].insert(players[receiver].host);
    }
    let audiences = bench.listener.audiences();
    assert_eq!(audiences.audience, audience, "{case}");
    assert_eq!((0..players.len()).map(|slot| audiences.heard(slot)).collect::<Vec<_>>(), heard, "{case}");

    let mut listed = BTreeSet::new();
    for (slot, player) in (0..).zip(players).filter(|(_, player)| player.layer != Assignment::WAITING) {
        let (update, mut audience) =
            (Update { sender: slot, moment_s: 0.0, is_withheld: false }, Audience::default());
        bench.listener.list(&bench.world, &bench.assignment, &update, &mut audience);
        assert!(
            audience.receivers.iter().all(|&other| listed.insert([player.id, players[other as usize].id])),
            "{case}"
        );
    }
    assert_eq!(listed, expected.pairs.iter().copied().collect(), "{case}");

    let mut copies = [[0; 2]; HOSTS as usize];
    for (slot, (player, hosts)) in players.iter().zip(&mut hosts).enumerate() {
        if let Some(&radius_m) = expected.radii_m.get(slot) {
            let is_near =
                |other: &&Player| bench.world.grid().distance_m(other.cell, player.at_m) <= radius_m;
            hosts.extend(players.iter().filter(is_near).map(|other| other.host));
        }
        hosts.retain(|&host| {
            host != player.host && bench.presence.is_some() && player.layer != Assignment::WAITING
        });
        assert_eq!(audiences.copies[slot] as usize, hosts.len(), "{case}");
        for &host in hosts.iter() {
            copies[player.host as usize][0] += player.sends;
            copies[host as usize][1] += player.sends;
        }
    }
    let found: Vec<[u64; 2]> =
        bench.traffic.hosts.iter().map(|host| [host.copies_out, host.copies_in]).collect();
    assert_eq!(found, copies, "{case}");
}

#[test]
fn counts_copies_and_hidden_pairs_equal_brute_force() {
    for (interest, seed) in SCHEMES.iter().flat_map(|interest| (0..6).map(move |seed| (interest, seed))) {
        let fields = moving(seed, interest, [90, 3, 60][seed as usize / 2]);
        let (mut bench, mut rules) =
            (Bench::new(&fields, 1 + 2 * (seed as u32 % 2), seed != 4), Rules::default());
        for tick in 0..14 {
            let (players, case) = (bench.step(tick), format!("tick {tick} of {fields}"));
            let expected = rules.next(&bench, &players);
            check_counts(&bench, &players, &expected, &case);
            let share = expected.hidden as f64
                / expected.selected.unwrap_or(expected.hidden + bench.listener.deliveries()).max(1) as f64;
            assert_eq!(bench.read(HIDDEN_SHARE), share, "{case}");
            if ["List", "Own", "Nearest"].iter().any(|name| interest.contains(name)) {
                assert_eq!(
                    bench.read(SUBSCRIPTION_CHANGES_PER_S),
                    expected.changes as f64 * TICK_HZ,
                    "{case}"
                );
            }
            let from_players = bench
                .listener
                .audiences()
                .new_lists
                .iter()
                .flatten()
                .map(|list| u64::from(list.1))
                .sum::<u64>();
            assert_eq!([bench.read(LISTS_SENT) as u64, from_players], expected.lists_sent, "{case}");
        }
    }
}

#[test]
fn copies_equal_brute_force_where_interest_ends_in_the_adjacent_cells() {
    for seed in 0..6 {
        let fields =
            moving(seed, "Radius(radius_m: 40)", 300).replace("cell_radius_m: 17", "cell_radius_m: 45");
        let (mut bench, mut rules) = (Bench::new(&fields, 1 + 2 * (seed as u32 % 2), true), Rules::default());
        for tick in 0..4 {
            let players = bench.step(tick);
            assert!(super::adjacent::Adjacent::new(&bench.scene(), 40.0).is_some());
            check_counts(
                &bench,
                &players,
                &rules.next(&bench, &players),
                &format!("tick {tick} of {fields}"),
            );
        }
    }
}

#[test]
fn needless_and_missed_deliveries_equal_brute_force_in_a_small_world() {
    let mut shares = BTreeMap::new();
    for interest in [
        "Visible()",
        "Radius()",
        "Tiles(rings: 0)",
        "TileSight(side_m: 5)",
        "Triangles()",
        "Triangles(by: Path)",
    ] {
        let fields = moving(0, "Visible()", 110).replace("Visible()", interest);
        let (mut bench, mut rules) = (Bench::new(&fields, 2, true), Rules::default());
        // So few that every sender is looked at.
        let players = bench.step(0);
        let heard = rules.next(&bench, &players).pairs;
        bench.interest = Interest::Visible(Default::default());
        let seen = rules.next(&bench, &players).pairs;
        let sends = |pair: &[PlayerId; 2]| players.iter().find(|it| it.id == pair[0]).unwrap().sends as f64;
        let share = |of: &rules::Pairs, not: &rules::Pairs| {
            of.difference(not).map(sends).sum::<f64>() / of.iter().map(sends).sum::<f64>()
        };
        let found = [NEEDLESS_SHARE, MISSED_SHARE].map(|metric| bench.read(metric));
        assert_eq!(found, [share(&heard, &seen), share(&seen, &heard)], "{interest}");
        shares.insert(interest, found);
    }
    assert!(
        shares["Visible()"] == [0.0; 2] && shares["Radius()"][0] > 0.1 && shares["Radius()"][1] == 0.0,
        "{shares:?}"
    );
    // The cheaper schemes are what they claim: near to sight.
    assert!(shares["TileSight(side_m: 5)"].iter().all(|&share| share < 0.2), "{shares:?}");
    assert!(
        shares["Triangles(by: Path)"][0] < shares["Triangles()"][0] && shares["Triangles()"][1] < 0.05,
        "{shares:?}"
    );
}

#[test]
fn every_delivery_is_as_likely_to_be_drawn() {
    const EACH: u64 = 60;
    for interest in SCHEMES {
        let (mut bench, mut rules) = (Bench::new(&moving(1, interest, 50), 2, true), Rules::default());
        let (mut squares, mut freedom) = (0.0, 0.0_f64);
        for tick in 0..3 {
            let players = bench.step(tick);
            let (pairs, drawn) = (rules.next(&bench, &players).pairs, bench.drawn(EACH));
            assert!(drawn.keys().all(|pair| pairs.contains(pair)), "{interest}");
            for pair in pairs {
                let mean = (EACH * players.iter().find(|player| player.id == pair[0]).unwrap().sends) as f64;
                if mean > 0.0 {
                    squares += (drawn.get(&pair).map_or(0.0, |&times| times as f64) - mean).powi(2) / mean;
                    freedom += 1.0;
                }
            }
        }
        assert!(squares <= freedom + 4.0 * (2.0 * freedom).sqrt(), "{interest}: {squares} for {freedom}");
    }
}

#[test]
fn sampled_changes_and_waste_are_close_to_brute_force() {
    for (interest, layers) in SCHEMES.iter().zip([1, 2].into_iter().cycle()) {
        // With 200 players only some are sampled, and slots are re-sorted on the way.
        let (mut bench, mut rules) = (Bench::new(&moving(0, interest, 200), layers, false), Rules::default());
        let (mut changes, mut waste, mut deliveries, mut sorts) = ([0.0; 2], [0.0; 2], 0.0, 0);
        let range_m = if let Interest::DynamicLists(lists) = &bench.interest { lists.radius_m } else { 50.0 };
        let range_m =
            if interest.starts_with("Falloff") || interest.starts_with("Aura") { 70.0 } else { range_m };
        for tick in 0..if interest.starts_with("Radius") { 400 } else { 40 } {
            let players = bench.step(tick);
            let expected = rules.next(&bench, &players);
            sorts += u32::from(tick > 0 && !bench.world.edits().order.is_empty());
            changes = [
                changes[0] + bench.read(SUBSCRIPTION_CHANGES_PER_S) / TICK_HZ,
                changes[1] + expected.changes as f64,
            ];
            let by_id: BTreeMap<PlayerId, &Player> =
                players.iter().map(|player| (player.id, player)).collect();
            let far = expected
                .pairs
                .iter()
                .map(|pair| pair.map(|id| by_id[&id]))
                .filter(|[a, b]| rules::squared_m2(a, b) > range_m * range_m);
            deliveries += bench.listener.deliveries() as f64;
            waste[0] += bench.read(OUT_OF_RANGE_SHARE) * bench.listener.deliveries() as f64;
            waste[1] += far.map(|[sender, _]| sender.sends as f64).sum::<f64>();
        }
        assert!(sorts > 0);
        assert!((changes[0] - changes[1]).abs() <= 0.15 * changes[1], "{interest}: {changes:?}");
        assert!((waste[0] - waste[1]).abs() <= 0.03 * deliveries, "{interest}: {waste:?} of {deliveries}");
    }
}

#[test]
fn a_count_made_ahead_equals_a_later_one_whether_or_not_layers_and_gates_then_appear() {
    let fields = "players: (count: 17000), world: (size: PerPlayer(area_m2: 262), cell_radius_m: 60), interest: Radius(radius_m: 50)";
    for forwards in [false, true] {
        let [mut ahead, mut later] = [(); 2].map(|()| Bench::new(fields, 1, forwards));
        ahead.looks_ahead = true;
        for (tick, layers) in (0..).zip([1, 1, 1, 3, 1, 1, 3, 3]) {
            for bench in [&mut ahead, &mut later] {
                (bench.layers, bench.assignment) = (layers, Assignment::default());
                bench.step(tick);
            }
            let [one, other] = [&ahead, &later].map(|bench| {
                let Audiences { audience, copies, heard, .. } = bench.listener.audiences();
                (audience, copies, heard, &bench.traffic.hosts, bench.read(HIDDEN_SHARE))
            });
            assert!(one == other && ahead.listener.deliveries() > 0, "tick {tick}");
        }
    }
}
