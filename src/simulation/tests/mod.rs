//! Tests that look between the stages of a tick.

mod short_cuts;
mod toy;
