//! The congestion window, in segments: slow start, and then CUBIC (RFC 9438).

/// RFC 6928.
const FIRST_WINDOW: f64 = 10.0;
/// The share of the window that is kept after a loss.
const KEPT: f64 = 0.7;
/// The curve's scale, in segments over seconds cubed.
const SCALE: f64 = 0.4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Cubic {
    pub window: f64,
    /// Below it, the window doubles in each round trip.
    pub threshold: f64,
    /// The window at the last loss, and when the curve is back there.
    peak: f64,
    peak_s: Option<f64>,
    /// What Reno's window would be.
    reno: f64,
}

impl Cubic {
    pub(super) fn new() -> Self {
        Self { window: FIRST_WINDOW, threshold: f64::INFINITY, peak: 0.0, peak_s: None, reno: 0.0 }
    }

    pub(super) fn grow(&mut self, acknowledged: f64, now_s: f64, round_trip_s: f64) {
        if self.window < self.threshold {
            self.window = (self.window + acknowledged).min(self.threshold);
            return;
        }
        let peak_s = *self.peak_s.get_or_insert_with(|| {
            (self.peak, self.reno) = (self.peak.max(self.window), self.window);
            now_s + libm::cbrt((self.peak - self.window) / SCALE)
        });
        let since_s = now_s + round_trip_s - peak_s;
        let target = (self.peak + SCALE * since_s * since_s * since_s).clamp(self.window, 1.5 * self.window);
        let step = if self.reno < self.peak { 3.0 * (1.0 - KEPT) / (1.0 + KEPT) } else { 1.0 };
        self.reno += step * acknowledged / self.window;
        self.window = (self.window + (target - self.window) * acknowledged / self.window).max(self.reno);
    }

    /// Lowers the threshold after a loss. The sender brings the window down to it.
    pub(super) fn back_off(&mut self) {
        // A flow whose peaks are falling gives way to newcomers.
        self.peak = if self.window < self.peak { self.window * (1.0 + KEPT) / 2.0 } else { self.window };
        (self.threshold, self.peak_s) = ((self.window * KEPT).max(2.0), None);
    }

    /// After a silence, nothing is known of the path.
    pub(super) fn restart(&mut self) {
        (self.window, self.peak_s) = (self.window.min(FIRST_WINDOW), None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_back_at_its_peak_when_the_curve_says() {
        let mut cubic = Cubic { window: 1000.0, ..Cubic::new() };
        cubic.back_off();
        cubic.window = cubic.threshold;
        // The cube root of 300 / 0.4 is 9.09 seconds.
        let mut after_round_trips = |from: u32, to: u32| {
            (from..to).for_each(|nth| cubic.grow(cubic.window, f64::from(nth) * 0.1, 0.1));
            cubic.window
        };
        assert!((after_round_trips(0, 45) - (1000.0 - 0.4 * 4.586_f64.powi(3))).abs() < 0.1);
        assert!((after_round_trips(45, 91) - 1000.0).abs() < 0.1);
        assert!((after_round_trips(91, 141) - 1050.4).abs() < 0.1);
    }
}
