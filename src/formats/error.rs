//! What goes wrong in a file, and where.

use std::fmt;
use std::path::{Path, PathBuf};

/// A file that cannot be read. It prints as `path:line: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileError {
    /// The file at fault.
    pub path: PathBuf,
    /// The line at fault, from 1, unless the fault is the whole file's.
    pub line: Option<u32>,
    /// What is wrong, and the setting that settles it where there is one.
    pub cause: String,
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path.display(), self.cause),
            None => write!(f, "{}: {}", self.path.display(), self.cause),
        }
    }
}

impl std::error::Error for FileError {}

/// A [`FileError`] that has yet to learn its path.
#[derive(Debug)]
pub(super) struct Fault {
    pub line: Option<u32>,
    /// A line that contradicts `line`.
    pub other_line: Option<u32>,
    pub cause: String,
}

pub(super) type Parsed<T> = Result<T, Fault>;

impl Fault {
    /// Line 0 stands for the whole file.
    pub fn at(line: u32, cause: impl Into<String>) -> Self {
        Self { line: (line > 0).then_some(line), other_line: None, cause: cause.into() }
    }

    pub fn whole(cause: impl ToString) -> Self {
        Self::at(0, cause.to_string())
    }

    pub fn against(self, other_line: u32) -> Self {
        Self { other_line: Some(other_line), ..self }
    }

    pub fn in_file(self, path: &Path) -> FileError {
        let other = self.other_line.map(|line| format!(" (compare line {line})"));
        FileError { path: path.to_owned(), line: self.line, cause: self.cause + &other.unwrap_or_default() }
    }
}

/// A piece of the file, cut short and with control characters escaped, fit for a message.
pub(super) fn shown(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of some pieces of the file.
pub(super) fn listed(pieces: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut pieces = pieces.into_iter();
    let first: Vec<_> = pieces.by_ref().take(20).map(|piece| shown(piece.as_ref())).collect();
    first.join(", ") + if pieces.next().is_some() { ", ..." } else { "" }
}
