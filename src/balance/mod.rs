//! Load-balancing policies: each reads a [`LoadView`](crate::hosting::LoadView) and returns a plan.

mod balancer;
mod borders;
mod bound;
pub(crate) mod command;
mod cuts;
mod draft;
mod groups;
mod overload;
mod policies;
mod policy;
pub(crate) mod ranges;
mod recovery;
mod yardstick;

pub use balancer::{Applicant, Balancer, Ownership, PolicyFailure, Vacancies};
pub(crate) use bound::Bound;
pub(crate) use cuts::bisect;
pub use policies::*;
pub use policy::Policy;
pub(crate) use ranges::Range;
pub(crate) use recovery::{Recovery, Service};
pub(crate) use yardstick::{Fewest, Future};

#[cfg(test)]
mod tests;
