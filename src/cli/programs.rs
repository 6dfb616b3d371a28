//! `--policy-command`, for every subcommand that runs something.

use std::path::Path;
use std::time::Duration;

use hexpeer::experiment::{CustomPolicy, ExperimentError};
use hexpeer::internal::PolicyCommand;

#[derive(clap::Args)]
pub struct Programs {
    /// Balance with this program; it speaks JSON lines, and is started without a shell. The line is stored nowhere
    #[arg(long, value_name = "CMD")]
    policy_command: Vec<String>,
    /// What the results call each policy command, in order [default: the name of its script]
    #[arg(long, value_name = "LABEL", requires = "policy_command")]
    policy_label: Vec<String>,
    /// How long a policy command may take over one reply, or over ending
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    policy_timeout_s: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (1e-3..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, from 0.001 to 1000000")
}

/// Any word of a command may be a secret, so a label is only ever the name of a file that exists: the script or the
/// program, and not what follows an option.
fn script_name(line: &str) -> Option<String> {
    let words = shlex::split(line)?;
    let files =
        words.iter().take_while(|word| !word.starts_with("--")).map(Path::new).filter(|path| path.is_file());
    let is_script = |path: &&Path| {
        path.extension().is_some_and(|it| it.to_string_lossy().starts_with(char::is_alphabetic))
    };
    let file = files.clone().find(is_script).or(files.clone().next())?;
    Some(file.file_name()?.to_string_lossy().into_owned())
}

impl Programs {
    pub fn all(&self) -> Result<Vec<CustomPolicy>, ExperimentError> {
        if self.policy_label.len() > self.policy_command.len() {
            return Err(ExperimentError::Refused(
                "there are more --policy-label than --policy-command".into(),
            ));
        }
        let mut names = Vec::new();
        let policy = |(at, line): (usize, &String)| {
            let command = PolicyCommand::new(line, self.policy_timeout_s)
                .map_err(|error| ExperimentError::Refused(error.to_string()))?;
            let name = script_name(line).unwrap_or_else(|| "command".into());
            names.push(name.clone());
            let numbered = match names.iter().filter(|known| **known == name).count() {
                1 => name,
                number => format!("{name} {number}"),
            };
            let label = self.policy_label.get(at).cloned().unwrap_or(numbered);
            Ok(CustomPolicy::new(label, move |scenario| Ok(command.start(scenario.seed)?)))
        };
        self.policy_command.iter().enumerate().map(policy).collect()
    }

    /// For a subcommand that balances with one policy.
    pub fn one(&self) -> Result<Option<CustomPolicy>, ExperimentError> {
        match self.all()? {
            policies if policies.len() > 1 => Err(ExperimentError::Refused(
                "give one --policy-command here; `hexpeer compare` takes several".into(),
            )),
            mut policies => Ok(policies.pop()),
        }
    }
}
