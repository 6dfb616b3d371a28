//! Numbers to and from NumPy, as plain bytes, so that one build serves every version of it.

use pyo3::prelude::*;
use pyo3::types::PyByteArray;

pub type Array<'py> = Bound<'py, PyByteArray>;

fn array<const N: usize>(py: Python<'_>, words: impl Iterator<Item = [u8; N]>) -> Array<'_> {
    // `collect` would go through a chain of iterators one `next` at a time.
    let mut all = Vec::with_capacity(words.size_hint().0);
    words.for_each(|word| all.push(word));
    PyByteArray::new(py, all.as_flattened())
}

/// As `float64`.
pub fn floats(py: Python<'_>, values: impl IntoIterator<Item = f64>) -> Array<'_> {
    array(py, values.into_iter().map(f64::to_ne_bytes))
}

/// As `float32`.
pub fn short_floats(py: Python<'_>, values: impl IntoIterator<Item = f64>) -> Array<'_> {
    array(py, values.into_iter().map(|value| (value as f32).to_ne_bytes()))
}

/// As `int64`, in which a user's subtraction cannot wrap round.
pub fn integers(py: Python<'_>, values: impl IntoIterator<Item = impl Into<i64>>) -> Array<'_> {
    array(py, values.into_iter().map(|value| value.into().to_ne_bytes()))
}

/// From `int64`.
pub fn numbers(bytes: &[u8]) -> impl Iterator<Item = i64> {
    bytes.as_chunks().0.iter().copied().map(i64::from_ne_bytes)
}

/// From `int64` in two columns.
pub fn pairs(bytes: &[u8]) -> impl Iterator<Item = [i64; 2]> {
    bytes.as_chunks::<8>().0.as_chunks::<2>().0.iter().map(|pair| pair.map(i64::from_ne_bytes))
}
