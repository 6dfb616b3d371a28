//! Every policy on made-up views, without the engine.

use super::borders::Borders;
use super::draft::Draft;
use super::*;
use crate::hex::HexGrid;
use crate::hosting::{LoadView, Patch, Region, RegionId};
use crate::random::Purpose;
use crate::validate::Valid;

const DRAWS: Purpose = Purpose::named("balance tests");

/// A crowd on upright stripes, with the pool at the given mean utilisation.
fn crowded(seed: u64, capacities: &[f64], mean: f64) -> LoadView {
    let grid = HexGrid::new([1000.0, 800.0], 30.0).unwrap();
    let spot = [1000.0 * DRAWS.unit(seed, 0, 1), 800.0 * DRAWS.unit(seed, 1, 1)];
    let open: Vec<RegionId> = (0..).zip(capacities).filter(|host| *host.1 > 0.0).map(|host| host.0).collect();
    let mut patches = Vec::new();
    for cell in 0..grid.cells() as u32 {
        let near = libm::exp(-(grid.distance_m(cell, spot) / 200.0).powi(2));
        let players = ((3.0 + 20.0 * near) * DRAWS.unit(seed, cell.into(), 0)) as u32;
        let region = open[grid.column_row(cell)[0] as usize * open.len() / grid.columns() as usize];
        let (updates_per_s, load) = (f64::from(players), f64::from(players) * (0.3 + near));
        let patch = Patch { cell, region, players, updates_per_s, load, border_load: 0.0 };
        patches.extend(std::iter::repeat_n(patch, if near > 0.9 { 2 } else { 1 }));
    }
    let scale = mean * capacities.iter().sum::<f64>() / patches.iter().map(|patch| patch.load).sum::<f64>();
    patches.iter_mut().for_each(|patch| patch.load *= scale);
    let mut view = LoadView::new(grid, capacities.iter().copied(), patches);
    (view.reach_m, view.copy_load) = (Some(40.0), 0.01 * scale);
    view
}

fn peak(view: &LoadView) -> f64 {
    view.regions.iter().map(Region::utilisation).fold(0.0, f64::max)
}

/// Gives the players moved.
fn report(balancer: &mut dyn Balancer, view: &mut LoadView, times: usize) -> u32 {
    let once = |_| {
        (view.time_s, view.measured_at_s) = (view.time_s + 1.0, view.time_s + 1.0);
        let plan = balancer.plan(view).unwrap();
        plan.check(view).unwrap();
        plan.amend(view);
        plan.moves.iter().map(|order| view.patches[order.patch].players).sum::<u32>()
    };
    (0..times).map(once).sum()
}

fn movers() -> Vec<Policy> {
    let moves = |policy: &Policy| {
        policy.start(0).needs_reports() && policy.start(0).ownership() == Ownership::ByPlace
    };
    let mut policies: Vec<_> = Policy::all().into_iter().filter(moves).collect();
    policies.push(Policy::Progrega(Progrega { keep_fraction: false, ..Default::default() }));
    for initiator in [Initiator::Sender, Initiator::Both] {
        policies.push(Policy::Threshold(Threshold { initiator, ..Default::default() }));
    }
    policies
}

#[test]
fn every_moving_policy_ends_an_overload_on_unequal_hosts_and_then_rests() {
    for policy in movers() {
        for seed in 0..4 {
            let mut view = crowded(seed, &[3.0, 1.0, 0.0, 2.0, 1.0, 4.0, 1.0], 0.65);
            assert!(peak(&view) > 1.2);
            let mut balancer = policy.start(seed);
            report(&mut *balancer, &mut view, 30);
            assert!(peak(&view) <= 1.0, "{policy:?}, seed {seed}: {}", peak(&view));
            assert_eq!(report(&mut *balancer, &mut view, 3), 0, "{policy:?}, seed {seed}");
        }
    }
}

