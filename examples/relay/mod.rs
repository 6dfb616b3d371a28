//! The ns-3 relay experiment as ordinary scenarios. The example, the tests and the benchmarks share it.

use std::error::Error;
use std::path::Path;

use hexpeer::metrics::Metric;
use hexpeer::network::NetworkModel;
use hexpeer::stats::Histogram;
use hexpeer::{Scenario, Simulation};
use serde::Deserialize;

pub type Outcome<T> = Result<T, Box<dyn Error>>;

/// A row's parameter columns; scripts/ns3/README.md describes them.
#[derive(Clone, Debug, Deserialize)]
pub struct Row {
    pub row: Option<String>,
    layout: Layout,
    mode: Mode,
    pattern: Pattern,
    groups: u32,
    group_size: u32,
    payload_bytes: u32,
    rate_hz: f64,
    host_tick_hz: Option<f64>,
    player_up_bps: f64,
    player_down_bps: f64,
    player_latency_ms: f64,
    player_buffer_bytes: f64,
    host_up_bps: f64,
    host_down_bps: f64,
    host_latency_ms: f64,
    host_buffer_bytes: f64,
    background_bps: f64,
    warmup_s: f64,
    measure_s: f64,
    transport: Option<Transport>,
    player_loss_share: Option<f64>,
    step_from_s: Option<f64>,
    step_until_s: Option<f64>,
    step_background_bps: Option<f64>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Layout {
    Server,
    Peer,
    Mirrors,
    Mesh,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Immediate,
    Batched,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Pattern {
    Periodic,
    Poisson,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Transport {
    Udp,
    Tcp,
}

/// What hexpeer gives for a row. There is no delay if nothing arrives.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    pub mean_ms: Option<f64>,
    pub p99_ms: Option<f64>,
    pub loss_share: Option<f64>,
    pub host_tx_bytes_per_s: Option<f64>,
}

/// Reads a table's rows, as any type whose fields are among its columns.
pub fn read<T: for<'a> Deserialize<'a>>(path: &Path) -> Outcome<Vec<T>> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(path)?;
    Ok(reader.deserialize().collect::<Result<_, _>>()?)
}

impl Row {
    /// The row as a scenario file. Its ticks are a whole fraction of the time measured, and at most 0.1 s long.
    pub fn scenario(&self) -> Outcome<Scenario> {
        let &Self { group_size, payload_bytes, rate_hz, measure_s, pattern, .. } = self;
        let tick_hz = (measure_s * 10.0).ceil() / measure_s;
        let warmup_s = (self.warmup_s * tick_hz - 1e-6).ceil() / tick_hz;
        let (duration_s, players) = (warmup_s + measure_s, u64::from(self.groups) * u64::from(group_size));
        let link = |up_bps: f64, down_bps: f64, latency_ms: f64, buffer_bytes: f64| {
            let (up, down) = (up_bps / 1e6, down_bps / 1e6);
            format!(
                "up_mbps: {up}, down_mbps: {down}, latency_ms: {latency_ms}, buffer_bytes: {buffer_bytes}"
            )
        };
        let host = link(self.host_up_bps, self.host_down_bps, self.host_latency_ms, self.host_buffer_bytes);
        let player =
            link(self.player_up_bps, self.player_down_bps, self.player_latency_ms, self.player_buffer_bytes);
        let player = if matches!(self.layout, Layout::Mesh) { &host } else { &player };
        let loss_share = self.player_loss_share.unwrap_or(0.0);
        let (architecture, hosts, loaded) = match self.layout {
            Layout::Server => ("ClientServer()".into(), "server", "ServerUplinks"),
            Layout::Mirrors => {
                ("Mirrored(servers: Fixed(2), choice: RoundRobin)".into(), "server", "ServerUplinks")
            }
            Layout::Mesh => ("FullMesh(beacon_period_s: None)".into(), "super_peer", "SuperPeerUplinks"),
            Layout::Peer => {
                let hybrid =
                    format!("Hybrid(region_capacity: {group_size}, super_peer_use: None), balancer: Login()");
                (hybrid, "super_peer", "SuperPeerUplinks")
            }
        };
        let interest = match self.layout {
            Layout::Server | Layout::Peer => format!("StaticLists(size: {group_size})"),
            _ if self.groups == 1 => {
                "Radius(radius_m: 1000), world: (size: Fixed(width_m: 100, height_m: 100))".into()
            }
            _ => return Err("mirrors and a mesh must have one group".into()),
        };
        let forwarding = match self.mode {
            Mode::Immediate => "Immediate()".into(),
            Mode::Batched => format!("Batched(tick_hz: {})", self.host_tick_hz.unwrap_or(0.0)),
        };
        // relay.cc puts at most 1,400 bytes in a datagram, and 1,448 in a segment.
        let transport = match self.transport {
            None | Some(Transport::Udp) => "Udp(), mtu_bytes: 1428",
            Some(Transport::Tcp) => "Tcp(recovery: DuplicateAcks), mtu_bytes: 1500",
        };
        let (mbps, shift_s) = (self.background_bps / 1e6, warmup_s - self.warmup_s);
        let step = match (self.step_from_s.unwrap_or(0.0), self.step_until_s, self.step_background_bps) {
            (from_s, Some(until_s), Some(bps)) if until_s != from_s => {
                let [from_s, until_s] = [from_s, until_s].map(|at_s| (at_s + shift_s).max(0.0));
                format!("({from_s}, {}), ({until_s}, {mbps})", bps / 1e6)
            }
            _ => String::new(),
        };
        Ok(Scenario::from_ron(&format!(
            "(
                time: (duration_s: {duration_s}, warmup_s: {warmup_s}, tick_hz: {tick_hz}),
                players: (count: {players}),
                mobility: Static(),
                updates: (payload_bytes: {payload_bytes}, send: {pattern:?}(rate_hz: {rate_hz})),
                interest: {interest},
                architecture: {architecture},
                hosting: (control_bytes: 0, report_bytes: 0, handoff_bytes: 0, replicate_to_clone: false),
                hardware: ({hosts}: ({host}), players: [({player}, loss_share: {loss_share})]),
                network: (
                    transport: {transport},
                    forwarding: {forwarding},
                    link_header_bytes: 2,
                    cpu: (update_us: 0, copy_us: 0),
                    background: [(on: [{loaded}], mbps: {mbps}, schedule: [{step}], packet_bytes: 1000)],
                ),
            )"
        ))?)
    }

