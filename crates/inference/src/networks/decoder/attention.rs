//! Attention to earlier tokens, where a group of query heads shares one head of keys and values.

use std::{iter::repeat_n, ops::Range};

use rayon::prelude::*;

use super::{Config, HEAD};
use crate::{
    Cpu,
    math::{LANES, Matrix, PANEL, Tokens, View, causal_softmax, multiply},
};

/// One layer's keys and values for the tokens that were read.
#[derive(Default)]
pub(super) struct Cache {
    heads: Vec<Head>,
    count: usize,
}

struct Head {
    /// A column for each token, and spare ones.
    keys: Matrix,
    /// A row for each token.
    values: Vec<f32>,
}

impl Cache {
    pub(super) fn truncate(&mut self, count: usize) {
        self.count = count;
        self.heads.iter_mut().for_each(|head| head.values.truncate(count * HEAD));
    }

    pub(super) fn extend(
        &mut self,
        config: &Config,
        keys: Tokens,
        values: &Tokens,
        rotations: Option<&Rotations>,
    ) {
        let (keys, values) = (rotated(keys, rotations), values.to_matrix());
        let places = self.count..self.count + keys.height;
        let empty = || Head { keys: Matrix::zeros(HEAD, LANES), values: Vec::new() };
        self.heads.resize_with(config.num_key_value_heads, empty);
        self.heads.par_iter_mut().enumerate().for_each(|(index, head)| {
            let [keys, values] =
                [&keys, &values].map(|all| all.view().columns(index * HEAD..(index + 1) * HEAD));
            head.reserve(places.end);
            for (channel, row) in head.keys.rows_mut().enumerate() {
                for (token, key) in row[places.clone()].iter_mut().enumerate() {
                    *key = keys.row(token)[channel];
                }
            }
            (0..values.height).for_each(|token| head.values.extend(values.row(token)));
        });
        self.count = places.end;
    }

    /// A mix of the values for each of `queries`, which are those of the last tokens.
    pub(super) fn attend(
        &self,
        cpu: Cpu,
        config: &Config,
        queries: Tokens,
        rotations: Option<&Rotations>,
    ) -> Tokens {
        let queries = rotated(queries, rotations);
        let (width, before) = (queries.width, self.count - queries.height);
        let group = width / config.num_key_value_heads;
        let mut mixed = Matrix::zeros(queries.height, width);
        mixed.values_mut().par_chunks_mut(BAND * width).enumerate().for_each(|(band, mixed)| {
            let tokens = band * BAND..band * BAND + mixed.len() / width;
            let places = before + tokens.start..before + tokens.end;
            let mix = |(index, head): (usize, &Head)| {
                let own = queries.view().rows(tokens.clone());
                let own = own.columns(index * group..(index + 1) * group).to_matrix();
                head.mix(cpu, View::new(own.values(), HEAD), places.clone())
            };
            let mixes: Vec<_> = self.heads.par_iter().enumerate().map(mix).collect();
            for (token, row) in mixed.chunks_exact_mut(width).enumerate() {
                for (part, mix) in row.chunks_exact_mut(group).zip(&mixes) {
                    part.copy_from_slice(&mix.values()[token * group..][..group]);
                }
            }
        });
        Tokens::new(mixed.view())
    }
}

impl Head {
    fn reserve(&mut self, count: usize) {
        if count > self.keys.width {
            // An odd number of cache lines, so that the rows do not evict each other.
            let mut wider = Matrix::zeros(HEAD, count.next_multiple_of(256) + LANES);
            for (channel, row) in wider.rows_mut().enumerate() {
                row[..self.keys.width].copy_from_slice(self.keys.row(channel));
            }
            self.keys = wider;
        }
    }

    /// `queries` has the same number of rows for each of the tokens at `places`.
    fn mix(&self, cpu: Cpu, queries: View, places: Range<usize>) -> Matrix {
        let (seen, rows) = (places.end, queries.height / places.len());
        let keys = self.keys.view().columns(0..seen.next_multiple_of(LANES));
        let mut scores = multiply(cpu, queries, keys);
        let counts = places.flat_map(|place| repeat_n(place + 1, rows));
        causal_softmax(cpu, &mut scores, counts, 1.0 / (HEAD as f32).sqrt());
        multiply(cpu, scores.view().columns(0..seen), View::new(&self.values[..seen * HEAD], HEAD))
    }
}

/// How many tokens' queries meet the keys at once.
const BAND: usize = 16;

/// For each token, the sine and cosine by which each pair of a head's channels is turned.
pub(super) struct Rotations(Vec<[(f32, f32); PANEL]>);

impl Rotations {
    pub(super) fn new(config: &Config, places: Range<usize>) -> Self {
        let rate = |pair| libm::pow(config.rope_theta, -(pair as f64) / PANEL as f64);
        let rates: [f64; PANEL] = std::array::from_fn(rate);
        let turns = |place| rates.map(|rate| libm::sincosf((place as f64 * rate) as f32));
        Self(places.map(turns).collect())
    }
}

/// A row for each token. They are the last of those that `rotations` was made for.
fn rotated(tokens: Tokens, rotations: Option<&Rotations>) -> Matrix {
    let mut rows = tokens.to_matrix();
    let turns = rotations.map_or(&[][..], |all| &all.0[all.0.len() - tokens.count..]);
    for (row, turns) in rows.rows_mut().zip(turns) {
        for [low, high] in row.as_chunks_mut::<PANEL>().0.as_chunks_mut().0 {
            for ((low, high), (sin, cos)) in low.iter_mut().zip(high).zip(turns) {
                (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
            }
        }
    }
    rows
}
