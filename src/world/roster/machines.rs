//! Which class of machine each player has, and whose departures are crashes.

use crate::random::Purpose;
use crate::world::draws::Weights;
use crate::world::{PlayerClass, PlayerId};

const CLASS: Purpose = Purpose::named("class");
const CRASH: Purpose = Purpose::named("crash");

pub(super) struct Machines {
    seed: u64,
    classes: Weights,
    /// The chance that a departure is a crash, for each class.
    crash_shares: Vec<f64>,
}

impl Machines {
    pub fn new(seed: u64, classes: &[PlayerClass], crash_share: f64) -> Self {
        let weights = Weights::new(classes.iter().map(|class| class.share));
        Self { seed, classes: weights, crash_shares: crash_shares(classes, crash_share) }
    }

    pub fn class_of(&self, id: PlayerId) -> u8 {
        self.classes.pick(CLASS.unit(self.seed, id.into(), 0)) as u8
    }

    pub fn crashes(&self, id: PlayerId, class: u8) -> bool {
        self.crash_shares
            .get(usize::from(class))
            .is_some_and(|&share| CRASH.unit(self.seed, id.into(), 0) < share)
    }
}

/// In proportion to 1 - stability. What a class cannot take, as it always crashes already, goes to the steadier ones.
fn crash_shares(classes: &[PlayerClass], crash_share: f64) -> Vec<f64> {
    let mut shakiest_first: Vec<usize> = (0..classes.len()).collect();
    shakiest_first.sort_by(|&a, &b| classes[a].stability.total_cmp(&classes[b].stability));
    let mut left = crash_share * classes.iter().map(|class| class.share).sum::<f64>();
    let mut shares = vec![0.0; classes.len()];
    for (rank, &index) in shakiest_first.iter().enumerate() {
        let class = &classes[index];
        let proneness = |other: &PlayerClass| if class.stability < 1.0 { 1.0 - other.stability } else { 1.0 };
        let rest: f64 =
            shakiest_first[rank..].iter().map(|&at| classes[at].share * proneness(&classes[at])).sum();
        shares[index] = if rest > 0.0 { (left * proneness(class) / rest).clamp(0.0, 1.0) } else { 0.0 };
        left -= shares[index] * class.share;
    }
    shares
}
