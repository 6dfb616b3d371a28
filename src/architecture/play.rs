//! The scenario's `play` field: how the players' own machines treat time, actions and the rules.

use serde::{Deserialize, Serialize};

use super::{Blueprint, Cheating, Clocks, Judges, Optimistic};
use crate::validate::{Checked, require, under};

/// How the players' own machines treat time, actions and the rules. Each part is off unless given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Play {
    /// With dedicated servers: clients act at once, and the server corrects them.
    pub optimistic: Option<Optimistic>,
    /// Among equal peers: clocks that differ.
    pub clocks: Option<Clocks>,
    /// Among equal peers: some players cheat, and others may check them.
    pub cheating: Option<Cheating>,
}

impl Play {
    /// The servers that it adds to the architecture's, and the setting behind them.
    pub(crate) fn referees(&self, players: u64) -> Option<(u64, &'static str)> {
        let Judges::Referee(referee) = self.cheating?.judges else { return None };
        Some((referee.servers.count(players), "play.cheating.judges.servers"))
    }

    pub(crate) fn validate(&self, architecture: &dyn Blueprint) -> Checked {
        require(self.optimistic.is_none() || architecture.is_pool(), "optimistic", || {
            "needs dedicated servers that host the players, as in ClientServer or Zoned".into()
        })?;
        for (field, is_on) in [("clocks", self.clocks.is_some()), ("cheating", self.cheating.is_some())] {
            require(!is_on || architecture.is_serverless(), field, || {
                "needs an overlay of equal peers, such as FullMesh; elsewhere one host orders and checks the actions".into()
            })?;
        }
        under("optimistic", self.optimistic.map_or(Ok(()), Optimistic::validate))?;
        under("clocks", self.clocks.map_or(Ok(()), Clocks::validate))?;
        under("cheating", self.cheating.map_or(Ok(()), Cheating::validate))
    }
}
