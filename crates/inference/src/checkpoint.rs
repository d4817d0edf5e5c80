//! A model's files, as a Hugging Face repository holds them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::{bf16, f16};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokenizers::{Encoding, Tokenizer, TruncationParams};

use crate::math::{Linear, Matrix, PANEL};
use crate::{Cpu, Error, Result};

/// The files of one model. Their shapes are checked and their values are not, so check their
/// digests first.
#[derive(Clone, Debug)]
pub struct Files {
    pub config: PathBuf,
    pub tokenizer: PathBuf,
    /// In the safetensors format, with 16-bit or 32-bit floats. A large model has several.
    pub weights: Vec<PathBuf>,
}

impl Files {
    pub(crate) fn config<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&fs::read(&self.config)?)?)
    }

    pub(crate) fn tokenizer(&self) -> Result<Tokenizer> {
        let mut tokenizer = Tokenizer::from_file(&self.tokenizer)?;
        let truncation = TruncationParams { max_length: MAX_TOKENS, ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation))?;
        Ok(tokenizer)
    }
}

/// The ids of a text, which the networks need to be from one to [`MAX_TOKENS`] long.
pub(crate) fn token_ids(text: &Encoding) -> Result<&[u32]> {
    match text.len() {
        1..=MAX_TOKENS => Ok(text.get_ids()),
        count => Err(Error::Unsupported(format!("a text of {count} tokens"))),
    }
}

/// Open safetensors files. Rows are read when they are needed, so the embeddings of words that
/// never occur take no memory.
pub(crate) struct Weights {
    pub(crate) cpu: Cpu,
    shards: Vec<Shard>,
    tensors: HashMap<String, Tensor>,
}

struct Shard {
    file: Mutex<File>,
    data: Range<u64>,
}

/// The header's `__metadata__` has none of these keys.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tensor {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
    #[serde(skip)]
    shard: usize,
}

impl Tensor {
    fn rows_and_columns(&self) -> Option<[usize; 2]> {
        match self.shape[..] {
            [columns] => Some([1, columns]),
            [rows, columns] => Some([rows, columns]),
            _ => None,
        }
    }

    fn value_bytes(&self) -> Option<u64> {
        match self.dtype.as_str() {
            "F32" => Some(4),
            "F16" | "BF16" => Some(2),
            _ => None,
        }
    }
}

