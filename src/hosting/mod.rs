//! The data that the stages of a tick pass on.

mod hardware;
mod host;
mod load_view;
mod plan;
mod presence;
mod ranking;
mod seats;
mod tally;
mod traffic;

pub(crate) use hardware::BYTES_PER_MEGABIT;
pub use hardware::{Hardware, Link, Server};
pub(crate) use host::{Host, HostId, HostKind, HostReport, HostState, Machine, Prices, Resources, grow};
pub use load_view::{LoadView, Patch, Region, RegionId, RegionState};
pub use plan::{Move, Plan, PlanError};
pub(crate) use presence::Presence;
pub(crate) use ranking::Ranking;
pub(crate) use seats::{Hearing, Seats};
pub(crate) use tally::{Tallied, Tally, merge_tallies};
pub(crate) use traffic::{HostTraffic, Messages, Path, Relaying, Traffic};
