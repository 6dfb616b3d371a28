//! Random streams named by (seed, purpose, id, counter), so that no draw depends on the order of work.

use rand::Rng;
pub(crate) use rand_pcg::Pcg64Mcg as Stream;

/// What a stream is for. Streams of different purposes are independent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Purpose(u64);

impl Purpose {
    pub(crate) const fn named(name: &str) -> Self {
        let (bytes, mut state, mut at) = (name.as_bytes(), 0, 0);
        while at < bytes.len() {
            state = fold(state, bytes[at] as u64);
            at += 1;
        }
        Self(state)
    }

    /// 64 random bits.
    #[inline(always)]
    pub(crate) fn bits(self, seed: u64, id: u64, counter: u64) -> u64 {
        fold(fold(fold(self.0, seed), id), counter)
    }

    /// One draw, uniform in [0, 1).
    #[inline(always)]
    pub(crate) fn unit(self, seed: u64, id: u64, counter: u64) -> f64 {
        (self.bits(seed, id, counter) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A stream, for several draws.
    #[inline]
    pub(crate) fn stream(self, seed: u64, id: u64, counter: u64) -> Stream {
        let high = self.bits(seed, id, counter);
        Stream::new(u128::from(high) << 64 | u128::from(fold(high, 1)))
    }
}

/// Uniform from 0 up to, but not including, 1.
#[inline]
pub(crate) fn unit(stream: &mut Stream) -> f64 {
    (stream.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
}

/// Exponential, with a mean of 1.
pub(crate) fn exponential(stream: &mut Stream) -> f64 {
    -libm::log(1.0 - unit(stream))
}

/// Two independent standard normal values, by the polar method.
pub(crate) fn normals(stream: &mut Stream) -> [f64; 2] {
    loop {
        let [x, y] = [(); 2].map(|()| 2.0 * unit(stream) - 1.0);
        let square = x * x + y * y;
        if square > 0.0 && square < 1.0 {
            let scale = (-2.0 * libm::log(square) / square).sqrt();
            return [x * scale, y * scale];
        }
    }
}

/// One standard normal value.
pub(crate) fn normal(stream: &mut Stream) -> f64 {
    normals(stream)[0]
}

/// Adds one word to a running hash, with the SplitMix64 finaliser.
#[inline(always)]
pub(crate) const fn fold(state: u64, word: u64) -> u64 {
    let mut z = state.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ word.wrapping_mul(0xd6e8_feb8_6659_fd93);
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// A fraction as a whole number with the same mean, given a uniform draw.
#[inline]
pub(crate) fn dither(amount: f64, unit: f64) -> u64 {
    (amount + unit) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_values_fall_below_each_bound_as_often_as_the_error_function_says() {
        let mut stream = Purpose::named("normal").stream(1, 0, 0);
        let values: Vec<_> = (0..200_000).map(|_| normal(&mut stream)).collect();
        for bound in [-3.0, -1.5, 0.0, 0.5, 2.0, 3.0] {
            let expected = 0.5 * libm::erfc(-bound / std::f64::consts::SQRT_2);
            let share = values.iter().filter(|&&value| value < bound).count() as f64 / 2e5;
            assert!(
                (share - expected).abs() < 4.0 * (expected * (1.0 - expected) / 2e5).sqrt(),
                "{bound}: {share}"
            );
        }
    }

    #[test]
    fn neighbouring_names_give_uniform_uncorrelated_draws() {
        let (one, other) = (Purpose::named("one"), Purpose::named("other"));
        let n = 100_000;
        let mean = |draw: &dyn Fn(u64) -> f64| (0..n).map(draw).sum::<f64>() / n as f64;
        assert!((mean(&|id| one.unit(1, id, 0)) - 0.5).abs() < 0.004);
        for (purpose, seed, shift, counter) in
            [(other, 1, 0, 0), (one, 2, 0, 0), (one, 1, 1, 0), (one, 1, 0, 1)]
        {
            let product = |id| (one.unit(1, id, 0) - 0.5) * (purpose.unit(seed, id + shift, counter) - 0.5);
            assert!((12.0 * mean(&product)).abs() < 0.013);
        }
    }
}
