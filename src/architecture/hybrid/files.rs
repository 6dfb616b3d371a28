//! Sharing through the super-peer (thesis 4.4.2.2): players publish what they hold, search, and fetch from each other.

use serde::{Deserialize, Serialize};

use super::CENTRAL;
use crate::architecture::deployment::has_come;
use crate::architecture::{DeploymentSpec, TickStart};
use crate::hosting::{Address, Assignment, BYTES_PER_MEGABIT, Host, HostState, Messages, Outbox, RegionId};
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::{FETCH_MEAN_S, FILE_FROM_PEERS_SHARE, FILE_HELD_SHARE};
use crate::random::Purpose;
use crate::validate::{Checked, positive, within};
use crate::world::{NO_SLOT, Slot, World};

const START: Purpose = Purpose::named("start of a download");
/// The most holders in an answer to a search.
const MOST_LISTED: usize = 8;

/// One file, such as a patch, that everyone fetches while playing. It streams at a steady rate in full packets, which
/// share each queue with the game's; those that are lost do not hold it up. The defaults are assumptions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FileSharing {
    /// Its size.
    pub file_bytes: u64,
    /// When it comes out.
    pub release_s: f64,
    /// Each player starts at a random time within this long of that, or of joining.
    pub start_within_s: f64,
    /// Where players get it.
    pub source: FileSource,
    /// The highest rate of one download, on the wire.
    pub mbps: f64,
    /// The most of any link that downloads take.
    pub link_share: f64,
    /// The time until a player searches again, if no holder was free.
    pub retry_s: f64,
    /// One holder in an index.
    pub entry_bytes: u32,
}

/// Where players get a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FileSource {
    /// From the free holder in their region with the fastest uplink. A holder serves one at a time, and a super-peer
    /// none. In a region with no holder, one player gets it from the central server.
    Peers,
    /// All from the central server.
    Centre,
}

impl Default for FileSharing {
    fn default() -> Self {
        Self {
            file_bytes: 2_000_000,
            release_s: 0.0,
            start_within_s: 10.0,
            source: FileSource::Peers,
            mbps: 4.0,
            link_share: 0.5,
            retry_s: 1.0,
            entry_bytes: 16,
        }
    }
}

impl FileSharing {
    pub(super) fn validate(self) -> Checked {
        within("file_bytes", self.file_bytes, 1, 1 << 40)?;
        within("release_s", self.release_s, 0.0, 1e12)?;
        within("start_within_s", self.start_within_s, 0.0, 1e12)?;
        positive("mbps", self.mbps, 1e4)?;
        positive("link_share", self.link_share, 1.0)?;
        positive("retry_s", self.retry_s, 1e9)?;
        within("entry_bytes", self.entry_bytes, 0, 1024)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// It has just joined.
    New,
    /// It looks for a source at this time.
    Due(f64),
    FromCentre,
    FromPeer(Slot),
    /// It is in this region's index.
    Holds(RegionId),
}

#[derive(Clone, Copy)]
struct Fetcher {
    stage: Stage,
    since_s: f64,
    /// The packets that it has had.
    packets: f64,
}

pub(super) struct Downloads {
    settings: FileSharing,
    control_bytes: u64,
    /// One packet's payload and its size on the wire, and the packets in the file.
    payload_bytes: u64,
    wire_bytes: f64,
    packets: f64,
    /// By slot.
    fetchers: Vec<Fetcher>,
}

/// The players' machines in one tick.
#[derive(Clone, Copy)]
struct Swarm<'a> {
    tick: &'a TickStart<'a>,
    assignment: &'a Assignment,
    hosts: &'a [Host],
}

impl Swarm<'_> {
    fn address(&self, slot: usize) -> Address {
        match self.assignment.is_host[slot] {
            true => Address::Host(self.assignment.host[slot]),
            false => Address::Player(self.tick.world.ids()[slot]),
        }
    }

    /// The rate of a player's uplink for 0, and of its downlink for 1.
    fn rate(&self, slot: usize, way: usize) -> f64 {
        let own = &self.tick.platform.classes[usize::from(self.tick.world.classes()[slot])].1;
        let machine = if self.assignment.is_host[slot] {
            &self.hosts[self.assignment.host[slot] as usize].machine
        } else {
            own
        };
        machine.capacity[1 + way]
    }

    fn works(&self, host: RegionId) -> bool {
        self.hosts[host as usize].state == HostState::Working
    }
}

