//! What fine-tuning changed in the published weights.

use half::f16;
use ndarray::{Array2, ArrayViewMut2};
use safetensors::SafeTensors;

use crate::error::Fault;
use crate::learning::gemm::PackedMatrix;
use crate::learning::rows::from_values;

/// A safetensors file at half precision. It holds a tensor's change under the tensor's name, or as the product of
/// `NAME.up` and `NAME.down`.
pub struct Tuning<'a> {
    pub bytes: &'a [u8],
    tensors: SafeTensors<'a>,
}

impl<'a> Tuning<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Fault> {
        let tensors = SafeTensors::deserialize(bytes).map_err(|cause| Fault::new(format!("not a tuning ({cause})")))?;
        Ok(Self { bytes, tensors })
    }

    /// A tensor with a row for each index of its first axis.
    pub fn matrix(&self, name: &str) -> Option<Array2<f32>> {
        let tensor = self.tensors.tensor(name).ok()?;
        let values = tensor.data().as_chunks().0.iter().map(|bytes| f16::from_le_bytes(*bytes).to_f32()).collect();
        Some(from_values(tensor.shape().iter().skip(1).product(), values))
    }

    pub(super) fn apply(&self, name: &str, values: &mut [f32]) {
        if let Some(change) = self.matrix(name) {
            values.iter_mut().zip(change).for_each(|(value, change)| *value += change);
        } else if let Some((up, down)) = self.matrix(&format!("{name}.up")).zip(self.matrix(&format!("{name}.down"))) {
            let values = ArrayViewMut2::from_shape((up.nrows(), down.ncols()), values);
            PackedMatrix::new(down.view()).add_product(up.view(), values.expect("a change has its tensor's shape"));
        }
    }
}
