//! Black-and-white PNG images, a pixel to a tile.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use super::{Tile, TileMap};
use crate::formats::error::{Fault, FileError, Parsed};

/// Smoothed edges are grey too, but only a picture is mostly so.
const MOST_GREY_SHARE: f64 = 0.25;

/// Reads a mask. Black is wall, or white is if `white_walls`. What is transparent is open either way.
pub fn read_mask(path: &Path, white_walls: bool) -> Result<TileMap, FileError> {
    read(path, white_walls).map_err(|fault| fault.in_file(path))
}

fn read(path: &Path, white_walls: bool) -> Parsed<TileMap> {
    let damaged = |error| Fault::whole(format!("is not a whole PNG image: {error}"));
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path).map_err(Fault::whole)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    let mut map = TileMap::open(width.into(), height.into())?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut bytes = vec![0; reader.output_buffer_size()];
    let channels = reader.next_frame(&mut bytes).map_err(damaged)?.color_type.samples();
    let mut greys = 0;
    for (tile, pixel) in map.tiles.iter_mut().zip(bytes.chunks(channels)) {
        let (colour, alpha) = pixel.split_at(if channels < 3 { 1 } else { 3 });
        let brightness = colour.iter().map(|&part| usize::from(part)).sum::<usize>() / colour.len();
        if alpha.iter().all(|&alpha| alpha >= 128) {
            greys += usize::from((64..192).contains(&brightness));
            *tile = if (brightness >= 128) == white_walls { Tile::Wall } else { Tile::Open };
        }
    }
    if greys as f64 > MOST_GREY_SHARE * map.tiles.len() as f64 {
        let percent = 100 * greys / map.tiles.len();
        return Err(Fault::whole(format!(
            "is no black-and-white mask: {percent}% of it is grey or coloured"
        )));
    }
    Ok(map)
}
