//! The settings of a trace with a row for each position.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::formats::columns::times::TimeSettings;
use crate::formats::columns::{Duplicates, ShortTimes};
use crate::formats::limits;
use crate::validate::{Checked, positive, require};

/// For `id`: whichever column names the players.
pub(super) const ANY: &str = "*";

/// The columns and units of a trace table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TableFormat {
    /// The column of times: numbers, HH:MM:SS or dates. If `""`, the one named `time` or the like.
    pub time: String,
    /// The column of players' ids, or `""` if the file is one player's. If `"*"`, the one named `id`, `player` or
    /// the like.
    pub id: String,
    /// The column of x coordinates. If `""`, the one named `x` or the like.
    pub x: String,
    /// The column of the ground's other coordinates. If `""`, the one named `y`, or `z` where y is the height.
    pub y: String,
    /// A column with a whole position in each cell, whose parts `x` and `y` may then name as `"x"`, `"y"` or `"z"`.
    pub position: String,
    /// Names for the columns of a file that has no header.
    pub header: Vec<String>,
    /// Seconds in one unit of a numeric time. By default the unit that the file states, or else seconds.
    pub seconds_per_unit: Option<f64>,
    /// Metres in one unit of x and y. By default the unit that the file states, or else metres.
    pub metres_per_unit: Option<f64>,
    /// Whether x and y are degrees of longitude and latitude. Needed only if their names do not say.
    pub degrees: Option<bool>,
    /// Read only the rows that have these cells in these columns, as in `{"round": "2"}`.
    pub only: BTreeMap<String, String>,
    /// All rows share one clock, although it seems to restart.
    pub one_clock: bool,
    /// A player is offline between two samples that are further apart than this. Needed if there are long silences.
    pub logout_gap_s: Option<f64>,
    /// Whether `Ann` and `ann` are one player. Needed only if the file has such ids.
    pub ids_ignore_case: Option<bool>,
    /// What to do with two positions for one player at one time.
    pub duplicates: Duplicates,
    /// Leave out rows with a blank x or y, and count them in a warning, rather than refuse them.
    pub skip_missing: bool,
    /// Whether `1,234` is a little over one. Needed only if the file does not show it.
    pub decimal_comma: Option<bool>,
    /// Whether `01/02/2024` is in February. Needed only if the file does not show it.
    pub day_first: Option<bool>,
    /// What a time such as `12:30` means.
    pub short_times: Option<ShortTimes>,
    /// Whether times of day run on into the next day. Needed only if they seem to.
    pub past_midnight: Option<bool>,
}

impl Default for TableFormat {
    fn default() -> Self {
        Self {
            time: String::new(),
            id: ANY.into(),
            x: String::new(),
            y: String::new(),
            position: String::new(),
            header: Vec::new(),
            seconds_per_unit: None,
            metres_per_unit: None,
            degrees: None,
            only: BTreeMap::new(),
            one_clock: false,
            logout_gap_s: None,
            ids_ignore_case: None,
            duplicates: Duplicates::Refuse,
            skip_missing: false,
            decimal_comma: None,
            day_first: None,
            short_times: None,
            past_midnight: None,
        }
    }
}

impl TableFormat {
    pub(super) fn validate(&self) -> Checked {
        require(self.x.is_empty() || self.x != self.y, "y", || "names the same column as x".into())?;
        positive("seconds_per_unit", self.seconds_per_unit.unwrap_or(1.0), limits::SPAN_S)?;
        positive("metres_per_unit", self.metres_per_unit.unwrap_or(1.0), limits::EXTENT_M)?;
        let has_two_units = self.degrees == Some(true) && self.metres_per_unit.is_some();
        require(!has_two_units, "metres_per_unit", || {
            "cannot scale degrees; remove it, or `degrees`".into()
        })?;
        positive("logout_gap_s", self.logout_gap_s.unwrap_or(1.0), limits::SPAN_S)
    }

    pub(super) fn times(&self) -> TimeSettings {
        let Self { seconds_per_unit, day_first, short_times, past_midnight, .. } = *self;
        TimeSettings { seconds_per_unit, day_first, short_times, past_midnight, advice: None }
    }
}