#[test]
fn every_moving_policy_puts_a_recovered_host_to_work() {
    let by_neighbours = Threshold { decider: Decider::Neighbours, ..Default::default() };
    for policy in movers().into_iter().chain([Policy::Threshold(by_neighbours)]) {
        let mut view = crowded(1, &[1.0, 1.0, 0.0], 1.1);
        view.regions[2].capacity = 1.0;
        report(&mut *policy.start(0), &mut view, 30);
        assert!(peak(&view) <= 1.0, "{policy:?}: {}", peak(&view));
    }
}

#[test]
fn plans_are_valid_with_one_host_no_host_no_load_or_far_too_much() {
    for policy in Policy::all().into_iter().chain(movers()) {
        policy.validate().unwrap();
        for (capacities, mean) in [(&[1.0][..], 3.0), (&[1.0, 2.0, 0.0], 0.0), (&[1.0; 40], 50.0)] {
            for all_fail in [false, true] {
                let (mut view, mut balancer) = (crowded(2, capacities, mean), policy.start(0));
                view.regions.iter_mut().filter(|_| all_fail).for_each(|region| region.capacity = 0.0);
                let first = balancer.start(&view).unwrap();
                first.check(&view).unwrap_or_else(|error| panic!("{policy:?}: {error}"));
                first.amend(&mut view);
                report(&mut *balancer, &mut view, 2);
            }
        }
    }
}

#[test]
fn central_waits_for_the_upper_threshold_and_sheds_to_the_lower() {
    let central = || Valid(Central { overloaded: 0.9, target: 0.75, ..Default::default() });
    let mut view = crowded(0, &[1.0; 4], 0.5);
    let busiest = view.regions_above(0.0)[0] as usize;
    view.regions.iter_mut().for_each(|region| region.capacity = region.load / 0.3);
    view.regions[busiest].capacity = view.regions[busiest].load / 0.89;
    assert_eq!(report(&mut central(), &mut view, 1), 0);
    view.regions[busiest].capacity = view.regions[busiest].load / 0.91;
    report(&mut central(), &mut view, 1);
    assert!((0.72..=0.75).contains(&peak(&view)), "{}", peak(&view));
}

#[test]
fn the_kd_tree_leaves_the_other_subtree_alone() {
    let (mut view, mut tree) = (crowded(0, &[1.0; 4], 0.5), Policy::KdTree(KdTree::default()).start(0));
    tree.start(&view).unwrap().amend(&mut view);
    view.regions[0].capacity = 0.5;
    let plan = tree.plan(&view).unwrap();
    assert!(!plan.moves.is_empty());
    assert!(plan.moves.iter().all(|order| view.patches[order.patch].region < 2 && order.to < 2));
}

#[test]
fn clusters_keep_their_load_to_themselves() {
    let view = crowded(0, &[1.0; 8], 0.7);
    let plan = Valid(Threshold { decider: Decider::Clusters, ..Default::default() }).plan(&view).unwrap();
    assert!(!plan.moves.is_empty());
    assert!(plan.moves.iter().all(|order| view.patches[order.patch].region / 4 == order.to / 4));
}

#[test]
fn relabelling_finds_the_same_parts_under_other_names() {
    for policy in [Policy::Bisection(Default::default()), Policy::Hilbert(Default::default())] {
        let mut view = crowded(3, &[1.0; 6], 0.7);
        policy.start(0).start(&view).unwrap().amend(&mut view);
        view.patches.iter_mut().for_each(|patch| patch.region = (patch.region + 2) % 6);
        assert_eq!(policy.start(0).start(&view).unwrap().moves, []);
    }
}

fn log_in(policy: Policy, capacities: &[f64], players: u32, can_open: bool) -> Vec<u32> {
    let mut regions: Vec<_> =
        capacities.iter().map(|&capacity| Region { capacity, ..Region::default() }).collect();
    let mut balancer = policy.start(7);
    for id in 0..players {
        let first_with_room = regions.iter().position(Region::has_room).map(|at| at as RegionId);
        let vacancies = Vacancies { regions: &regions, first_with_room, can_open };
        let to = balancer.admit(&Applicant { id, at_m: [0.0; 2] }, &vacancies).unwrap_or_else(|| {
            regions.push(Region { capacity: 10.0, ..Region::default() });
            regions.len() as RegionId - 1
        });
        regions[to as usize].players += 1;
    }
    regions.iter().map(|region| region.players).collect()
}

