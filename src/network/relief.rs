//! While the fast network meets a [`Strain`], it hands its traffic to the packet one, if that is affordable.

use std::sync::Arc;

use super::fast::FastNetwork;
use super::ledger::ByteLedger;
use super::load::{Load, Routes};
use super::packets::PacketNetwork;
use super::strain::Strain;
use super::usage::Usage;
use crate::hosting::{Report, Window};
use crate::metrics::Readings;
use crate::platform::Platform;
use crate::world::TimeSettings;

/// The share of deliveries that must meet a strain.
const STRAINED_SHARE: f64 = 0.005;
/// Packets are followed until there has been no strain for this long.
const CALM_S: f64 = 10.0;
/// They are followed from up to this many updates and deliveries a second, and until there are twice as many.
const MOST_MESSAGES_HZ: f64 = 1.5e6;
/// Nothing is known of the traffic before the first tick, but more players than this are sure to make too much.
const MOST_PLAYERS: usize = 200_000;

const FOLLOWED: &str =
    "so for that time the fast network followed every packet, as network.model=Packets does";
const TOO_LARGE: &str = "and the run is too large for the fast network to follow packets, so its delay and loss may be far off; use network.model=Packets";
const FORBIDDEN: &str = "and network.follow_jobs is false, so delay and loss may be far off";

pub(super) struct Relief {
    seed: u64,
    platform: Arc<Platform>,
    time: TimeSettings,
    pub packets: Option<Box<PacketNetwork>>,
    window: Window,
    /// With the past fading: the strained share of deliveries times the time, and the messages.
    sums: [f64; 2],
    messages_hz: f64,
    is_strained: bool,
    strained_at_s: f64,
    /// What must be added to the account of the network in use, to give the whole run's.
    earlier: ByteLedger,
    /// The latest, the first for which packets were followed, and the first for which they could not be.
    strain: Option<Strain>,
    followed: Option<Strain>,
    unfollowed: Option<Strain>,
}

impl Relief {
    pub(super) fn new(seed: u64, platform: &Arc<Platform>, time: &TimeSettings) -> Self {
        let (sums, messages_hz, strained_at_s, earlier, strain, followed, unfollowed) = Default::default();
        let (platform, window, time) = (platform.clone(), Window::new(time.tick_hz), time.clone());
        Self {
            seed,
            platform,
            time,
            packets: None,
            window,
            sums,
            messages_hz,
            is_strained: false,
            strained_at_s,
            earlier,
            strain,
            followed,
            unfollowed,
        }
    }

    /// Whether it may follow packets in the next tick.
    pub(super) fn is_ready(&self, players: usize) -> bool {
        self.packets.is_some()
            || self.platform.settings.follow_jobs
                && (self.is_strained || self.platform.settings.tcp().is_some())
                && self.messages_hz <= MOST_MESSAGES_HZ
                && players <= MOST_PLAYERS
    }

    /// The fast network always runs, to say when packets are needed, and to be ready when they no longer are.
    pub(super) fn carry(
        &mut self,
        fast: &mut FastNetwork,
        load: &Load,
        routes: &Routes,
        report: &mut Report,
        readings: &mut Readings,
    ) -> Usage {
        let (before, now_s, tick_s) = (fast.ledger, load.world.time_s(), 1.0 / self.time.tick_hz);
        let usage = fast.advance(load, routes, report);
        self.window.advance();
        self.messages_hz =
            self.window.add(&mut self.sums[1], (load.deliveries + load.world.updates()) as f64);
        let (share, strain) = fast.strain().unzip();
        self.strain = strain.or(self.strain);
        let is_strained = self.window.add(&mut self.sums[0], share.unwrap_or(0.0) * tick_s) > STRAINED_SHARE;
        let was_strained = std::mem::replace(&mut self.is_strained, is_strained);
        self.strained_at_s = if is_strained { now_s } else { self.strained_at_s };
        if is_strained
            && self.packets.is_none()
            && self.messages_hz <= MOST_MESSAGES_HZ
            && load.outbox.list.is_some()
        {
            let mut packets = Box::new(PacketNetwork::new(self.seed, &self.platform, &self.time, now_s));
            std::mem::swap(packets.groups_mut(), &mut fast.groups);
            self.earlier += ByteLedger { lost: before.lost + before.queued, queued: 0.0, ..before };
            (self.packets, self.followed) = (Some(packets), self.followed.or(self.strain));
        }
        let Some(packets) = &mut self.packets else {
            if was_strained && is_strained && load.world.tick() >= self.time.warmup_ticks() {
                self.unfollowed = self.unfollowed.or(self.strain);
            }
            fast.record(load, report, readings);
            fast.choose_hosts(load);
            return usage;
        };
        let is_over = now_s > self.strained_at_s + CALM_S || self.messages_hz > 2.0 * MOST_MESSAGES_HZ;
        // The databases stay the fast network's, so that no load is left waiting in the other's.
        let loaded = std::mem::take(&mut report.loaded);
        let usage =
            packets.carry(&Load { is_last: load.is_last || is_over, ..*load }, routes, report, readings);
        report.loaded = loaded;
        fast.choose_hosts(load);
        if is_over {
            std::mem::swap(packets.groups_mut(), &mut fast.groups);
            let (ended, ByteLedger { sent, received, lost, queued }) = (packets.ledger(), fast.ledger);
            self.earlier += ByteLedger { lost: ended.lost + ended.queued, queued: 0.0, ..ended };
            self.earlier += ByteLedger { sent: queued - sent, received: -received, lost: -lost, queued: 0.0 };
            self.packets = None;
        }
        usage
    }

    pub(super) fn ledger(&self, fast: &FastNetwork) -> ByteLedger {
        let mut ledger = self.packets.as_ref().map_or(fast.ledger, |packets| packets.ledger());
        ledger += self.earlier;
        ledger
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let note = |(strain, then): (Option<Strain>, &str)| Some(format!("{}, {then}", strain?.in_words()));
        let why_not = if self.platform.settings.follow_jobs { TOO_LARGE } else { FORBIDDEN };
        [(self.followed, FOLLOWED), (self.unfollowed, why_not)].into_iter().filter_map(note)
    }
}
