//! What a loop keeps for one client: each entity in its view, and what that client has been told of it.

use super::journey::Item;
use crate::interest::Views;
use crate::network::freshness::Freshness;
use crate::platform::{Loop, LoopState};
use crate::world::{Motion, Slot};

#[derive(Default)]
struct Watched {
    key: u64,
    /// One that has left the view is kept only until its last inputs have been passed on.
    is_in_view: bool,
    is_new: bool,
    /// Its delta, and its full state.
    bytes: [f64; 2],
    /// For one that is no player: how often it changes, and when in its period.
    changes: Option<[f64; 2]>,
    weight: f64,
    priority: f64,
    distance_share: f64,
    sent_s: f64,
    truth: Motion,
    reported: Option<Motion>,
    shown: Option<Motion>,
    /// The inputs that its next state will stand for.
    waiting: Vec<Item>,
}

/// One entity in a snapshot.
pub(super) struct State {
    pub key: u64,
    pub bytes: f64,
    /// `None` for one that has left the view, which takes no room and no work.
    pub motion: Option<Motion>,
    pub inputs: Vec<Item>,
}

#[derive(Default)]
pub(super) struct View {
    /// In the order of their keys.
    watched: Vec<Watched>,
    /// What earlier snapshots took beyond the budget.
    debt_bytes: f64,
    /// Its player is this server's, and in the game.
    pub is_served: bool,
}

impl View {
    /// Brings it to this tick. With `is_known` the client has all of it already, as at the start of a run.
    pub(super) fn follow(&mut self, settings: &Loop, views: &Views<'_>, client: Slot, is_known: bool) {
        let mut listed: Vec<_> =
            views.list(client).into_iter().map(|entity| (views.key(entity), entity)).collect();
        listed.sort_unstable_by_key(|it| it.0);
        let mut old =
            std::mem::replace(&mut self.watched, Vec::with_capacity(listed.len())).into_iter().peekable();
        let gone = |watched: Watched| {
            (!watched.waiting.is_empty()).then_some(Watched { is_in_view: false, ..watched })
        };
        for (key, entity) in listed {
            self.watched.extend(std::iter::from_fn(|| old.next_if(|it| it.key < key)).filter_map(gone));
            let mut it = old.next_if(|it| it.key == key).unwrap_or_default();
            let (herd, distance_m) = (
                entity.kind.checked_sub(1).map(|at| &views.entities.herds[at]),
                views.distance_m(client, entity),
            );
            if !it.is_in_view {
                (it.key, it.is_in_view, it.is_new, it.shown) = (key, true, !is_known, None);
                it.bytes = herd.map_or([settings.sizes.delta_bytes, settings.sizes.full_bytes], |it| {
                    [it.kind.delta_bytes, it.kind.full_bytes]
                });
                (it.changes, it.sent_s) =
                    (herd.map(|herd| [herd.kind.rate_hz, herd.phase(entity.slot)]), views.world.time_s());
            }
            it.weight = settings.weight(herd.map_or(1.0, |herd| herd.kind.importance), distance_m);
            (it.distance_share, it.truth) =
                (distance_m / views.reach_m, views.world_of(entity.kind).motion(entity.slot));
            self.watched.push(it);
        }
        self.watched.extend(old.filter_map(gone));
        self.is_served = true;
    }

    pub(super) fn len(&self) -> usize {
        self.watched.iter().filter(|it| it.is_in_view).count()
    }

    /// Its player has left, or is another server's.
    pub(super) fn close(&mut self) {
        self.watched.retain(|it| !it.waiting.is_empty());
        self.watched.iter_mut().for_each(|it| it.is_in_view = false);
    }

    pub(super) fn is_over(&self) -> bool {
        !self.is_served && self.watched.is_empty()
    }

    /// A player's input has come. It replaces any older one.
    pub(super) fn take(&mut self, key: u64, motion: Motion, input: Item) {
        let at = self.watched.binary_search_by_key(&key, |it| it.key).unwrap_or_else(|at| {
            self.watched.insert(at, Watched { key, ..Watched::default() });
            at
        });
        let it = &mut self.watched[at];
        it.reported = it.reported.filter(|old| old.time_s > motion.time_s).or(Some(motion));
        it.waiting.push(input);
    }

    /// The states of this tick's snapshot.
    pub(super) fn snapshot(&mut self, settings: &Loop, now_s: f64) -> Vec<State> {
        let is_relayed = settings.state == LoopState::Relayed;
        let has_news = |it: &Watched| match it.changes {
            _ if it.is_new || !it.is_in_view => true,
            Some([hz, phase]) => (now_s * hz + phase).floor() > (it.sent_s * hz + phase).floor(),
            None => !is_relayed || !it.waiting.is_empty(),
        };
        self.watched.iter_mut().for_each(|it| it.priority += it.weight);
        let mut due: Vec<&mut Watched> = self.watched.iter_mut().filter(|it| has_news(it)).collect();
        if settings.budget_bytes.is_some() {
            due.sort_by(|a, b| b.is_new.cmp(&a.is_new).then(b.priority.total_cmp(&a.priority)));
        }
        let (mut left_bytes, mut states) =
            (settings.budget_bytes.map_or(f64::MAX, |bytes| bytes - self.debt_bytes), Vec::new());
        for it in due {
            if it.is_in_view && left_bytes <= 1e-9 {
                continue;
            }
            let bytes = if it.is_in_view { it.bytes[usize::from(it.is_new)] } else { 0.0 };
            let motion = it.reported.filter(|_| is_relayed).unwrap_or(it.truth.at(now_s));
            states.push(State {
                key: it.key,
                bytes,
                motion: it.is_in_view.then_some(motion),
                inputs: std::mem::take(&mut it.waiting),
            });
            (it.is_new, it.priority, it.sent_s, left_bytes) = (false, 0.0, now_s, left_bytes - bytes);
        }
        self.debt_bytes = (-left_bytes).max(0.0);
        self.watched.retain(|it| it.is_in_view);
        states
    }

    /// A state has reached the client.
    pub(super) fn show(&mut self, key: u64, motion: Motion) {
        if let Ok(at) = self.watched.binary_search_by_key(&key, |it| it.key) {
            let shown = &mut self.watched[at].shown;
            *shown = shown.filter(|old| old.time_s > motion.time_s).or(Some(motion));
        }
    }

    /// Holds what the client shows now against the truth. Objects that never change are left out.
    pub(super) fn judge(&self, now_s: f64, is_extrapolated: bool, found: &mut Freshness) {
        for it in self.watched.iter().filter(|it| it.is_in_view && it.changes.is_none_or(|[hz, _]| hz > 0.0))
        {
            let Some(state) = it.shown else { continue };
            let shown = if is_extrapolated { state.at(now_s) } else { state };
            found.add(
                it.distance_share,
                now_s - state.time_s,
                shown.distance_m(it.truth.at(now_s).at_m),
                1.0,
            );
        }
    }

    pub(super) fn into_inputs(self) -> impl Iterator<Item = Item> {
        self.watched.into_iter().flat_map(|it| it.waiting)
    }
}
