//! Flattens longitudes and latitudes.

use crate::formats::error::{Fault, Parsed};

/// Along a great circle of a sphere with the Earth's mean radius.
pub const METRES_PER_DEGREE: f64 = 6_371_008.8 * std::f64::consts::PI / 180.0;
/// The most by which flattening may stretch a distance.
const MOST_STRETCH: f64 = 0.05;

/// A degree of longitude as a share of one of latitude, midway between two latitudes.
pub fn east_scale([south, north]: [f64; 2]) -> Parsed<f64> {
    let scale_at = |latitude: f64| libm::cos(latitude.to_radians());
    let middle = scale_at((south + north) / 2.0);
    if [south, north].into_iter().any(|edge| (scale_at(edge) - middle).abs() > MOST_STRETCH * middle) {
        return Err(Fault::whole(format!(
            "spans the latitudes {south:.1} to {north:.1}, too many degrees for a flat world; project it to metres first"
        )));
    }
    Ok(middle)
}

/// A longitude on the same side of the date line as `near`.
pub fn beside(longitude: f64, near: f64) -> f64 {
    longitude - 360.0 * ((longitude - near) / 360.0).round()
}

pub fn check_latitude(latitude: f64, line: u32) -> Parsed<()> {
    if latitude.abs() > 90.0 {
        return Err(Fault::at(line, format!("the latitude is {latitude}; allowed: -90 to 90 degrees")));
    }
    Ok(())
}
