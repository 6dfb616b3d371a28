//! The built-in policies, one a file. Each settings type names its source and where it departs from it.

mod adaptive;
mod bisection;
mod border_shedding;
mod central;
mod consistent_hashing;
mod fixed;
mod greedy_refine;
mod hilbert;
mod kd_tree;
mod locality;
mod login;
mod metis;
mod microcells;
mod progrega;
mod round_robin;
mod threshold;
mod two_choices;

pub use self::metis::Metis;
pub use adaptive::Adaptive;
pub use bisection::Bisection;
pub use border_shedding::BorderShedding;
pub use central::Central;
pub use consistent_hashing::ConsistentHashing;
pub use fixed::Static;
pub use greedy_refine::GreedyRefine;
pub use hilbert::Hilbert;
pub use kd_tree::KdTree;
pub use locality::Locality;
pub use login::Login;
pub use microcells::Microcells;
pub use progrega::Progrega;
pub use round_robin::{Dealt, RoundRobin, WeightedRoundRobin};
pub use threshold::{Decider, Initiator, Threshold};
pub use two_choices::TwoChoices;
