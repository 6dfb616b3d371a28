//! Provisioning by response time, after D'Angelo, Ferretti and Marzolla in Ricci's slides.

use serde::{Deserialize, Serialize};

use crate::stats::ratio;
use crate::validate::{Checked, positive, require};

/// The least and the highest load that it plans for. Above the highest, a measurement tells no service time.
const LOADS: [f64; 2] = [0.25, 0.9];
/// One decision gives back at most this share of the pool, or one server.
const MOST_SHRINKING: f64 = 0.1;

/// A band for the mean play time. When a period's mean leaves it, the pool resizes for the band's middle, taking each
/// server for a single queue whose wait grows as 1 / (1 - load). It goes by `players_per_server` only at the start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ResponseTimeScaling {
    /// Below this it shrinks.
    pub low_ms: f64,
    /// Above this it grows.
    pub high_ms: f64,
}

impl Default for ResponseTimeScaling {
    fn default() -> Self {
        Self { low_ms: 50.0, high_ms: 100.0 }
    }
}

/// Sums since the last decision.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Response {
    /// Of answered requests: their number, their play time, and the part of that which is propagation.
    pub answered: f64,
    pub time_s: f64,
    pub propagation_s: f64,
    /// Over ticks: their number, the working servers, and the servers' worth of work that those were offered.
    pub ticks: f64,
    pub servers: f64,
    pub work: f64,
}

impl ResponseTimeScaling {
    pub(super) fn validate(self) -> Checked {
        positive("low_ms", self.low_ms, 1e7)?;
        positive("high_ms", self.high_ms, 1e7)?;
        require(self.low_ms < self.high_ms, "low_ms", || {
            format!("is {}; it must be below high_ms, {}", self.low_ms, self.high_ms)
        })
    }

    /// The capacity to have, in servers, given what it last wanted. `service_s` is its estimate of a request's time at an idle server.
    pub(super) fn wanted(self, wanted: f64, response: &Response, service_s: &mut f64) -> f64 {
        let [servers, work] = [response.servers, response.work].map(|sum| ratio(sum, response.ticks));
        let [time_s, propagation_s] =
            [response.time_s, response.propagation_s].map(|sum| ratio(sum, response.answered));
        let load = ratio(work, servers);
        if load < LOADS[1] && response.answered > 0.0 {
            *service_s = (time_s - propagation_s) * (1.0 - load);
        }
        let allowed_s = (self.low_ms.midpoint(self.high_ms) / 1e3 - propagation_s).max(1e-9);
        let planned = work / (1.0 - *service_s / allowed_s).clamp(LOADS[0], LOADS[1]);
        if time_s > self.high_ms / 1e3 || load > 1.0 {
            planned.max(wanted)
        } else if time_s < self.low_ms / 1e3 && servers > 0.0 {
            planned.max(servers - (MOST_SHRINKING * servers).max(1.0)).min(wanted)
        } else {
            wanted
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_plans_as_worked_by_hand() {
        // Ten servers, and 30 ms of propagation. The band's middle leaves 45 ms for a queue.
        let wanted = |load: f64, time_ms: f64| {
            let response = Response {
                answered: 1.0,
                time_s: time_ms / 1e3,
                propagation_s: 0.03,
                ticks: 1.0,
                servers: 10.0,
                work: 10.0 * load,
            };
            ResponseTimeScaling::default().wanted(10.0, &response, &mut 0.009)
        };
        // 90 ms at a load of 0.8 is a service of 18 ms, which takes 45 ms at 0.6.
        assert!((wanted(0.8, 120.0) - 8.0 / 0.6).abs() < 1e-9);
        assert_eq!(wanted(0.8, 70.0), 10.0);
        assert_eq!(wanted(0.3, 40.0), 9.0);
        // Under overload it goes by the 9 ms that it knew.
        assert!((wanted(1.6, 280.0) - 16.0 / 0.8).abs() < 1e-9);
    }
}