impl Weights {
    pub(crate) fn open(files: &Files, cpu: Cpu) -> Result<Self> {
        let (mut shards, mut tensors) = (Vec::new(), HashMap::new());
        for (shard, path) in files.weights.iter().enumerate() {
            let mut file = File::open(path)?;
            let (mut length, mut header) = ([0; 8], Vec::new());
            file.read_exact(&mut length)?;
            file.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut header)?;
            let listed: HashMap<String, Tensor> = serde_json::from_slice(&header)?;
            tensors.extend(listed.into_iter().map(|(name, it)| (name, Tensor { shard, ..it })));
            let data = file.stream_position()?..file.metadata()?.len();
            shards.push(Shard { file: Mutex::new(file), data });
        }
        Ok(Self { cpu, shards, tensors })
    }

    /// The layer with `{name}.weight` and, if there is one, `{name}.bias`.
    pub(crate) fn linear(&self, name: &str, [outputs, inputs]: [usize; 2]) -> Result<Linear> {
        let (weight, bias) = (format!("{name}.weight"), format!("{name}.bias"));
        self.check_panels(&weight, [outputs, inputs])?;
        let (mut linear, mut panel) =
            (Linear::with_capacity(outputs, inputs), Matrix::zeros(PANEL, inputs));
        for first in (0..outputs).step_by(PANEL) {
            self.read(&weight, first * inputs, panel.values_mut())?;
            linear.push_panel(self.cpu, panel.view());
        }
        if self.tensors.contains_key(&bias) {
            linear.set_bias(&self.vector(&bias, outputs)?);
        }
        Ok(linear)
    }

    /// Refuses a tensor that has another shape, or whose sides are not whole panels.
    pub(crate) fn check_panels(&self, name: &str, [outputs, inputs]: [usize; 2]) -> Result<()> {
        let is_in_panels = outputs.is_multiple_of(PANEL) && inputs.is_multiple_of(PANEL);
        if !is_in_panels || self.height(name, inputs)? != outputs {
            return Err(Error::Tensor(name.to_owned()));
        }
        Ok(())
    }

    pub(crate) fn vector(&self, name: &str, width: usize) -> Result<Vec<f32>> {
        Ok(self.matrix(name, [1, width])?.row(0).to_vec())
    }

    pub(crate) fn matrix(&self, name: &str, [height, width]: [usize; 2]) -> Result<Matrix> {
        if self.height(name, width)? != height {
            return Err(Error::Tensor(name.to_owned()));
        }
        self.rows(name, 0..height, width)
    }

    /// One row of a table for each of `ids`.
    pub(crate) fn look_up(&self, name: &str, ids: &[u32], width: usize) -> Result<Matrix> {
        let height = self.height(name, width)?;
        if ids.iter().any(|&id| id as usize >= height) {
            return Err(Error::Tensor(name.to_owned()));
        }
        let mut found = Matrix::zeros(ids.len(), width);
        for (row, &id) in found.rows_mut().zip(ids) {
            self.read(name, id as usize * width, row)?;
        }
        Ok(found)
    }

    pub(crate) fn rows(&self, name: &str, rows: Range<usize>, width: usize) -> Result<Matrix> {
        if rows.end > self.height(name, width)? {
            return Err(Error::Tensor(name.to_owned()));
        }
        let mut matrix = Matrix::zeros(rows.len(), width);
        self.read(name, rows.start * width, matrix.values_mut())?;
        Ok(matrix)
    }

    /// The rows of a tensor that has this width and lies whole within the file, which bounds all
    /// that is allocated for it. A vector is one row.
    pub(crate) fn height(&self, name: &str, width: usize) -> Result<usize> {
        let height = self.tensors.get(name).and_then(|tensor| {
            let ([height, columns], [start, end]) =
                (tensor.rows_and_columns()?, tensor.data_offsets);
            let bytes = (height.checked_mul(width)? as u64).checked_mul(tensor.value_bytes()?)?;
            let data = &self.shards[tensor.shard].data;
            let is_whole =
                end.checked_sub(start)? == bytes && data.start.checked_add(end)? <= data.end;
            (columns == width && bytes > 0 && is_whole).then_some(height)
        });
        height.ok_or_else(|| Error::Tensor(name.to_owned()))
    }

    /// Fills `values` from the `first` value on. The caller has asked for the tensor's height.
    fn read(&self, name: &str, first: usize, values: &mut [f32]) -> Result<()> {
        let tensor = &self.tensors[name];
        let (shard, start) = (&self.shards[tensor.shard], tensor.data_offsets[0]);
        if tensor.dtype == "F32" {
            return shard.read_at(start + 4 * first as u64, values);
        }
        let mut halves = vec![0_u16; values.len()];
        shard.read_at(start + 2 * first as u64, &mut halves)?;
        if tensor.dtype == "BF16" {
            halves.reinterpret_cast::<bf16>().convert_to_f32_slice(values);
        } else {
            halves.reinterpret_cast::<f16>().convert_to_f32_slice(values);
        }
        Ok(())
    }
}

impl Shard {
    fn read_at(&self, position: u64, values: &mut [impl bytemuck::Pod]) -> Result<()> {
        const { assert!(cfg!(target_endian = "little")) };
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.data.start + position))?;
        Ok(file.read_exact(bytemuck::cast_slice_mut(values))?)
    }
}

/// Longer texts are cut.
pub(crate) const MAX_TOKENS: usize = 512;
