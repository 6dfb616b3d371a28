//! One server's loop in closed form: how long its tick takes, and what it sends.

use super::queue::{Ticked, Trains};
use super::stalls;
use crate::interest::Views;
use crate::platform::{Framing, Loop, LoopState};
use crate::stats::ratio;
use crate::world::KINDS;

/// The entities of each kind that a client has in view.
pub(super) type View = [f64; KINDS];

/// What a snapshot needs to know of a kind of entity. The players' sizes are the loop's own.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Kind {
    pub delta_bytes: f64,
    pub full_bytes: f64,
    pub importance: f64,
    /// How often one changes or, for a player, reports.
    pub rate_hz: f64,
    /// The share of a view that is new in a second.
    pub entering_hz: f64,
}

/// All that a loop has to do, and nothing of what that costs.
#[derive(Clone, Debug)]
pub(crate) struct Workload {
    pub(super) framing: Framing,
    pub(super) speed: f64,
    pub(crate) clients: f64,
    /// Those beside players that are awake, and their own cost in microseconds.
    pub(super) entities: [f64; 2],
    /// Inputs and copies a second that come, and the packets and bytes of the copies that leave.
    pub(super) inputs_hz: f64,
    pub(super) copying_hz: [f64; 2],
    /// The reference core's time in a second for control messages and requests.
    pub(super) beside: f64,
    pub(super) is_poisson: bool,
    /// Players first.
    pub(super) kinds: Vec<Kind>,
    /// Of some clients, each standing for as many.
    pub(super) views: Vec<View>,
    /// How far the sizes of snapshots spread around those of the views, as a share.
    pub(super) blur_share: f64,
}

/// One client's snapshot, on average.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Snapshot {
    pub states: f64,
    pub payload_bytes: f64,
    pub packets: f64,
    pub wire_bytes: f64,
    pub variance: f64,
}

/// A kind in a tick of some length: its sizes, and the chances that one in view is new, and that another has changed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chances {
    pub kind: Kind,
    pub entering: f64,
    pub changing: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Cycle {
    /// On average. A single one is the longer of the aim and `full_s` times a factor by chance.
    pub(crate) period_s: f64,
    pub(super) full_s: f64,
    pub(super) factors: Vec<[f64; 2]>,
    /// The work of a tick, and its standard deviation.
    pub(crate) work_s: f64,
    pub(super) spread_s: f64,
    /// From the last input that is read until the first snapshot leaves, and from then until the last does.
    pub(crate) lead_s: f64,
    pub(crate) sending_s: f64,
    /// The share of its CPU that it would take at the rate that it aims for.
    pub(crate) utilisation: f64,
    /// The share that it does take.
    pub(crate) cpu_share: f64,
    pub(super) clients: f64,
    /// The mean client's.
    pub(super) mean: Snapshot,
    pub(super) chances: Vec<Chances>,
    pub(super) is_poisson: bool,
    settings: Loop,
    framing: Framing,
    blur_share: f64,
}

impl Workload {
    /// The same with a few views in place of all, for working it out many times over.
    pub(crate) fn condensed(&self) -> Self {
        let mut views = self.views.clone();
        views.sort_by(|a, b| a.iter().sum::<f64>().total_cmp(&b.iter().sum()));
        let mean = |views: &[View]| {
            std::array::from_fn(|at| views.iter().map(|it| it[at]).sum::<f64>() / views.len() as f64)
        };
        let (all, groups) = (views.len(), views.len().min(4));
        let views = (0..groups).map(|at| mean(&views[at * all / groups..(at + 1) * all / groups])).collect();
        Self { views, blur_share: 0.1, ..self.clone() }
    }
}

/// The mean of `x.ceil()` over a range.
fn mean_ceiling(middle: f64, half: f64) -> f64 {
    let area = |x: f64| {
        let whole = (x as u64) as f64;
        whole * (whole + 1.0) / 2.0 + (whole + 1.0) * (x - whole)
    };
    let half = half.min(middle);
    if half < 1e-4 {
        (middle - 1e-9).ceil().max(1.0)
    } else {
        (area(middle + half) - area(middle - half)) / (2.0 * half)
    }
}

impl Cycle {
    pub(crate) fn of(settings: &Loop, load: &Workload) -> Self {
        Self::slowed(settings, load, 1.0)
    }

