//! The most that a scenario may ask of the world.

pub const PLAYERS: u64 = 100_000_000;
/// Over a whole run; each takes a 32-bit id.
pub const LOGINS: f64 = 4e9;
/// Keeps tick numbers within 31 bits.
pub const TICKS: u64 = 1_000_000_000;
pub const TIME_S: f64 = 1e9;
pub const SIDE_M: f64 = 1e7;
pub const LEAST_M: f64 = 1e-3;
pub const SPEED_MPS: f64 = 1e5;
pub const PAYLOAD_BYTES: u32 = 1_000_000;
pub const SENDS_A_TICK: f64 = 30_000.0;
/// For one player, on average.
pub const LEGS_A_TICK: f64 = 10_000.0;
/// Events, parts of a mix, quantiles.
pub const LIST: usize = 1_000;
pub const PLACES: u32 = 100_000;

/// Times this close are one time.
pub const SAME_TIME_S: f64 = 1e-6;
