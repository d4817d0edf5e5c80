//! A decoder's rounded weights, in a file of nothing but blocks, which is mapped into memory.

use std::array;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;
use rayon::prelude::*;

use super::config::{Config, PROJECTIONS_PER_LAYER};
use crate::checkpoint::Weights;
use crate::math::{Block, PANEL, Projection, RUN, push_blocks};
use crate::{Error, Result};

pub(super) struct Rounded {
    map: Mmap,
    /// The blocks and the outputs of each projection.
    places: Vec<(Range<usize>, usize)>,
}

impl Rounded {
    pub(super) fn write(config: &Config, weights: &Weights, output: &mut dyn Write) -> Result<()> {
        for (name, [outputs, inputs]) in config.projections() {
            weights.check_panels(&name, [outputs, inputs])?;
            let panel = |index| -> Result<Vec<Block>> {
                let rows = weights.rows(&name, index * PANEL..(index + 1) * PANEL, inputs)?;
                let mut blocks = Vec::with_capacity(inputs.div_ceil(RUN));
                push_blocks(weights.cpu, rows.view(), &mut blocks);
                Ok(blocks)
            };
            let panels: Result<Vec<_>> = (0..outputs / PANEL).into_par_iter().map(panel).collect();
            for blocks in panels? {
                output.write_all(bytemuck::cast_slice(&blocks))?;
            }
        }
        Ok(())
    }

    pub(super) fn open(config: &Config, weights: &Weights, path: &Path) -> Result<Self> {
        let (mut places, mut end) = (Vec::new(), 0);
        for (name, [outputs, inputs]) in config.projections() {
            weights.check_panels(&name, [outputs, inputs])?;
            let start = end;
            end += outputs / PANEL * inputs.div_ceil(RUN);
            places.push((start..end, outputs));
        }
        #[expect(unsafe_code)]
        // SAFETY: the caller leaves the file alone, and any bytes are a valid block.
        let map = unsafe { Mmap::map(&File::open(path)?)? };
        if map.len() != end * size_of::<Block>() {
            return Err(Error::Unsupported("a file of rounded weights of another size".into()));
        }
        Ok(Self { map, places })
    }

    pub(super) fn layer(&self, index: usize) -> [Projection<'_>; PROJECTIONS_PER_LAYER] {
        array::from_fn(|part| self.projection(index * PROJECTIONS_PER_LAYER + part))
    }

    pub(super) fn output(&self) -> Projection<'_> {
        self.projection(self.places.len() - 1)
    }

    fn projection(&self, index: usize) -> Projection<'_> {
        let (blocks, outputs) = self.places[index].clone();
        Projection { blocks: &bytemuck::cast_slice(&self.map)[blocks], outputs }
    }
}
