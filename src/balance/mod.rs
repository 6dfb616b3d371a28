//! Load-balancing policies: each reads a [`LoadView`](crate::hosting::LoadView) and returns a plan.

mod balancer;
mod borders;
pub(crate) mod command;
mod cuts;
mod draft;
mod groups;
mod overload;
mod policies;
mod policy;
pub(crate) mod ranges;
mod recovery;
mod scoring;
mod yardstick;

pub use balancer::{Applicant, Balancer, Ownership, PolicyFailure, Vacancies};
pub(crate) use cuts::bisect;
pub use policies::*;
pub use policy::Policy;
pub(crate) use ranges::Range;
pub(crate) use recovery::{Scoring, Service};
pub(crate) use scoring::Bound;
pub(crate) use yardstick::{Fewest, Future};

#[cfg(test)]
mod tests;
