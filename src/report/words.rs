//! Metrics, units and resources as a reader would say them.

use crate::architecture::Layout;
use crate::experiment::{PointResult, Requirement};
use crate::stats::{Estimate, rounded};

/// Stands for a metric that has no meaning.
pub(super) const NONE: &str = "–";

const TITLES: &[(&str, &str)] = &[
    ("delay_p50_ms", "Median delay"),
    ("delay_p95_ms", "p95 delay"),
    ("delay_p99_ms", "p99 delay"),
    ("delay_mean_ms", "Mean delay"),
    ("delay_propagation_ms", "Latency and jitter"),
    ("delay_tick_wait_ms", "Waiting for a host’s tick"),
    ("delay_cpu_ms", "In CPUs"),
    ("delay_uplink_ms", "On uplinks"),
    ("delay_downlink_ms", "On downlinks"),
    ("delay_shared_link_ms", "On shared links"),
    ("delay_retransmission_ms", "Held up by TCP"),
    ("total_in_bytes_per_s", "Traffic to all machines"),
    ("loss_share", "Lost deliveries"),
    ("served_share", "Served deliveries"),
    ("waiting_share", "Queued players"),
    ("withheld_share", "Withheld updates"),
    ("game_speed_mean", "Game speed"),
    ("hidden_share", "Hidden pairs"),
    ("overloaded_share", "Overloaded players"),
    ("unserved_share", "Unserved players"),
    ("utilisation_peak", "Peak utilisation"),
    ("utilisation_bound", "Lower bound on utilisation"),
    ("imbalance_mean", "Imbalance"),
    ("server_out_bytes_per_s", "Traffic from servers"),
    ("host_out_bytes_per_s", "Traffic from all hosts"),
    ("player_in_bytes_per_s", "Traffic to players"),
    ("host_to_host_bytes_per_s", "Traffic between hosts"),
    ("players_mean", "Players online"),
    ("hosts_mean", "Hosts in use"),
    ("handoffs_walked", "Walked handoffs"),
    ("handoffs_moved", "Moved handoffs"),
    ("deliveries", "Deliveries"),
    ("server_cpu_share", "Server CPU"),
    ("server_tick_ms_mean", "Mean tick time"),
    ("server_tick_ms_p99", "p99 tick time"),
    ("server_tick_hz_mean", "Tick rate"),
    ("staleness_mean_ms", "Staleness"),
    ("seen_error_mean_m", "Seen error"),
    ("recovery_s", "Recovery time"),
    ("cost_usd", "Cost (USD)"),
    ("server_hours", "Server hours"),
    ("play_time_mean_ms", "Round trip to the server"),
    ("within_target_share", "Answered in time"),
    ("spilled_share", "Spilled over"),
    ("players.count", "Players"),
];

/// The ending of a name, the unit that it stands for, and the factor into that unit.
const UNITS: &[(&str, &str, f64)] = &[
    ("_bytes_per_s", "B/s", 1.0),
    ("_per_s", "1/s", 1.0),
    ("_bytes", "B", 1.0),
    ("_share", "%", 100.0),
    ("_mps", "m/s", 1.0),
    ("_mbps", "Mbit/s", 1.0),
    ("_ms", "ms", 1.0),
    ("_hz", "Hz", 1.0),
    ("_m", "m", 1.0),
    ("_s", "s", 1.0),
    ("game_speed_mean", "%", 100.0),
    ("_ms_mean", "ms", 1.0),
    ("_ms_p99", "ms", 1.0),
    ("_hz_mean", "Hz", 1.0),
    ("_us", "µs", 1.0),
    ("_ns", "ns", 1.0),
];

/// A metric or a setting, by its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Quantity<'a>(pub &'a str);

