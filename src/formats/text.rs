//! The one place where bytes become text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::{Fault, FileError, Parsed};
use super::limits;

/// niffler refuses anything shorter, and `()` is a whole scenario.
const SHORTEST_ZIPPED_BYTES: u64 = 5;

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

fn decoded(file: File) -> io::Result<impl Read> {
    let is_short = file.metadata().is_ok_and(|it| it.is_file() && it.len() < SHORTEST_ZIPPED_BYTES);
    let file = Box::new(file);
    let unzipped: Box<dyn Read> =
        if is_short { file } else { niffler::get_reader(file).map_err(io::Error::other)?.0 };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unzipped))
}

fn text_of(path: &Path, most_bytes: u64) -> Parsed<String> {
    let file = File::open(path).map_err(Fault::whole)?;
    let metadata = file.metadata().map_err(Fault::whole)?;
    let most_bytes = if metadata.is_file() { most_bytes } else { most_bytes.min(limits::PIPE_BYTES) };
    let too_large = || Fault::whole(format!("is larger than the limit of {most_bytes} bytes"));
    if metadata.is_file() && metadata.len() > most_bytes {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(most_bytes) as usize);
    decoded(file).and_then(|text| text.take(most_bytes + 1).read_to_end(&mut bytes)).map_err(Fault::whole)?;
    if bytes.len() as u64 > most_bytes {
        return Err(too_large());
    }
    if bytes.contains(&0) {
        return Err(Fault::whole("is not text; save it as CSV or plain text, in UTF-8"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Fault::at(line as u32, "is not UTF-8; save the file as UTF-8")
    })
}

/// How much text a file or a folder's files hold, once unzipped. A pipe is left unopened, and counts as empty.
pub(crate) fn text_bytes(path: &Path) -> u64 {
    let of_file = |path: &PathBuf| match path.metadata()? {
        about if !about.is_file() => Ok(0),
        about if about.len() > limits::FILE_BYTES => Ok(limits::FILE_BYTES),
        _ => io::copy(&mut decoded(File::open(path)?)?.take(limits::FILE_BYTES), &mut io::sink()),
    };
    files_in(path).unwrap_or_else(|_| vec![path.to_owned()]).iter().flat_map(of_file).sum()
}

/// What a folder holds and does not hide, in the order of the names.
pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error| Fault::whole(error).in_file(folder))?;
    files.retain(|file| file.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    files.sort();
    Ok(files)
}

/// A file's name, parted at its extension, which is in lower case. A closing `.gz` does not count.
pub(super) fn stem_and_extension(path: &Path) -> (String, String) {
    let part = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    match (part(path.file_stem()), part(path.extension()).to_lowercase()) {
        (stem, extension) if extension == "gz" => stem_and_extension(Path::new(&stem)),
        parts => parts,
    }
}

/// The lines that are not blank, trimmed, each with its number. LF, CRLF and CR all end a line.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (u32, &str)> + Clone {
    (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')))
        .map(|(number, line)| (number, line.trim()))
        .filter(|(_, line)| !line.is_empty())
}
