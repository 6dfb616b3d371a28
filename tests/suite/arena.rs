//! Comparisons of policies: fair scoring, the leaderboard, and policies that are programs.

mod fairness;
mod leaderboard;
#[cfg(unix)]
mod programs;
mod scoring;
mod tuning;

/// A town of 300 players on four servers, of which fixed blocks overload one.
pub const TOWN: &str = "(
    time: (duration_s: 20, warmup_s: 5, tick_hz: 1),
    world: (size: Fixed(width_m: 500, height_m: 500), cell_radius_m: 30),
    players: (count: 300),
    mobility: Hotspots(count: 1, at: [(0.25, 0.25)], share: 0.8, spread_m: 50),
    updates: (payload_bytes: 64, send: Periodic(rate_hz: 10)),
    interest: Radius(radius_m: 40),
    architecture: Zoned(servers: Fixed(4)),
    hardware: (server: (up_mbps: 20)),
    network: (link_header_bytes: 2, samples_per_tick: 16),
)";
