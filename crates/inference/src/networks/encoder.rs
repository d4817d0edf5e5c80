//! The layer that BERT, RoBERTa and DeBERTa share.
//!
//! DeBERTa's sense of position: a score gains the query's product with a key for the distance
//! between the two tokens, and the key's product with a query for it.

use std::ops::Range;

use super::attention::{Attention, Head};
use crate::{
    Cpu, Result,
    checkpoint::{MAX_TOKENS, Weights},
    math::{Activation, LANES, Linear, Matrix, Norm, Quantised, Tokens, View, multiply},
};

/// What the layers of one network have in common.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub(super) width: usize,
    /// The width within the feed-forward part.
    pub(super) wide: usize,
    pub(super) heads: usize,
    pub(super) epsilon: f32,
}

pub(super) struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attention: Attention,
    distances: Option<Distances>,
    merge: Linear,
    merged_norm: Norm,
    widen: Linear,
    narrow: Linear,
    norm: Norm,
}

impl Layer {
    /// `distances` holds DeBERTa's embedding of each bucket of distances.
    pub(super) fn load(
        weights: &Weights,
        name: &str,
        sizes: Sizes,
        distances: Option<&Quantised>,
    ) -> Result<Self> {
        let Sizes { width, wide, heads, .. } = sizes;
        let linear = |part: &str, shape| weights.linear(&format!("{name}.{part}"), shape);
        let norm = |part: &str| layer_norm(weights, &format!("{name}.{part}.LayerNorm"), sizes);
        let (suffix, terms) = if distances.is_some() { ("_proj", 3) } else { ("", 1) };
        let projection = |part: &str| linear(&format!("attention.self.{part}{suffix}"), [width; 2]);
        let (query, key) = (projection("query")?, projection("key")?);
        let scale = 1.0 / ((terms * query.outputs() / heads) as f32).sqrt();
        Ok(Self {
            distances: distances.map(|it| Distances::new(&query.apply(it), &key.apply(it), heads)),
            query,
            key,
            value: projection("value")?,
            attention: Attention { heads, scale },
            merge: linear("attention.output.dense", [width; 2])?,
            merged_norm: norm("attention.output")?,
            widen: linear("intermediate.dense", [wide, width])?,
            narrow: linear("output.dense", [width, wide])?,
            norm: norm("output")?,
        })
    }

    pub(super) fn apply(&self, cpu: Cpu, tokens: Tokens) -> Tokens {
        let input = Quantised::new(cpu, &tokens);
        self.update(cpu, tokens, &self.query.apply(&input), &input)
    }

    /// The first token alone, which is all that a classifier reads of its last layer.
    pub(super) fn apply_to_first(&self, cpu: Cpu, tokens: &Tokens) -> Tokens {
        let query = self.query.apply(&Quantised::new(cpu, &tokens.first()));
        self.update(cpu, tokens.first(), &query, &Quantised::new(cpu, tokens))
    }

    fn update(&self, cpu: Cpu, mut tokens: Tokens, queries: &Tokens, all: &Quantised) -> Tokens {
        let (keys, values) = (self.key.apply(all), self.value.apply(all));
        let mixed = self.attention.apply(cpu, [queries, &keys, &values], |head, scores| {
            if let Some(distances) = &self.distances {
                distances.add_to(cpu, head, scores);
            }
        });
        self.merge.add_to(&mut tokens, &mixed);
        tokens = self.merged_norm.apply(cpu, tokens);

        let input = Quantised::new(cpu, &tokens);
        let wide = Quantised::in_parts(&input, self.widen.outputs(), |part| {
            Activation::GELU.apply(cpu, self.widen.apply_part(&input, part))
        });
        self.narrow.add_to(&mut tokens, &wide);
        self.norm.apply(cpu, tokens)
    }
}

pub(super) fn layer_norm(weights: &Weights, name: &str, sizes: Sizes) -> Result<Norm> {
    let part = |part| weights.vector(&format!("{name}.{part}"), sizes.width);
    Ok(Norm { gain: part("weight")?, shift: Some(part("bias")?), epsilon: sizes.epsilon })
}

