//! Both networks against every table measured with ns-3.

#[path = "../../../examples/relay/mod.rs"]
mod relay;

use std::path::Path;

use hexpeer::network::NetworkModel;
use rayon::prelude::*;
use serde::Deserialize;

const TABLES: [(&str, usize); 6] =
    [("relay", 48), ("stress", 8), ("holdout", 14), ("random", 24), ("extended", 24), ("paths", 16)];

#[derive(Deserialize)]
struct Measured {
    row: u32,
    family: String,
    pattern: String,
    transport: Option<String>,
    group_size: f64,
    seeds: f64,
    deliveries: f64,
    mean_ms: f64,
    mean_se_ms: f64,
    p99_pooled_ms: f64,
    p99_se_ms: f64,
    loss_share: f64,
    loss_se: f64,
    host_tx_bytes_per_s: f64,
}

/// Of mean delay, p99 and bytes in percent, and of loss in points.
type Errors = [f64; 4];

impl Measured {
    /// ns-3's own standard errors. That of its bytes is the one of its count of Poisson updates.
    fn noise(&self) -> Errors {
        let updates = self.seeds * self.deliveries / (1.0 - self.loss_share) / (self.group_size - 1.0);
        let bytes = if self.pattern == "poisson" { 1.0 / updates.sqrt() } else { 0.0 };
        [self.mean_se_ms / self.mean_ms, self.p99_se_ms / self.p99_pooled_ms, bytes, self.loss_se]
            .map(|it| 100.0 * it)
    }

    fn errors(&self, ours: relay::Figures) -> Errors {
        let percent = |ours: Option<f64>, theirs: f64| 100.0 * (ours.unwrap() / theirs - 1.0);
        [
            percent(ours.mean_ms, self.mean_ms),
            percent(ours.p99_ms, self.p99_pooled_ms),
            percent(ours.host_tx_bytes_per_s, self.host_tx_bytes_per_s),
            100.0 * (ours.loss_share.unwrap() - self.loss_share),
        ]
    }

    fn is_tcp(&self) -> bool {
        self.transport.as_deref() == Some("tcp")
    }
}

/// Each row must be within its bounds on a short run or, on a long one, within those and two of ns-3's standard errors.
fn check(model: NetworkModel, bounds: impl Fn(&Measured) -> Errors + Sync) {
    let mut cases = Vec::new();
    for (table, rows) in TABLES {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("scripts/ns3/{table}.csv"));
        let measured = relay::read::<Measured>(&path).unwrap();
        assert_eq!(measured.len(), rows);
        cases.extend(relay::read::<relay::Row>(&path).unwrap().into_iter().zip(measured));
    }
    // These meet a fault of ns-3's, and rows 218 to 221 repeat them without it; scripts/ns3/README.md describes it.
    cases.retain(|(_, ns3)| !(207..=210).contains(&ns3.row));
    let miss = |(row, ns3): &(relay::Row, Measured)| {
        let (bounds, noise) = (bounds(ns3), ns3.noise());
        let beyond = |deliveries, widening: f64| {
            let errors = ns3.errors(row.simulate(model, deliveries).unwrap());
            (0..4).any(|at| errors[at].abs() > bounds[at] + widening * noise[at]).then_some(errors)
        };
        let errors = beyond(1e5, 0.0).and_then(|_| beyond(2e6, 2.0))?;
        Some(format!("row {:?}: errors {errors:.1?}, bounds {bounds:?}, noise {noise:.1?}", row.row))
    };
    let misses: Vec<String> = cases.par_iter().filter_map(miss).collect();
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn the_packet_network_matches_ns3() {
    // With random loss, ns-3 sends more again than was lost.
    check(NetworkModel::Packets, |ns3| match ns3.is_tcp() {
        true => [10.0, 15.0, if ns3.family.contains("loss") { 12.0 } else { 1.0 }, 2.0],
        false => [3.0, 5.0, 1.0, 1.0],
    });
}

#[test]
fn the_fast_network_is_as_near_as_the_docs_say() {
    check(NetworkModel::Fast, |ns3| match ns3.row {
        _ if ns3.is_tcp() && ns3.family.contains("overload") => [10.0, 15.0, 2.0, 3.0],
        _ if ns3.is_tcp() => [10.0, 20.0, 12.0, 1.0],
        45 | 101..=108 | 401.. => [7.0, 15.0, 4.0, 3.5],
        _ => [5.0, 10.0, 4.0, 2.0],
    });
}
