//! A matrix as models store it: its shape, and its rows as little-endian bytes.

use ndarray::Array2;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
struct StoredMatrix {
    rows: usize,
    cols: usize,
    #[serde(with = "serde_bytes")]
    data: Vec<u8>,
}

pub fn serialize<S: Serializer>(matrix: &Array2<f32>, serializer: S) -> Result<S::Ok, S::Error> {
    let data = matrix.iter().flat_map(|value| value.to_le_bytes()).collect();
    StoredMatrix { rows: matrix.nrows(), cols: matrix.ncols(), data }.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Array2<f32>, D::Error> {
    let StoredMatrix { rows, cols, data } = StoredMatrix::deserialize(deserializer)?;
    let values = data.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
    Array2::from_shape_vec((rows, cols), values)
        .map_err(|_| D::Error::custom("a matrix does not have the size that it states"))
}