    /// With all its work taking `slowness` times as long.
    pub(crate) fn slowed(settings: &Loop, load: &Workload, slowness: f64) -> Self {
        let (cost, aim_s, slowness) = (&settings.cost, 1.0 / settings.tick_hz, slowness / load.speed);
        let reading = (cost.reading_s(load.inputs_hz)
            + cost.sending_s(load.copying_hz[0], load.copying_hz[1]))
            * slowness;
        let taken = reading + load.beside * slowness;
        let simulating_s = cost.simulating_s(load.clients + load.entities[0], load.entities[1]) * slowness;
        let mut cycle = Self {
            period_s: aim_s,
            full_s: 0.0,
            factors: stalls::factors(cost.sigma()),
            cpu_share: 0.0,
            work_s: 0.0,
            spread_s: 0.0,
            lead_s: 0.0,
            sending_s: 0.0,
            utilisation: 0.0,
            clients: load.clients,
            mean: Snapshot::default(),
            chances: Vec::with_capacity(load.kinds.len()),
            is_poisson: load.is_poisson,
            settings: *settings,
            framing: load.framing,
            blur_share: load.blur_share,
        };
        // A longer tick has more inputs to read and more changes to send, which lengthens it again.
        let (mut snapshots_s, mut is_full, sigma) = (0.0, false, cost.sigma());
        for _ in 0..200 {
            cycle.fill(load);
            let Snapshot { states, packets, wire_bytes, .. } = cycle.mean;
            snapshots_s =
                load.clients * (cost.making_s(1.0, states) + cost.sending_s(packets, wire_bytes)) * slowness;
            let own_s = simulating_s + snapshots_s;
            let full_s = (own_s / (1.0 - taken).max(1e-12)).min(own_s + Loop::MOST_READING_S);
            // What is read between ticks can wait for a short one.
            let read_s = (reading * (1.0 - cost.between_share) * cycle.period_s).min(Loop::MOST_READING_S);
            let late_s = if sigma > 0.0 {
                read_s + stalls::moment(1.0, [aim_s - read_s, own_s], sigma)
            } else {
                aim_s
            };
            let period_s = late_s.max(full_s);
            (is_full, cycle.full_s) =
                (full_s >= period_s, stalls::full_s([aim_s, period_s], [own_s, full_s], sigma));
            if (period_s - std::mem::replace(&mut cycle.period_s, period_s)).abs() <= 1e-9 * period_s {
                break;
            }
        }

        let read_s = (taken * cycle.period_s).min(Loop::MOST_READING_S)
            * ratio(reading, taken)
            * (1.0 - cost.between_share);
        cycle.work_s = read_s + simulating_s + snapshots_s;
        (cycle.lead_s, cycle.sending_s) =
            (simulating_s + cost.early_share * snapshots_s, (1.0 - cost.early_share) * snapshots_s);
        cycle.utilisation = taken + (simulating_s + snapshots_s) / aim_s;
        cycle.cpu_share =
            if is_full { 1.0 } else { (taken + (simulating_s + snapshots_s) / cycle.period_s).min(1.0) };
        cycle.spread_s = cycle.spread_s(load, read_s);
        cycle
    }

    /// Ticks differ by how many players have reported.
    fn spread_s(&self, load: &Workload, read_s: f64) -> f64 {
        let (each, Chances { kind, changing, .. }) = (load.kinds[0].rate_hz * self.period_s, self.chances[0]);
        let variance = if load.is_poisson { each } else { each.fract() * (1.0 - each.fract()) };
        let seen = ratio(load.views.iter().map(|view| view[0]).sum(), load.views.len() as f64);
        let cost = &self.settings.cost;
        let sent_s = seen * (cost.making_s(0.0, 1.0) + cost.sending_s(0.0, kind.delta_bytes)) / load.speed;
        ratio(read_s, load.clients * each) * (load.clients * variance).sqrt()
            + sent_s * (load.clients * changing * (1.0 - changing)).sqrt()
    }

