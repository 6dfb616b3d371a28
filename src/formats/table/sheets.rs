//! The files of a table: one, or all of a folder. Their lines are numbered through, so that a row needs one number.

use std::path::{Path, PathBuf};

use super::json::{self, JsonTable};
use crate::formats::cells::units::is_among;
use crate::formats::error::{Fault, FileError, Parsed};
use crate::formats::text::{files_in, read_text, stem_and_extension};

/// What lies beside data in a folder, by the start of its name or by its extension.
const NOT_DATA: [&str; 7] = ["readme", "license", "licence", "notes", "thumbs", "desktop", "~$"];
const NOT_TABLES: &str = "ron png jpg jpeg svg pdf py sh";

/// One file's text.
pub struct Sheet {
    /// The file's name without its extension.
    pub name: String,
    pub is_in_folder: bool,
    /// For JSON, its rows as CSV.
    pub text: String,
    pub first_line: u32,
    pub json: Option<JsonTable>,
}

/// Leads from a row's number back to its file and line.
pub struct Places {
    whole: PathBuf,
    /// Each file, its first number, and for JSON the line of each row.
    files: Vec<(PathBuf, u32, Vec<u32>)>,
}

impl Places {
    pub fn blame(&self, fault: Fault) -> FileError {
        let Some((path, line)) = fault.line.and_then(|line| self.find(line)) else {
            return fault.in_file(&self.whole);
        };
        let mut fault = Fault { line: Some(line), ..fault };
        match fault.other_line.take().and_then(|line| self.find(line)) {
            Some((other, line)) if other == path => fault.other_line = Some(line),
            Some((other, line)) => fault.cause += &format!(" (compare {}:{line})", other.display()),
            None => {}
        }
        fault.in_file(path)
    }

    fn find(&self, number: u32) -> Option<(&Path, u32)> {
        let (path, first, lines) = self.files.iter().rfind(|file| file.1 <= number)?;
        Some((path, lines.get((number - first) as usize).copied().unwrap_or(number - first + 1)))
    }
}

/// Hands the files at `path` to `parse`, and frees their text before it returns.
pub fn read<T>(
    path: &Path,
    most_bytes: u64,
    parse: impl FnOnce(&[Sheet]) -> Parsed<T>,
) -> Result<(T, Places), FileError> {
    let is_in_folder = path.is_dir();
    let files = if is_in_folder { tables_in(path)? } else { vec![path.to_owned()] };
    let (mut sheets, mut places) =
        (Vec::<Sheet>::new(), Places { whole: path.to_owned(), files: Vec::new() });
    let mut bytes = 0;
    for file in files {
        let (mut json, text) =
            as_rows(read_text(&file, most_bytes)?, most_bytes).map_err(|it| it.in_file(&file))?;
        bytes += text.len() as u64;
        if bytes > most_bytes {
            return Err(Fault::whole(format!("is larger than the limit of {most_bytes} bytes")).in_file(path));
        }
        let first_line = sheets.last().map_or(1, |last| last.first_line + last.text.len() as u32 + 1);
        let lines = json.as_mut().map(|json| std::mem::take(&mut json.lines)).unwrap_or_default();
        sheets.push(Sheet { name: stem_and_extension(&file).0, is_in_folder, text, first_line, json });
        places.files.push((file, first_line, lines));
    }
    match parse(&sheets) {
        Ok(value) => Ok((value, places)),
        Err(fault) => Err(places.blame(fault)),
    }
}

fn as_rows(text: String, most_bytes: u64) -> Parsed<(Option<JsonTable>, String)> {
    let tag = text.trim_start().strip_prefix('<');
    if tag.is_some_and(|tag| {
        tag.starts_with(['?', '!']) || tag.starts_with(char::is_alphabetic) && tag.contains("</")
    }) {
        return Err(Fault::whole("is XML or HTML, which hexpeer does not read; save it as CSV or JSON"));
    }
    if json::is_json(&text) {
        return json::to_table(&text, most_bytes).map(|(json, rows)| (Some(json), rows));
    }
    Ok((None, text))
}

fn tables_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut files = files_in(folder)?;
    files.retain(|file| {
        let (stem, extension) = stem_and_extension(file);
        let is_aside =
            |start: &&str| stem.eq_ignore_ascii_case(start) || (*start == "~$" && stem.starts_with(start));
        !NOT_DATA.iter().any(is_aside) && !is_among(&extension, NOT_TABLES)
    });
    match files.iter().find(|file| !file.is_file()) {
        Some(other) => {
            Err(Fault::whole("is not a file; a folder of tables may hold no folders").in_file(other))
        }
        None if files.is_empty() => Err(Fault::whole("holds no tables").in_file(folder)),
        None => Ok(files),
    }
}
