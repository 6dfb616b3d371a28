//! A parallel agent-based simulator of massively multiplayer online game architectures.
//!
//! It answers one question: with these players, this architecture and this balancer, what delay, traffic and cost
//! result, and what breaks first? The `hexpeer` command does the usual jobs. Use the library to watch a run tick by
//! tick, to plug in a balancer or a mobility model, or to script experiments.
//!
//! # Run a scenario
//!
//! A [`Scenario`] holds everything that decides a run. Load one from a file or a preset, read it from text, or
//! start from the default. Change it through its fields, or by key as the command line does.
//!
//! ```
//! use hexpeer::{Scenario, Simulation};
//!
//! let mut scenario = Scenario::load("default")?;
//! scenario.players.count = 500;
//! scenario.time.duration_s = 10.0;
//! scenario.set("architecture", "Zoned(servers: Fixed(4))")?;
//!
//! let summary = Simulation::new(&scenario)?.run()?;
//! assert_eq!(summary.metric("hosts_mean"), Some(4.0));
//! println!("p99 delay: {:?} ms", summary.metric("delay_p99_ms"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Watch it tick by tick
//!
//! [`Simulation::step`] gives one tick's metrics. Between steps, you can look at players and regions.
//!
//! ```
//! use hexpeer::metrics::Metric;
//! use hexpeer::{Scenario, Simulation};
//!
//! let scenario = Scenario::from_ron("(players: (count: 300), time: (duration_s: 2, warmup_s: 0))")?;
//! let deliveries = Metric::named("deliveries").ok_or("no such metric")?;
//! let mut simulation = Simulation::new(&scenario)?;
//! while let Some(readings) = simulation.step()? {
//!     println!("{} s: {:?}", readings.time_s(), readings.value(deliveries));
//!     let seated: u32 = simulation.regions().iter().map(|region| region.players).sum();
//!     assert_eq!(seated, 300);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Plug in a balancer
//!
//! A [`Balancer`](balance::Balancer) reads a [`LoadView`](hosting::LoadView) and returns a [`Plan`](hosting::Plan)
//! of patches to move. A patch is the players of one cell in one region. The simulator checks the plan, and charges
//! for every handoff. [`Comparison`](experiment::compare::Comparison) ranks your policy among the built-in ones.
//! A [`MobilityModel`](world::MobilityModel) plugs in the same way.
//!
//! ```
//! use hexpeer::balance::{Balancer, PolicyFailure};
//! use hexpeer::hosting::{LoadView, Plan};
//! use hexpeer::{Scenario, Simulation};
//!
//! /// Gives everything to the first server.
//! struct Hoard;
//!
//! impl Balancer for Hoard {
//!     fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
//!         let mut plan = Plan::default();
//!         for (number, patch) in view.patches.iter().enumerate() {
//!             if patch.region != 0 {
//!                 plan.send(number, 0);
//!             }
//!         }
//!         Ok(plan)
//!     }
//! }
//!
//! let scenario = Scenario::from_ron(
//!     "(players: (count: 300), time: (duration_s: 5, warmup_s: 0), mobility: Static,
//!       architecture: Zoned(servers: Fixed(4)))",
//! )?;
//! let mut simulation = Simulation::builder(&scenario).balancer(Box::new(Hoard)).build()?;
//! while simulation.step()?.is_some() {}
//! assert_eq!(simulation.regions()[0].players, 300);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Run an experiment
//!
//! An [`Experiment`](experiment::Experiment) says what varies. Its runs are stored in a folder, so running it again
//! does only what is missing.
//!
//! ```
//! use hexpeer::Scenario;
//! use hexpeer::experiment::{Experiment, Results, Runner, Sweep};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! let mut experiment = Experiment::new(Scenario::from_ron("(time: (duration_s: 2, warmup_s: 0))")?);
//! experiment.vary("players.count=100,200,400".parse()?);
//! experiment.seeds = 2;
//! Runner::default().run(&Sweep::plan(experiment)?, folder)?;
//!
//! let results = Results::load(folder)?;
//! let players: Vec<_> = results.points.iter().map(|point| point.mean("players_mean")).collect();
//! assert_eq!(players, [Some(100.0), Some(200.0), Some(400.0)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Same seed, same bytes**, at any thread count and vector width. Parallel work uses the current rayon pool.
//! - **Paired worlds.** One seed gives every architecture and balancer the very same players.
//! - **Updates and deliveries are counted exactly.** Delay and loss are estimated from a sample of the deliveries, and
//!   so is some of the traffic of the peer overlays.
//! - **No made-up zeros.** A metric with no meaning in a run is `None`.
//! - **Typed errors.** The library does not print, exit, or panic on input, and has no `unsafe` code.
//!
//! # What is promised
//!
//! The items that this documentation lists keep working, under these paths, in later releases. They are:
//!
//! - [`Scenario`], and every setting that can be reached from its fields;
//! - [`Simulation`], and the two traits that plug into it, [`Balancer`](balance::Balancer) and
//!   [`MobilityModel`](world::MobilityModel);
//! - [`Experiment`](experiment::Experiment), [`Sweep`](experiment::Sweep), [`Runner`](experiment::Runner),
//!   [`Results`](experiment::Results), [`Comparison`](experiment::compare::Comparison) and [`report::write`];
//! - the types in the fields and signatures of those.
//!
//! Settings and reports are `#[non_exhaustive]`: start from `Default`, and assign to fields. Stored scenarios and
//! results keep loading. A corrected model can give other figures, and messages can be reworded.
//!
//! Nothing else is promised. What is hidden from this documentation, `hexpeer::internal` above all, serves the command
//! and the Python package, and can change in any release. Use one of those two for capacity searches, calibration,
//! tuning, checks and Slurm.

#![cfg_attr(test, allow(clippy::disallowed_methods))]

pub mod architecture;
pub mod balance;
mod block;
pub mod experiment;
pub mod formats;
pub mod hex;
pub mod hosting;
pub mod interest;
#[doc(hidden)]
pub mod internal;
pub mod metrics;
pub mod network;
mod plane;
mod platform;
mod random;
pub mod report;
pub mod scenario;
pub mod simulation;
pub mod stats;
mod text;
mod validate;
pub mod world;

pub use scenario::Scenario;
pub use simulation::{Simulation, SimulationError};
pub use validate::Invalid;
