//! Play time: from a client's request to its server's reply.

use rand::RngExt;

use super::stalls::Stalls;
use crate::architecture::deployment::any_moment_s;
use crate::hosting::{Answer, Asked, Assignment, HostId, Placement, Probe, Report, Topic};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{PLAY_TIME_FAIRNESS, PLAY_TIME_MEAN_MS, PLAY_TIME_VARIANCE_MS2};
use crate::random::{Purpose, Stream};
use crate::world::{PlayerId, Slot, World};

const REQUEST: Purpose = Purpose::named("request for play time");

/// What is known of a client as it asks.
#[derive(Clone, Copy)]
pub(super) struct Client {
    pub id: PlayerId,
    pub class: u8,
    /// `None` while it is in a login queue.
    pub server: Option<HostId>,
    /// The players that it stands for.
    pub weight: f64,
    /// Those near enough for their actions to conflict with its own.
    pub rivals: f64,
    stall_s: f64,
}

/// The clients of each tick whose requests are not yet answered.
#[derive(Default)]
pub(super) struct PlayTime(Asked<Vec<Client>>);

impl PlayTime {
    /// Has clients drawn at random make one request each. One that is reconnecting makes it when it is through.
    pub(super) fn ask(
        &mut self,
        (world, placement, stalls): (&World, Placement<'_>, &Stalls),
        requests: usize,
        rivals: impl Fn(Slot, &mut Stream) -> f64,
        probes: &mut Vec<Probe>,
    ) {
        let random = &mut REQUEST.stream(world.seed(), 0, world.tick());
        let request = |_| {
            let slot = random.random_range(0..world.len() as Slot);
            let (at, plays) = (slot as usize, placement.assignment.layer_of(slot) != Assignment::WAITING);
            let (id, server, end) =
                (world.ids()[at], placement.assignment.host[at], placement.connections.host[at]);
            let mut hosts = vec![end, server, end];
            hosts.dedup();
            let mut probe = Probe::round_trip(Topic::PlayTime, slot, hosts, any_moment_s(world, random));
            probe.path.lost = !plays;
            let client = Client {
                id,
                class: world.classes()[at],
                server: plays.then_some(server),
                weight: world.len() as f64 / requests as f64,
                rivals: rivals(slot, random),
                stall_s: stalls.left_s(id, probe.path.moment_s),
            };
            (client, probe)
        };
        let (clients, own) = (0..if world.len() == 0 { 0 } else { requests }).map(request).unzip();
        self.0.ask(clients, own, probes);
    }

    /// Records the requests that a report answers, and gives them. Their delays include any stall.
    pub(super) fn record(&mut self, report: &Report, readings: &mut Readings) -> Vec<(Client, Answer)> {
        let mut replies = Vec::new();
        for (clients, answers) in self.0.answered(report, Topic::PlayTime) {
            let (mut answered, mut squared_weights, mut sum, mut squares) = (0.0, 0.0, 0.0, 0.0);
            for (client, &answer) in clients.into_iter().zip(answers) {
                let (delay_s, survival) = (client.stall_s + answer.delay_s, answer.survival);
                let time_ms = 1e3 * delay_s;
                readings.sample(PLAY_TIME_MEAN_MS, time_ms, client.weight * survival);
                answered += survival;
                squared_weights += survival * survival;
                sum += survival * time_ms;
                squares += survival * time_ms * time_ms;
                replies.push((client, Answer { delay_s, ..answer }));
            }
            // Bessel's correction for weighted samples; it is not positive with fewer than two.
            let freedom = answered - squared_weights / answered;
            if freedom > 1e-9 && sum > 0.0 {
                let mean = sum / answered;
                let variance = (squares - sum * mean).max(0.0) / freedom;
                readings.ratio(PLAY_TIME_VARIANCE_MS2, variance, 1.0);
                readings.ratio(PLAY_TIME_FAIRNESS, mean * mean / (mean * mean + variance), 1.0);
            }
        }
        replies
    }
}
