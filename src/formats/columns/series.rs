//! Columns whose labels divide a table's rows into groups, such as realms or rounds.

use hashbrown::HashMap;

use crate::formats::cells::composed;

/// Numbers labels as they are met, whatever their letter case, and keeps the first and last time of each.
#[derive(Default)]
pub struct Groups {
    numbers: HashMap<String, u32>,
    pub names: Vec<String>,
    pub spans: Vec<[f64; 2]>,
}

impl Groups {
    pub fn add(&mut self, label: &str, time: f64) -> u32 {
        let is_plain = label.is_ascii() && !label.bytes().any(|byte| byte.is_ascii_uppercase());
        let key = if is_plain { label } else { &composed(label).to_lowercase() };
        let number = *self.numbers.entry_ref(key).or_insert_with(|| {
            self.names.push(label.into());
            self.spans.push([time; 2]);
            self.names.len() as u32 - 1
        });
        let [first, last] = &mut self.spans[number as usize];
        (*first, *last) = (first.min(time), last.max(time));
        number
    }

    /// Two groups that run at the same time, if there are any.
    pub fn overlapping(&self) -> Option<[&str; 2]> {
        let mut order: Vec<_> = (0..self.spans.len()).collect();
        order.sort_by(|&a, &b| self.spans[a][0].total_cmp(&self.spans[b][0]));
        let pair = order.windows(2).find(|pair| self.spans[pair[1]][0] < self.spans[pair[0]][1])?;
        Some([&self.names[pair[0]], &self.names[pair[1]]])
    }
}
