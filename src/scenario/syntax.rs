//! The outline of RON text: brackets, keys and lines. `ron::Value` forgets variant names and positions, which
//! overrides and error messages need. The values themselves are left for ron to read.

use std::fmt;

use super::ScenarioError;

const MOST_DEPTH: usize = 32;
const CURLY_QUOTES: &str = "“”„‘’‚«»";

/// A value, with the key that it stands under.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Node {
    /// A field's name or a map's key, as written.
    pub key: Option<String>,
    /// A number, string or name; for a group, the name before its bracket, if any.
    pub word: String,
    /// A group's opening bracket.
    pub bracket: Option<char>,
    pub items: Vec<Node>,
    pub line: u32,
}

pub(crate) fn closing(bracket: char) -> char {
    match bracket {
        '(' => ')',
        '[' => ']',
        _ => '}',
    }
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, ScenarioError> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut reader = Reader { rest: text.trim_start_matches('\u{feff}'), line: 1, path: Vec::new() };
        reader.skip_blanks()?;
        while reader.rest.starts_with("#![") {
            reader.take(reader.rest.find(']').map_or(reader.rest.len(), |end| end + 1));
            reader.skip_blanks()?;
        }
        let node = reader.value(0)?;
        if reader.rest.starts_with(':') {
            return Err(reader.fault("fields belong inside parentheses: (field: value, ...)"));
        }
        if !reader.rest.is_empty() {
            return Err(reader.fault(format!("expected the end, found {}", reader.ahead())));
        }
        Ok(node)
    }

    /// A string holding `text`.
    pub fn string(text: &str) -> Self {
        Self { word: format!("{text:?}"), ..Self::default() }
    }

    /// The contents, if this is a string.
    pub fn text(&self) -> Option<String> {
        ron::from_str(&self.word).ok()
    }

    /// Takes another node's value, and keeps its own key and line.
    pub fn assign(&mut self, value: Self) {
        *self = Self { key: self.key.take(), line: self.line, ..value };
    }

    /// The part of a dotted path that leads to item `at`.
    pub fn step(&self, at: usize) -> String {
        self.items[at].key.as_ref().map_or_else(|| at.to_string(), |key| key.trim_matches('"').to_owned())
    }

    pub fn position(&self, step: &str) -> Option<usize> {
        (0..self.items.len()).find(|&at| self.step(at) == step)
    }

    /// The line of a field or, if the text leaves it out, of the nearest structure around it.
    pub fn line_of(&self, field: &str) -> Option<u32> {
        let mut node = self;
        let steps = field.split('.').map_while(|step| {
            node = &node.items[node.position(step)?];
            Some(node.line)
        });
        steps.last()
    }
}

/// On one line.
impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.word)?;
        let Some(bracket) = self.bracket else { return Ok(()) };
        write!(out, "{bracket}")?;
        for (at, item) in self.items.iter().enumerate() {
            out.write_str(if at == 0 { "" } else { ", " })?;
            item.key.iter().try_for_each(|key| write!(out, "{key}: "))?;
            item.fmt(out)?;
        }
        write!(out, "{}", closing(bracket))
    }
}

/// Reads a finite number as people type it: `2.5`, `1_000`, `1e6`, `10k`, `1M` or `2G`.
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim().replace('_', "");
    let scaled = [('k', 3), ('K', 3), ('M', 6), ('G', 9)]
        .into_iter()
        .find_map(|(suffix, power)| Some(format!("{}e{power}", text.strip_suffix(suffix)?)));
    scaled.unwrap_or(text).parse().ok().filter(|number: &f64| number.is_finite())
}

/// Spells a number so that ron takes it for an integer whenever it is whole.
fn plain_number(word: &str) -> Option<String> {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    if !digits.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    // Seeds need all 64 bits.
    if let Ok(whole) = word.replace('_', "").parse::<i128>() {
        return Some(whole.to_string());
    }
    let number = parse_number(word)?;
    Some(if number.abs() < 1e19 { number.to_string() } else { format!("{number:e}") })
}

