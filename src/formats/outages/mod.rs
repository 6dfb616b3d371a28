//! Logs of hosts' failures and recoveries.

mod columns;
mod hosts;
mod log;

pub use columns::is_outage_header;
pub use log::{OutageLog, OutageRow, read_outages};
