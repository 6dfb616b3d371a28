//! The one place where bytes become text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::error::{Fault, FileError, Parsed};
use super::limits;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Reads a text file, gzipped or not: UTF-8, or whatever its byte-order mark says.
/// More than `most_bytes` of text is refused, as is more than 128 MiB from a pipe.
pub fn read_text(path: &Path, most_bytes: u64) -> Result<String, FileError> {
    text_of(path, most_bytes).map_err(|fault| fault.in_file(path))
}

/// Reads a file and hands its text to `parse`.
pub(super) fn parse_file<T>(
    path: &Path,
    most_bytes: u64,
    parse: impl FnOnce(&str) -> Parsed<T>,
) -> Result<T, FileError> {
    parse(&read_text(path, most_bytes)?).map_err(|fault| fault.in_file(path))
}

fn text_of(path: &Path, most_bytes: u64) -> Parsed<String> {
    let file = File::open(path).map_err(Fault::whole)?;
    let metadata = file.metadata().map_err(Fault::whole)?;
    let most_bytes = if metadata.is_file() { most_bytes } else { most_bytes.min(limits::PIPE_BYTES) };
    let too_large = |or: &str| Fault::whole(format!("is larger than the limit of {most_bytes} bytes{or}"));
    if metadata.len() > most_bytes && metadata.is_file() {
        return Err(too_large(""));
    }
    let mut file = BufReader::new(file);
    let source: Box<dyn Read> = if file.fill_buf().map_err(Fault::whole)?.starts_with(&GZIP_MAGIC) {
        if metadata.is_file() && stated_size(&mut file).is_ok_and(|size| size > most_bytes) {
            return Err(too_large(" once unzipped, or is cut short"));
        }
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut bytes = Vec::new();
    loop {
        let start = bytes.len();
        if (&mut decoder).take(1 << 20).read_to_end(&mut bytes).map_err(Fault::whole)? == 0 {
            break;
        }
        if bytes[start..].contains(&0) {
            return Err(Fault::whole("is not text; save it as CSV or plain text, in UTF-8"));
        }
        if bytes.len() as u64 > most_bytes {
            return Err(too_large(""));
        }
    }
    String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Fault::at(line as u32, "is not UTF-8; save the file as UTF-8")
    })
}

/// About how much text a file or a folder's files hold, once unzipped. A pipe is left unopened, and counts as empty.
pub(crate) fn text_bytes(path: &Path) -> u64 {
    let of_file = |path: &Path| -> io::Result<u64> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Ok(0);
        }
        let mut file = BufReader::new(File::open(path)?);
        let stated = if file.fill_buf()?.starts_with(&GZIP_MAGIC) { stated_size(&mut file)? } else { 0 };
        // Reading stops at the limit.
        Ok(stated.max(metadata.len()).min(limits::FILE_BYTES))
    };
    match path.read_dir() {
        Ok(entries) => entries.flatten().flat_map(|entry| of_file(&entry.path())).sum(),
        Err(_) => of_file(path).unwrap_or(0),
    }
}

/// The unzipped size that closes a gzip file. It can understate, so the bytes are still counted.
fn stated_size(file: &mut BufReader<File>) -> io::Result<u64> {
    let mut size = [0; 4];
    let read = file.seek(SeekFrom::End(-4)).and_then(|_| file.read_exact(&mut size));
    file.rewind()?;
    read.map(|()| u32::from_le_bytes(size).into())
}

/// The lines that are not blank, trimmed, each with its number. LF, CRLF and CR all end a line.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (u32, &str)> + Clone {
    (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')))
        .map(|(number, line)| (number, line.trim()))
        .filter(|(_, line)| !line.is_empty())
}
