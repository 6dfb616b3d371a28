//! What broke in a run, in plain words.

use super::page::Claim;
use super::tone::Tone;
use super::words::{self, Quantity, counted};
use crate::architecture::Layout;
use crate::experiment::{Replay, Sign};
use crate::metrics::{Bottleneck, Limit, Standard, Summary};
use crate::stats::{percent, rounded};

/// More failures are left to the replay.
const MOST_FAILURES: usize = 3;

pub(super) struct Diagnosis<'a> {
    pub summary: &'a Summary,
    pub replay: Option<&'a Replay>,
    pub layout: Layout,
    pub warmup_s: f64,
    /// The rate that the servers' loops aim for, if they have any.
    pub aim_hz: Option<f64>,
}

fn place([x, y]: [f64; 2]) -> String {
    format!("({}, {}) m", rounded(x.round()), rounded(y.round()))
}

impl Diagnosis<'_> {
    /// The first claim leads.
    pub fn claims(&self) -> (Vec<Claim>, Tone) {
        let (summary, all) = (self.summary, &self.summary.bottlenecks);
        let falls_short = !Standard::default().shortfalls(|name| summary.metric(name)).is_empty();
        let mut claims = Vec::new();
        if let Some((first, worst)) = all.first().zip(Bottleneck::worst(all)) {
            let (is_same, start) = (first == worst, self.when(first.saturated_at_s));
            let lead = match is_same {
                true => format!("The {} saturated {start}, and {}", self.name(worst), self.peak(worst)),
                false => format!("The {} broke worst: it {}", self.name(worst), self.peak(worst)),
            };
            claims.push(shown(lead, worst, worst.peaked_at_s));
            let earlier = format!("The {} broke first, {start}, and {}", self.name(first), self.peak(first));
            claims.extend((!is_same).then(|| shown(earlier, first, first.saturated_at_s)));
            claims.push(Claim { text: self.harm(worst, falls_short), chart: "service", ..Claim::default() });
            claims.push(Claim { text: self.relief(worst), ..Claim::default() });
        } else {
            claims.push(Claim { text: self.nearest(falls_short), chart: "utilisation", ..Claim::default() });
            let service =
                self.service(falls_short).map(|text| Claim { text, chart: "service", ..Claim::default() });
            claims.splice(usize::from(!falls_short)..usize::from(!falls_short), service);
        }
        let rates_hz = summary
            .metric("server_tick_hz_mean")
            .zip(self.aim_hz)
            .filter(|(made_hz, aim_hz)| *made_hz < 0.99 * aim_hz);
        if let Some((made_hz, aim_hz)) = rates_hz {
            let text = format!(
                "The server’s loop fell behind: it made {} ticks a second of its {}.",
                rounded(made_hz),
                rounded(aim_hz)
            );
            claims.insert(
                usize::from(!all.is_empty() || falls_short),
                Claim { text, chart: "tick-rate", ..Claim::default() },
            );
        }
        claims.extend(self.failures());
        let is_saturated =
            !all.is_empty() || summary.limit.as_ref().is_some_and(|it| it.saturated_at_s.is_some());
        (claims, Tone::good_if(!is_saturated && !falls_short && rates_hz.is_none()))
    }

    fn name(&self, it: &Bottleneck) -> String {
        words::resource(&it.resource, self.layout == Layout::Peers)
    }

    fn when(&self, time_s: f64) -> String {
        match time_s {
            0.0 => "from the start".into(),
            _ if time_s <= self.warmup_s + 1e-6 => {
                format!("by the end of the warm-up, at {} s", rounded(time_s))
            }
            _ => format!("at {} s", rounded(time_s)),
        }
    }

    fn peak(&self, it: &Bottleneck) -> String {
        let host = it.host.map(|id| match self.layout {
            _ if it.resource.starts_with("proxy") => format!(", on proxy host {id}"),
            _ if it.resource.starts_with("database") => format!(", on database host {id}"),
            _ if it.resource.starts_with("central") => String::new(),
            Layout::OneServer => String::new(),
            Layout::Zones | Layout::Regions => format!(", on the host of {} {id}", words::part(self.layout)),
            layout => format!(", on {} {id}", words::part(layout)),
        });
        let near = if self.layout == Layout::Peers || it.host.is_none() { "at" } else { "busiest around" };
        let spot = it.at_m.map(|at_m| format!(", {near} {}", place(at_m)));
        let (load, time) = (percent(it.utilisation), rounded(it.peaked_at_s));
        format!(
            "peaked at {load} of capacity at {time} s{}{}.",
            host.unwrap_or_default(),
            spot.unwrap_or_default()
        )
    }

    fn service(&self, falls_short: bool) -> Option<String> {
        Standard::service_in_words(|name| self.summary.metric(name)).map(|service| match falls_short {
            true => {
                format!("It fails its players: {service}. Delays cover only the deliveries that arrived.")
            }
            false => format!("Its players have {service}."),
        })
    }

    fn harm(&self, worst: &Bottleneck, falls_short: bool) -> String {
        let ([behind, online], groups) = (worst.players, &self.summary.groups);
        let verb = match worst.resource.split('_').next() {
            Some("login") => "were waiting",
            Some("peer" | "player") => "had a full one of their own",
            _ => "depended on a full one",
        };
        let behind = (behind > 0).then(|| {
            format!(
                "At that peak {} of {} {verb}.",
                rounded(behind as f64),
                counted(online as usize, "player", "players")
            )
        });
        let lost = self.summary.metric("loss_share").unwrap_or(0.0);
        let group = groups.iter().max_by(|a, b| a.1.loss_share.total_cmp(&b.1.loss_share));
        let group =
            group.filter(|(_, it)| it.loss_share > 1.5 * lost && it.loss_share > 0.01).map(|(id, it)| {
                format!(
                    "The players of {id} fared worst, and lost {}.",
                    Quantity("loss_share").show(it.loss_share)
                )
            });
        [behind, self.service(falls_short), group].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn relief(&self, worst: &Bottleneck) -> String {
        let (settings, times) = (
            words::listed(worst.settings.clone()),
            rounded((worst.utilisation * 10.0).ceil().max(11.0) / 10.0),
        );
        let spread = match (worst.resource.split('_').next(), self.layout) {
            (Some("server"), Layout::Shards) => ", or add to architecture.servers",
            (Some("server"), Layout::Fleets) => ", or add servers to architecture.fleets",
            (Some("server"), Layout::Zones) => ", or spread the load with architecture.servers or balancer",
            (Some("proxy"), _) => ", or add to architecture.proxies.servers",
            (Some("database"), _) => ", or add to architecture.database.servers",
            (Some("super"), _) => ", or lower architecture.region_capacity",
            _ => "",
        };
        let others = self.summary.bottlenecks.iter().filter(|it| *it != worst);
        let others = words::listed(others.map(|it| {
            format!("the {} ({}; {})", self.name(it), percent(it.utilisation), it.settings.join(", "))
        }));
        let others = if others.is_empty() { others } else { format!(" Also full: {others}.") };
        format!("To relieve it, raise {settings} by a factor of {times} or more{spread}.{others}")
    }

    /// Where nothing filled, or release 0.1.0 kept only the first that did.
    fn nearest(&self, falls_short: bool) -> String {
        let mut text = match &self.summary.limit {
            Some(Limit { resource, utilisation, saturated_at_s, .. }) => {
                let (name, load) =
                    (words::resource(resource, self.layout == Layout::Peers), percent(*utilisation));
                let after = if self.warmup_s > 0.0 { " after the warm-up" } else { "" };
                match saturated_at_s {
                    Some(time_s) => format!(
                        "The {name} saturated {}, and peaked at {load} of capacity.",
                        self.when(*time_s)
                    ),
                    None if falls_short => format!(
                        "The busiest resource is the {name}, which peaked at {load} of capacity{after}."
                    ),
                    None => format!(
                        "Nothing saturated: the nearest limit is the {name}, which peaked at {load} of capacity{after}."
                    ),
                }
            }
            None if falls_short => "Nothing carried any load.".into(),
            None => "Nothing saturated, since nothing carried any load.".into(),
        };
        if self.summary.metric("deliveries") == Some(0.0) && !falls_short {
            text += " No update had anybody to hear it.";
        }
        text
    }

    /// Of dedicated servers.
    fn failures(&self) -> Vec<Claim> {
        let Some(replay) = self.replay else { return Vec::new() };
        let marks = replay.frames.iter().flat_map(|frame| {
            frame.marks.iter().filter(|mark| mark.0 == Sign::Failure && frame.down.contains(&mark.1))
        });
        let claim = |mark: &crate::experiment::Mark| {
            let at_m =
                [f64::from(mark.2) * replay.size_m[0] / 1e3, f64::from(mark.3) * replay.size_m[1] / 1e3];
            let at_m = words::has_places(self.layout).then_some(at_m);
            let spot = at_m.map(|at_m| format!(", around {}", place(at_m))).unwrap_or_default();
            Some(Claim {
                text: format!("Server {} failed at {} s{spot}.", mark.1, rounded(mark.4?)),
                chart: "service",
                time_s: mark.4,
                at_m,
            })
        };
        marks.filter_map(claim).take(MOST_FAILURES).collect()
    }
}

fn shown(text: String, it: &Bottleneck, time_s: f64) -> Claim {
    let chart = match it.resource.split('_').next() {
        Some("login" | "player") => "service",
        Some("proxy" | "database" | "shared") => "resources",
        _ => "utilisation",
    };
    Claim { text, chart, time_s: Some(time_s), at_m: it.at_m.filter(|_| time_s == it.peaked_at_s) }
}
