//! The interest stage: runs a scheme, adds up its counts by host, and samples deliveries.

use fearless_simd::{Simd, dispatch};
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Scene;
use super::audit::audit;
use super::demand::Demand;
use super::nearby::Nearby;
use super::prepared::Prepared;
use super::scheme::{Placing, Scheme};
use super::visible::Sight;
use crate::block::{BLOCK, first_block, for_each_alike, mask, places, prefetch_block, sum_of};
use crate::hosting::{Assignment, Audience, Audiences, Path, Tallied, Tally, Traffic, Update, merge_tallies};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::{DELIVERIES, DUPLICATES, HIDDEN_SHARE};
use crate::random::{Purpose, Stream};
use crate::world::{Slot, World};

const SAMPLE: Purpose = Purpose::named("sampled delivery");
const SHUFFLE: Purpose = Purpose::named("order of sampled deliveries");
/// Slots in one task.
const CHUNK: usize = 1 << 15;
/// Slots whose deliveries are added up together, so that sampling can skip them.
const STEP: usize = BLOCK;
/// Two fields of this width leave room in a word for a step's updates.
const FIELD_BITS: u32 = 21;
/// With fewer slots of a step on the host of the slot before, players are added up one by one.
const LEAST_REPEATS: u32 = 6;

pub(crate) struct Listener {
    seed: u64,
    scheme: Box<dyn Scheme>,
    audiences: Audiences,
    /// The deliveries that each run of [`STEP`] slots sends.
    sent_by_step: Vec<u64>,
    deliveries: u64,
    hidden: u64,
    demand: Demand,
    sight: Option<Sight>,
}

/// One task's sums.
#[derive(Default)]
struct Sums {
    /// Players, updates, deliveries and copies.
    by_host: Tallied<4>,
    /// Players, updates and deliveries, of those that are their own hosts.
    own: Tallied<3>,
    heard: u64,
    most_heard: u64,
}

impl Listener {
    pub(crate) fn new(interest: &Prepared, seed: u64) -> Self {
        Self {
            seed,
            scheme: interest.build(),
            audiences: Audiences::default(),
            sent_by_step: Vec::new(),
            deliveries: 0,
            hidden: 0,
            demand: Demand::new(interest),
            sight: interest.sight(),
        }
    }

    pub(crate) fn audiences(&self) -> &Audiences {
        &self.audiences
    }

    pub(crate) fn into_audiences(self) -> Audiences {
        self.audiences
    }

    /// For peers: the index of those within reach of each other, whether they see each other or not, and its counts.
    pub(crate) fn in_reach(&self) -> Option<(&Nearby, &Audiences)> {
        Some((self.scheme.nearby()?, self.scheme.in_reach().unwrap_or(&self.audiences)))
    }

    /// A player's audience or, if that is larger than `most`, so many draws from it.
    pub(crate) fn some_receivers(
        &self,
        scene: &Scene<'_>,
        sender: Slot,
        most: usize,
        stream: &mut Stream,
    ) -> Vec<Slot> {
        let mut receivers = Vec::new();
        match self.audiences.audience[sender as usize] as usize {
            // A player that waits is in no index.
            0 => {}
            audience if audience <= most => {
                _ = self.scheme.list(scene.world, scene.layer(sender), sender, &mut receivers)
            }
            _ => receivers.extend((0..most).filter_map(|_| self.scheme.receiver(scene, sender, stream))),
        }
        receivers
    }

