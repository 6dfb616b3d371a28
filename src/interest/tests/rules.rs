//! Each scheme's rule, applied to every pair of players.

use std::collections::{BTreeMap, BTreeSet};

use super::{Bench, Player, TICK_HZ};
use crate::hosting::Assignment;
use crate::interest::falloff::PHASE;
use crate::interest::lattice::Lattice;
use crate::interest::{DynamicLists, Interest, Quadtree};
use crate::world::PlayerId;

/// Senders and receivers.
pub(super) type Pairs = BTreeSet<[PlayerId; 2]>;

#[derive(Default)]
pub(super) struct Expected {
    pub pairs: Pairs,
    pub hidden: u64,
    /// Where players choose others in place of hidden ones: the deliveries that there would be without layers.
    pub selected: Option<u64>,
    pub changes: usize,
    /// Their number and their bytes.
    pub lists_sent: [u64; 2],
    /// Where copies go by distance from cells: how far each player's updates reach.
    pub radii_m: Vec<f64>,
}

/// What the rules remember of earlier ticks.
#[derive(Default)]
pub(super) struct Rules {
    subscriptions: Pairs,
    players: BTreeMap<PlayerId, Player>,
    sending_ticks: BTreeMap<PlayerId, u64>,
}

pub(super) fn squared_m2(a: &Player, b: &Player) -> f64 {
    (a.at_m[0] - b.at_m[0]).powi(2) + (a.at_m[1] - b.at_m[1]).powi(2)
}

fn home(player: &Player) -> (u32, u32) {
    (player.host, player.layer)
}

fn nearest<'a>(
    player: &Player,
    others: impl Iterator<Item = &'a Player>,
    most: u32,
    radius_m: f64,
) -> Vec<&'a Player> {
    let mut near: Vec<_> = others
        .filter(|other| other.id != player.id && squared_m2(player, other) <= radius_m * radius_m)
        .collect();
    near.sort_by(|a, b| squared_m2(player, a).total_cmp(&squared_m2(player, b)).then(a.id.cmp(&b.id)));
    near.truncate(most as usize);
    near
}

/// The corner and the side of a player's square, as shares of the world's side.
fn leaf(tree: &Quadtree, everyone: &[Player], player: &Player, world_m: f64) -> ([f64; 2], f64) {
    let mut side = 1.0;
    loop {
        let corner = |it: &Player| it.at_m.map(|at_m| (at_m / world_m / side).floor() * side);
        let inside = everyone.iter().filter(|it| corner(it) == corner(player)).count();
        if inside <= tree.most_players as usize || side * world_m / 2.0 < tree.least_side_m {
            return (corner(player), side);
        }
        side /= 2.0;
    }
}

