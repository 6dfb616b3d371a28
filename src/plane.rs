//! Distances between points. They take no call to a maths library, so every platform rounds them alike.

#[inline]
pub(crate) fn apart_m2(from_m: [f64; 2], to_m: [f64; 2]) -> f64 {
    let (dx, dy) = (to_m[0] - from_m[0], to_m[1] - from_m[1]);
    dx * dx + dy * dy
}

#[inline]
pub(crate) fn distance_m(from_m: [f64; 2], to_m: [f64; 2]) -> f64 {
    apart_m2(from_m, to_m).sqrt()
}
