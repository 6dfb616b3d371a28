//! ticks.csv, boiled down to as many points as a chart can show.

use std::error::Error;
use std::path::Path;

use super::Done;
use super::chart::Point;
use crate::experiment::{ExperimentError, TICKS};

const MOST_POINTS: u64 = 120;

/// Some metrics over time. A point stands for one or more ticks.
pub(super) struct Timeline {
    pub ticks_per_point: u64,
    /// Time first, then each metric.
    columns: Vec<(&'static str, Vec<Bucket>)>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    sum: f64,
    count: f64,
    highest: f64,
}

impl Timeline {
    /// Reads some metrics of a run of `ticks` ticks. One that the file lacks has no points.
    pub fn read(folder: &Path, ticks: u64, metrics: impl Iterator<Item = &'static str>) -> Done<Self> {
        let path = folder.join(TICKS);
        let ticks_per_point = ticks.div_ceil(MOST_POINTS).max(1);
        let buckets = vec![Bucket::default(); ticks.div_ceil(ticks_per_point) as usize];
        let columns = ["time_s"].into_iter().chain(metrics).map(|name| (name, buckets.clone())).collect();
        let mut timeline = Self { ticks_per_point, columns };
        timeline
            .fill(&path, ticks)
            .map_err(|error| ExperimentError::Refused(format!("{}: {error}", path.display())))?;
        Ok(timeline)
    }

    fn fill(&mut self, path: &Path, ticks: u64) -> Result<(), Box<dyn Error>> {
        let mut table = csv::Reader::from_path(path)?;
        let header = table.headers()?;
        let places: Vec<_> =
            self.columns.iter().map(|(name, _)| header.iter().position(|it| it == *name)).collect();
        places[0].ok_or("has no column `time_s`; is it as hexpeer wrote it?")?;
        let (mut row, mut rows) = (csv::StringRecord::new(), 0);
        while table.read_record(&mut row)? {
            for ((name, buckets), place) in self.columns.iter_mut().zip(&places) {
                let Some(text) = place.map(|at| &row[at]).filter(|text| !text.is_empty()) else { continue };
                let value = text.parse().ok().filter(|value: &f64| value.is_finite());
                let value =
                    value.ok_or_else(|| format!("line {}: {name} is `{text}`, not a number", rows + 2))?;
                if let Some(bucket) = buckets.get_mut((rows / self.ticks_per_point) as usize) {
                    *bucket = Bucket {
                        sum: bucket.sum + value,
                        count: bucket.count + 1.0,
                        highest: bucket.highest.max(value),
                    };
                }
            }
            rows += 1;
        }
        if rows == ticks {
            Ok(())
        } else {
            Err(format!("has {rows} ticks, but summary.json has {ticks}").into())
        }
    }

    /// Each point's mean over its ticks, times `factor`; NaN where the metric has no meaning.
    pub fn means(&self, metric: &str, factor: f64) -> Vec<Point> {
        self.points(metric, |bucket| factor * bucket.sum / bucket.count)
    }

    /// Each point's highest tick.
    pub fn peaks(&self, metric: &str) -> Vec<Point> {
        self.points(metric, |bucket| if bucket.count > 0.0 { bucket.highest } else { f64::NAN })
    }

    fn points(&self, metric: &str, value: impl Fn(&Bucket) -> f64) -> Vec<Point> {
        let buckets =
            self.columns.iter().find(|(name, _)| *name == metric).into_iter().flat_map(|(_, it)| it);
        self.columns[0]
            .1
            .iter()
            .zip(buckets)
            .map(|(time, bucket)| (time.sum / time.count, value(bucket)))
            .collect()
    }
}
