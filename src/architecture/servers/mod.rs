//! Architectures on dedicated servers. docs/servers.md says what each models.

mod choice;
mod claims;
mod database;
mod design;
mod dungeon;

mod elastic;
mod fleet;
mod forecast;
mod ground;
mod instancing;
mod login_queue;

mod messages;
mod migration;
mod mirrors;
mod overload;
mod parties;
mod play_time;
mod pool;
mod prices;
mod proxies;
mod routes;
mod scaling;
mod seating;
mod settings;
mod sight;
mod size;
mod stalls;

pub use choice::ServerChoice;
pub use database::DatabaseTier;
pub use dungeon::InstancedMap;
pub use elastic::Elastic;
pub use forecast::{Autoregression, Forecaster, MovingAverage, Smoothing};
pub use instancing::{Instances, Instancing, Layers};
pub use login_queue::LoginQueue;
pub use migration::{DampedMigration, EarlyMigration, Migration, SimpleMigration};
pub use overload::{Overload, QueueAndDrop, Throttle};
pub use prices::ServerPrices;
pub use proxies::ProxyTier;
pub use scaling::{ForecastScaling, Scaling, SpareScaling, ThresholdScaling};
pub use settings::{Borders, ClientServer, HardBorders, Mirrored, SeamlessBorders, Sharded, Zoned};
pub use size::Servers;

/// The whole number of ticks, at least one, that is nearest to a time.
fn ticks_in(seconds: f64, world: &crate::world::World) -> u32 {
    ((seconds * world.tick_hz()).round() as u32).max(1)
}
