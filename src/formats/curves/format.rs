//! The settings of a population curve's file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::formats::columns::times::TimeSettings;
use crate::formats::columns::{Duplicates, ShortTimes};
use crate::formats::limits;
use crate::validate::{Checked, positive, require};

/// For `series`: any column that turns out to hold them.
pub(super) const ANY: &str = "*";

/// The columns and units of a population curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CurveFormat {
    /// The column of times: numbers, HH:MM:SS or dates. If `""`, it is found by its name or contents.
    pub time: String,
    /// The column of player counts. If `""`, the only other column, or one with a name such as `players`.
    pub players: String,
    /// Names for the columns of a file that has no header and more than two columns.
    pub header: Vec<String>,
    /// Seconds in one unit of a numeric time. By default the unit that the file states, or else seconds.
    pub seconds_per_unit: Option<f64>,
    /// Read only the rows that have these cells in these columns, as in `{"realm": "amber"}`.
    pub only: BTreeMap<String, String>,
    /// A column of realms or the like, whose counts are added up; or `""` if all rows are one series. With `"*"` a
    /// file that seems to hold several is refused.
    pub series: String,
    /// What to do with two counts for one time.
    pub duplicates: Duplicates,
    /// Whether `1,234` is a little over one. Needed only if the file does not show it.
    pub decimal_comma: Option<bool>,
    /// Whether `01/02/2024` is in February. Needed only if the file does not show it.
    pub day_first: Option<bool>,
    /// What a time such as `12:30` means.
    pub short_times: Option<ShortTimes>,
    /// Whether times of day run on into the next day. Needed only if they seem to.
    pub past_midnight: Option<bool>,
}

impl Default for CurveFormat {
    fn default() -> Self {
        Self {
            time: String::new(),
            players: String::new(),
            header: Vec::new(),
            seconds_per_unit: None,
            only: BTreeMap::new(),
            series: ANY.into(),
            duplicates: Duplicates::Refuse,
            decimal_comma: None,
            day_first: None,
            short_times: None,
            past_midnight: None,
        }
    }
}

impl CurveFormat {
    pub(crate) fn validate(&self) -> Checked {
        let distinct = self.time.is_empty() || self.time != self.players;
        require(distinct, "players", || "names the same column as time".into())?;
        positive("seconds_per_unit", self.seconds_per_unit.unwrap_or(1.0), limits::SPAN_S)
    }

    pub(super) fn times(&self) -> TimeSettings {
        let Self { seconds_per_unit, day_first, short_times, past_midnight, .. } = *self;
        TimeSettings { seconds_per_unit, day_first, short_times, past_midnight, advice: None }
    }
}
