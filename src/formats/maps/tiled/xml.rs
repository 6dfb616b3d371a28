//! A .tmx file.

use std::str::FromStr;

use roxmltree::{Node, ParsingOptions};

use super::{Cells, Chunk, Document, Layer, within};
use crate::formats::error::{Fault, Parsed};

pub(super) fn parse(text: &str) -> Parsed<Document> {
    // Old releases of Tiled wrote a DOCTYPE.
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = roxmltree::Document::parse_with_options(text.trim_start(), options)
        .map_err(|error| Fault::whole(format!("is cut off, or no Tiled map: {error}")))?;
    let map = document.root_element();
    if !map.has_tag_name("map") {
        return Err(Fault::whole(format!("holds a <{}>, not a Tiled map", map.tag_name().name())));
    }
    let is_layer = |node: &Node| ["layer", "objectgroup", "imagelayer"].contains(&node.tag_name().name());
    Ok(Document {
        orientation: word(map, "orientation"),
        is_infinite: word(map, "infinite") == "1",
        size: numbers(map, ["width", "height"])?,
        layers: map.descendants().filter(is_layer).map(layer).collect::<Parsed<_>>()?,
    })
}

pub(super) fn names_in_damaged(text: &str) -> Vec<&str> {
    text.split("<layer ").skip(1).filter_map(|rest| rest.split_once("name=\"")?.1.split('"').next()).collect()
}

fn word(node: Node, name: &str) -> String {
    node.attribute(name).unwrap_or_default().into()
}

fn numbers<T: FromStr>(node: Node, names: [&str; 2]) -> Parsed<[T; 2]> {
    let [first, second] = names.map(|name| {
        let fault = |_| Fault::whole(format!("has a <{}> with no whole {name}", node.tag_name().name()));
        word(node, name).trim().parse().map_err(fault)
    });
    Ok([first?, second?])
}

fn layer(node: Node) -> Parsed<Layer> {
    let groups: Vec<_> = node.ancestors().filter(|it| it.has_tag_name("group")).collect();
    let group = groups.iter().rev().fold(String::new(), |path, &it| within(&path, &word(it, "name")));
    let (name, data) = (word(node, "name"), node.children().find(|it| it.has_tag_name("data")));
    let chunks = data.filter(|_| node.has_tag_name("layer")).map(|data| {
        let chunk = |holder: Node, corner, size| {
            // The oldest encoding has an element for each tile.
            let text = match data.has_attribute("encoding") {
                true => holder.children().filter(Node::is_text).filter_map(|it| it.text()).collect(),
                false => (holder.children().filter(|it| it.has_tag_name("tile")))
                    .flat_map(|tile| [tile.attribute("gid").unwrap_or("0"), ","])
                    .collect(),
            };
            let cells =
                Cells { text, encoding: word(data, "encoding"), compression: word(data, "compression") };
            Chunk { corner, size, cells }
        };
        if word(node.document().root_element(), "infinite") != "1" {
            return Ok(vec![chunk(data, [0; 2], numbers(node, ["width", "height"])?)]);
        }
        (data.children().filter(|it| it.has_tag_name("chunk")))
            .map(|it| Ok(chunk(it, numbers(it, ["x", "y"])?, numbers(it, ["width", "height"])?)))
            .collect()
    });
    Ok(Layer { path: within(&group, &name), name, chunks: chunks.transpose()? })
}
