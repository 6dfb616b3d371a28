//! Cloud gaming: a server renders and encodes a picture for each thin client in each of its ticks.

use serde::{Deserialize, Serialize};

use super::{Loop, LoopState, SnapshotSizes};
use crate::hosting::BYTES_PER_MEGABIT;
use crate::validate::{Checked, positive, require, within};

const MOST_FRAME_BYTES: f64 = 1e7;

/// A stream of equal frames to each client. The slower of rendering and encoding sets the pace of a server's frames,
/// and the frame rate falls when it cannot keep up. The defaults are assumptions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Video {
    /// One client's stream at the loop's `tick_hz`, without headers.
    pub mbps: f64,
    /// Rendering one frame.
    pub render_ms: f64,
    /// The frames that `hardware.server` renders at once.
    pub renderers: u32,
    /// Encoding one frame. With `render_ms`, the default makes the 10 ms that Ricci gives for Gaikai.
    pub encode_ms: f64,
    /// The frames that it encodes at once.
    pub encoders: u32,
    /// Decoding and showing one, at the client.
    pub decode_ms: f64,
}

impl Default for Video {
    fn default() -> Self {
        Self { mbps: 5.0, render_ms: 6.0, renderers: 16, encode_ms: 4.0, encoders: 8, decode_ms: 5.0 }
    }
}

impl Video {
    pub(super) fn validate(&self, tick_hz: f64) -> Checked {
        positive("mbps", self.mbps, 1e4)?;
        require(self.mbps * BYTES_PER_MEGABIT / tick_hz <= MOST_FRAME_BYTES, "mbps", || {
            format!("is {}, which at {tick_hz} Hz makes frames of over {MOST_FRAME_BYTES} bytes", self.mbps)
        })?;
        within("render_ms", self.render_ms, 0.0, 1e4)?;
        within("renderers", self.renderers, 1, 1 << 20)?;
        within("encode_ms", self.encode_ms, 0.0, 1e4)?;
        within("encoders", self.encoders, 1, 1 << 20)?;
        within("decode_ms", self.decode_ms, 0.0, 1e4)
    }

    /// The time from one frame to the next that rendering allows `hardware.server`, and that encoding does.
    pub(crate) fn gaps_s(&self) -> [f64; 2] {
        [self.render_ms / f64::from(self.renderers), self.encode_ms / f64::from(self.encoders)]
            .map(|ms| ms / 1e3)
    }

    fn gap_s(&self) -> f64 {
        self.gaps_s().into_iter().fold(0.0, f64::max)
    }
}

impl Loop {
    /// With video, the same loop with frames for snapshots. `cpu_speed` is that of `hardware.server`.
    pub(super) fn with_frames(mut self, cpu_speed: f64) -> Self {
        let (Some(video), Some(snapshot_bytes)) = (self.video, self.frame_bytes()) else { return self };
        // Neither faster nor more cores speed a frame up.
        self.cost.client_us += video.gap_s() * cpu_speed / self.cost.seconds(1.0);
        let sizes =
            SnapshotSizes { snapshot_bytes, delta_bytes: 0.0, full_bytes: 0.0, other_bytes_per_s: 0.0 };
        Self { state: LoopState::Simulated, sizes, budget_bytes: None, ..self }
    }

    pub(crate) fn frame_bytes(&self) -> Option<f64> {
        self.video.map(|video| (video.mbps * BYTES_PER_MEGABIT / self.tick_hz).ceil())
    }

    /// The part of a frame's way through renderer, encoder and decoder that holds up no other frame.
    pub(crate) fn pipeline_s(&self) -> f64 {
        self.video.map_or(0.0, |it| (it.render_ms + it.encode_ms + it.decode_ms) / 1e3 - it.gap_s())
    }
}
