//! The spellings of one time of day or one date.

use jiff::civil::Date;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Copy)]
pub(super) enum Clock {
    /// Seconds. Hours may pass 24.
    Full(f64),
    /// `a:b` as 60 a + b, which may be minutes or seconds.
    Short(f64),
}

impl Clock {
    pub fn parse(text: &str) -> Option<Self> {
        let bare = text.trim_end_matches(['a', 'A', 'p', 'P', 'm', 'M']);
        let suffix = &text[bare.len()..];
        let (front, last) = bare.trim_end().rsplit_once(':')?;
        let (whole, fraction) = last.split_once(['.', ',']).unwrap_or((last, "0"));
        let sixtieths = |text| digits(text).filter(|&value| value < 60.0);
        let last = sixtieths(whole)? + digits(fraction)? / libm::pow(10.0, fraction.len() as f64);
        let (hours, rest_s) = match front.split_once(':') {
            Some((hours, minutes)) => (digits(hours)?, sixtieths(minutes)? * 60.0 + last),
            None if suffix.is_empty() => return Some(Self::Short(digits(front)? * 60.0 + last)),
            None => (digits(front)?, last * 60.0),
        };
        let hours = match suffix.to_ascii_lowercase().as_str() {
            "" => hours,
            "am" if hours <= 12.0 => hours % 12.0,
            "pm" if hours <= 12.0 => hours % 12.0 + 12.0,
            _ => return None,
        };
        Some(Self::Full(hours * 3600.0 + rest_s))
    }
}

/// A date with an optional time of day and offset from UTC.
pub(super) struct Stamp {
    /// Year, month and day, the last two perhaps swapped.
    date: [i16; 3],
    order_is_known: bool,
    pub has_short_year: bool,
    time_s: f64,
}

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text;
        let mut part = || {
            let numeric = rest.starts_with(|c: char| c.is_ascii_digit());
            let belongs = |b: &u8| if numeric { b.is_ascii_digit() } else { b.is_ascii_alphabetic() };
            let (part, after) = rest.split_at(rest.bytes().take_while(belongs).count());
            rest = after.trim_start_matches(['-', '/', '.', ',', ' ']);
            part
        };
        let (a, b, c) = (part(), part(), part());
        let (year, month, day, order_is_known) = match (month_named(a), month_named(b)) {
            (Some(month), _) => (c, month, b, true),
            (_, month) if a.len() == 4 => (a, month.or_else(|| b.parse().ok())?, c, true),
            (_, Some(month)) => (c, month, a, true),
            _ if b.len() <= 2 => (c, b.parse().ok()?, a, false),
            _ => return None,
        };
        let has_short_year = year.len() == 2;
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year) => year + if year < 70 { 2000 } else { 1900 },
            _ => return None,
        };
        let time_s =
            if rest.is_empty() { 0.0 } else { time_in_utc_s(rest.strip_prefix(['T', 't']).unwrap_or(rest))? };
        Some(Self { date: [year, month, day.parse().ok()?], order_is_known, has_short_year, time_s })
    }

    /// The date's numbers, if its spelling leaves the order of day and month open.
    pub fn unordered_date(&self) -> Option<[i16; 3]> {
        (!self.order_is_known).then_some(self.date)
    }

    /// Seconds since the start of 2000, if the calendar has such a date.
    pub fn seconds(&self, day_first: bool) -> Option<f64> {
        let [year, month, day] = self.date;
        let (month, day) = if day_first || self.order_is_known { (month, day) } else { (day, month) };
        let date = Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        Some(date.duration_since(Date::constant(2000, 1, 1)).as_secs() as f64 + self.time_s)
    }
}

fn time_in_utc_s(text: &str) -> Option<f64> {
    let (clock, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let clock = ["Z", "z", "UTC", "GMT"].iter().find_map(|zone| clock.strip_suffix(zone)).unwrap_or(clock);
    let time_s = match Clock::parse(clock.trim())? {
        Clock::Full(seconds) => seconds,
        Clock::Short(minutes) => minutes * 60.0,
    };
    let offset_s = match offset.split_at_checked(1) {
        None => 0.0,
        Some((sign, size)) => {
            let (hours, minutes) = size.split_once(':').or_else(|| size.split_at_checked(2))?;
            let minutes = if minutes.is_empty() { 0.0 } else { digits(minutes).filter(|&m| m < 60.0)? };
            let size_s = digits(hours).filter(|&hours| hours < 24.0)? * 3600.0 + minutes * 60.0;
            if sign == "-" { -size_s } else { size_s }
        }
    };
    (time_s <= 86_400.0).then_some(time_s - offset_s)
}

fn month_named(word: &str) -> Option<i16> {
    let begins = |month: &str| month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (1..).zip(MONTHS).find(|(_, month)| word.len() >= 3 && begins(month)).map(|(number, _)| number)
}

fn digits(text: &str) -> Option<f64> {
    (text.len() <= 30 && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().ok())?
}
