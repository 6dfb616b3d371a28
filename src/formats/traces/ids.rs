//! Players' ids: numbered as they are met, then put in an order that does not depend on the rows'.

use std::cmp::Ordering;

use hashbrown::HashMap;

use crate::formats::cells::composed;
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::limits;

/// A spreadsheet keeps this many digits of a number, and writes zeros for the rest.
const SPREADSHEET_DIGITS: usize = 15;

#[derive(Default)]
pub struct Ids {
    indices: HashMap<Box<str>, u32>,
    /// Whether `Ann` and `ann` are one.
    pub ignore_case: bool,
}

impl Ids {
    pub fn len(&self) -> usize {
        self.indices.len()
    }

    #[inline]
    pub fn index(&mut self, id: &str, line: u32) -> Parsed<u32> {
        if let Some(&index) = self.indices.get(id) {
            return Ok(index);
        }
        if self.indices.len() == limits::PLAYERS {
            return Err(Fault::at(line, format!("passes the limit of {} players", limits::PLAYERS)));
        }
        let index = self.indices.len() as u32;
        self.indices.insert(id.into(), index);
        Ok(index)
    }

    /// The names in order, and for each index given out, its place among them.
    pub fn into_sorted(self) -> (Vec<String>, Vec<u32>) {
        let numbers: Option<Vec<_>> =
            self.indices.iter().map(|(id, &index)| Some((canonical(id)?, index))).collect();
        let ids = if let Some(mut ids) = numbers {
            ids.sort_unstable_by(|a, b| by_value(&a.0, &b.0));
            ids
        } else {
            let name = |id: &str| if self.ignore_case { composed(id).to_lowercase() } else { composed(id) };
            let mut ids: Vec<_> = self.indices.into_iter().map(|(id, index)| (name(&id), index)).collect();
            ids.sort_unstable();
            ids
        };
        let (mut names, mut places) = (Vec::new(), vec![0; ids.len()]);
        for (name, index) in ids {
            if names.last() != Some(&name) {
                names.push(name);
            }
            places[index as usize] = names.len() as u32 - 1;
        }
        (names, places)
    }

    /// Refuses long numbers that all end in zeros where a spreadsheet's digits do.
    pub fn refuse_cut_short(&self) -> Parsed<()> {
        let is_long =
            |id: &&str| id.len() > SPREADSHEET_DIGITS && id.bytes().all(|byte| byte.is_ascii_digit());
        let long = || self.indices.keys().map(|id| &**id).filter(is_long);
        match long()
            .min()
            .filter(|_| long().all(|id| id[SPREADSHEET_DIGITS..].bytes().all(|byte| byte == b'0')))
        {
            Some(id) => Err(Fault::whole(format!(
                "ids such as {} seem rounded to a spreadsheet's 15 digits, so players may be merged; set `id` to \
                 another column, or to this one if they are whole",
                shown(id)
            ))),
            None => Ok(()),
        }
    }
}

/// The shortest spelling of a whole number. It works on the digits, as 64-bit ids do not survive a float.
fn canonical(id: &str) -> Option<String> {
    if id.contains(['e', 'E']) {
        // Without a sign after it, as in 12e3, the e is a hexadecimal digit.
        let value =
            id.replace(',', ".").parse::<f64>().ok().filter(|it| it.abs() < 1e15 && id.contains('+'))?;
        return canonical(&value.to_string());
    }
    let unsigned = id.strip_prefix(['-', '+']).unwrap_or(id);
    let (whole, fraction) = unsigned.split_once(['.', ',']).unwrap_or((unsigned, ""));
    if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // "1.1" and "1.10" are two vehicles of one flow, and in "1,000" the comma may group thousands.
    if fraction.bytes().any(|byte| byte != b'0') || (id.contains(',') && fraction.len() == 3) {
        return None;
    }
    Some(match whole.trim_start_matches('0') {
        "" => "0".into(),
        digits if id.starts_with('-') => format!("-{digits}"),
        digits => digits.into(),
    })
}

fn by_value(a: &str, b: &str) -> Ordering {
    match (a.starts_with('-'), b.starts_with('-')) {
        (false, false) => (a.len(), a).cmp(&(b.len(), b)),
        (true, true) => (b.len(), b).cmp(&(a.len(), a)),
        (a_negative, b_negative) => b_negative.cmp(&a_negative),
    }
}