impl Rules {
    pub(super) fn next(&mut self, bench: &Bench, everyone: &[Player]) -> Expected {
        let (mut expected, grid) = (Expected::default(), bench.world.grid());
        let players: Vec<&Player> =
            everyone.iter().filter(|player| player.layer != Assignment::WAITING).collect();
        let select = |rule: &dyn Fn(&Player, &Player) -> bool| {
            let pairs = players
                .iter()
                .flat_map(|&a| players.iter().map(move |&b| (a, b)))
                .filter(|(a, b)| a.id != b.id && rule(a, b));
            let (heard, hidden): (Vec<_>, Vec<_>) = pairs.partition(|(a, b)| a.layer == b.layer);
            (
                heard.iter().map(|(a, b)| [a.id, b.id]).collect::<Pairs>(),
                hidden.iter().map(|(a, _)| a.sends).sum::<u64>(),
            )
        };
        let mut subscriptions = None;
        (expected.pairs, expected.hidden) = match &bench.interest {
            Interest::Everyone(_) => select(&|_, _| true),
            Interest::OwnRegion(_) => select(&|a, b| a.host == b.host),
            Interest::Radius(radius) => {
                expected.radii_m = vec![radius.radius_m; everyone.len()];
                select(&|a, b| squared_m2(a, b) <= radius.radius_m.powi(2))
            }
            Interest::Visible(visible) => select(&|a, b| {
                squared_m2(a, b) <= visible.radius_m.powi(2)
                    && crate::world::meets_no_wall(bench.world.terrain().unwrap(), a.at_m, b.at_m)
            }),
            Interest::Aura(aura) => select(&|a, b| {
                let [sender, receiver] = [a, b].map(|it| aura.kinds[aura.kind_of(bench.world.seed(), it.id)]);
                squared_m2(a, b) <= (sender.aura_m + receiver.nimbus_m).powi(2)
            }),
            Interest::Quadtree(tree) => {
                let side_m = grid.size_m()[0].max(grid.size_m()[1]);
                let leaves: BTreeMap<_, _> =
                    everyone.iter().map(|it| (it.id, leaf(tree, everyone, it, side_m))).collect();
                select(&|a, b| {
                    let [(a, a_side), (b, b_side)] = [a, b].map(|it| leaves[&it.id]);
                    (0..2).all(|axis| a[axis] <= b[axis] + b_side && b[axis] <= a[axis] + a_side)
                })
            }
            Interest::TileSight(_) | Interest::Triangles(_) => {
                let zones = bench.interest.prepare(&bench.world).unwrap().zones.unwrap();
                let slots: BTreeMap<_, _> = bench.world.ids().iter().copied().zip(0..).collect();
                select(&|a, b| zones.joins(&bench.world, slots[&a.id], slots[&b.id]))
            }
            Interest::HexRings(cells) => select(&|a, b| {
                // Cube coordinates.
                let [[q, r], [p, s]] = [a, b]
                    .map(|player| grid.column_row(player.cell).map(i64::from))
                    .map(|[x, y]| [x - y / 2, y]);
                (q - p).abs().max((r - s).abs()).max((q + r - p - s).abs()) <= cells.rings.into()
            }),
            Interest::Tiles(tiles) => select(&|a, b| {
                let tile = |player: &Player, axis: usize| (player.at_m[axis] / tiles.side_m).floor();
                (0..2).all(|axis| (tile(a, axis) - tile(b, axis)).abs() <= tiles.rings.into())
            }),
            Interest::Falloff(falloff) => {
                let mut radius_m = BTreeMap::new();
                for player in everyone {
                    let turn = self
                        .sending_ticks
                        .entry(player.id)
                        .or_insert(PHASE.bits(bench.world.seed(), player.id.into(), 0) % 6);
                    *turn += u64::from(player.sends > 0);
                    let bands = falloff.bands.iter().filter(|band| turn.is_multiple_of(band.every.into()));
                    radius_m.insert(player.id, bands.map(|band| band.radius_m).fold(0.0, f64::max));
                    expected.radii_m.push(radius_m[&player.id]);
                }
                subscriptions = Some(
                    select(&|a, b| squared_m2(a, b) <= falloff.bands.last().unwrap().radius_m.powi(2)).0,
                );
                select(&|a, b| squared_m2(a, b) <= radius_m[&a.id].powi(2))
            }
            Interest::Nearest(budget) => {
                let (mut pairs, mut hidden, radius_m) = (Pairs::new(), 0, budget.radius_m.unwrap_or(1e9));
                for player in &players {
                    let layer = players.iter().copied().filter(|other| other.layer == player.layer);
                    pairs.extend(
                        nearest(player, layer, budget.count, radius_m)
                            .iter()
                            .map(|other| [other.id, player.id]),
                    );
                    let blind = nearest(player, players.iter().copied(), budget.count, radius_m);
                    *expected.selected.get_or_insert(0) += blind.iter().map(|other| other.sends).sum::<u64>();
                    hidden += blind
                        .iter()
                        .filter(|other| other.layer != player.layer)
                        .map(|other| other.sends)
                        .sum::<u64>();
                }
                (pairs, hidden)
            }
            Interest::DynamicLists(lists) => {
                self.dynamic_lists(lists, bench.world.tick(), &players, &mut expected)
            }
            Interest::StaticLists(lists) => (self.static_lists(lists.size, bench, everyone), 0),
        };
        let subscriptions = subscriptions.unwrap_or_else(|| expected.pairs.clone());
        if bench.world.tick() > 0 {
            expected.changes = subscriptions.symmetric_difference(&self.subscriptions).count();
        }
        self.subscriptions = subscriptions;
        self.players = everyone.iter().map(|player| (player.id, *player)).collect();
        expected
    }