impl Downloads {
    pub(super) fn new(settings: FileSharing, spec: &DeploymentSpec<'_>) -> Self {
        let framing = &spec.platform.framing;
        let packets = settings.file_bytes.div_ceil(framing.most_payload_bytes.min(Outbox::LONG_BYTES));
        let payload_bytes = settings.file_bytes.div_ceil(packets);
        let (control_bytes, wire_bytes) =
            (spec.hosting.control_bytes.into(), framing.wire_bytes(payload_bytes) as f64);
        Self {
            settings,
            control_bytes,
            payload_bytes,
            wire_bytes,
            packets: packets as f64,
            fetchers: Vec::new(),
        }
    }

    pub(super) fn advance(
        &mut self,
        tick: &TickStart<'_>,
        assignment: &Assignment,
        hosts: &[Host],
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        if !has_come(tick.world.time_s(), self.settings.release_s) {
            return;
        }
        let swarm = Swarm { tick, assignment, hosts };
        self.follow(tick.world, assignment);
        self.search(swarm, outbox);
        self.stream(swarm, outbox, readings);
    }

    /// A player whose source has gone, or has become a super-peer, keeps what it has and searches again.
    fn follow(&mut self, world: &World, assignment: &Assignment) {
        let (fresh, now_s) = (Fetcher { stage: Stage::New, since_s: 0.0, packets: 0.0 }, world.time_s());
        let new_slots =
            (!self.fetchers.is_empty() && !world.edits().keeps_slots()).then(|| world.edits().new_slots());
        match new_slots {
            Some(_) => world.edits().apply(&mut self.fetchers, fresh),
            None => self.fetchers.resize(world.len(), fresh),
        }
        for (fetcher, &id) in self.fetchers.iter_mut().zip(world.ids()) {
            match fetcher.stage {
                Stage::New => {
                    fetcher.since_s =
                        now_s + self.settings.start_within_s * START.unit(world.seed(), id.into(), 0);
                    fetcher.stage = Stage::Due(fetcher.since_s);
                }
                Stage::FromPeer(old) => {
                    let source = new_slots.as_ref().map_or(old, |slots| slots[old as usize]);
                    let is_lost = source == NO_SLOT || assignment.is_host[source as usize];
                    fetcher.stage = if is_lost { Stage::Due(now_s) } else { Stage::FromPeer(source) };
                }
                _ => {}
            }
        }
    }

    /// By region: its free holders, the fastest last, and whether it has the file or is getting it from the centre.
    fn indexes(&self, swarm: Swarm<'_>) -> Vec<(Vec<usize>, bool)> {
        let (mut indexes, mut is_busy) =
            (vec![(Vec::new(), false); swarm.hosts.len()], vec![false; self.fetchers.len()]);
        for fetcher in &self.fetchers {
            if let Stage::FromPeer(source) = fetcher.stage {
                is_busy[source as usize] = true;
            }
        }
        for (slot, fetcher) in
            self.fetchers.iter().enumerate().filter(|(slot, _)| !swarm.assignment.is_host[*slot])
        {
            let (index, holds) = (
                &mut indexes[swarm.assignment.host[slot] as usize],
                matches!(fetcher.stage, Stage::Holds(_)),
            );
            index.0.extend((holds && !is_busy[slot]).then_some(slot));
            index.1 |= holds || fetcher.stage == Stage::FromCentre;
        }
        indexes
            .iter_mut()
            .for_each(|index| index.0.sort_by(|&a, &b| swarm.rate(a, 0).total_cmp(&swarm.rate(b, 0))));
        indexes
    }

