//! What a run measures: the catalogue of metrics, one tick's readings, and their summary.

mod area;
mod bottleneck;
pub(crate) mod catalogue;
mod drift;
mod group;
mod metric;
mod readings;
pub(crate) mod standard;
mod summary;
mod totals;

pub use area::AreaService;
pub use bottleneck::Bottleneck;
pub(crate) use drift::Drift;
pub use drift::Settling;
pub use group::{Group, GroupId};
pub use metric::{Metric, Value, Worse};
pub use readings::Readings;
pub(crate) use standard::Requirement;
pub use standard::{Breach, Standard};
pub use summary::{Limit, Summary};
pub(crate) use totals::Totals;
