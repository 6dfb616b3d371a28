//! `--slurm`, against stand-ins for Slurm's programs. scripts/check-slurm.sh uses the real ones.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::cli::sandbox::Sandbox;

const SWEEP: &str = "sweep small.ron --vary players.count=20,30,40";

/// Notes its words and its script, takes a job as number 7, and says what the file `says` holds.
const SBATCH: &str = r#"echo "$*" >> sbatch.log
for word; do case $word in --array=0-*) last=${word#--array=0-}; echo "${last%\%*}" > last;; esac; done
[ -e refuses ] && exit 1
shift $(($# - 4)); echo "$*" > script; echo PENDING > state; cat says"#;
/// Knows job 7 only on the cluster that the file `cluster` names, and only if no variable filters it out.
const SQUEUE: &str = r#"echo "$*" >> squeue.log
[ -e down ] && { echo 'Unable to contact slurm controller' >&2; exit 1; }
case "$*" in "$(cat cluster)"--all*) [ -e state ] && [ -z "$SQUEUE_PARTITION" ] && exec echo "7 $(cat state) name $(cat script)";; esac
case "$*" in *--jobs=*) echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1;; esac"#;

struct Cluster(Sandbox);

impl Cluster {
    fn new(says: &str) -> Self {
        let sandbox = Sandbox::new();
        for (name, text) in [("sbatch", SBATCH), ("squeue", SQUEUE), ("scontrol", "echo MaxArraySize = 2")] {
            // Another test's fork could hold open a file that this process wrote, and so keep it from running.
            let mut write = Command::new("sh");
            write.args(["-c", r#"mkdir -p bin; printf '#!/bin/sh\n%s\n' "$1" > bin/$0"#, name, text]);
            assert!(write.current_dir(sandbox.path("")).status().unwrap().success());
            fs::set_permissions(sandbox.path("bin").join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        sandbox.write("says", says);
        sandbox.write("cluster", "");
        Self(sandbox)
    }

    fn start(&self, options: &str) -> Child {
        let mut command = self.0.command(&format!("{SWEEP} --out out --slurm {options}"));
        command.env_clear().env("PATH", format!("{}:/usr/bin:/bin", self.0.path("bin").display()));
        command
            .env("SQUEUE_PARTITION", "another")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Starts a sweep, and returns once it is asking after its job.
    fn waiting(&self, options: &str) -> Child {
        self.0.write("squeue.log", "");
        let mut sweep = self.start(options);
        while self.0.read("squeue.log").matches("--jobs=7").count() < 2 {
            assert!(sweep.try_wait().unwrap().is_none(), "{:?}", sweep.wait_with_output());
            std::thread::sleep(Duration::from_millis(20));
        }
        sweep
    }

    fn do_tasks(&self) {
        for task in 0..=self.0.read("last").trim().parse::<u32>().unwrap() {
            let mut script = Command::new("sh");
            script
                .args(self.0.read("script").split_whitespace())
                .env("SLURM_ARRAY_TASK_ID", task.to_string());
            assert!(script.output().unwrap().status.success());
        }
    }

    /// Does the array's work, and requires a local sweep's table. Returns all that was printed.
    fn finish(&self, sweep: Child) -> String {
        self.do_tasks();
        self.0.write("state", "COMPLETED");
        let said = ended(sweep, 0);
        self.0.ok(&format!("{SWEEP} --out local"));
        assert_eq!(self.0.read("out/runs.csv"), self.0.read("local/runs.csv"));
        said
    }

    fn submissions(&self) -> usize {
        self.0.read("sbatch.log").lines().count()
    }
}

#[track_caller]
fn ended(sweep: Child, status: i32) -> String {
    let output = sweep.wait_with_output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{said}");
    said
}

fn kill(mut sweep: Child) {
    sweep.kill().unwrap();
    sweep.wait().unwrap();
}

fn holds(path: &Path, word: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), word)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(word),
    }
}

#[test]
fn the_job_and_its_cluster_are_found_whatever_sbatch_prints() {
    let cases = [
        ("7\n", "", "`scancel 7`"),
        ("Welcome!\nSubmitted batch job 7\n", "", "`scancel 7`"),
        ("", "--quiet", "`scancel 7`"),
        ("7;other\n", "-M one,other", "`scancel -M other 7`"),
        ("Submitted batch job 7 on cluster other\n", "--clusters=other", "`scancel -M other 7`"),
        ("", "-Q -Mother", "`scancel -M other 7`"),
    ];
    std::thread::scope(|scope| {
        for (says, options, advice) in cases {
            scope.spawn(move || {
                let cluster = Cluster::new(says);
                cluster.0.write("cluster", if options.contains("other") { "--clusters=other " } else { "" });
                let said = cluster.finish(cluster.waiting(&format!("--slurm-at-once 1 -- {options}")));
                assert!(said.contains(advice), "{said}");
                assert!(cluster.0.read("sbatch.log").contains("--array=0-1%1 "));
                assert!(!cluster.0.path("out/hexpeer-slurm").exists());
            });
        }
    });
}

#[test]
fn a_rerun_waits_for_the_live_array_and_submits_nothing() {
    let cluster = Cluster::new("7\n");
    kill(cluster.waiting("-- --account=hush --mail-user=hush@example.org --export=KEY=hush"));
    let arrays = cluster.0.path("out/hexpeer-slurm");
    assert!(holds(&arrays, "SLURM_ARRAY_TASK_ID") && !holds(&arrays, "hush"));
    assert!(!holds(&arrays, cluster.0.path("out").to_str().unwrap()));
    let folder = fs::read_dir(&arrays).unwrap().next().unwrap().unwrap().path();

    cluster.0.write("down", "");
    assert!(ended(cluster.start(""), 1).contains("cannot say whether Slurm job 7 has ended"));
    fs::remove_file(cluster.0.path("down")).unwrap();

    // As if it had been killed before it could note the job's number.
    let record = fs::read_to_string(folder.join("array.json")).unwrap();
    assert!(record.contains(r#""id":7"#));
    fs::write(folder.join("array.json"), record.replace(r#""id":7"#, r#""id":null"#)).unwrap();
    fs::write(folder.join("notes.log"), "mine").unwrap();
    assert!(cluster.finish(cluster.waiting("")).contains("job 7 is still at work"));
    assert_eq!(cluster.submissions(), 1);
    let left: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["notes.log"]);
}

#[test]
fn runs_are_submitted_again_once_their_array_has_ended_or_its_number_is_anothers() {
    let cluster = Cluster::new("7\n");
    let sweep = cluster.waiting("--slurm-latency-s 0");
    cluster.0.write("state", "TIMEOUT");
    ended(sweep, 1);
    let error = &cluster.0.table("out/runs.csv")[0]["error"];
    assert!(error.contains("(TIMEOUT)") && error.contains(" hexpeer-slurm/"), "{error}");
    for (file, text) in [("script", "/another/job.sh"), ("state", "CANCELLED")] {
        let mut sweep = cluster.start("");
        let mut said = BufReader::new(sweep.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        assert!(said.find(|line| line.contains("scancel")).unwrap().starts_with("Submitted 3 runs"));
        kill(sweep);
        cluster.0.write(file, text);
    }
    cluster.0.write("refuses", "");
    assert!(ended(cluster.start(""), 1).contains("submitted no job"));
    assert_eq!(cluster.submissions(), 4);
}

#[test]
fn results_that_show_after_the_array_has_ended_are_not_called_missing() {
    let cluster = Cluster::new("7\n");
    let mut sweep = cluster.waiting("");
    fs::remove_file(cluster.0.path("state")).unwrap();
    std::thread::sleep(Duration::from_secs(5));
    assert!(sweep.try_wait().unwrap().is_none());
    cluster.finish(sweep);
}