    /// Works out the snapshots for the present period.
    fn fill(&mut self, load: &Workload) {
        let (Loop { state, sizes, .. }, mut all) = (self.settings, std::mem::take(&mut self.chances));
        let periods = self.periods();
        let mean = |of: &dyn Fn(f64) -> f64| {
            periods.clone().map(|[chance, period_s]| chance * of(period_s)).sum::<f64>().min(1.0)
        };
        let within = |rate_hz: f64| mean(&|period_s| (rate_hz * period_s).min(1.0));
        all.clear();
        all.extend(load.kinds.iter().map(|&kind| Chances {
            kind,
            entering: within(kind.entering_hz),
            changing: within(kind.rate_hz),
        }));
        let players = &mut all[0];
        (players.kind.delta_bytes, players.kind.full_bytes) = (sizes.delta_bytes, sizes.full_bytes);
        players.changing = match state {
            LoopState::Simulated => 1.0,
            LoopState::Relayed if load.is_poisson => {
                mean(&|period_s| -libm::expm1(-players.kind.rate_hz * period_s))
            }
            LoopState::Relayed => players.changing,
        };
        drop(periods);
        self.chances = all;
        let each = ratio(1.0, load.views.len() as f64);
        self.mean =
            load.views.iter().map(|view| self.snapshot(view)).fold(Snapshot::default(), |sum, it| Snapshot {
                states: sum.states + each * it.states,
                payload_bytes: sum.payload_bytes + each * it.payload_bytes,
                packets: sum.packets + each * it.packets,
                wire_bytes: sum.wire_bytes + each * it.wire_bytes,
                variance: sum.variance + each * it.variance,
            });
    }

    pub(super) fn snapshot(&self, view: &View) -> Snapshot {
        // Each is a number of states, and their bytes.
        let (mut full, mut deltas, mut variance) = ([0.0; 2], [0.0; 2], 0.0);
        for (&count, &Chances { kind, entering, changing }) in view.iter().zip(&self.chances) {
            let (new, changed) = (count * entering, count * (1.0 - entering) * changing);
            full = [full[0] + new, full[1] + new * kind.full_bytes];
            deltas = [deltas[0] + changed, deltas[1] + changed * kind.delta_bytes];
            let more_bytes = kind.full_bytes - changing * kind.delta_bytes;
            variance += new * more_bytes * more_bytes
                + changed * (1.0 - changing) * kind.delta_bytes * kind.delta_bytes;
        }
        let Loop { budget_bytes, sizes, .. } = self.settings;
        let (mut states, mut bytes) = (full[0] + deltas[0], full[1] + deltas[1]);
        if let Some(budget_bytes) = budget_bytes.filter(|&budget_bytes| bytes > budget_bytes) {
            // Those that are new go first.
            states = full[0] * ratio(budget_bytes, full[1]).min(1.0)
                + deltas[0] * ratio((budget_bytes - full[1]).max(0.0), deltas[1]);
            (bytes, variance) = (budget_bytes, 0.0);
        }
        let payload_bytes =
            bytes + sizes.snapshot_bytes + sizes.other_bytes_per_s * self.period_s.min(Loop::LONGEST_S);
        let (room, half_bytes) = (
            self.framing.most_payload_bytes as f64,
            (3.0 * variance).sqrt().max(self.blur_share * payload_bytes),
        );
        let packets = mean_ceiling(payload_bytes / room, half_bytes / room);
        Snapshot {
            states,
            payload_bytes,
            packets,
            wire_bytes: payload_bytes + packets * self.framing.header_bytes as f64,
            variance,
        }
    }

    /// Of all its snapshots, on the wire.
    pub(crate) fn bytes_per_s(&self) -> f64 {
        self.clients * self.mean.wire_bytes / self.period_s
    }

    pub(super) fn packets_hz(&self) -> f64 {
        self.clients * self.mean.packets / self.period_s
    }

    pub(super) fn settings(&self) -> &Loop {
        &self.settings
    }

    /// `copies` of a snapshot in each tick, for a link. Their packets come this far apart.
    pub(super) fn trains(&self, snapshot: &Snapshot, copies: f64, spacing_s: f64) -> Trains {
        let (packets, packet_size) =
            (copies * snapshot.packets, ratio(snapshot.wire_bytes, snapshot.packets));
        let ticked = Ticked { variance: copies * snapshot.variance.max(1.0), dispersion: 1.0 };
        Trains {
            hz: 1.0 / self.period_s,
            packets,
            packet_size,
            spacing_s,
            ticked: Some(ticked),
            ..Trains::default()
        }
    }

    /// The snapshot of one client.
    #[inline]
    pub(super) fn snapshot_of(&self, views: &Views<'_>, slot: usize) -> Snapshot {
        self.snapshot(&views.counts(slot).map(f64::from))
    }

    /// The mean time between two packets of its snapshots.
    #[inline]
    pub(super) fn packet_gap_s(&self) -> f64 {
        ratio(self.sending_s, self.clients * self.mean.packets)
    }
}
