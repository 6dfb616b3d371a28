//! A policy in any language: a program that reads views and writes plans as JSON lines (docs/policies.md).

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::{Balancer, PolicyFailure};
use crate::hosting::{LoadView, Plan, PlanError, RegionId};

const LONGEST_REPLY_BYTES: u64 = 64 << 20;

/// A program to run as a policy. It is not a scenario setting, so that no file can start one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyCommand {
    words: Vec<String>,
    timeout: Duration,
}

/// Why a policy's program failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// The command line has no words, or an unclosed quote.
    #[error("the policy command is empty or has an unclosed quote")]
    Unreadable,
    /// The program could not be started.
    #[error("cannot start the policy command `{0}`: {1}")]
    Start(String, io::Error),
    /// It ended while a reply was due.
    #[error("the policy command ended without a reply ({0})")]
    Ended(ExitStatus),
    /// It gave no reply in time.
    #[error(
        "the policy command timed out: no reply within {0:?}; it must end each reply with a newline and flush"
    )]
    Hung(Duration),
    /// Its reply is not a plan.
    #[error("the policy command replied {0:?}, where {{\"moves\": [[patch, region], ...]}} was due: {1}")]
    Reply(String, String),
    /// It wrote a line that nothing had asked for.
    #[error("the policy command wrote {0:?} unasked; it must answer each message with exactly one line")]
    Unasked(String),
    /// It speaks another version of the protocol.
    #[error("the policy command speaks protocol {0}, and this release speaks {v}", v = PolicyCommand::PROTOCOL)]
    Protocol(u32),
    /// Its plan does not fit the view.
    #[error("the policy command's plan is not valid: {0}")]
    Plan(#[from] PlanError),
}

impl PolicyCommand {
    /// The version of the messages.
    pub const PROTOCOL: u32 = 1;

    /// Splits a command line into words as a shell would, without running one. Each reply is due within `timeout`.
    pub fn new(line: &str, timeout: Duration) -> Result<Self, CommandError> {
        let words = shlex::split(line).filter(|words| !words.is_empty()).ok_or(CommandError::Unreadable)?;
        Ok(Self { words, timeout })
    }

    /// Starts the program for one run. It shares this process's standard error, and is ended with the balancer.
    pub fn start(&self, seed: u64) -> Result<Box<dyn Balancer>, CommandError> {
        let mut child = Command::new(&self.words[0])
            .args(&self.words[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| CommandError::Start(self.words[0].clone(), error))?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((requests, to_write), (read, replies)) = (mpsc::channel::<String>(), mpsc::sync_channel(1));
        // A program that stops reading blocks a write as surely as one that stops writing blocks a read.
        // One that has gone shows as the end of its output.
        std::thread::spawn(move || {
            to_write.iter().try_for_each(|request| input.write_all(request.as_bytes()))
        });
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            loop {
                let mut reply = Vec::new();
                let length = output.by_ref().take(LONGEST_REPLY_BYTES).read_until(b'\n', &mut reply);
                if !matches!(length, Ok(1..)) || read.send(reply).is_err() {
                    break;
                }
            }
        });
        Ok(Box::new(Program { child, requests: Some(requests), replies, timeout: self.timeout, seed }))
    }
}

struct Program {
    child: Child,
    requests: Option<Sender<String>>,
    replies: Receiver<Vec<u8>>,
    timeout: Duration,
    seed: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reply {
    protocol: Option<u32>,
    moves: Vec<(usize, RegionId)>,
}

fn message(kind: &str, view: &LoadView) -> serde_json::Value {
    json!({
        "protocol": PolicyCommand::PROTOCOL, "type": kind, "time_s": view.time_s,
        "measured_at_s": view.measured_at_s, "copy_load": view.copy_load,
        "regions": view.regions, "patches": view.patches,
    })
}

fn excerpt(line: &[u8]) -> String {
    String::from_utf8_lossy(&line[..line.len().min(80)]).trim().into()
}

impl Program {
    fn ask(&mut self, message: &serde_json::Value, view: &LoadView) -> Result<Plan, CommandError> {
        // Taken as the next answer, it would make every later plan one report late.
        if let Ok(line) = self.replies.try_recv() {
            return Err(CommandError::Unasked(excerpt(&line)));
        }
        let sent = self.requests.as_ref().map(|requests| requests.send(format!("{message}\n")));
        let line = match self.replies.recv_timeout(self.timeout) {
            Ok(line) if matches!(sent, Some(Ok(()))) => line,
            Err(mpsc::RecvTimeoutError::Timeout) => return Err(CommandError::Hung(self.timeout)),
            _ => return Err(self.end().map_or(CommandError::Hung(self.timeout), CommandError::Ended)),
        };
        let reply: Reply = serde_json::from_slice(&line)
            .map_err(|error| CommandError::Reply(excerpt(&line), error.to_string()))?;
        if let Some(other) = reply.protocol.filter(|&version| version != PolicyCommand::PROTOCOL) {
            return Err(CommandError::Protocol(other));
        }
        let mut plan = Plan::default();
        reply.moves.into_iter().for_each(|(patch, to)| plan.send(patch, to));
        plan.check(view)?;
        Ok(plan)
    }

    /// Closes the program's input and gives it a second to finish before it is killed.
    fn end(&mut self) -> io::Result<ExitStatus> {
        self.requests = None;
        for _ in 0..200 {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        self.child.kill()?;
        self.child.wait()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

impl Balancer for Program {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let (grid, mut message) = (view.grid, message("start", view));
        let cell = |cell| json!({ "centre_m": grid.centre_m(cell), "neighbours": grid.neighbours(cell).collect::<Vec<_>>() });
        message["seed"] = self.seed.into();
        message["world"] = json!({
            "size_m": grid.size_m(), "cell_radius_m": grid.radius_m(), "reach_m": view.reach_m,
            "cells": (0..grid.cells() as u32).map(cell).collect::<Vec<_>>(),
        });
        Ok(self.ask(&message, view)?)
    }

    fn finish(&mut self) -> Result<(), PolicyFailure> {
        self.end()?;
        match self.replies.recv_timeout(Duration::from_secs(1)) {
            Ok(line) => Err(CommandError::Unasked(excerpt(&line)).into()),
            Err(_) => Ok(()),
        }
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(if view.is_fresh { self.ask(&message("report", view), view)? } else { Plan::default() })
    }
}