    /// One of a player's audience, each as likely.
    pub(crate) fn any_receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        scene.playing_layer(sender).and_then(|_| self.scheme.receiver(scene, sender, stream))
    }

    /// Lists who is to hear an update.
    pub(crate) fn list(
        &self,
        world: &World,
        assignment: &Assignment,
        update: &Update,
        audience: &mut Audience,
    ) {
        let (sender, receivers) = (update.sender, &mut audience.receivers);
        receivers.clear();
        audience.reach_m = (!update.is_withheld && assignment.layer_of(sender) != Assignment::WAITING)
            .then(|| self.scheme.list(world, assignment.layer_of(sender), sender, receivers))
            .flatten();
    }

    pub(crate) fn deliveries(&self) -> u64 {
        self.deliveries
    }

    /// Has the players placed, and may count their neighbours meanwhile.
    pub(crate) fn look_ahead(&mut self, world: &World, place: Placing<'_>) {
        self.scheme.look_ahead(world, &mut self.audiences, place);
    }

    /// Works out who hears what, and gives each host its players' updates, deliveries and copies.
    pub(crate) fn listen(&mut self, scene: &Scene<'_>, traffic: &mut Traffic, readings: &mut Readings) {
        self.hidden = self.scheme.hear(scene, &mut self.audiences, traffic, readings);
        self.sight.iter_mut().for_each(|sight| audit(sight, &*self.scheme, scene, &self.audiences, readings));
        self.sent_by_step.resize(scene.world.len().div_ceil(STEP), 0);
        let tasks = self.sent_by_step.par_chunks_mut(CHUNK / STEP).enumerate().with_max_len(1);
        let sums: Vec<Sums> = tasks
            .map(|(task, sent)| dispatch!(scene.level, simd => add_up(simd, scene, &self.audiences, task * CHUNK, sent)))
            .collect();

        if !scene.assignment.all_host {
            charge_hosts(&sums, scene.presence.is_some(), traffic);
        }
        self.deliveries = sums.iter().map(|sums| sums.heard).sum();
        traffic.most_heard = sums.iter().map(|sums| sums.most_heard).max().unwrap_or(0);
        readings.count(DELIVERIES, self.deliveries - self.audiences.duplicates.unwrap_or(0));
        self.audiences.duplicates.into_iter().for_each(|count| readings.count(DUPLICATES, count));
        readings.ratio(HIDDEN_SHARE, self.hidden as f64, self.selected() as f64);
    }

    /// The pairs that interest selects, hidden or not.
    fn selected(&self) -> u64 {
        self.scheme.selected().unwrap_or(self.hidden + self.deliveries)
    }

    /// The deliveries that there would be if no gate held players or updates back. Call it after `listen`.
    pub(crate) fn wanted(&mut self, scene: &Scene<'_>, hosts: usize) -> f64 {
        self.demand.deliveries(scene, &self.audiences, [self.deliveries, self.selected()], hosts)
    }

    /// Fills `paths` with the ends of `wanted` deliveries, one from each equal share of them all, in random order.
    pub(crate) fn sample(&self, scene: &Scene<'_>, wanted: usize, paths: &mut Vec<Path>) {
        let (tick, sends) = (scene.world.tick(), scene.sends());
        paths.resize_with(if self.deliveries == 0 { 0 } else { wanted }, Path::default);
        let mut stream = SHUFFLE.stream(self.seed, 0, tick);
        let (mut step, mut passed) = (0, 0);
        // The step that sends a sampled delivery, and the deliveries of that step before it.
        let locate = |number: usize| {
            let share = (number as f64 + stream.random::<f64>()) / wanted as f64;
            let target = ((share * self.deliveries as f64) as u64).min(self.deliveries - 1);
            while step + 1 < self.sent_by_step.len() && passed + self.sent_by_step[step] <= target {
                (step, passed) = (step + 1, passed + self.sent_by_step[step]);
            }
            (step, target - passed)
        };
        let targets: Vec<(usize, u64)> = (0..paths.len()).map(locate).collect();
        let least_task = if sends.len() > CHUNK { 64 } else { usize::MAX };
        paths.par_iter_mut().enumerate().with_min_len(least_task).for_each(|(number, path)| {
            let ((step, before), mut sent) = (targets[number], 0);
            let sender = (step * STEP..sends.len()).find(|&slot| {
                sent += u64::from(sends[slot]) * u64::from(self.audiences.audience[slot]);
                sent > before
            });
            path.sender = sender.unwrap_or(sends.len() - 1) as Slot;
            let mut stream = SAMPLE.stream(self.seed, number as u64, tick);
            path.receiver = self.scheme.receiver(scene, path.sender, &mut stream).unwrap_or(path.sender);
            let passed = Update::passing(scene.world, scene.assignment, path.sender);
            let nth = stream.random_range(0..sends[path.sender as usize].max(1));
            path.moment_s =
                passed.map(|update| update.moment_s).nth(nth.into()).unwrap_or(scene.world.time_s());
            path.hosts.clear();
            path.lost = false;
        });
        paths.retain(|path| path.receiver != path.sender);
        paths.shuffle(&mut stream);
    }
}

