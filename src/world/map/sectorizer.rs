//! Grümme's Sectorizer. His slides name its method, the ascending cube, and no more. Here a square grows until it meets a
//! wall or another sector, the largest first; it is stretched where it can be; and scraps join a neighbour.

use std::collections::BTreeMap;

use super::Terrain;

const NONE: u32 = u32::MAX;
/// A sector is a scrap if it has less than one part in so many of the greatest area.
const SCRAP_PARTS: usize = 4;

/// A map cut into sectors.
pub(crate) struct Sectorized {
    /// By tile: the sector of the nearest ground.
    pub of_tile: Vec<u32>,
    /// By sector: those that one can walk into from it.
    pub adjacent: Vec<Vec<u32>>,
}

impl Sectorized {
    pub(crate) fn new(terrain: &Terrain, side_m: f64) -> Self {
        let most =
            ((side_m / terrain.tile_m).round() as usize).clamp(1, terrain.columns.max(terrain.rows) as usize);
        let (mut of_tile, mut areas) = (vec![NONE; terrain.tiles.len()], Vec::new());
        for side in std::iter::successors(Some(most), |&side| (side > 1).then(|| side * 2 / 3)) {
            claim_squares(terrain, [side, most], &mut of_tile, &mut areas);
        }
        let names = join_scraps(borders(terrain, &of_tile, areas.len()), areas, most * most / SCRAP_PARTS);
        of_tile
            .iter_mut()
            .filter(|sector| **sector != NONE)
            .for_each(|sector| *sector = names[*sector as usize]);
        let borders = borders(terrain, &of_tile, names.iter().max().map_or(0, |&last| last as usize + 1));
        Self {
            of_tile: (0..of_tile.len() as u32)
                .map(|tile| of_tile[terrain.nearest_ground(tile) as usize])
                .collect(),
            adjacent: borders.into_iter().map(|others| others.into_keys().collect()).collect(),
        }
    }
}

/// Makes a sector of each free square of `side` tiles, stretched to at most `most`.
fn claim_squares(terrain: &Terrain, [side, most]: [usize; 2], of_tile: &mut [u32], areas: &mut Vec<usize>) {
    let (columns, rows) = (terrain.columns as usize, terrain.rows as usize);
    let is_free = |of_tile: &[u32], column: usize, row: usize| {
        let tile = row * columns + column;
        column < columns && row < rows && of_tile[tile] == NONE && terrain.is_inhabited(tile as u32)
    };
    // The side of the largest free square that has each tile as its first.
    let mut fits = vec![0; (columns + 1) * (rows + 1)];
    let all = || {
        (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row, row * (columns + 1) + column)))
    };
    for (_, _, at) in all().rev().filter(|&(column, row, _)| is_free(of_tile, column, row)) {
        fits[at] = 1 + fits[at + 1].min(fits[at + columns + 1]).min(fits[at + columns + 2]);
    }
    for (left, low, _) in all().filter(|it| fits[it.2] >= side) {
        // What has been claimed since is no smaller, so it would cover a corner.
        if ![0, side - 1]
            .iter()
            .all(|right| [0, side - 1].iter().all(|up| is_free(of_tile, left + right, low + up)))
        {
            continue;
        }
        let is_blocked = |&width: &usize| (low..low + side).any(|row| !is_free(of_tile, left + width, row));
        let width = (side..most).find(is_blocked).unwrap_or(most);
        let is_blocked =
            |&height: &usize| (left..left + width).any(|column| !is_free(of_tile, column, low + height));
        let height = (side..most).find(is_blocked).unwrap_or(most);
        (low..low + height).for_each(|row| of_tile[row * columns + left..][..width].fill(areas.len() as u32));
        areas.push(width * height);
    }
}

/// By sector: the steps that lead from it into each other one.
fn borders(terrain: &Terrain, of_tile: &[u32], sectors: usize) -> Vec<BTreeMap<u32, usize>> {
    let mut borders = vec![BTreeMap::new(); sectors];
    for (tile, &own) in (0..).zip(of_tile).filter(|it| *it.1 != NONE) {
        let steps = crate::block::places(terrain.moves[tile as usize].into());
        for other in
            steps.map(|direction| of_tile[terrain.beside(tile, direction) as usize]).filter(|&it| it != own)
        {
            *borders[own as usize].entry(other).or_default() += 1;
        }
    }
    borders
}

/// Joins each scrap, the smallest first, to the neighbour with which it has the longest border. Gives the new numbers.
fn join_scraps(mut borders: Vec<BTreeMap<u32, usize>>, mut areas: Vec<usize>, least: usize) -> Vec<u32> {
    let (mut order, mut joined): (Vec<usize>, _) = ((0..areas.len()).collect(), Vec::new());
    order.sort_by_key(|&sector| areas[sector]);
    for scrap in order {
        // One that is large already takes no more while another can, or a corridor would end up as one sector.
        let rank = |(other, steps): &(&u32, &usize)| (areas[**other as usize] < SCRAP_PARTS * least, **steps);
        let Some((&host, _)) = borders[scrap].iter().max_by_key(rank).filter(|_| areas[scrap] < least) else {
            continue;
        };
        for (other, steps) in std::mem::take(&mut borders[scrap]) {
            borders[other as usize].remove(&(scrap as u32));
            for (from, to) in [(host, other), (other, host)].into_iter().filter(|_| other != host) {
                *borders[from as usize].entry(to).or_default() += steps;
            }
        }
        areas[host as usize] += std::mem::take(&mut areas[scrap]);
        joined.push((scrap, host as usize));
    }
    let mut names = vec![NONE; areas.len()];
    (0..areas.len())
        .filter(|&sector| areas[sector] > 0)
        .zip(0..)
        .for_each(|(sector, name)| names[sector] = name);
    joined.into_iter().rev().for_each(|(scrap, host)| names[scrap] = names[host]);
    names
}
