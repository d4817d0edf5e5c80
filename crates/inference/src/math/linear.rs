//! A layer of weights in one byte each, laid out in the order that the kernels read them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::quantise::{RUN, encode, halves};
use super::{PANEL, QUADS, Quantised, Sums, Tokens, View, add};
use crate::Cpu;

/// The weights from one run of inputs to one panel of outputs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block {
    /// Where a sum starts if the inputs' codes are 128 too high.
    pub(crate) unsigned_start: [i32; PANEL],
    pub(crate) codes: [[[i8; 4]; PANEL]; QUADS],
    pub(crate) scales: [f32; PANEL],
}

/// Its inputs and outputs are both whole panels.
pub(crate) struct Linear {
    /// Panel after panel.
    blocks: Vec<Block>,
    bias: Vec<Sums>,
}

impl Linear {
    pub(crate) fn with_capacity(outputs: usize, inputs: usize) -> Self {
        let (panels, runs) = (outputs / PANEL, inputs.div_ceil(RUN));
        Self { blocks: Vec::with_capacity(panels * runs), bias: bytemuck::zeroed_vec(panels) }
    }

    /// From a row of weights for each output.
    pub(crate) fn new(cpu: Cpu, weights: View) -> Self {
        let mut linear = Self::with_capacity(weights.height, weights.width);
        for first in (0..weights.height).step_by(PANEL) {
            linear.push_panel(cpu, weights.rows(first..first + PANEL));
        }
        linear
    }

    /// Takes the weights of the next panel of outputs.
    pub(crate) fn push_panel(&mut self, cpu: Cpu, weights: View) {
        push_blocks(cpu, weights, &mut self.blocks);
    }

    pub(crate) fn set_bias(&mut self, bias: &[f32]) {
        bytemuck::cast_slice_mut(&mut self.bias).copy_from_slice(bias);
    }

    pub(crate) fn outputs(&self) -> usize {
        self.bias.len() * PANEL
    }

    pub(crate) fn apply(&self, input: &Quantised) -> Tokens {
        self.apply_part(input, 0..self.outputs())
    }

    /// Some whole panels of the outputs.
    pub(crate) fn apply_part(&self, input: &Quantised, outputs: Range<usize>) -> Tokens {
        let mut panels = Vec::with_capacity(outputs.len() / PANEL * input.count);
        for panel in outputs.start / PANEL..outputs.end / PANEL {
            let done = panels.len();
            input.cpu.vectorised(
                #[inline(always)]
                || panels.extend((0..input.count).map(|_| self.bias[panel])),
            );
            accumulate(&self.blocks, panel, input, &mut panels[done..]);
        }
        Tokens { panels, count: input.count }
    }

    /// Adds the outputs to `tokens`, as a residual connection does.
    pub(crate) fn add_to(&self, tokens: &mut Tokens, input: &Quantised) {
        assert_eq!(tokens.width(), self.outputs());
        for (panel, sums) in tokens.panels.chunks_exact_mut(tokens.count).enumerate() {
            input.cpu.vectorised(
                #[inline(always)]
                || {
                    for sums in &mut *sums {
                        add(&mut sums.0, &self.bias[panel].0);
                    }
                },
            );
            accumulate(&self.blocks, panel, input, sums);
        }
    }
}

/// A layer with no bias, whose blocks lie elsewhere. Its work is shared among the threads.
#[derive(Clone, Copy)]
pub(crate) struct Projection<'a> {
    pub(crate) blocks: &'a [Block],
    pub(crate) outputs: usize,
}

impl Projection<'_> {
    pub(crate) fn apply(self, input: &Quantised) -> Tokens {
        let mut tokens = Tokens::zeros(input.count, self.outputs);
        self.add_to(&mut tokens, input);
        tokens
    }

    /// Some whole panels of the outputs, on this thread.
    pub(crate) fn apply_part(self, input: &Quantised, outputs: Range<usize>) -> Tokens {
        let mut tokens = Tokens::zeros(input.count, outputs.len());
        for (panel, sums) in (outputs.start / PANEL..).zip(tokens.panels.chunks_mut(input.count)) {
            accumulate(self.blocks, panel, input, sums);
        }
        tokens
    }

    pub(crate) fn add_to(self, tokens: &mut Tokens, input: &Quantised) {
        assert_eq!(tokens.width(), self.outputs);
        let panels = tokens.panels.par_chunks_exact_mut(input.count).enumerate();
        panels.for_each(|(panel, sums)| accumulate(self.blocks, panel, input, sums));
    }
}

/// Appends the blocks of one panel of outputs, given a row of weights for each.
pub(crate) fn push_blocks(cpu: Cpu, weights: View, blocks: &mut Vec<Block>) {
    let mut runs = Vec::with_capacity(PANEL);
    for (low, high) in halves(weights.width, |inputs| weights.columns(inputs)) {
        runs.clear();
        encode(cpu, low, high, &mut runs);
        let block = blocks.push_mut(Block::zeroed());
        cpu.vectorised(
            #[inline(always)]
            || {
                for (output, run) in runs.iter().enumerate() {
                    let codes = run.codes.as_flattened().iter();
                    let total: i32 = codes.map(|&code| i32::from(code)).sum();
                    block.unsigned_start[output] = -128 * total;
                    block.scales[output] = run.scale / RUN as f32;
                    for (quads, quad) in block.codes.iter_mut().zip(&run.codes) {
                        quads[output] = *quad;
                    }
                }
            },
        );
    }
}

fn accumulate(blocks: &[Block], panel: usize, input: &Quantised, sums: &mut [Sums]) {
    assert_eq!(input.count, sums.len());
    let runs = input.runs.chunks_exact(input.count);
    for (at, rows) in (panel * runs.len()..).zip(runs) {
        let next = &blocks[(at + 1).min(blocks.len() - 1)];
        input.cpu.accumulate(&blocks[at], next, rows, sums);
    }
}
