//! One map in every format and encoding, and damaged ones.

use std::io::Write;

use base64::Engine;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use hexpeer::internal::{Tile, TileMap, read_mask, read_moving_ai, read_tiled};

use super::moving_ai;
use crate::cli::sandbox::Sandbox;

/// Three by two, with a flipped tile, and a flip of nothing.
const NUMBERS: [u32; 6] = [0, 7, 0, 0x8000_0002, 0x4000_0000, 300];
const WALLS: [bool; 6] = [false, true, false, true, false, true];

fn walls(map: TileMap) -> Vec<bool> {
    assert_eq!((map.columns, map.rows), (3, 2));
    map.tiles.iter().map(|&tile| tile == Tile::Wall).collect()
}

fn csv() -> String {
    NUMBERS.map(|it| it.to_string()).join(",\n")
}

fn packed(compression: &str) -> String {
    let mut bytes = NUMBERS.map(u32::to_le_bytes).concat();
    let mut out = Vec::new();
    match compression {
        "zlib" => ZlibEncoder::new(&mut out, Compression::best()).write_all(&bytes).unwrap(),
        "gzip" => GzEncoder::new(&mut out, Compression::best()).write_all(&bytes).unwrap(),
        "zstd" => {
            out = ruzstd::encoding::compress_to_vec(&bytes[..], ruzstd::encoding::CompressionLevel::Fastest)
        }
        _ => out.append(&mut bytes),
    }
    base64::prelude::BASE64_STANDARD.encode(out)
}

fn tmx(infinite: u8, data: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<map orientation="orthogonal" width="3" height="2" infinite="{infinite}"><tileset firstgid="1" source="missing.tsx"/>
 <layer name="Floor" width="3" height="2"><data encoding="csv">{}</data></layer><objectgroup name="Doors"/>
 <group name="Level"><layer name="Walls" width="3" height="2">{data}</layer></group>
</map>"#,
        if infinite == 0 { "1,1,1,1,1,1" } else { "" }
    )
}

fn tmj(infinite: bool, data: &str) -> String {
    format!(
        r#"{{"width": 3, "height": 2, "infinite": {infinite}, "orientation": "orthogonal", "layers": [
            {{"name": "Doors", "objects": [], "x": 0, "y": 0}},
            {{"layers": [{{{data}, "name": "Walls", "opacity": 1, "width": 3, "height": 2}}], "name": "Level"}}]}}"#
    )
}

