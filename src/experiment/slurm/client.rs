//! Slurm's own programs: what they are asked, and how their answers read.

use std::collections::BTreeSet;
use std::env;
use std::process::{Command, Output, Stdio};

use serde::{Deserialize, Serialize};

use crate::experiment::error::{Done, ExperimentError, refuse};

/// The states of squeue(1) that a task does not leave. One that is requeued shows as pending instead.
const ENDED: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];

/// Where a job is. Until its number is known, only the clusters to look in are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Address {
    pub id: Option<u64>,
    /// `None` for the local cluster.
    pub clusters: Option<String>,
}

impl Address {
    /// The clusters that sbatch will choose from, given its options and its environment.
    pub fn asked_for(options: &[String]) -> Self {
        let named = |(at, word): (usize, &String)| match word.as_str() {
            "-M" | "--clusters" | "--cluster" => options.get(at + 1).cloned(),
            _ => ["-M", "--clusters=", "--cluster="]
                .iter()
                .find_map(|it| word.strip_prefix(it))
                .map(String::from),
        };
        let from_environment =
            || ["SLURM_CLUSTERS", "SBATCH_CLUSTERS"].iter().find_map(|name| env::var(name).ok());
        let clusters = options.iter().enumerate().rev().find_map(named).or_else(from_environment);
        Self { id: None, clusters: clusters.filter(|names| !names.is_empty()) }
    }

    /// Reads `7`, `7;other`, `Submitted batch job 7` or `Submitted batch job 7 on cluster other`, among other lines.
    pub fn announced(output: &str) -> Option<Self> {
        let in_words = |line: &str| {
            let words: Vec<_> = line.split_once("Submitted batch job")?.1.split_whitespace().collect();
            let clusters =
                if let [_, "on", "cluster", name, ..] = words[..] { Some(name.into()) } else { None };
            Some(Self { id: Some(words.first()?.trim_end_matches('.').parse().ok()?), clusters })
        };
        let parsable = |line: &str| {
            let mut fields = line.trim().split(';');
            Some(Self { id: Some(fields.next()?.parse().ok()?), clusters: fields.next().map(String::from) })
        };
        output.lines().find_map(in_words).or_else(|| output.lines().rev().find_map(parsable))
    }

    /// As in "job 7 on cluster other".
    pub fn name(&self) -> String {
        let id = self.id.map(|id| format!(" {id}")).unwrap_or_default();
        format!(
            "job{id}{}",
            self.clusters.as_ref().map(|name| format!(" on cluster {name}")).unwrap_or_default()
        )
    }

    pub fn cancel_command(&self) -> String {
        let clusters = self.clusters.as_ref().map(|name| format!("-M {name} ")).unwrap_or_default();
        format!("scancel {clusters}{}", self.id.unwrap_or_default())
    }
}

/// What Slurm knows of an array.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Sighting {
    /// `None` if it knows of no such array, as some minutes after its end.
    pub address: Option<Address>,
    /// Those of its tasks.
    pub states: BTreeSet<String>,
}

impl Sighting {
    pub fn is_live(&self) -> bool {
        self.states.iter().any(|state| !ENDED.contains(&state.as_str()))
    }

    /// Keeps the lines of squeue's listing that hold `mark`.
    fn read(listing: &str, asked: &Address, mark: &str) -> Self {
        let (mut sighting, mut clusters) = (Self::default(), asked.clusters.clone());
        for line in listing.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["CLUSTER:", name] => clusters = Some(name.into()),
                [id, state, ..] if line.contains(mark) => {
                    let Ok(id) = id.parse() else { continue };
                    sighting.address = Some(Address { id: Some(id), clusters: clusters.clone() });
                    sighting.states.insert(state.into());
                }
                _ => {}
            }
        }
        sighting
    }
}

