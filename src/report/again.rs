//! The section that says how to repeat a result.

use super::page::Section;
use super::table::{Cell, Table};
use super::words::NONE;
use crate::experiment::{Input, Provenance};

/// `command` reruns the folder, given this many policies of the user's own.
pub(super) fn section(command: &str, policies: usize, provenance: Option<&Provenance>) -> Section {
    let inputs = provenance.map_or(&[][..], |it| &it.inputs);
    let mut text = provenance.map(|it| format!("Made by {}. ", it.build())).unwrap_or_default();
    if !inputs.is_empty() {
        text += "It needs the files below; if they have moved, name their folder with --inputs. ";
    }
    let mut section =
        Section::new("Reproduce it", text + "Give the command in this folder, or in a copy of it.");
    section.listings.push(("", format!("{command}{} --out again", " --policy-command CMD".repeat(policies))));
    section.with(hashes(inputs))
}

/// The input files, each with its hash.
pub(super) fn hashes(inputs: &[Input]) -> Table {
    let rows =
        inputs.iter().map(|it| vec![Cell::text(&it.name), Cell::text(it.sha256.as_deref().unwrap_or(NONE))]);
    Table::new(["Input", "SHA-256"], rows)
}
