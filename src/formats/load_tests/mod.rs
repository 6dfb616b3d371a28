//! Tables of load tests: a row for each test, with its settings and what was measured.

mod read;
mod units;

pub use read::ColumnName;
pub(crate) use read::{LoadTest, LoadTests, Role, read_load_tests};
