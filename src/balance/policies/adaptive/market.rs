//! The price and the benefit of moves, both counted in players handed off.

use super::forecast::Outlook;
use super::risk::Risks;
use crate::balance::borders::Borders;
use crate::balance::draft::Draft;
use crate::hosting::RegionId;

/// The most patches in one piece.
const LARGEST_PIECE: usize = 12;
/// How many of a region's best patches may start a piece away from the border.
const ISLANDS: usize = 3;
/// The most copies that a moved player is expected to save.
const MOST_COPIES_SAVED: f64 = 1.5;
/// The least gain for which anything moves, and for which a patch is put up for auction.
const LEAST_GAIN: f64 = 0.2;
const LEAST_LOT: f64 = 0.5;
/// Added to each price when patches are ranked by relief over price, so that a free one need not come first.
const RANKING_PRICE: f64 = 0.55;

pub(super) struct Market<'a> {
    pub draft: Draft<'a>,
    pub risks: Risks<'a>,
    borders: &'a Borders,
    outlooks: Vec<Outlook>,
    /// Of copying one player's updates to one more host.
    pub border_price: f64,
    /// Of handing off one player.
    pub move_price: f64,
    /// The share of a patch's players that will be others by the time it moves. An empty one may not stay so.
    pub turnover: f64,
    /// The work that may still be done, roughly in cells read. It bounds a decision's time without a clock.
    pub effort: i64,
}

/// Patches to go to one region, and what that gains after its price.
#[derive(Default)]
struct Offer {
    to: RegionId,
    patches: Vec<usize>,
    gain: f64,
}

impl<'a> Market<'a> {
    pub fn new(ceiling: f64, draft: Draft<'a>, borders: &'a Borders, outlooks: Vec<Outlook>) -> Self {
        let risks = Risks::new(draft.view, &outlooks, ceiling);
        Self { draft, risks, borders, outlooks, border_price: 0.0, move_price: 1.0, turnover: 0.0, effort: 0 }
    }

    pub fn send(&mut self, patch: usize, to: RegionId) {
        self.risks.shift(&self.outlooks[patch], self.draft.owner(patch), to);
        self.draft.send(patch, to);
    }

    /// The fall in both regions' risks if the patch moved.
    fn relief(&self, patch: usize, to: RegionId) -> f64 {
        let outlook = &self.outlooks[patch];
        self.risks.saved(self.draft.owner(patch), outlook) - self.risks.added(to, outlook)
    }

    fn handoffs(&self, patch: usize) -> f64 {
        let reported = f64::from(self.draft.view.patches[patch].players);
        self.move_price * (reported + self.turnover * (self.outlooks[patch].players - reported))
    }

    fn price(&mut self, patch: usize, to: RegionId) -> f64 {
        self.effort -= self.borders.cells_read() as i64;
        let copies = self.borders.added(&self.draft, |sender| self.outlooks[sender].players, patch, to);
        self.handoffs(patch) + self.border_price * copies
    }

    /// The least that a move is likely to cost. Estimating its copies is the dear part, and this spares most of it.
    fn lowest_price(&self, patch: usize) -> f64 {
        self.handoffs(patch) - MOST_COPIES_SAVED * self.border_price * self.outlooks[patch].players
    }

    /// Moves a patch across the border if that pays by itself, as it often does while the patch is empty.
    pub fn trim(&mut self, patch: usize) {
        self.effort -= 7;
        let from = self.draft.owner(patch);
        let most_relief = self.risks.saved(from, &self.outlooks[patch]);
        if self.draft.capacity(from) == 0.0 || most_relief - self.lowest_price(patch) <= LEAST_GAIN {
            return;
        }
        let mut best = (LEAST_GAIN, None);
        for to in self.draft.regions_around(patch) {
            let relief = self.relief(patch, to);
            if relief - self.lowest_price(patch) > best.0 {
                let gain = relief - self.price(patch, to);
                best = if gain > best.0 { (gain, Some(to)) } else { best };
            }
        }
        best.1.into_iter().for_each(|to| self.send(patch, to));
    }

