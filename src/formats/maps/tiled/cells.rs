//! A layer's data, in each of Tiled's encodings.

use std::io::Read;

use base64::Engine;
use flate2::read::{GzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

use crate::formats::error::shown;

/// The highest four bits of a tile's number say how it is flipped.
const NUMBER: u32 = 0x0fff_ffff;

/// It is decoded only if its layer is wanted.
pub(super) struct Cells {
    pub text: String,
    /// Numbers parted by commas, unless it is `base64`.
    pub encoding: String,
    pub compression: String,
}

impl Cells {
    /// A fault's words follow the layer's name.
    pub fn are_set(&self, count: usize) -> Result<Vec<bool>, String> {
        let numbers: Vec<u32> = match &*self.encoding {
            "base64" => {
                let bytes =
                    self.bytes(4 * (count + 1)).map_err(|error| format!("is damaged or cut off: {error}"))?;
                bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
            }
            "" | "csv" => {
                (self.text.split(',').map(str::trim).filter(|cell| !cell.is_empty()).take(count + 1))
                    .map(|cell| cell.parse().map_err(|_| format!("has {} for a tile", shown(cell))))
                    .collect::<Result<_, _>>()?
            }
            other => return Err(format!("has the encoding {}; allowed: csv or base64", shown(other))),
        };
        match numbers.len() {
            found if found < count => Err(format!("is cut off after {found} of its {count} tiles")),
            found if found > count => Err(format!("has more than its {count} tiles")),
            _ => Ok(numbers.into_iter().map(|number| number & NUMBER != 0).collect()),
        }
    }

    fn bytes(&self, most: usize) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let packed =
            base64::prelude::BASE64_STANDARD.decode(self.text.split_whitespace().collect::<String>())?;
        let unpacked: Box<dyn Read> = match &*self.compression {
            "" => Box::new(&packed[..]),
            "zlib" => Box::new(ZlibDecoder::new(&packed[..])),
            "gzip" => Box::new(GzDecoder::new(&packed[..])),
            "zstd" => Box::new(StreamingDecoder::new(&packed[..])?),
            other => {
                return Err(format!("its compression is {}, not zlib, gzip or zstd", shown(other)).into());
            }
        };
        let mut bytes = Vec::new();
        unpacked.take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
