//! Architectures on dedicated servers. docs/servers.md says what each models.

mod choice;
mod claims;
mod database;
mod design;
mod dungeon;

mod elastic;
mod fleets;
mod forecast;
mod ground;
mod instancing;
mod login_queue;
mod machines;

mod messages;
mod migration;
mod mirrors;
mod neural;
mod optimistic;
mod overload;
mod parties;
mod play_time;
mod pool;
mod prices;
mod proxies;
mod response_time;
mod routes;
mod runners;
mod scaling;
mod seating;
mod settings;
mod shard_zones;
mod sight;
mod sites;
mod size;
mod stalls;

use super::deployment::ticks_in;
pub use choice::ServerChoice;
pub use database::DatabaseTier;
pub use dungeon::InstancedMap;
pub use elastic::Elastic;
pub use fleets::{Fleet, Fleets};
pub use forecast::{Autoregression, Forecaster, MovingAverage, Smoothing};
pub use instancing::{Instances, Instancing, Layers};
pub use login_queue::LoginQueue;
pub use migration::{DampedMigration, EarlyMigration, Migration, SimpleMigration};
pub use neural::Neural;
pub use optimistic::Optimistic;
pub use overload::{Overload, QueueAndDrop, Throttle};
pub use prices::ServerPrices;
pub use proxies::ProxyTier;
pub use response_time::ResponseTimeScaling;
pub use scaling::{ForecastScaling, Scaling, SpareScaling, ThresholdScaling};
pub use settings::{Borders, ClientServer, HardBorders, Mirrored, SeamlessBorders, Sharded, Zoned};
pub use shard_zones::ShardZones;
pub use size::Servers;
