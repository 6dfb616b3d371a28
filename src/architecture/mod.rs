//! Architectures: each places players on hosts, routes their updates, and has its regions balanced.

mod deployment;
mod failures;
mod hosting_settings;
mod hybrid;
mod peers;
mod play;
mod regions;
mod router;
mod servers;
mod settings;

pub use deployment::{BalanceError, RegionReport};
pub(crate) use deployment::{
    Blueprint, Deployment, DeploymentSpec, Footprint, Layout, Review, Tick, TickStart,
};
pub(crate) use failures::Outages;
pub use failures::{Failure, FailureAt, FailureScript, RandomFailures};
pub use hosting_settings::{FirstPartition, HostingSettings};
pub use hybrid::*;
pub use peers::*;
pub use play::Play;
pub(crate) use router::Router;
pub use servers::*;
pub use settings::Architecture;
