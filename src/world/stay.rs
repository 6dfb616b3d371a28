//! How long a player stays, and how it leaves.

/// The first tick at which a player is gone, and whether it is a regular, whom another replaces.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stay(u32);

impl Stay {
    pub(super) fn new(end_tick: u64, regular: bool) -> Self {
        Self((end_tick.min(u64::from(u32::MAX >> 1)) as u32) << 1 | u32::from(regular))
    }

    pub(super) fn is_regular(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn is_over(self, tick: u32) -> bool {
        self.0 >> 1 <= tick
    }
}

/// How a player leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    /// A crash or a logout, as `crash_share` has it.
    Usual,
    Crash,
    Logout,
}