    /// Runs the row with several seeds, as ns-3 was, and pools about this many deliveries. The fast network samples
    /// a tenth of them.
    pub fn simulate(&self, model: NetworkModel, deliveries: f64) -> Outcome<Figures> {
        let updates = f64::from(self.groups) * f64::from(self.group_size) * self.rate_hz * self.measure_s;
        let seeds = ((deliveries / updates / f64::from(self.group_size.max(2) - 1)) as u32).clamp(4, 400);
        let mut scenario = self.scenario()?;
        let ticks = scenario.time.ticks().saturating_sub(scenario.time.warmup_ticks()).max(1);
        scenario.network.model = model;
        scenario.network.samples_per_tick =
            Some((deliveries / 10.0 / f64::from(seeds) / ticks as f64).ceil() as u32);
        let delay = Metric::named("delay_mean_ms").ok_or("there is no metric of delay")?;
        let (mut pooled, mut summaries) = (Histogram::default(), Vec::new());
        for seed in 1..=seeds {
            scenario.seed = seed.into();
            let mut simulation = Simulation::new(&scenario)?;
            while simulation.step()?.is_some() {}
            pooled.merge(simulation.histogram(delay));
            summaries.push(simulation.summary());
        }
        let mean = |name: &str| {
            let values: Vec<f64> = summaries.iter().filter_map(|summary| summary.metric(name)).collect();
            (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
        };
        Ok(Figures {
            mean_ms: mean("delay_mean_ms"),
            p99_ms: pooled.quantile(0.99),
            loss_share: mean("loss_share"),
            host_tx_bytes_per_s: mean("host_out_bytes_per_s"),
        })
    }
}
