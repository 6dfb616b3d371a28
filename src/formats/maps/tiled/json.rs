//! A .tmj file.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Cells, Chunk, Document, Layer, within};
use crate::formats::error::{Fault, Parsed};

/// A map, a group, a layer or a chunk, which share their fields' names.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    name: String,
    orientation: String,
    infinite: bool,
    x: i64,
    y: i64,
    width: u64,
    height: u64,
    encoding: String,
    compression: String,
    data: Option<Box<RawValue>>,
    chunks: Option<Vec<Part>>,
    layers: Option<Vec<Part>>,
}

pub(super) fn parse(text: &str) -> Parsed<Document> {
    let map: Part = serde_json::from_str(text)
        .map_err(|error| Fault::whole(format!("is cut off, or no Tiled map: {error}")))?;
    let mut layers = Vec::new();
    gather(map.layers.as_ref().ok_or_else(|| Fault::whole("is no Tiled map"))?, "", &mut layers);
    Ok(Document {
        orientation: map.orientation,
        is_infinite: map.infinite,
        size: [map.width, map.height],
        layers,
    })
}

/// Tiled writes fields in the order of the alphabet, so a layer's opacity follows its name.
pub(super) fn names_in_damaged(text: &str) -> Vec<&str> {
    let befores = text.match_indices("\"opacity\"").map(|(at, _)| &text[..at]);
    befores.take(100).filter_map(|before| before.rsplit_once("\"name\"")?.1.split('"').nth(1)).collect()
}

fn gather(parts: &[Part], group: &str, layers: &mut Vec<Layer>) {
    for part in parts {
        let path = within(group, &part.name);
        let chunk = |holder: &Part, corner| {
            let raw = holder.data.as_ref().map_or("", |data| data.get());
            let text = serde_json::from_str(raw).unwrap_or_else(|_| raw.trim_matches(['[', ']']).to_owned());
            let cells =
                Cells { text, encoding: part.encoding.clone(), compression: part.compression.clone() };
            Chunk { corner, size: [holder.width, holder.height], cells }
        };
        let chunks = match &part.chunks {
            Some(chunks) => Some(chunks.iter().map(|it| chunk(it, [it.x, it.y])).collect()),
            None => part.data.is_some().then(|| vec![chunk(part, [0; 2])]),
        };
        match &part.layers {
            Some(inner) => gather(inner, &path, layers),
            None => layers.push(Layer { path, name: part.name.clone(), chunks }),
        }
    }
}
