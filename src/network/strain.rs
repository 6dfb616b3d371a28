//! What no formula of the fast network gets near enough.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strain {
    /// Windows, timeouts and shared segments feed back on one another.
    Tcp,
    /// It depends on that player's own messages.
    PlayerUplink,
    /// What one host's burst leaves room for decides what the next one gets.
    Bursts,
    /// Who waits depends on the bursts in each view.
    Budget,
    /// The reports that are left come at no known rhythm.
    Thinning,
}

impl Strain {
    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Tcp => "TCP met full queues or lossy links",
            Self::PlayerUplink => "players' uplinks were full",
            Self::Bursts => "hosts that batch and copy to each other were overloaded",
            Self::Budget => "what came into view took much of the snapshots' budget",
            Self::Thinning => "an overload rule thinned out the reports that a loop relays",
        }
    }
}
