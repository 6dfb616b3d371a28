//! Tests that look between the stages of a tick.

mod entities;
mod short_cuts;
mod toy;