impl<'a> Quantity<'a> {
    pub fn title(self) -> &'a str {
        TITLES.iter().find(|(name, _)| *name == self.0).map_or(self.0, |(_, title)| title)
    }

    /// Its title inside a sentence.
    pub fn phrase(self) -> String {
        if self.title() == self.0 { self.0.into() } else { self.title().to_lowercase() }
    }

    /// The unit that it is shown in, and the factor into that unit.
    pub fn unit(self) -> (&'static str, f64) {
        if self.0.starts_with("utilisation_") {
            return ("%", 100.0);
        }
        UNITS
            .iter()
            .find(|(ending, ..)| self.0.ends_with(ending))
            .map_or(("", 1.0), |&(_, unit, factor)| (unit, factor))
    }

    pub fn axis_label(self) -> String {
        match self.unit().0 {
            "" => self.title().into(),
            unit => format!("{} ({unit})", self.title()),
        }
    }

    pub fn show(self, value: f64) -> String {
        match self.unit() {
            ("B/s", _) => {
                let (number, prefix) = with_prefix(value);
                format!("{number} {prefix}B/s")
            }
            (unit @ ("" | "%"), factor) => rounded(value * factor) + unit,
            (unit, factor) => format!("{} {unit}", rounded(value * factor)),
        }
    }

    /// The unit of a difference. That of two percentages is not a percentage of either.
    pub fn unit_of_change(self) -> &'static str {
        match self.unit().0 {
            "%" => "percentage points",
            unit => unit,
        }
    }

    /// A difference with its sign, and half the width of its interval.
    pub fn show_change(self, change: Estimate) -> String {
        let (unit, factor) = self.unit();
        let (factor, unit) = match unit {
            "%" => (factor, " pt".into()),
            "B/s" => {
                let (size, prefix) = prefix_for(change.mean);
                (1.0 / size, format!(" {prefix}B/s"))
            }
            unit => (factor, format!(" {unit}")),
        };
        let sign = if change.mean < 0.0 { '−' } else { '+' };
        let half = change.half_width.map(|half| format!(" ± {}", rounded(half * factor))).unwrap_or_default();
        format!("{sign}{}{half}{}", rounded(change.mean.abs() * factor), unit.trim_end())
    }
}

/// A figure in thousands, millions and so on, with the SI prefix.
fn with_prefix(value: f64) -> (String, &'static str) {
    let (size, prefix) = prefix_for(value);
    (rounded(value / size), prefix)
}

pub(super) fn prefix_for(value: f64) -> (f64, &'static str) {
    let prefixes = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    prefixes.into_iter().find(|(size, _)| value.abs() >= size * 0.9995).unwrap_or((1.0, ""))
}

pub(super) fn requirement(bound: &Requirement) -> String {
    format!("{} {}", Quantity(bound.metric.name()).phrase(), limit(bound))
}

/// A bound without its metric.
pub(super) fn limit(bound: &Requirement) -> String {
    let relation = [[">", "≥"], ["<", "≤"]][usize::from(bound.is_upper)][usize::from(bound.is_inclusive)];
    format!("{relation} {}", Quantity(bound.metric.name()).show(bound.limit))
}

pub(super) fn exponent(value: f64) -> String {
    // Adding zero drops the sign of a negative one.
    format!("{:.2}", (value * 100.0).round() / 100.0 + 0.0)
}

/// `a, b and c`.
pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<_> = items.into_iter().collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// A name such as `super_peer_cpu` in words. In an overlay every peer hosts, and none is super.
pub(super) fn resource(name: &str, is_overlay: bool) -> String {
    name.replace("super_peer", if is_overlay { "peer" } else { "super-peer" })
        .replace("cpu", "CPU")
        .replace('_', " ")
}

pub(super) fn is_overlay(point: &PointResult) -> bool {
    point.finished().any(|run| run.metric("overlay_upkeep_bytes_per_s").is_some())
}

/// What an architecture calls the players of one host.
pub(super) fn part(layout: Layout) -> &'static str {
    match layout {
        Layout::OneServer => "server",
        Layout::Zones => "zone",
        Layout::Mirrors => "mirror",
        Layout::Shards | Layout::Fleets => "shard",
        Layout::Regions => "region",
        Layout::Peers => "peer",
    }
}

/// Whether those are places on the map.
pub(super) fn has_places(layout: Layout) -> bool {
    matches!(layout, Layout::Zones | Layout::Regions)
}

pub(super) fn p_value(p: f64) -> String {
    if p < 0.001 { "p < 0.001".into() } else { format!("p = {}", rounded(p)) }
}

/// A count with its noun.
pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", rounded(count as f64), if count == 1 { one } else { many })
}
