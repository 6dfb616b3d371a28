//! Several files that take the place of others at one instant.
//!
//! A rename changes one name only. So for a moment each name is a symbolic link through one further link, `current`,
//! which leads to the old files. Turning that to the new ones changes them all, and then each takes its name's place.
//! Wherever this is cut short, any program that opens the files finds all the old or all the new.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::{NamedTempFile, TempDir};

use super::ownership::{ensure_ours, is_ours};
use super::partial::{clear_abandoned, files_in, partial_file, partial_folder, sync_files, unless_absent};
use crate::experiment::error::{Done, ExperimentError, refuse};

/// Larger files are replaced without a look at whether they have changed.
const MOST_COMPARED_BYTES: u64 = 64 << 20;

pub struct Edition {
    folder: PathBuf,
    work: TempDir,
}

impl Edition {
    /// Makes the folder if need be. Nothing in it changes before [`publish`](Self::publish).
    pub fn begin(folder: &Path) -> Done<Self> {
        let begin = || {
            prepare(folder)?;
            let work = partial_folder(folder)?;
            fs::create_dir(work.path().join("new")).map(|()| work)
        };
        match begin() {
            Ok(work) => Ok(Self { folder: folder.to_owned(), work }),
            Err(error) if error.kind() == ErrorKind::StorageFull => Err(ExperimentError::io(folder)(error)),
            Err(error) => refuse(format!("cannot write to {}: {error}", folder.display())),
        }
    }

    /// Begins a file that will take its name alone, by one rename.
    pub fn lone_file(folder: &Path) -> io::Result<NamedTempFile> {
        prepare(folder).and_then(|()| partial_file(folder))
    }

    /// Where the new files go.
    pub fn draft(&self) -> PathBuf {
        self.work.path().join("new")
    }

    /// Adds a file, whose name may begin with a folder's.
    pub fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Done {
        let write = || {
            let mut out = self.create(name)?;
            fill(&mut out)?;
            out.flush()
        };
        write().map_err(ExperimentError::io(&self.folder.join(name)))
    }

    /// Adds a file for the caller to fill, and to flush.
    pub fn create(&self, name: &str) -> io::Result<BufWriter<File>> {
        File::create(with_parent(self.draft().join(name))?).map(BufWriter::new)
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Done {
        self.write(name, |out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            writeln!(out)
        })
    }

    /// Puts the new files in place. If any differs from the old, hexpeer's own `outdated` files, and its files in
    /// `outdated` folders, go at the same instant.
    pub fn publish(mut self, outdated: &[&str]) -> Done {
        let (folder, draft) = (&self.folder, self.draft());
        let written = files_in(&draft);
        ensure_ours(folder, &written)?;
        let mut names: Vec<_> =
            written.iter().filter(|it| !are_equal(&folder.join(it), &draft.join(it))).cloned().collect();
        if names.is_empty() {
            return Ok(());
        }
        let inside = |name: &&str| {
            let files = files_in(&folder.join(name)).into_iter().map(|file| Path::new(name).join(file));
            files.chain([name.into()]).collect::<Vec<_>>()
        };
        names.extend(
            outdated.iter().flat_map(inside).filter(|it| !written.contains(it) && is_ours(&folder.join(it))),
        );
        sync_files(&draft).map_err(ExperimentError::io(folder))?;

        // From here on, the folder's files may lead into this one.
        self.work.disable_cleanup(true);
        let published = match self.switch(&names) {
            Err(error) if !is_without_links(&error) => Err(error),
            _ => settle(&self.folder, &draft, &names),
        };
        self.work.disable_cleanup(published.is_err() && rescue(&self.folder, self.work.path()).is_err());
        published.map_err(ExperimentError::io(&self.folder))
    }

    fn switch(&self, names: &[PathBuf]) -> io::Result<()> {
        let work = self.work.path();
        let link = |target: &Path, name: &Path| {
            symlink(target, &work.join("link"))?;
            fs::rename(work.join("link"), name)
        };
        for name in names {
            let kept = with_parent(work.join("old").join(name))?;
            unless_absent(self.folder.join(name).canonicalize().and_then(|old| fs::hard_link(old, kept)))?;
        }
        link(Path::new("old"), &work.join("current"))?;
        names
            .iter()
            .try_for_each(|name| link(&through(work, name), &with_parent(self.folder.join(name))?))?;
        link(Path::new("new"), &work.join("current"))
    }
}

/// Makes a folder, or clears it of what killed processes left.
fn prepare(folder: &Path) -> io::Result<()> {
    let folder = &Path::new(".").join(folder);
    fs::create_dir_all(folder).map(|()| clear_abandoned(folder, |work| rescue(folder, work)))
}

/// What a name links to while it is being switched.
fn through(work: &Path, name: &Path) -> PathBuf {
    let up: PathBuf = name.components().skip(1).map(|_| "..").collect();
    up.join(work.file_name().unwrap_or_default()).join("current").join(name)
}

/// Gives each name its file from `source`, and removes those that have none there.
fn settle(folder: &Path, source: &Path, names: &[PathBuf]) -> io::Result<()> {
    names.iter().try_for_each(|name| match source.join(name).try_exists()? {
        true => fs::rename(source.join(name), with_parent(folder.join(name))?),
        false => unless_absent(fs::remove_file(folder.join(name))),
    })
}

/// Turns the links that an interrupted edition left into the files that they lead to.
fn rescue(folder: &Path, work: &Path) -> io::Result<()> {
    let is_linked =
        |name: &PathBuf| fs::read_link(folder.join(name)).is_ok_and(|to| to == through(work, name));
    let mut names: Vec<_> =
        ["old", "new"].iter().flat_map(|it| files_in(&work.join(it))).filter(is_linked).collect();
    names.sort();
    names.dedup();
    settle(folder, &work.join("current"), &names)
}

/// On such a file system the files are renamed one by one, each whole.
fn is_without_links(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::PermissionDenied | ErrorKind::CrossesDevices)
}

#[cfg(unix)]
fn symlink(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

#[cfg(not(unix))]
fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

fn with_parent(path: PathBuf) -> io::Result<PathBuf> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| path)
}

fn are_equal(old: &Path, new: &Path) -> bool {
    let size = |path: &Path| path.symlink_metadata().ok().filter(fs::Metadata::is_file).map(|it| it.len());
    size(old).is_some_and(|bytes| bytes <= MOST_COMPARED_BYTES && Some(bytes) == size(new))
        && have_same_bytes(old, new).unwrap_or(false)
}

/// Reads block by block, since ticks.csv grows with a run's duration and its memory must not.
fn have_same_bytes(old: &Path, new: &Path) -> io::Result<bool> {
    let (mut old, mut new) = (BufReader::new(File::open(old)?), BufReader::new(File::open(new)?));
    loop {
        let (left, right) = (old.fill_buf()?, new.fill_buf()?);
        let both = left.len().min(right.len());
        if both == 0 || left[..both] != right[..both] {
            return Ok(left.is_empty() && right.is_empty());
        }
        old.consume(both);
        new.consume(both);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_files_are_compared_to_their_last_byte() {
        let folder = tempfile::tempdir().unwrap();
        let [old, same, other] = [("old", "a"), ("same", "a"), ("other", "b")].map(|(name, end)| {
            let path = folder.path().join(name);
            fs::write(&path, "x".repeat(100_000) + end).unwrap();
            path
        });
        assert!(are_equal(&old, &same) && !are_equal(&old, &other));
    }
}