    /// Gives away the piece of a region that gains most. Gives whether any did gain.
    pub fn auction(&mut self, from: RegionId) -> bool {
        let view = self.draft.view;
        self.effort -= 2 * self.draft.size(from) as i64;
        let saving = |patch: usize| (patch, self.risks.saved(from, &self.outlooks[patch]));
        let mut lots: Vec<(usize, f64)> = self.draft.patches_of(from).map(saving).collect();
        lots.retain(|&(patch, saved)| saved > self.handoffs(patch) + LEAST_LOT);
        if lots.is_empty() {
            return false;
        }
        self.effort -= (7 * self.draft.size(from) + view.regions.len()) as i64;
        let mut bidders = self.risks.lightest::<2>(self.draft.neighbours(from).into_iter());
        // A super-peer's region splits when it is full, which is better than scattering it over the world.
        if !view.regions_split {
            bidders.extend(self.risks.lightest::<1>(view.open_regions().filter(|&to| to != from)));
        }
        bidders.sort_unstable();
        bidders.dedup();
        let mut best = Offer::default();
        for to in bidders {
            let offer = self.offer(from, to, &lots);
            best = if offer.gain > best.gain { offer } else { best };
        }
        best.patches.iter().for_each(|&patch| self.send(patch, best.to));
        !best.patches.is_empty()
    }

    /// Where a piece may start: the lots that help and touch `to`, and the best few elsewhere.
    fn seeds(&self, to: RegionId, lots: &[(usize, f64)]) -> Vec<usize> {
        let worth = |&(patch, saved): &(usize, f64)| {
            let (relief, handoffs) =
                (saved - self.risks.added(to, &self.outlooks[patch]), self.handoffs(patch));
            (relief - handoffs > LEAST_GAIN).then(|| (relief / (handoffs + RANKING_PRICE), patch))
        };
        let mut helpful: Vec<(f64, usize)> = lots.iter().filter_map(worth).collect();
        helpful.sort_by(|a, b| b.0.total_cmp(&a.0));
        let ranked = helpful.into_iter().map(|(_, patch)| patch).enumerate();
        let seeds = ranked.filter(|&(rank, patch)| rank < ISLANDS || self.draft.touches(patch, to));
        seeds.map(|(_, patch)| patch).take(LARGEST_PIECE).collect()
    }

    /// Grows a piece by the patch with the most relief for its price, and keeps the length that gains most.
    /// A new island's first patch seldom pays for its border alone.
    fn offer(&mut self, from: RegionId, to: RegionId, lots: &[(usize, f64)]) -> Offer {
        self.effort -= 4 * lots.len() as i64;
        let mut candidates: Vec<_> = self.seeds(to, lots).into_iter().map(|patch| (patch, None)).collect();
        let (mut piece, mut gain, mut best) = (Vec::new(), 0.0, (0, LEAST_GAIN));
        while piece.len() < LARGEST_PIECE {
            self.effort -= 4 * candidates.len() as i64;
            let mut next: Option<(f64, usize, f64)> = None;
            for (patch, price) in &mut candidates {
                let relief = self.relief(*patch, to);
                if relief > self.lowest_price(*patch).max(0.0) {
                    let price: f64 = *price.get_or_insert_with(|| self.price(*patch, to));
                    let outlook = &self.outlooks[*patch];
                    let worth = (self.risks.saved_at_first(from, outlook) - self.risks.added(to, outlook))
                        / (price.max(0.0) + RANKING_PRICE);
                    if next.is_none_or(|next| worth > next.0) {
                        next = Some((worth, *patch, relief - price));
                    }
                }
            }
            let Some((_, patch, step)) = next else { break };
            self.send(patch, to);
            piece.push(patch);
            gain += step;
            best = if gain > best.1 { (piece.len(), gain) } else { best };
            // The move changes the prices of the patches around it.
            let around: Vec<usize> =
                self.draft.around(patch).filter(|&other| self.draft.owner(other) == from).collect();
            candidates.retain(|(other, _)| *other != patch && !around.contains(other));
            candidates.extend(around.into_iter().map(|other| (other, None)));
        }
        piece.iter().for_each(|&patch| self.send(patch, from));
        piece.truncate(best.0);
        Offer { to, patches: piece, gain: if best.0 > 0 { best.1 } else { 0.0 } }
    }
}
