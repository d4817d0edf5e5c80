//! The layer that BERT, RoBERTa and DeBERTa share.

use super::attention::Attention;
use super::relative::Distances;
use crate::checkpoint::Weights;
use crate::math::{Activation, Linear, Norm, Quantised, Tokens};
use crate::{Cpu, Result};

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
