//! The threads of one run.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

const NAP: Duration = Duration::from_micros(15);
/// The naps in stock, and the time between refills. Together they bound the time that is spent napping.
const NAPS: usize = 4096;
const REFILL: Duration = Duration::from_millis(50);

/// Runs `work` in the pool, and keeps the pool's threads awake meanwhile.
///
/// A tick is dozens of parallel loops, and rayon's threads sleep between them. A virtual machine then gives up its
/// core, and may wait milliseconds to get it back. Naps are jobs from outside the pool, which a thread takes only
/// when it has nothing else to do.
pub fn install_awake<T: Send>(pool: &ThreadPool, work: impl FnOnce() -> T + Send) -> T {
    let (stock, (working, ended)) = (&AtomicUsize::new(0), mpsc::channel::<()>());
    std::thread::scope(|threads| {
        threads.spawn(move || {
            pool.in_place_scope(|naps| {
                while ended.recv_timeout(REFILL) == Err(RecvTimeoutError::Timeout) {
                    (stock.swap(NAPS, Relaxed)..NAPS).for_each(|_| naps.spawn(|_| nap(stock)));
                }
                stock.store(0, Relaxed);
            });
        });
        let _hangs_up_when_done = working;
        pool.install(work)
    })
}

/// Once the stock has been written off, the naps that are left end at once.
fn nap(stock: &AtomicUsize) {
    let start = Instant::now();
    if stock.fetch_update(Relaxed, Relaxed, |naps| naps.checked_sub(1)).is_ok() {
        while start.elapsed() < NAP {
            std::thread::yield_now();
        }
    }
}
