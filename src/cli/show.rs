//! `hexpeer show`

use std::path::PathBuf;

use hexpeer::scenario::Draft;

use super::options::Changes;
use super::{Outcome, status};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hexpeer show default --set architecture=Zoned > my-game.ron")]
pub struct Args {
    /// A RON file, or a name from `hexpeer list presets`
    #[arg(default_value = "default")]
    scenario: PathBuf,
    #[command(flatten)]
    changes: Changes,
}

pub fn run(args: Args) -> Outcome {
    // A stored run's scenario opens even if its input files are gone.
    let mut draft = Draft::load(&args.scenario)?;
    args.changes.overrides().iter().try_for_each(|change| draft.apply(change))?;
    say!("{}", draft.validated()?.to_ron()?.trim_end());
    status(true)
}