#[test]
fn every_encoding_of_tiled_gives_the_same_walls() {
    let elements =
        NUMBERS.map(|it| if it == 0 { "<tile/>".into() } else { format!(r#"<tile gid="{it}"/>"#) }).concat();
    let mut texts = vec![
        tmx(0, &format!(r#"<data encoding="csv">{}</data>"#, csv())),
        tmx(0, &format!("<data>{elements}</data>")),
        tmx(
            1,
            r#"<data encoding="csv"><chunk x="0" y="0" width="1" height="2">0,2</chunk><chunk x="1" y="0" width="2" height="2">7,0,0,3</chunk></data>"#,
        ),
        tmj(false, &format!(r#""data": [{}]"#, csv())),
        tmj(
            true,
            &format!(r#""chunks": [{{"x": -3, "y": -2, "width": 3, "height": 2, "data": [{}]}}]"#, csv()),
        ),
    ];
    for compression in ["", "zlib", "gzip", "zstd"] {
        let data = packed(compression);
        texts.push(tmx(
            0,
            &format!("<data encoding='base64' compression='{compression}'>\n  {data}\n </data>"),
        ));
        let data = data.replace('/', "\\/");
        texts.push(tmj(
            false,
            &format!(r#""encoding": "base64", "compression": "{compression}", "data": "{data}""#),
        ));
    }
    let sandbox = Sandbox::new();
    for (text, layer) in texts.iter().zip(["Walls", "Level/Walls"].iter().cycle()) {
        sandbox.write("level", text);
        assert_eq!(walls(read_tiled(&sandbox.path("level"), layer).unwrap()), WALLS, "{text}");
    }
}

#[test]
fn a_damaged_or_misnamed_tiled_map_lists_its_layers() {
    let (sandbox, whole) = (Sandbox::new(), tmx(0, &format!(r#"<data encoding="csv">{}</data>"#, csv())));
    let json = tmj(false, &format!(r#""data": [{}]"#, csv()));
    for (text, layer, cause) in [
        (&*whole, "walls", r#"has no layer "walls"; layers found: "Floor", "Level/Walls""#),
        (&whole, "Doors", "has objects or an image"),
        (&whole[..whole.len() - 40], "Walls", r#"layers found: "Floor", "Walls""#),
        (&json[..json.len() - 20], "Walls", r#"layers found: "Walls""#),
        (&whole.replace(",\n300", ""), "Walls", "is cut off after 5 of its 6 tiles"),
        (&whole.replace("300", "300,1"), "Walls", "has more than its 6 tiles"),
        (&whole.replace("\"3\"", "\"3000000000\""), "Walls", "allowed: 1 to 4194304"),
        (&whole.replace("orthogonal", "hexagonal"), "Walls", "is hexagonal"),
        (&whole.replace("Floor", "Walls").replace("Level", ""), "Walls", "several layers"),
        (&tmx(0, "<data encoding='base64' compression='zlib'>eJxj</data>"), "Walls", "cut off"),
    ] {
        sandbox.write("level.tmx", text);
        let said = read_tiled(&sandbox.path("level.tmx"), layer).unwrap_err().to_string();
        assert!(said.contains(cause) && said.contains("layers found"), "{said}");
    }
}

#[test]
fn moving_ai_maps_are_read_as_saved_or_refused_at_their_fault() {
    let (sandbox, whole) = (Sandbox::new(), moving_ai(&[".@G", "TSO"]));
    let read = |text: &str| {
        sandbox.write("level.map", text);
        read_moving_ai(&sandbox.path("level.map"))
    };
    for text in [
        whole.clone(),
        format!("\u{feff}{}\r\n", whole.replace('\n', " \r\n")),
        whole.replace("height", "Height\t"),
    ] {
        assert_eq!(walls(read(&text).unwrap()), WALLS);
    }
    for (text, cause) in [
        (whole.replace("TSO\n", ""), "is cut off: it has 1 rows"),
        (whole.replace("TSO", "TS"), ":6: has a row of 2 tiles"),
        (whole.clone() + "...", ":7: has more rows"),
        (whole.replace('3', "99999999999"), "allowed: 1 to 4194304"),
        ("x,y\n1,2".into(), "begins with the lines type, height, width and map"),
    ] {
        let said = read(&text).unwrap_err().to_string();
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn masks_of_any_depth_give_the_same_walls() {
    use png::{BitDepth, ColorType};
    let sandbox = Sandbox::new();
    let read = |colour, depth, data: &[u8], white_walls| {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 3, 2);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        std::fs::write(sandbox.path("cut.png"), &bytes[..bytes.len() - 20]).unwrap();
        assert!(read_mask(&sandbox.path("cut.png"), false).unwrap_err().cause.contains("not a whole PNG"));
        std::fs::write(sandbox.path("mask.png"), bytes).unwrap();
        read_mask(&sandbox.path("mask.png"), white_walls)
    };
    let pixels = |wall: &[u8], open: &[u8]| WALLS.map(|it| if it { wall } else { open }).concat();
    for (colour, depth, data, white_walls) in [
        (ColorType::Grayscale, BitDepth::One, vec![0b1010_0000, 0b0100_0000], false),
        (ColorType::Grayscale, BitDepth::Sixteen, pixels(&[255, 255], &[0, 9]), true),
        (ColorType::Rgb, BitDepth::Eight, pixels(&[9, 9, 20], &[250; 3]), false),
        (ColorType::Rgba, BitDepth::Eight, pixels(&[0, 0, 0, 255], &[0; 4]), false),
    ] {
        assert_eq!(walls(read(colour, depth, &data, white_walls).unwrap()), WALLS, "{colour:?}");
    }
    assert!(
        read(ColorType::Grayscale, BitDepth::Eight, &[120; 6], false)
            .unwrap_err()
            .cause
            .contains("100% of it is grey")
    );
}
