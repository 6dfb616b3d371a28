//! What makes a contest of policies fair: drawn workloads, one cost for all, tuning, and a yardstick.

mod cost;
mod drawn;
mod search;
mod tuning;
mod yardstick;

pub(super) use cost::{HARM_MARGIN, Score};
pub(super) use drawn::{Draw, draw};
pub use tuning::{Tuned, Tuning};
pub use yardstick::{FewestMoves, Yardstick};
