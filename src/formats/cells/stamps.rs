//! Dates and times of day. jiff reads them; this lists the spellings that it is asked to try.

use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;

use super::numbers::{Decimal, is_number};

/// With `-` for whatever stands between the parts. A month stands for its first day.
const NUMERIC_DATES: [&str; 3] = ["%Y-%m-%d", "%Y-%m", "%m-%Y"];
const WORDED_DATES: [&str; 9] =
    ["%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%b-%Y", "%Y-%b", "%d-%B-%Y", "%B-%d-%Y", "%Y-%B-%d", "%B-%Y"];
const SHORT_WORDED_DATES: [&str; 5] = ["%d-%b-%y", "%b-%d-%y", "%b-%y", "%d-%B-%y", "%B-%d-%y"];
const TIMES: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "%I %p", "%H:%M:%S%.f", "%H:%M"];
/// What `date` prints for common zones, and their minutes east of Greenwich. jiff reads no abbreviations.
const ZONES: [(&str, i32); 27] = [
    ("Z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("WET", 0),
    ("WEST", 60),
    ("BST", 60),
    ("CET", 60),
    ("CEST", 120),
    ("EET", 120),
    ("EEST", 180),
    ("MSK", 180),
    ("SGT", 480),
    ("HKT", 480),
    ("JST", 540),
    ("KST", 540),
    ("NZST", 720),
    ("NZDT", 780),
    ("AEST", 600),
    ("AEDT", 660),
    ("EST", -300),
    ("EDT", -240),
    ("CST", -360),
    ("CDT", -300),
    ("MST", -420),
    ("MDT", -360),
    ("PST", -480),
    ("PDT", -420),
];

/// A time with no date.
#[derive(Clone, Copy)]
pub enum Clock {
    /// Seconds. Hours may pass 24.
    Full(f64),
    /// `a:b` as 60 a + b, which may be minutes or seconds.
    Short(f64),
}

impl Clock {
    pub fn parse(text: &str) -> Option<Self> {
        if text.ends_with(['m', 'M']) {
            return time_of_day_s(text).map(Self::Full);
        }
        let (first, rest) = text.split_once(':')?;
        let first = f64::from(first.parse::<u32>().ok()?);
        // Only the first part may pass the end of a clock's face, so jiff reads the others.
        let read = |pattern| {
            let time = BrokenDownTime::parse(pattern, rest.replace(',', ".")).ok()?;
            let seconds = f64::from(time.minute().unwrap_or(0)) * 60.0 + f64::from(time.second()?);
            Some(seconds + f64::from(time.subsec_nanosecond().unwrap_or(0)) / 1e9)
        };
        if rest.contains(':') {
            Some(Self::Full(first * 3600.0 + read("%M:%S%.f")?))
        } else {
            Some(Self::Short(first * 60.0 + read("%S%.f")?))
        }
    }
}

/// A date with an optional time of day and offset from UTC.
#[derive(Clone, Copy)]
pub struct Stamp {
    /// As read with the day first, and with the month first. They are the same if the spelling shows the order.
    pub dates: [Option<Date>; 2],
    pub has_short_year: bool,
    /// From the date's midnight in UTC.
    pub time_s: f64,
}

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > 80 {
            return None;
        }
        if let Some(pieces) =
            (text.as_bytes().get(4) == Some(&b'-')).then(|| Pieces::parse(text).ok()).flatten()
        {
            let offset_s = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
            let time_s = pieces.time().map_or(0.0, since_midnight_s) - f64::from(offset_s);
            return Some(Self::on(pieces.date(), time_s));
        }
        let text = text.replace(['\u{a0}', '\u{202f}'], " ");
        let text = ["%A", "%a"]
            .iter()
            .find_map(|weekday| BrokenDownTime::parse_prefix(weekday, &text).ok())
            .map_or(&text[..], |(_, length)| text[length..].trim_start_matches([',', '.', ' ']));
        let before_time = match text.find(':') {
            Some(colon) => &text[..colon],
            None if text.ends_with(['m', 'M']) => text.rsplit_once(' ')?.0,
            None => return Self::of_date(text, 0.0),
        };
        let (date, time) = text.split_at(before_time.trim_end_matches(|it: char| it.is_ascii_digit()).len());
        let date = date.trim_end_matches(['T', 't']).trim_end_matches("at ");
        // The `date` command prints the year last.
        match time
            .rsplit_once(' ')
            .filter(|(_, last)| last.len() == 4 && last.bytes().all(|it| it.is_ascii_digit()))
        {
            Some((time, year)) => Self::of_date(&format!("{date} {year}"), time_of_day_s(time)?),
            None => Self::of_date(date, time_of_day_s(time)?),
        }
    }

    /// A date without separators, such as `20210131`, perhaps with the time after it.
    pub fn parse_compact(digits: &str) -> Option<Self> {
        let parts = ["%Y%m", "%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"];
        let is_whole = digits.len().is_multiple_of(2) && digits.bytes().all(|it| it.is_ascii_digit());
        let pattern = parts.get((digits.len() / 2).checked_sub(3).filter(|_| is_whole)?)?;
        let date = date_by(pattern, digits).filter(|date| (1970..2100).contains(&date.year()))?;
        Some(Self::on(date, since_midnight_s(BrokenDownTime::parse(pattern, digits).ok()?.to_time().ok()?)))
    }

    /// The same, once a spreadsheet has taken it for a number and grouped its digits or given it decimals.
    pub fn of_number(cell: &str) -> Option<Self> {
        let as_number = || {
            [Decimal::Point, Decimal::Comma]
                .iter()
                .find_map(|mark| Self::parse_compact(&mark.parse(cell)?.to_string()))
        };
        Self::parse_compact(cell).or_else(as_number)
    }

    pub fn on(date: Date, time_s: f64) -> Self {
        Self { dates: [Some(date); 2], has_short_year: false, time_s }
    }

    fn of_date(text: &str, time_s: f64) -> Option<Self> {
        let words = text.split([' ', '-', '/', '.', ',']).filter(|word| !word.is_empty());
        let words: Vec<_> = words.map(plain_word).collect();
        let (joined, is_worded) = (words.join("-"), text.contains(char::is_alphabetic));
        let by = |patterns: &[&str]| patterns.iter().find_map(|pattern| date_by(pattern, &joined));
        let has_short_year = words.iter().all(|word| word.parse::<u16>().is_err() || word.len() < 4);
        let dates = match (is_worded, has_short_year) {
            (_, true) if words.last()?.len() != 2 => return None,
            // "May 16" is a day with no year, and "May-16" is how a spreadsheet saves a month.
            (true, true) if words.len() == 2 && text.contains(' ') => return None,
            (true, true) => [by(&SHORT_WORDED_DATES); 2],
            (true, false) => [by(&WORDED_DATES); 2],
            // Those are a vector and a number.
            (false, _) if !text.contains(['-', '/', '.']) || is_number(text.trim()) => {
                return Some(Self {
                    time_s,
                    ..Self::parse_compact(text.trim()).filter(|_| text.trim().len() == 8)?
                });
            }
            (false, true) => [by(&["%d-%m-%y"]), by(&["%m-%d-%y"])],
            (false, false) if words.len() == 3 && words[2].len() == 4 => {
                [by(&["%d-%m-%Y"]), by(&["%m-%d-%Y"])]
            }
            (false, false) => [by(&NUMERIC_DATES); 2],
        };
        dates[0].or(dates[1]).map(|_| Self { dates, has_short_year, time_s })
    }

    /// Seconds since the start of 2000, if the calendar has such a date.
    pub fn seconds(&self, day_first: bool) -> Option<f64> {
        let date = self.dates[usize::from(!day_first)]?;
        Some(date.duration_since(Date::constant(2000, 1, 1)).as_secs() as f64 + self.time_s)
    }
}