/// Asks for the tasks at an address whose name or script holds `mark`.
pub(super) fn look(address: &Address, mark: &str) -> Done<Sighting> {
    let mut squeue = client("squeue", address.clusters.as_deref());
    squeue.args(["--all", "--noheader", "--states=all", "--format=%F %T %j %o"]);
    let listed = output(squeue.args(address.id.map(|id| format!("--jobs={id}"))))?;
    let said = String::from_utf8_lossy(&listed.stderr);
    if listed.status.success() || said.contains("Invalid job id") {
        return Ok(Sighting::read(&String::from_utf8_lossy(&listed.stdout), address, mark));
    }
    let (job, said) = (address.name(), said.trim());
    Err(ExperimentError::Failed(format!("squeue cannot say whether Slurm {job} has ended: {said}")))
}

/// The most tasks that each of these clusters allows in an array.
pub(super) fn array_limit(address: &Address) -> Done<usize> {
    // scontrol takes one cluster at a time.
    let names = address.clusters.as_deref().filter(|&names| names != "all");
    let clusters = names.map_or(vec![None], |names| names.split(',').map(Some).collect());
    clusters.into_iter().try_fold(usize::MAX, |least, cluster| {
        let shown = output(client("scontrol", cluster).args(["show", "config"]))?;
        let limit = limit_in(&String::from_utf8_lossy(&shown.stdout)).ok_or_else(|| {
            let said = String::from_utf8_lossy(&shown.stderr);
            ExperimentError::Failed(format!("`scontrol show config` gave no MaxArraySize: {}", said.trim()))
        })?;
        Ok(least.min(limit))
    })
}

/// One of Slurm's programs, without the variables that would filter its answer or send it to another cluster.
fn client(program: &str, clusters: Option<&str>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"SQUEUE_") || name == "SLURM_CLUSTERS" {
            command.env_remove(name);
        }
    }
    command.args(clusters.map(|names| format!("--clusters={names}")));
    command
}

pub(super) fn output(command: &mut Command) -> Done<Output> {
    let output = command.stdin(Stdio::null()).output();
    output
        .or_else(|error| refuse(format!("cannot start Slurm's {}: {error}", command.get_program().display())))
}

fn limit_in(config: &str) -> Option<usize> {
    let number_after = |name: &str| {
        let rest = config.split_once(name)?.1.trim_start_matches([' ', '=']);
        rest.split(|next: char| !next.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    Some(number_after("MaxArraySize")?.min(number_after("max_array_tasks").unwrap_or(usize::MAX)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_the_cluster_limits_counts() {
        assert_eq!(limit_in("MailProg = x\nMaxArraySize            = 1001\nMaxJobCount = 5"), Some(1001));
        assert_eq!(
            limit_in("MaxArraySize = 1001\nSchedulerParameters = defer,max_array_tasks=40,x=1"),
            Some(40)
        );
        assert_eq!(limit_in(""), None);
    }

    #[test]
    fn a_job_is_read_from_each_way_of_announcing_it() {
        for (output, id, cluster) in [
            ("7\n", 7, None),
            ("7;other\n", 7, Some("other")),
            ("Hours left:\n500\nSubmitted batch job 7\n12\n", 7, None),
            ("[site] Submitted batch job 7 on cluster other\r\n", 7, Some("other")),
        ] {
            let expected = Address { id: Some(id), clusters: cluster.map(String::from) };
            assert_eq!(Address::announced(output), Some(expected));
        }
        assert_eq!(Address::announced("Job 7 to start at noon\n"), None);
    }

    #[test]
    fn the_last_choice_of_clusters_counts_however_it_is_spelled() {
        for options in ["-M b", "-Mb", "--clusters b", "-M a --mem=1G --clusters=b --cluster-constraint=c"] {
            let options: Vec<_> = options.split(' ').map(String::from).collect();
            assert_eq!(Address::asked_for(&options).clusters.as_deref(), Some("b"));
        }
    }

    #[test]
    fn an_array_is_found_by_its_mark_on_whichever_cluster_has_it() {
        let listing = "CLUSTER: a\n7 RUNNING x /x.sh\nCLUSTER: b\n7 TIMEOUT my job /mark/job.sh\n";
        let sighting = Sighting::read(listing, &Address { id: None, clusters: Some("a,b".into()) }, "mark");
        assert_eq!(sighting.address, Some(Address { id: Some(7), clusters: Some("b".into()) }));
        assert!(!sighting.is_live());
    }
}
