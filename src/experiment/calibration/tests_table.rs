//! From a table of load tests to a scenario for each.

use std::collections::BTreeSet;
use std::path::Path;

use crate::experiment::error::{Done, ExperimentError, refuse};
use crate::formats::{ColumnName, LoadTest, LoadTests, Role, read_load_tests};
use crate::metrics::Metric;
use crate::network::NetworkModel;
use crate::scenario::{Draft, Override, Scenario};

/// With fewer tests, nothing shows whether the model holds from one to another.
const LEAST_TESTS: usize = 4;

pub(super) struct Tests {
    pub table: LoadTests,
    pub metrics: Vec<Metric>,
    /// By row, under the fast network.
    pub scenarios: Vec<Scenario>,
}

impl Tests {
    pub(super) fn read(
        path: &Path,
        (draft, memory_bytes): (&Draft, u64),
        names: &[ColumnName],
        is_planned: bool,
    ) -> Done<Self> {
        let role_of = |name: &str| match Metric::named(name) {
            Some(_) => Some(Role::Metric),
            None => (name.len() < 200 && draft.scenario().has_field_for(name)).then_some(Role::Setting),
        };
        let mut table = read_load_tests(path, names, &role_of, is_planned)
            .map_err(|error| ExperimentError::Refused(error.to_string()))?;
        let is_measured: Vec<bool> = (0..table.metrics.len())
            .map(|at| table.rows.iter().any(|row| row.measured[at].is_some()))
            .collect();
        keep(&mut table.metrics, &is_measured);
        table.rows.iter_mut().for_each(|row| keep(&mut row.measured, &is_measured));
        let scenario = |(nth, row): (usize, &LoadTest)| {
            let mut draft = draft.clone();
            let made = table
                .settings
                .iter()
                .zip(&row.settings)
                .try_for_each(|(key, value)| draft.apply(&Override::new(key, value)));
            draft.scenario_mut().network.model = NetworkModel::Fast;
            draft.scenario_mut().plausible.clear();
            made.and_then(|()| draft.validated_within(memory_bytes))
                .or_else(|error| refuse(format!("{}, row {}: {error}", path.display(), nth + 1)))
        };
        let scenarios = table.rows.iter().enumerate().map(scenario).collect::<Done<_>>()?;
        let tests = Self {
            metrics: table.metrics.iter().filter_map(|name| Metric::named(name)).collect(),
            table,
            scenarios,
        };
        tests.fault(is_planned).map_or(Ok(tests), |fault| refuse(format!("{} {fault}", path.display())))
    }

    fn fault(&self, is_planned: bool) -> Option<String> {
        let LoadTests { settings, metrics, ignored, rows } = &self.table;
        let others = match ignored.is_empty() {
            true => String::new(),
            false => format!(
                "; {} {} ignored, so say what they hold with --column COLUMN=NAME",
                ignored.join(", "),
                if ignored.len() == 1 { "is" } else { "are" }
            ),
        };
        let measured = rows.iter().filter(|row| row.measured.iter().any(Option::is_some));
        let different = measured.map(|row| &row.settings).collect::<BTreeSet<_>>().len();
        let is_zero = |row: &LoadTest| {
            self.metrics
                .iter()
                .zip(&row.measured)
                .find(|it| *it.1 == Some(0.0) && super::fit::offset(*it.0) < 1e-6)
                .map(|it| it.0.name())
        };
        match () {
            _ if settings.is_empty() => {
                Some(format!("has no column named by a setting, such as players.count{others}"))
            }
            _ if is_planned => None,
            _ if metrics.is_empty() => Some(format!(
                "has no figures in a column named by a metric, such as server_cpu_share{others}"
            )),
            _ if different < LEAST_TESTS => Some(format!(
                "has too few rows: {different} measured load tests with different settings, and a fit needs at least {LEAST_TESTS}. Vary the players, and how many each sees{others}"
            )),
            _ => rows.iter().enumerate().find_map(|(nth, row)| {
                Some(format!(
                    "has {} at 0 in row {}, and errors are relative; leave it empty if it was not measured",
                    is_zero(row)?,
                    nth + 1
                ))
            }),
        }
    }

    pub(super) fn settings(&self, row: usize) -> Vec<(String, String)> {
        self.table.settings.iter().cloned().zip(self.table.rows[row].settings.iter().cloned()).collect()
    }
}

fn keep<T>(items: &mut Vec<T>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    items.retain(|_| is_kept.next() == Some(&true));
}
