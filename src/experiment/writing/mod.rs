//! The one way in which files are written: whole or not at all, and never over a file that is not hexpeer's.
//!
//! Nothing here rests on a lock, since on shared file systems a lock may hold on one machine only.

mod edition;
mod ownership;
mod partial;

pub(crate) use edition::Edition;
pub(super) use ownership::{SCENARIO_SIGNATURE, ensure_ours, is_ours, is_result_name};
pub(crate) use ownership::{chart_signature, is_foreign};

pub(crate) use partial::write_atomically;
pub(super) use partial::{clear_abandoned, discard, partial_folder, sync_files, write_json};
