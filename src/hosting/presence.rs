//! Which hosts have players in which cells.

use super::HostId;
use crate::hex::Cell;

/// A host and its players in one cell.
pub(crate) type Share = (HostId, u32);

/// In place of a host, this and more stand for an index into `several`.
const SEVERAL: HostId = 1 << 31;

/// The hosts in seven cells with no more than this can be counted in a byte.
const CROWD: usize = 36;

/// The patches that have players, kept up to date as players move.
#[derive(Clone, Debug, Default)]
pub(crate) struct Presence {
    /// Most cells have one host, or no players.
    only: Vec<Share>,
    /// Two or more shares, in the order of their hosts.
    several: Vec<Vec<Share>>,
    unused: Vec<u32>,
    crowds: usize,
}

impl Presence {
    pub(crate) fn new(cells: usize) -> Self {
        Self { only: vec![(0, 0); cells], ..Self::default() }
    }

    /// The hosts with players in a cell, in order.
    #[inline(always)]
    pub(crate) fn of(&self, cell: Cell) -> &[Share] {
        match &self.only[cell as usize] {
            (_, 0) => &[],
            (list @ SEVERAL.., _) => &self.several[(list - SEVERAL) as usize],
            only => std::slice::from_ref(only),
        }
    }

    /// All the players in a cell.
    #[inline]
    pub(crate) fn players(&self, cell: Cell) -> u32 {
        self.only[cell as usize].1
    }

    /// Whether any cell has more than [`CROWD`] hosts.
    pub(crate) fn has_crowd(&self) -> bool {
        self.crowds > 0
    }

    #[inline]
    pub(crate) fn enter(&mut self, cell: Cell, host: HostId) {
        let only = &mut self.only[cell as usize];
        if only.1 == 0 || only.0 == host {
            only.0 = host;
        } else {
            if only.0 < SEVERAL {
                let list = self.unused.pop().unwrap_or_else(|| {
                    self.several.push(Vec::new());
                    self.several.len() as u32 - 1
                });
                self.several[list as usize].push(*only);
                only.0 = SEVERAL + list;
            }
            let shares = &mut self.several[(only.0 - SEVERAL) as usize];
            match shares.binary_search_by_key(&host, |share| share.0) {
                Ok(at) => shares[at].1 += 1,
                Err(at) => {
                    self.crowds += usize::from(shares.len() == CROWD);
                    shares.insert(at, (host, 1));
                }
            }
        }
        only.1 += 1;
    }

    #[inline]
    pub(crate) fn leave(&mut self, cell: Cell, host: HostId) {
        let only = &mut self.only[cell as usize];
        only.1 -= 1;
        if let Some(list) = only.0.checked_sub(SEVERAL)
            && let shares = &mut self.several[list as usize]
            && let Ok(at) = shares.binary_search_by_key(&host, |share| share.0)
        {
            shares[at].1 -= 1;
            if shares[at].1 == 0 {
                shares.remove(at);
                self.crowds -= usize::from(shares.len() == CROWD);
            }
            if let [last] = shares[..] {
                *only = last;
                shares.clear();
                self.unused.push(list);
            }
        }
    }
}
