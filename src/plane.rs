//! Distances between points, and their order. Nothing calls a maths library, so every platform rounds alike.

#[inline]
pub(crate) fn apart_m2(from_m: [f64; 2], to_m: [f64; 2]) -> f64 {
    let (dx, dy) = (to_m[0] - from_m[0], to_m[1] - from_m[1]);
    dx * dx + dy * dy
}

#[inline]
pub(crate) fn distance_m(from_m: [f64; 2], to_m: [f64; 2]) -> f64 {
    apart_m2(from_m, to_m).sqrt()
}

/// A point's place on the Z-order curve, along which every square is one run.
#[inline]
pub(crate) fn z_order(at: [u32; 2]) -> u64 {
    let masks = [
        0x0000_ffff_0000_ffff,
        0x00ff_00ff_00ff_00ff,
        0x0f0f_0f0f_0f0f_0f0f,
        0x3333_3333_3333_3333,
        0x5555_5555_5555_5555,
    ];
    let spread = |at: u32| {
        [16, 8, 4, 2, 1]
            .into_iter()
            .zip(masks)
            .fold(u64::from(at), |bits, (by, mask)| (bits | bits << by) & mask)
    };
    spread(at[0]) | spread(at[1]) << 1
}