    fn search(&mut self, swarm: Swarm<'_>, outbox: &mut Outbox) {
        let (FileSharing { source, retry_s, entry_bytes, .. }, now_s) =
            (self.settings, swarm.tick.world.time_s());
        let is_due =
            |slot: &usize| matches!(self.fetchers[*slot].stage, Stage::Due(at_s) if has_come(now_s, at_s));
        let due: Vec<usize> = (0..self.fetchers.len()).filter(is_due).collect();
        let mut indexes =
            if due.is_empty() || source == FileSource::Centre { Vec::new() } else { self.indexes(swarm) };
        for slot in due {
            let (own, region, mut stage) =
                (swarm.address(slot), swarm.assignment.host[slot], Stage::FromCentre);
            let mut chain = outbox.from(own);
            if let Some((free, is_seeded)) = indexes.get_mut(region as usize) {
                stage = Stage::Due(now_s + retry_s);
                if swarm.works(region) {
                    let answer_bytes =
                        self.control_bytes + free.len().min(MOST_LISTED) as u64 * u64::from(entry_bytes);
                    chain.to(Address::Host(region), self.control_bytes).to(own, answer_bytes);
                    match free.pop() {
                        Some(holder) => stage = Stage::FromPeer(holder as Slot),
                        None if !*is_seeded => {
                            (stage, *is_seeded) = (Stage::FromCentre, !swarm.assignment.is_host[slot])
                        }
                        None => {}
                    }
                }
            }
            match stage {
                Stage::FromPeer(holder) => _ = chain.to(swarm.address(holder as usize), self.control_bytes),
                Stage::FromCentre => _ = chain.to(Address::Host(CENTRAL), self.control_bytes),
                _ => {}
            }
            self.fetchers[slot].stage = stage;
        }
    }

    fn stream(&mut self, swarm: Swarm<'_>, outbox: &mut Outbox, readings: &mut Readings) {
        let (FileSharing { source, mbps, link_share, entry_bytes, .. }, world) =
            (self.settings, swarm.tick.world);
        let from_centre = self.fetchers.iter().filter(|it| it.stage == Stage::FromCentre).count();
        let centre_rate = swarm.hosts[CENTRAL as usize].machine.capacity[1] * f64::from(swarm.works(CENTRAL))
            / from_centre.max(1) as f64;
        let (mut sent, mut holders) = ([0; 2], 0.0);
        for (slot, fetcher) in self.fetchers.iter_mut().enumerate() {
            let (own, region) = (swarm.address(slot), swarm.assignment.host[slot]);
            let peer = match fetcher.stage {
                Stage::FromPeer(peer) => Some(peer as usize),
                Stage::FromCentre => None,
                Stage::Holds(indexed) => {
                    holders += 1.0;
                    if indexed != region && source == FileSource::Peers {
                        outbox
                            .from(own)
                            .to(Address::Host(region), self.control_bytes + u64::from(entry_bytes))
                            .to(own, self.control_bytes);
                        fetcher.stage = Stage::Holds(region);
                    }
                    continue;
                }
                Stage::New | Stage::Due(_) => continue,
            };
            let rate =
                peer.map_or(centre_rate, |peer| swarm.rate(peer, 0)).min(swarm.rate(slot, 1)) * link_share;
            let (before, packets_hz) =
                (fetcher.packets, rate.min(mbps * BYTES_PER_MEGABIT) / self.wire_bytes);
            fetcher.packets = (before + packets_hz / world.tick_hz()).min(self.packets);
            let packets = Messages::of(fetcher.packets as u64 - before as u64, self.payload_bytes);
            outbox.send_many(
                peer.map_or(Address::Host(CENTRAL), |peer| swarm.address(peer)),
                own,
                packets.count,
                self.payload_bytes,
            );
            outbox.streams.resize(world.len(), Default::default());
            peer.into_iter().for_each(|peer| outbox.streams[peer][0] += packets);
            outbox.streams[slot][1] += packets.times((!swarm.assignment.is_host[slot]).into());
            sent[usize::from(peer.is_some())] += packets.count;
            if fetcher.packets == self.packets {
                // It publishes in the next tick, since the central server is no region.
                fetcher.stage = Stage::Holds(CENTRAL);
                readings.ratio(
                    FETCH_MEAN_S,
                    world.time_s() + (self.packets - before) / packets_hz - fetcher.since_s,
                    1.0,
                );
            }
        }
        readings.ratio(FILE_HELD_SHARE, holders, world.len() as f64);
        readings.ratio(FILE_FROM_PEERS_SHARE, sent[1] as f64, (sent[0] + sent[1]) as f64);
    }
}