    fn has_stayed(&self, player: &Player) -> bool {
        self.players.get(&player.id).is_some_and(|before| home(before) == home(player))
    }

    fn dynamic_lists(
        &self,
        settings: &DynamicLists,
        tick: u64,
        players: &[&Player],
        expected: &mut Expected,
    ) -> (Pairs, u64) {
        let (mut pairs, mut hidden, period) =
            (Pairs::new(), 0, (settings.refresh_s * TICK_HZ).max(1.0) as u64);
        for player in players {
            let region =
                players.iter().copied().filter(|other| settings.across_regions || other.host == player.host);
            let layer = region.clone().filter(|other| other.layer == player.layer);
            let kept: Pairs = layer
                .clone()
                .map(|other| [player.id, other.id])
                .filter(|pair| self.subscriptions.contains(pair))
                .collect();
            let mut list = kept.clone();
            if !self.has_stayed(player) || (tick + u64::from(player.id)).is_multiple_of(period) {
                list = nearest(player, layer, settings.size, settings.radius_m)
                    .iter()
                    .map(|other| [player.id, other.id])
                    .collect();
            }
            if tick > 0 && (list != kept || !self.has_stayed(player)) {
                let sent = &mut expected.lists_sent;
                *sent = [sent[0] + 1, sent[1] + 8 + 4 * list.len() as u64];
            }
            pairs.extend(list);
            let blind = nearest(player, region, settings.size, settings.radius_m);
            *expected.selected.get_or_insert(0) += player.sends * blind.len() as u64;
            hidden += player.sends * blind.iter().filter(|other| other.layer != player.layer).count() as u64;
        }
        (pairs, hidden)
    }

    /// Who is put on which list is the scheme's choice, so the lists are read from its draws and held to their promises.
    fn static_lists(&self, size: u32, bench: &Bench, players: &[Player]) -> Pairs {
        let (scene, mut stream) = (bench.scene(), super::DRAW.stream(0, 0, 0));
        let mut pairs = Pairs::new();
        for (slot, player) in (0..).zip(players) {
            let drawn = (0..40 * size).filter_map(|_| bench.twin.receiver(&scene, slot, &mut stream));
            pairs.extend(drawn.map(|other| [player.id, players[other as usize].id]));
        }
        let list_of = |player: &Player| -> BTreeSet<PlayerId> {
            pairs.range([player.id, 0]..[player.id + 1, 0]).map(|pair| pair[1]).chain([player.id]).collect()
        };
        for (player, list) in players
            .iter()
            .filter(|player| player.layer != Assignment::WAITING)
            .map(|player| (player, list_of(player)))
        {
            assert!(list.len() <= size as usize);
            for other in players {
                let is_listed = list.contains(&other.id);
                assert!(!is_listed || home(other) == home(player) && list_of(other) == list);
                if other.id != player.id && self.has_stayed(player) && self.has_stayed(other) {
                    assert_eq!(
                        is_listed,
                        self.subscriptions.contains(&[player.id, other.id]),
                        "lists are static"
                    );
                }
                // A new list is opened only when the region's others are full.
                let is_new =
                    || players.iter().all(|member| !list.contains(&member.id) || !self.has_stayed(member));
                if !is_listed && home(other) == home(player) && self.has_stayed(other) && is_new() {
                    assert_eq!(list_of(other).len(), size as usize);
                }
            }
        }
        pairs
    }
}