#[test]
fn logins_are_shared_as_each_policy_promises() {
    let shares = |policy| log_in(policy, &[1000.0, 0.0, 2000.0, 7000.0], 3000, false);
    assert_eq!(shares(Policy::RoundRobin(Default::default())), [1000, 0, 1000, 1000]);
    assert_eq!(shares(Policy::WeightedRoundRobin(Default::default())), [300, 0, 600, 2100]);
    let most = |policy, bounds: [u32; 4]| {
        let got = shares(policy);
        assert!(got.len() == 4 && got.iter().zip(bounds).all(|(got, most)| *got <= most), "{got:?}");
    };
    most(Policy::ConsistentHashing(ConsistentHashing { bound: 1.02 }), [306, 0, 612, 2142]);
    most(Policy::TwoChoices(Default::default()), [305, 0, 605, 2110]);
}

#[test]
fn among_super_peers_a_region_opens_only_when_all_are_full() {
    for policy in
        Policy::all().into_iter().filter(|policy| policy.start(0).ownership() == Ownership::ByPlayer)
    {
        assert_eq!(log_in(policy, &[0.0], 35, true), [0, 10, 10, 10, 5]);
    }
}

#[test]
fn the_border_estimate_matches_copies_counted_from_random_senders() {
    let mut view = crowded(5, &[1.0; 5], 0.5);
    for (at, patch) in view.patches.iter_mut().enumerate().filter(|(at, _)| at % 7 == 0) {
        patch.region = (DRAWS.bits(0, at as u64, 2) % 5) as RegionId;
    }
    let (grid, borders) = (view.grid, Borders::new(&view));
    let copies = |draft: &Draft<'_>, around: u32| {
        let from = |sender: usize| {
            let cell = view.patches[sender].cell;
            let offset = |at: u64, axis: usize| 60.0 * (DRAWS.unit(9, at, axis as u64) - 0.5);
            let spots = (0..1500).map(|at| [0, 1].map(|axis| grid.centre_m(cell)[axis] + offset(at, axis)));
            let spots: Vec<_> = spots.filter(|&spot| grid.distance_m(cell, spot) == 0.0).collect();
            let hosts = |&spot: &[f64; 2]| {
                let reached =
                    grid.disc(cell, 2).flatten().filter(|&cell| grid.distance_m(cell, spot) <= 40.0);
                let hosts = reached
                    .flat_map(|cell| view.patches_in(cell))
                    .fold(0u32, |set, at| set | 1 << draft.owner(at));
                f64::from(hosts.count_ones() - 1)
            };
            spots.iter().map(hosts).sum::<f64>() / spots.len() as f64
        };
        grid.disc(around, 2).flatten().flat_map(|cell| view.patches_in(cell)).map(from).sum::<f64>()
    };
    let crowd = view.patches.windows(2).position(|pair| pair[0].cell == pair[1].cell).unwrap();
    for patch in (0..view.patches.len()).step_by(47).chain([crowd]) {
        let (mut draft, cell) = (Draft::new(&view), view.patches[patch].cell);
        let to = (draft.owner(patch) + 1) % 5;
        let (estimate, before) = (borders.added(&draft, |_| 1.0, patch, to), copies(&draft, cell));
        draft.send(patch, to);
        let counted = copies(&draft, cell) - before;
        assert!((estimate - counted).abs() < 0.5, "patch {patch}: {estimate} against {counted}");
    }
}

#[test]
fn a_policy_with_bad_settings_is_not_built() {
    let policy =
        Policy::Threshold(Threshold { decider: Decider::Clusters, cluster_size: 0, ..Default::default() });
    assert_eq!(policy.build(0).err().map(|invalid| invalid.field), Some("cluster_size".into()));
}
