//! Samples of delay: of deliveries, and of what probes ask about.

use rand::RngExt;
use rayon::prelude::*;

use super::FastNetwork;
use crate::hosting::{Answer, Probe, ProbeKind, Report};
use crate::metrics::Readings;
use crate::metrics::catalogue::network::*;
use crate::network::groups::Member;
use crate::network::load::Load;
use crate::network::part::Part;
use crate::random::Purpose;

const DELIVERY: Purpose = Purpose::named("delivery delay");
const ANSWER: Purpose = Purpose::named("answer to a probe");

impl FastNetwork {
    pub(super) fn walk_samples(&mut self, load: &Load) {
        let (tick, mut trips) = (load.world.tick(), std::mem::take(&mut self.trips));
        let draw = |(at, path)| {
            self.trip(load, path, ProbeKind::Delivery, &mut DELIVERY.stream(self.seed, at as u64, tick))
        };
        load.paths.par_iter().with_min_len(256).enumerate().map(draw).collect_into_vec(&mut trips);
        self.trips = trips;
    }

    /// Records the sampled deliveries' delay, and reports how many arrive.
    pub(super) fn deliver(&mut self, load: &Load, report: &mut Report, readings: &mut Readings) {
        let (Load { world, paths, deliveries, .. }, trips) = (*load, &self.trips);
        let (mut parts_ms, mut arrived) = ([0.0; Part::METRICS.len()], 0.0);
        let each = deliveries as f64 / paths.len().max(1) as f64;
        for trip in trips {
            readings.sample(DELAY_MEAN_MS, trip.delay_s() * 1e3, each * trip.survival);
            parts_ms = std::array::from_fn(|at| parts_ms[at] + trip.parts_s[at] * 1e3 * trip.survival);
            arrived += trip.survival;
        }
        for (metric, sum_ms) in Part::METRICS.into_iter().zip(parts_ms) {
            readings.ratio(metric, each * sum_ms, each * arrived);
        }
        report.lost = each * (paths.len() as f64 - arrived).max(0.0);
        report.arrived = (deliveries as f64 - report.lost).max(0.0);
        let member = |slot| Member {
            area: self.model.platform.player_site(world, slot).area as u16,
            class: world.classes()[slot as usize],
        };
        for (path, trip) in paths.iter().zip(trips).filter(|_| world.tick() >= self.warmup_ticks) {
            self.groups.add(
                [path.sender, path.receiver].map(member),
                trip.delay_s() * 1e3,
                each,
                each * trip.survival,
            );
        }
    }

    /// Answers the tick's probes, if there are any.
    pub(super) fn answer(&self, load: &Load, answers: &mut Vec<Vec<Answer>>) {
        let answer = |(at, probe): (usize, &Probe)| {
            let random = &mut ANSWER.stream(self.seed, at as u64, load.world.tick());
            let trip = self.trip(load, &probe.path, probe.kind, random);
            let (mut delay_s, mut survival) = (trip.delay_s(), trip.survival);
            if probe.kind == ProbeKind::Resent && survival > 0.0 {
                let failures =
                    (1..Probe::MOST_TRIES).take_while(|_| random.random::<f64>() >= survival).count();
                delay_s *= 1.0 + 2.0 * failures as f64;
                survival = 1.0 - libm::pow(1.0 - survival, Probe::MOST_TRIES.into());
            }
            Answer { delay_s, propagation_s: trip.propagation_s(), survival, topic: probe.topic }
        };
        let probes = &load.outbox.probes;
        answers.extend(
            (!probes.is_empty())
                .then(|| probes.par_iter().with_min_len(256).enumerate().map(answer).collect()),
        );
    }
}
