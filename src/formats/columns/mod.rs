//! Reads a whole column as measures or as times, in the unit that the file states.

pub mod clock;
mod duplicates;
pub mod measure;
pub mod restarts;
pub mod series;
mod time_unit;
pub mod times;

pub use duplicates::Duplicates;
pub use times::ShortTimes;
