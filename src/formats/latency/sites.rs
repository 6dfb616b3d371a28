//! The sites of a file of delays, numbered as they are met, and what was measured between them.

use hashbrown::HashMap;

use super::delays::Delays;
use crate::formats::cells::composed;
use crate::formats::error::{Fault, Parsed};
use crate::formats::limits;

#[derive(Default)]
pub struct Sites {
    pub names: Vec<String>,
    /// Where each is first named.
    pub lines: Vec<u32>,
    numbers: HashMap<String, usize>,
}

/// What a layout yields.
pub struct Measured {
    pub sites: Sites,
    /// One way in ms, from each site to each. NaN where there is no value.
    pub one_way_ms: Vec<f64>,
    pub delays: Delays,
    /// The columns that were read or left out, for the user to check.
    pub columns: Vec<String>,
    pub warnings: Vec<String>,
}

impl Sites {
    /// Letter case and the form of accents do not tell sites apart.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(&composed(name).to_lowercase()).copied()
    }

    pub fn number(&mut self, name: &str, line: u32) -> Parsed<usize> {
        match self.find(name) {
            Some(site) => return Ok(site),
            None if name.is_empty() => return Err(Fault::at(line, "the name of a site is blank")),
            None if self.names.len() == limits::SITES => {
                return Err(Fault::at(line, format!("passes the limit of {} sites", limits::SITES)));
            }
            None => self.numbers.insert(composed(name).to_lowercase(), self.names.len()),
        };
        self.names.push(composed(name));
        self.lines.push(line);
        Ok(self.names.len() - 1)
    }
}
