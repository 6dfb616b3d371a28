//! The integration tests, as one binary.

// The platform's maths is an independent check on libm's.
#![allow(clippy::disallowed_methods)]

mod arena;
mod cli;
mod docs;
mod engine;
mod experiments;
mod formats;
mod interest;
mod maps;
mod network;
mod papers;
mod peers;
mod reports;
mod safety;
mod servers;
mod settling;
mod stored;
mod world;
