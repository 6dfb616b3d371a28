//! Unfinished files and folders. Each is named after its process, so that another can tell when it is abandoned.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use tempfile::{NamedTempFile, TempDir};

use crate::experiment::error::{Done, ExperimentError};
use crate::random::fold;

const PREFIX: &str = ".partial-hexpeer-";
/// Whether another machine's process lives cannot be seen from here, so its work stays this long after its last write.
const PATIENCE: Duration = Duration::from_secs(7 * 86_400);

/// Stands for the processes that this one can see in /proc: those of its machine, boot and container.
static NEIGHBOURS: LazyLock<Option<String>> = LazyLock::new(|| {
    let [host, boot] =
        ["hostname", "random/boot_id"].map(|file| fs::read(Path::new("/proc/sys/kernel").join(file)));
    let container = fs::read_link("/proc/self/ns/pid").ok()?.into_os_string().into_encoded_bytes();
    let bytes = [host.ok()?, boot.ok()?, container].concat();
    Some(format!("{:016x}", bytes.into_iter().map(u64::from).fold(0, fold)))
});

fn prefix() -> String {
    format!("{PREFIX}{}-{}-", NEIGHBOURS.as_deref().unwrap_or("0"), std::process::id())
}

/// A file that is removed when dropped, unless it has been given its name.
pub fn partial_file(folder: &Path) -> io::Result<NamedTempFile> {
    // Made as any other file is: a temporary file's own permissions would hide it from colleagues.
    tempfile::Builder::new().prefix(&prefix()).make_in(folder, |path| File::create_new(path))
}

/// A folder that is removed when dropped.
pub fn partial_folder(folder: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(&prefix()).tempdir_in(folder)
}

/// Writes a file so that readers, and a crash, see either the old one or the whole new one.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Done {
    let write = || {
        let mut draft = partial_file(path.parent().unwrap_or(Path::new("")))?;
        let mut out = BufWriter::new(draft.as_file_mut());
        fill(&mut out)?;
        out.into_inner()?.sync_all()?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(ExperimentError::io(path))
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Done {
    write_atomically(path, |out| Ok(serde_json::to_writer(out, value)?))
}

/// Removes a folder, if it is there, so that nobody finds a part of it.
pub fn discard(folder: &Path) -> io::Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let bin = partial_folder(folder.parent().unwrap_or(Path::new("")))?;
    unless_absent(fs::rename(folder, bin.path().join("discarded")))
}

/// Waits until a folder's files are on the disk. A network file system may report a full disk only then.
pub fn sync_files(folder: &Path) -> io::Result<()> {
    files_in(folder)
        .iter()
        .try_for_each(|name| File::options().append(true).open(folder.join(name))?.sync_all())
}

pub(super) fn unless_absent(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// The files in and below a folder, relative to it, in order.
pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = PathBuf::from(entry.file_name());
        match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => names.extend(files_in(&entry.path()).iter().map(|inner| name.join(inner))),
            false => names.push(name),
        }
    }
    names.sort();
    names
}

fn is_abandoned(path: &Path) -> Option<bool> {
    let mut owner = path.file_name()?.to_str()?.strip_prefix(PREFIX)?.split('-');
    let (neighbours, process) = (owner.next()?, owner.next()?);
    if NEIGHBOURS.as_deref() == Some(neighbours) {
        return Some(!Path::new("/proc").join(process).exists());
    }
    let paths = files_in(path).into_iter().map(|name| path.join(name)).chain([path.to_owned()]);
    let written = paths.filter_map(|path| path.symlink_metadata().ok()?.modified().ok()).max()?;
    Some(written.elapsed().ok()? > PATIENCE)
}

/// Removes what killed processes left in a folder, each once `rescue` has taken from it what is still in use.
pub fn clear_abandoned(folder: &Path, rescue: impl Fn(&Path) -> io::Result<()>) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for path in paths.filter(|path| is_abandoned(path) == Some(true) && rescue(path).is_ok()) {
        fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).ok();
    }
}
