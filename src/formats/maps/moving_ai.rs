//! The .map files of the MovingAI pathfinding benchmarks.

use std::path::Path;

use super::{Tile, TileMap};
use crate::formats::error::{Fault, FileError, Parsed, shown};
use crate::formats::limits;
use crate::formats::text::{lines, parse_file};

/// Reads a MovingAI map.
pub fn read_moving_ai(path: &Path) -> Result<TileMap, FileError> {
    // A tile takes a byte or two, and in the narrowest map as many again for the end of its line.
    parse_file(path, 8 * limits::TILES, parse)
}

fn parse(text: &str) -> Parsed<TileMap> {
    let (mut lines, mut size) = (lines(text), [None; 2]);
    for (number, line) in lines.by_ref() {
        let tiles = |word: &str| {
            word.parse()
                .map(Some)
                .map_err(|_| Fault::at(number, format!("{} is no number of tiles", shown(word))))
        };
        let header: String = line.chars().take(100).flat_map(char::to_lowercase).collect();
        match header.split_whitespace().collect::<Vec<_>>()[..] {
            ["map"] => break,
            ["type", _] => {}
            ["width", width] => size[0] = tiles(width)?,
            ["height", height] => size[1] = tiles(height)?,
            _ => {
                let cause = "a MovingAI map begins with the lines type, height, width and map";
                return Err(Fault::at(number, format!("has {}, but {cause}", shown(line))));
            }
        }
    }
    let [Some(width), Some(height)] = size else {
        return Err(Fault::whole("lacks the lines height and width, with which a MovingAI map begins"));
    };
    let mut map = TileMap::open(width, height)?;
    for (row, tiles) in map.tiles.chunks_mut(map.columns).enumerate() {
        let (number, line) = (lines.next()).ok_or_else(|| {
            Fault::whole(format!("is cut off: it has {row} rows, but its height is {height}"))
        })?;
        let found = line.chars().count();
        if found != tiles.len() {
            return Err(Fault::at(number, format!("has a row of {found} tiles, but its width is {width}")));
        }
        for (tile, letter) in tiles.iter_mut().zip(line.chars()) {
            *tile = match letter {
                '.' | 'G' | 'S' => Tile::Open,
                'W' => Tile::Water,
                _ => Tile::Wall,
            };
        }
    }
    match lines.next() {
        Some((number, _)) => Err(Fault::at(number, format!("has more rows than its height, {height}"))),
        None => Ok(map),
    }
}