/// Every size of DeBERTa-v3 has 256 each way.
pub(super) const BUCKETS: usize = 512;

/// One layer's keys and queries for the distances, which do not depend on the text.
struct Distances {
    /// For each head, a column for each bucket.
    keys: Vec<Matrix>,
    queries: Vec<Matrix>,
    /// The bucket for a query at `i` and a key at `j` is at `MAX_TOKENS + i - j`.
    buckets: Vec<usize>,
}

impl Distances {
    /// From a token of `keys` and of `queries` for each bucket.
    fn new(queries: &Tokens, keys: &Tokens, heads: usize) -> Self {
        let width = keys.width() / heads;
        let by_head = |all: &Tokens| {
            let head = |index| all.channels(index * width..(index + 1) * width).transposed();
            (0..heads).map(head).collect()
        };
        let bucket = |at| bucket(at as i32 - MAX_TOKENS as i32, BUCKETS as i32 / 2);
        let buckets = (0..2 * MAX_TOKENS).map(bucket).collect();
        Self { keys: by_head(keys), queries: by_head(queries), buckets }
    }

    fn add_to(&self, cpu: Cpu, head: Head, scores: &mut Matrix) {
        let (queries, keys, stride) = (head.queries.height, head.keys.height, scores.width);
        // Copied once, since a table's rows lie a power of two apart and evict each other.
        let window = self.reach(0..queries, 0..keys);
        let [key_table, query_table] = [&self.keys, &self.queries]
            .map(|tables| tables[head.index].view().columns(window.clone()).to_matrix());
        let products = |tokens: View, table: &Matrix, reach: Range<usize>| {
            let columns = reach.start - window.start..reach.end - window.start;
            (multiply(cpu, tokens, table.view().columns(columns)), reach.start)
        };

        let scores = scores.values_mut();
        for band in bands(queries) {
            let reach = self.reach(band.clone(), 0..keys);
            let (products, first) = products(head.queries.rows(band.clone()), &key_table, reach);
            for i in band.clone() {
                let products = products.row(i - band.start);
                let buckets = self.buckets[..=MAX_TOKENS + i].iter().rev();
                for (score, bucket) in scores[i * stride..][..keys].iter_mut().zip(buckets) {
                    *score += products[bucket - first];
                }
            }
        }
        for band in bands(keys) {
            let reach = self.reach(0..queries, band.clone());
            let (products, first) = products(head.keys.rows(band.clone()), &query_table, reach);
            for j in band.clone() {
                let products = products.row(j - band.start);
                let buckets = &self.buckets[MAX_TOKENS - j..];
                for (scores, bucket) in scores.chunks_exact_mut(stride).zip(buckets) {
                    scores[j] += products[bucket - first];
                }
            }
        }
    }

    /// The buckets of the distances between these queries and keys, widened to whole lanes.
    fn reach(&self, queries: Range<usize>, keys: Range<usize>) -> Range<usize> {
        let least = self.buckets[MAX_TOKENS + queries.start - (keys.end - 1)];
        let most = self.buckets[MAX_TOKENS + (queries.end - 1) - keys.start];
        least / LANES * LANES..(most + 1).next_multiple_of(LANES)
    }
}

fn bands(count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(LANES).map(move |first| first..count.min(first + LANES))
}

/// Near distances have a bucket each, and far ones share them on a logarithmic scale.
fn bucket(distance: i32, each_way: i32) -> usize {
    let (size, near) = (distance.abs(), each_way / 2);
    let steps = if size <= near {
        size
    } else {
        let log = |size: i32| libm::logf(size as f32 / near as f32);
        (log(size) / log(MAX_TOKENS as i32 - 1) * (near - 1) as f32).ceil() as i32 + near
    };
    (each_way + steps * distance.signum()).clamp(0, 2 * each_way - 1) as usize
}
