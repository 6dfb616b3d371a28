//! Builds every RON file under configs/ into the library, so that an installed binary needs no files, and the commit.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn collect(folder: &Path, prefix: &str, found: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().to_string_lossy());
        if path.is_dir() {
            collect(&path, &format!("{name}/"), found)?;
        } else if let Some(name) = name.strip_suffix(".ron") {
            found.push(name.to_owned());
        }
    }
    Ok(())
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .arg("--no-optional-locks")
        .args(arguments)
        .output()
        .ok()
        .filter(|it| it.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

/// The commit of this crate's own repository, or the one that `cargo package` noted.
fn commit() -> Option<String> {
    if !Path::new(".git").exists() {
        let noted = fs::read_to_string(".cargo_vcs_info.json").ok()?;
        return noted.split('"').find(|word| word.len() == 40).map(|hash| hash[..12].to_owned());
    }
    let sources = ["src", "configs", "Cargo.toml", "Cargo.lock"];
    let history =
        ["HEAD", "logs/HEAD"].into_iter().filter_map(|file| git(&["rev-parse", "--git-path", file]));
    for path in history.filter(|path| Path::new(path).exists()).chain(sources.map(String::from)) {
        println!("cargo::rerun-if-changed={path}");
    }
    let edits = git(&[&["status", "--porcelain", "--"], &sources[..]].concat())?;
    Some(git(&["rev-parse", "--short=12", "HEAD"])? + if edits.is_empty() { "" } else { "-dirty" })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=configs");
    println!("cargo::rustc-env=HEXPEER_COMMIT={}", commit().unwrap_or_default());
    let mut names = Vec::new();
    collect(Path::new("configs"), "", &mut names)?;
    names.sort();
    let mut table = String::new();
    for name in names {
        let file = format!("/configs/{name}.ron");
        writeln!(table, r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), {file:?}))),"#)?;
    }
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("configs.rs"), format!("&[\n{table}]"))?;
    Ok(())
}
