//! Load-balancing policies: each reads a [`LoadView`](crate::hosting::LoadView) and returns a plan.

mod balancer;
mod borders;
mod command;
mod cuts;
mod draft;
mod overload;
mod policies;
mod policy;
mod recovery;
mod scoring;

pub use balancer::{Applicant, Balancer, Ownership, PolicyFailure, Vacancies};
pub use command::{CommandError, PolicyCommand};
pub use policies::*;
pub use policy::Policy;
pub(crate) use recovery::{Scoring, Service};
pub(crate) use scoring::Bound;

#[cfg(test)]
mod tests;
