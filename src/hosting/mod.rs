//! The data that the stages of a tick pass on.

mod assignment;
mod hardware;
mod host;
mod load_view;
mod messages;
mod plan;
mod presence;
mod ranking;
mod report;
mod route;
mod tally;
mod traffic;
mod window;

pub(crate) use assignment::{Assignment, Audiences, Placement};
pub(crate) use hardware::BYTES_PER_MEGABIT;
pub use hardware::{Hardware, Link, Server};
pub(crate) use host::{Host, HostId, HostKind, HostState, Machine, Prices, Resources, grow, with_headroom};
pub use load_view::{LoadView, Patch, Region, RegionId, RegionState};
pub(crate) use messages::{Address, HostMessages, Message, MessageCounts, Messages, Outbox, Transaction};
pub use plan::{Move, Plan, PlanError};
pub(crate) use presence::Presence;
pub(crate) use ranking::Ranking;
pub(crate) use report::{Answer, Asked, Bytes, HostReport, Probe, ProbeKind, Report, Topic, higher};
pub(crate) use route::{Audience, Path, Route, Step, Stop, Update};
pub(crate) use tally::{Tallied, Tally, merge_tallies};
pub(crate) use traffic::{HostTraffic, Relaying, Traffic};

pub(crate) use window::Window;
