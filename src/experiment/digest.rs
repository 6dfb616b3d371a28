//! The hash of an input file, or of a folder of them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub(super) fn hex(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The file itself, or those of a folder.
pub(super) fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() {
        return Ok(vec![path.to_owned()]);
    } else if !metadata.is_dir() {
        return Err(io::Error::other("is not a regular file, and a sweep reads its inputs more than once"));
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.is_file());
    files.sort();
    Ok(files)
}

/// The SHA-256 of a file or, for a folder, of its files' names and hashes.
pub(super) fn digest(path: &Path) -> io::Result<String> {
    let mut all = Sha256::new();
    for file in files_at(path)? {
        let (mut reader, mut one) = (BufReader::with_capacity(1 << 16, File::open(&file)?), Sha256::new());
        while !reader.fill_buf()?.is_empty() {
            one.update(reader.buffer());
            reader.consume(reader.buffer().len());
        }
        if file == path {
            return Ok(hex(one));
        }
        all.update(file.strip_prefix(path).unwrap_or(&file).as_os_str().as_encoded_bytes());
        all.update(one.finalize());
    }
    Ok(hex(all))
}