fn charge_hosts(sums: &[Sums], forwards: bool, traffic: &mut Traffic) {
    let by_host = sums.iter().map(|sums| &sums.by_host);
    merge_tallies(&mut traffic.hosts, by_host, |host, [players, updates, deliveries, copies]| {
        host.players += players as u32;
        host.updates_in += updates;
        host.deliveries_out += deliveries;
        host.copies_out += copies;
        host.copies_in -= u64::from(forwards) * updates;
    });
    merge_tallies(
        &mut traffic.hosts,
        sums.iter().map(|sums| &sums.own),
        |host, [players, updates, deliveries]| {
            host.own_players += players as u32;
            host.updates_in -= updates;
            host.updates_own += updates;
            host.deliveries_out -= deliveries;
            host.deliveries_own += deliveries;
        },
    );
}

#[inline(always)]
fn add_up<S: Simd>(
    simd: S,
    scene: &Scene<'_>,
    audiences: &Audiences,
    first: usize,
    sent_by_step: &mut [u64],
) -> Sums {
    let (mut tally, mut own, mut sums) = (Tally::new(), Vec::new(), Sums::default());
    let (assignment, mut heard, mut packed) = (scene.assignment, [0; STEP], [0; STEP]);
    for (first, sent) in (first..).step_by(STEP).zip(sent_by_step) {
        [&audiences.audience, &audiences.copies, &assignment.host]
            .into_iter()
            .for_each(|column| prefetch_block(column, first));
        prefetch_block(scene.sends(), first);
        prefetch_block(&assignment.is_host, first);
        let (sends, audience) =
            (first_block(&scene.sends()[first..]), first_block(&audiences.audience[first..]));
        *sent = (0..STEP).map(|at| u64::from(sends[at]) * u64::from(audience[at])).sum();
        match audiences.heard.is_empty() {
            true => {
                (0..STEP).for_each(|at| heard[at] = u64::from(audience[at]) * u64::from(audiences.sends_each))
            }
            false => heard = first_block(&audiences.heard[first..]),
        }
        sums.heard += heard.iter().sum::<u64>();
        sums.most_heard = heard.iter().fold(sums.most_heard, |most, &heard| most.max(heard));
        if assignment.all_host {
            continue;
        }
        let (hosts, copies) = (
            &assignment.host[first..assignment.host.len().min(first + STEP)],
            first_block(&audiences.copies[first..]),
        );
        // Mostly all three are small, and are added up in one word.
        let mut bits = 0;
        for at in 0..STEP {
            let copied = u64::from(sends[at]) * u64::from(copies[at]);
            packed[at] = u64::from(sends[at]) << (2 * FIELD_BITS) | heard[at] << FIELD_BITS | copied;
            bits |= heard[at] | copied;
        }
        // That pays only where hosts go by place, so that neighbouring slots often share one.
        let repeats: u32 = hosts.iter().zip(&hosts[1..]).map(|(a, b)| u32::from(a == b)).sum();
        if bits < (1 << FIELD_BITS) / STEP as u64 && repeats >= LEAST_REPEATS {
            for_each_alike(
                simd,
                hosts,
                #[inline(always)]
                |host, members| {
                    let (sum, field) = (sum_of(simd, &packed, members), (1 << FIELD_BITS) - 1);
                    let players = members.count_ones().into();
                    tally.add(
                        host,
                        [players, sum >> (2 * FIELD_BITS), sum >> FIELD_BITS & field, sum & field],
                    );
                },
            );
        } else {
            for (at, &host) in hosts.iter().enumerate() {
                let sent = u64::from(sends[at]);
                tally.add(host, [1, sent, heard[at], sent * u64::from(copies[at])]);
            }
        }
        for at in places(mask(&first_block(&assignment.is_host[first..]), |is_host| is_host)) {
            own.push((hosts[at], [1, sends[at].into(), heard[at]]));
        }
    }
    Sums { by_host: tally.finish(), own, ..sums }
}
