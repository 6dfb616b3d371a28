//! The threads of one run.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::error::{Done, ExperimentError};
use crate::Scenario;
use crate::network::NetworkModel;

/// A smaller world gives other threads too little to do to keep them awake for.
const AWAKE_FROM_PLAYERS: u64 = 50_000;
/// A player whose packets are followed makes at least as much work as this many others.
const PACKETS_WEIGHT: u64 = 100;
const NAP: Duration = Duration::from_micros(15);
/// The naps in stock, and the time between refills. Together they bound the time that is spent napping.
const NAPS: isize = 4096;
const REFILL: Duration = Duration::from_millis(50);

/// A rayon pool that stays awake through a large run.
///
/// A tick is dozens of parallel loops, and rayon's threads sleep between them. A virtual machine then gives up its
/// core, and may wait milliseconds to get it back. So they are given naps: jobs from outside the pool, which a thread
/// takes only when it has nothing else to do.
pub struct Pool(rayon::ThreadPool);

impl Pool {
    /// Starts the threads.
    pub fn new(threads: usize) -> Done<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map(Self)
            .map_err(|error| ExperimentError::Failed(format!("cannot start {threads} threads: {error}")))
    }

    /// The work in a scenario's tick, in players on the fast network.
    pub fn weight(scenario: &Scenario) -> u64 {
        let each = if scenario.network.model == NetworkModel::Packets { PACKETS_WEIGHT } else { 1 };
        scenario.players.count.saturating_mul(each)
    }

    /// Does a run of this [`Self::weight`], or with 0 any other work.
    pub fn run<T: Send>(&self, weight: u64, work: impl FnOnce() -> T + Send) -> T {
        if self.0.current_num_threads() == 1 || weight < AWAKE_FROM_PLAYERS {
            return self.0.install(work);
        }
        let (stock, (working, ended)) = (&AtomicIsize::new(0), mpsc::channel::<()>());
        thread::scope(|threads| {
            threads.spawn(move || {
                self.0.in_place_scope(|naps| {
                    while ended.recv_timeout(REFILL) == Err(RecvTimeoutError::Timeout) {
                        (stock.swap(NAPS, Relaxed)..NAPS).for_each(|_| naps.spawn(|_| nap(stock)));
                    }
                    stock.store(0, Relaxed);
                });
            });
            let _hangs_up_when_done = working;
            self.0.install(work)
        })
    }
}

/// Once the stock has been written off, the naps that are left end at once.
fn nap(stock: &AtomicIsize) {
    let (start, is_in_stock) = (Instant::now(), stock.fetch_sub(1, Relaxed) > 0);
    while is_in_stock && start.elapsed() < NAP {
        thread::yield_now();
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use rayon::prelude::*;

    use super::*;

    #[test]
    fn work_among_naps_gives_its_result_or_its_panic_and_leaves_the_pool_usable() {
        let pool = Pool::new(3).unwrap();
        let sum = || {
            thread::sleep(2 * REFILL);
            (0..100_000_u64).into_par_iter().sum::<u64>()
        };
        let fails = || pool.run(AWAKE_FROM_PLAYERS, || assert_eq!(sum(), 0));
        assert!(catch_unwind(AssertUnwindSafe(fails)).is_err());
        assert_eq!(pool.run(AWAKE_FROM_PLAYERS, sum), 4_999_950_000);
    }
}
