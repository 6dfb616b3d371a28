//! The most that a file may hold. docs/formats.md lists these.

/// After unzipping. It also keeps line numbers within 32 bits.
pub const FILE_BYTES: u64 = 2 << 30;
/// For curves, matrices and outages.
pub const SMALL_FILE_BYTES: u64 = 256 << 20;
/// A pipe has no size to check beforehand, so an endless one must run into its limit soon.
pub const PIPE_BYTES: u64 = 128 << 20;
pub const SAMPLES: usize = 50_000_000;
pub const PLAYERS: usize = 10_000_000;
pub const COLUMNS: usize = 10_000;
pub const LOAD_TESTS: usize = 1_000;
pub const SITES: usize = 4_000;
/// Of a map: 2,048 by 2,048.
pub const TILES: u64 = 1 << 22;
pub const COORDINATE_M: f64 = 1e9;
pub const EXTENT_M: f64 = 1e7;
pub const SPAN_S: f64 = 1e10;
pub const CURVE_PLAYERS: f64 = 1e10;
pub const LATENCY_MS: f64 = 1e6;

/// Times this close are one time.
pub const SAME_TIME_S: f64 = 1e-6;
