//! The parts of a delivery's delay.

use crate::metrics::Metric;
use crate::metrics::catalogue::network::*;

/// Where a delivery's time goes.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Propagation,
    TickWait,
    Cpu,
    Uplink,
    Downlink,
    SharedLink,
    Retransmission,
}

impl Part {
    /// In the order of the parts.
    pub(super) const METRICS: [Metric; 7] = [
        DELAY_PROPAGATION_MS,
        DELAY_TICK_WAIT_MS,
        DELAY_CPU_MS,
        DELAY_UPLINK_MS,
        DELAY_DOWNLINK_MS,
        DELAY_SHARED_LINK_MS,
        DELAY_RETRANSMISSION_MS,
    ];
}

/// Where a delay has gone, in the order of the parts.
pub(super) type Parts = [f64; Part::METRICS.len()];
