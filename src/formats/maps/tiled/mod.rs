//! Maps of the Tiled editor, as XML or JSON. The `tiled` crate reads no JSON, and needs tile sets, which walls do not.

mod cells;
mod json;
mod xml;

use std::path::Path;

use self::cells::Cells;
use super::{Tile, TileMap};
use crate::formats::error::{Fault, FileError, Parsed, listed, shown};
use crate::formats::facts::Facts;
use crate::formats::limits;
use crate::formats::text::parse_file;

struct Document {
    orientation: String,
    is_infinite: bool,
    size: [u64; 2],
    layers: Vec<Layer>,
}

struct Layer {
    /// Its groups' names and its own, parted by slashes.
    path: String,
    name: String,
    /// `None` for objects or an image.
    chunks: Option<Vec<Chunk>>,
}

/// A rectangle of a layer; in a finite map, all of it.
struct Chunk {
    corner: [i64; 2],
    size: [u64; 2],
    cells: Cells,
}

fn within(group: &str, name: &str) -> String {
    if group.is_empty() { name.into() } else { format!("{group}/{name}") }
}

/// Reads a map whose walls are the tiles set in `layer`: its name or, inside a group, `Group/Name`.
pub fn read_tiled(path: &Path, layer: &str) -> Result<TileMap, FileError> {
    with_document(path, |document| document.walls(layer))
}

/// The layers of a map, each with the share of it that is set.
pub(in crate::formats) fn tiled_facts(path: &Path) -> Result<Facts, FileError> {
    with_document(path, |document| {
        let (_, [columns, rows]) = document.bounds();
        let facts = Facts::new("a Tiled map", &[], &[]).with("tiles", format!("{columns} by {rows}"));
        document.tile_layers().try_fold(facts, |facts, layer| {
            let tiles = document.walls_in(layer)?.tiles;
            let percent =
                100.0 * tiles.iter().filter(|&&it| it == Tile::Wall).count() as f64 / tiles.len() as f64;
            Ok(facts.with("layer", format!("{}, {percent:.0}% set", shown(&layer.path))))
        })
    })
}

/// Every fault lists the layers.
fn with_document<T>(path: &Path, read: impl FnOnce(&Document) -> Parsed<T>) -> Result<T, FileError> {
    let with_layers = |fault: Fault, names: Vec<&str>| {
        let found = if names.is_empty() { "none".into() } else { listed(names) };
        Fault { cause: format!("{}; layers found: {found}", fault.cause), ..fault }
    };
    parse_file(path, limits::SMALL_FILE_BYTES, |text| {
        let document = match text.trim_start().starts_with('{') {
            true => json::parse(text).map_err(|fault| with_layers(fault, json::names_in_damaged(text))),
            false => xml::parse(text).map_err(|fault| with_layers(fault, xml::names_in_damaged(text))),
        }?;
        read(&document)
            .map_err(|fault| with_layers(fault, document.tile_layers().map(|it| &*it.path).collect()))
    })
}

impl Document {
    fn tile_layers(&self) -> impl Iterator<Item = &Layer> {
        self.layers.iter().filter(|layer| layer.chunks.is_some())
    }

    /// The first column and row, and the size. An infinite map reaches from its origin as far as any layer does.
    fn bounds(&self) -> ([i64; 2], [u64; 2]) {
        let chunks = || self.layers.iter().flat_map(|layer| layer.chunks.iter().flatten());
        if !self.is_infinite || chunks().next().is_none() {
            return ([0; 2], self.size);
        }
        let first = [0, 1].map(|axis| chunks().map(|chunk| chunk.corner[axis]).fold(0, i64::min));
        let end =
            |axis: usize| chunks().map(move |it| it.corner[axis].saturating_add_unsigned(it.size[axis]));
        (first, [0, 1].map(|axis| end(axis).fold(first[axis], i64::max).abs_diff(first[axis])))
    }

    fn walls(&self, wanted: &str) -> Parsed<TileMap> {
        let named =
            |is_it: &dyn Fn(&Layer) -> bool| self.tile_layers().filter(|it| is_it(it)).collect::<Vec<_>>();
        let (by_path, by_name) = (named(&|it| it.path == wanted), named(&|it| it.name == wanted));
        let cause = match if by_path.is_empty() { &by_name[..] } else { &by_path[..] } {
            [layer] => return self.walls_in(layer),
            [] if self.layers.iter().any(|it| it.name == wanted) => "has objects or an image, not tiles, in",
            [] => "has no layer",
            _ => "has several layers named",
        };
        Err(Fault::whole(format!("{cause} {}", shown(wanted))))
    }

    fn walls_in(&self, layer: &Layer) -> Parsed<TileMap> {
        if matches!(&*self.orientation, "staggered" | "hexagonal") {
            return Err(Fault::whole(format!("is {}; allowed: orthogonal or isometric", self.orientation)));
        }
        let (first, size) = self.bounds();
        let (mut map, mut covered) = (TileMap::open(size[0], size[1])?, 0);
        let in_layer = |cause: String| Fault::whole(format!("its layer {} {cause}", shown(&layer.path)));
        for Chunk { corner, size: own @ [width, height], cells } in layer.chunks.iter().flatten() {
            let corner = [0, 1].map(|axis| corner[axis].abs_diff(first[axis]));
            let fits = (0..2).all(|axis| corner[axis].saturating_add(own[axis]) <= size[axis]);
            covered = width.saturating_mul(*height).saturating_add(covered);
            if !fits || covered > map.tiles.len() as u64 || !self.is_infinite && *own != size {
                return Err(in_layer(format!(
                    "has {width} by {height} tiles, and the map {} by {}",
                    size[0], size[1]
                )));
            }
            for (at, is_set) in (0..).zip(cells.are_set((width * height) as usize).map_err(in_layer)?) {
                let tile = (corner[1] + at / width) * size[0] + corner[0] + at % width;
                map.tiles[tile as usize] = if is_set { Tile::Wall } else { Tile::Open };
            }
        }
        if first != [0; 2] {
            let [column, row] = first;
            map.warnings
                .push(format!("it reaches below 0, so the world begins at its column {column}, row {row}"));
        }
        if !map.tiles.contains(&Tile::Wall) {
            map.warnings.push(format!("its layer {} is empty, so there are no walls", shown(&layer.path)));
        }
        Ok(map)
    }
}