/// Splits a list at the commas that are outside all brackets and strings, and trims each piece.
pub fn split_values(list: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0_usize);
    while let Some(next) = list[at..].chars().next() {
        match next {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => {
                pieces.push(list[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        at += if next == '"' { quoted_len(&list[at..]).unwrap_or(1) } else { next.len_utf8() };
    }
    pieces.push(list[start..].trim());
    pieces
}

/// The length of the string or character at the start of `text`, if it is closed.
fn quoted_len(text: &str) -> Option<usize> {
    if let Some(raw) = text.strip_prefix('r') {
        let hashes = raw.find('"')?;
        let end = format!("\"{}", &raw[..hashes]);
        return raw[hashes + 1..].find(&end).map(|length| hashes + 2 + length + end.len());
    }
    let mut chars = text.char_indices();
    let (_, quote) = chars.next()?;
    while let Some((at, next)) = chars.next() {
        if next == '\\' {
            chars.next();
        } else if next == quote {
            return Some(at + 1);
        }
    }
    None
}

struct Reader<'a> {
    rest: &'a str,
    line: u32,
    path: Vec<String>,
}

impl<'a> Reader<'a> {
    fn fault(&self, reason: impl Into<String>) -> ScenarioError {
        // What other languages and word processors leave behind is the likelier cause of whatever was expected.
        let reason = match self.rest.chars().next() {
            Some('#') => "`#` does not start a comment here; write `//`".into(),
            Some(quote) if CURLY_QUOTES.contains(quote) => {
                format!("{quote} is a curly quote; text takes straight double quotes, \"like these\"")
            }
            _ => reason.into(),
        };
        ScenarioError::new(self.path.join("."), reason).at("", Some(self.line))
    }

    fn unclosed_quote(&self) -> ScenarioError {
        let is_curled =
            self.rest.lines().next().is_some_and(|line| line.contains(|it| CURLY_QUOTES.contains(it)));
        self.fault(format!(
            "this quotation mark is never closed{}",
            if is_curled { "; a curly quote does not close it" } else { "" }
        ))
    }

    fn ahead(&self) -> String {
        match self.rest.lines().next() {
            Some(line) => format!("`{}`", line.chars().take(30).collect::<String>().trim_end()),
            None => "nothing".into(),
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count() as u32;
        self.rest = rest;
        taken
    }

    fn eat(&mut self, mark: char) -> Result<bool, ScenarioError> {
        let found = self.rest.starts_with(mark);
        if found {
            self.take(1);
            self.skip_blanks()?;
        }
        Ok(found)
    }

    fn skip_blanks(&mut self) -> Result<(), ScenarioError> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            if self.rest.starts_with("//") {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else if self.rest.starts_with("/*") {
                let (mut at, mut depth) = (2, 1);
                while depth > 0 {
                    match self.rest.as_bytes().get(at..at + 2) {
                        Some(b"/*") => (at, depth) = (at + 2, depth + 1),
                        Some(b"*/") => (at, depth) = (at + 2, depth - 1),
                        Some(_) => at += 1,
                        None => return Err(self.fault("this comment is never closed")),
                    }
                }
                self.take(at);
            } else {
                return Ok(());
            }
        }
    }

    fn word(&mut self) -> Result<String, ScenarioError> {
        let raw = self.rest.strip_prefix('r').is_some_and(|raw| raw.trim_start_matches('#').starts_with('"'));
        let length = if raw || self.rest.starts_with(['"', '\'']) {
            quoted_len(self.rest).ok_or_else(|| self.unclosed_quote())?
        } else {
            let ends = |next: char| {
                next.is_whitespace() || "()[]{},:\"/#".contains(next) || CURLY_QUOTES.contains(next)
            };
            self.rest.find(ends).unwrap_or(self.rest.len())
        };
        let word = self.take(length);
        self.skip_blanks()?;
        Ok(plain_number(word).unwrap_or_else(|| word.to_owned()))
    }

    fn value(&mut self, depth: usize) -> Result<Node, ScenarioError> {
        let mut node = Node { line: self.line, word: self.word()?, ..Node::default() };
        node.bracket = self.rest.chars().next().filter(|next| "([{".contains(*next));
        match node.bracket {
            Some(_) if depth == MOST_DEPTH => {
                return Err(self.fault(format!("is nested deeper than the limit of {MOST_DEPTH} levels")));
            }
            Some(bracket) => self.group(&mut node, bracket, depth)?,
            None if node.word.is_empty() => {
                return Err(self.fault(format!("expected a value, found {}", self.ahead())));
            }
            None => {}
        }
        // `Some` is implicit, so that paths pass through it.
        if node.word == "Some" && node.bracket.is_some() {
            node.word.clear();
            if matches!(&node.items[..], [only] if only.key.is_none()) {
                return Ok(node.items.remove(0));
            }
        }
        Ok(node)
    }

    fn group(&mut self, node: &mut Node, bracket: char, depth: usize) -> Result<(), ScenarioError> {
        let close = closing(bracket);
        self.eat(bracket)?;
        while !self.eat(close)? {
            if self.rest.is_empty() {
                return Err(self.fault(format!("this `{bracket}` is never closed")).at("", Some(node.line)));
            }
            let item = self.item(node.items.len(), depth + 1)?;
            if node.items.first().is_some_and(|first| first.key.is_some() != item.key.is_some()) {
                let reason = "expected `field: value` throughout; numbers take a decimal point and no commas";
                return Err(self.fault(reason).at("", Some(item.line)));
            }
            node.items.push(item);
            if !(self.eat(',')? || self.rest.starts_with(close) || self.rest.is_empty()) {
                self.path.push(node.step(node.items.len() - 1));
                return Err(self.fault(format!("expected `,` or `{close}` after it, found {}", self.ahead())));
            }
        }
        Ok(())
    }

    fn item(&mut self, index: usize, depth: usize) -> Result<Node, ScenarioError> {
        let (rest, line) = (self.rest, self.line);
        let word = self.word()?;
        let key = (!word.is_empty() && self.eat(':')?).then_some(word);
        if key.is_none() {
            (self.rest, self.line) = (rest, line);
        }
        self.path.push(key.as_ref().map_or_else(|| index.to_string(), |key| key.trim_matches('"').into()));
        let value = self.value(depth)?;
        self.path.pop();
        Ok(Node { key, line, ..value })
    }
}