/// Whether a cell is a date or a clock's time, and no plain number.
pub fn is_time(cell: &str) -> bool {
    cell.contains(|it: char| it.is_ascii_digit())
        && !is_number(cell)
        && (Clock::parse(cell).is_some() || Stamp::parse(cell).is_some())
}

/// A time of day, perhaps with a zone, in seconds from midnight in UTC.
pub fn time_of_day_s(text: &str) -> Option<f64> {
    let text = text.replace(',', ".").replace(['\u{a0}', '\u{202f}'], " ");
    let (text, day_s) =
        text.strip_prefix("24:").map_or((text.clone(), 0.0), |rest| (format!("0:{rest}"), 86_400.0));
    TIMES.iter().find_map(|pattern| {
        let (time, length) = BrokenDownTime::parse_prefix(pattern, &text).ok()?;
        Some(day_s + since_midnight_s(time.to_time().ok()?) - f64::from(offset_s(text[length..].trim())?))
    })
}

/// A length of time such as `1h 5m` or `PT5M`.
pub fn duration_s(text: &str) -> Option<f64> {
    Some(text.to_lowercase().parse::<SignedDuration>().ok()?.as_secs_f64())
}

fn offset_s(zone: &str) -> Option<i32> {
    // JavaScript adds the zone's name in brackets.
    let zone = zone.split(" (").next()?;
    match zone.find(['+', '-']) {
        Some(sign) if ["", "UTC", "GMT"].contains(&zone[..sign].trim()) => {
            let offset = zone[sign..].trim_end_matches(|it: char| it.is_ascii_uppercase()).trim_end();
            let read = |pattern| BrokenDownTime::parse(pattern, offset).ok()?.offset();
            Some(["%:::z", "%z"].into_iter().find_map(read)?.seconds())
        }
        _ if zone.is_empty() => Some(0),
        _ => ZONES.iter().find(|(name, _)| name.eq_ignore_ascii_case(zone)).map(|(_, minutes)| minutes * 60),
    }
}

/// `6th` as `6`, and `Sept` as `Sep`.
fn plain_word(word: &str) -> &str {
    let day = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    day.filter(|day| day.parse::<u8>().is_ok()).unwrap_or(if word.eq_ignore_ascii_case("sept") {
        "sep"
    } else {
        word
    })
}

fn date_by(pattern: &str, text: &str) -> Option<Date> {
    let parts = BrokenDownTime::parse(pattern, text).ok()?;
    // `%Y` would take a day for a year of two digits.
    Date::new(parts.year().filter(|&year| year >= 1000)?, parts.month()?, parts.day().unwrap_or(1)).ok()
}

fn since_midnight_s(time: Time) -> f64 {
    time.duration_since(Time::midnight()).as_secs_f64()
}
