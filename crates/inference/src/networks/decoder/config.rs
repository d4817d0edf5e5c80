use serde::Deserialize;

use crate::math::PANEL;
use crate::{Error, Files, Result};

/// They are the output layer too.
pub(super) const EMBEDDINGS: &str = "model.embed_tokens.weight";

#[derive(Deserialize)]
pub(super) struct Config {
    model_type: String,
    hidden_act: String,
    tie_word_embeddings: bool,
    vocab_size: usize,
    intermediate_size: usize,
    /// For each layer. Despite the name, 1 means that it has rotary positions.
    no_rope_layers: Vec<u8>,
    pub(super) hidden_size: usize,
    pub(super) num_attention_heads: usize,
    pub(super) num_key_value_heads: usize,
    pub(super) rms_norm_eps: f32,
    pub(super) rope_theta: f64,
}

/// A query, key or value of one head is two panels.
pub(super) const HEAD: usize = 2 * PANEL;

pub(super) const PROJECTIONS_PER_LAYER: usize = 7;

impl Config {
    /// Refuses a network that this crate cannot run.
    pub(super) fn of(files: &Files) -> Result<Self> {
        let config: Self = files.config()?;
        let heads = config.num_attention_heads;
        let unsupported = if config.model_type != "smollm3" {
            &format!("the language model {}", config.model_type)
        } else if config.hidden_act != "silu" {
            &format!("the activation {}", config.hidden_act)
        } else if !config.tie_word_embeddings {
            "an output layer apart from the embeddings"
        } else if heads == 0 || heads.checked_mul(HEAD) != Some(config.hidden_size) {
            "a head of other than 128 channels"
        } else if !heads.is_multiple_of(config.num_key_value_heads) {
            "an uneven grouping of heads"
        } else if config.layers() == 0 {
            "a network of no layers"
        } else {
            return Ok(config);
        };
        Err(Error::Unsupported(unsupported.to_owned()))
    }

    pub(super) fn layers(&self) -> usize {
        self.no_rope_layers.len()
    }

    pub(super) fn is_rotary(&self, layer: usize) -> bool {
        self.no_rope_layers[layer] == 1
    }

    /// The tensor, outputs and inputs of each projection: layer by layer, then the output layer.
    pub(super) fn projections(&self) -> impl Iterator<Item = (String, [usize; 2])> {
        let (width, wide) = (self.hidden_size, self.intermediate_size);
        let keys = self.num_key_value_heads * HEAD;
        let parts: [_; PROJECTIONS_PER_LAYER] = [
            ("self_attn.q", [width, width]),
            ("self_attn.k", [keys, width]),
            ("self_attn.v", [keys, width]),
            ("self_attn.o", [width, width]),
            ("mlp.gate", [wide, width]),
            ("mlp.up", [wide, width]),
            ("mlp.down", [width, wide]),
        ];
        let layer = move |index| {
            parts.map(|(part, shape)| (format!("model.layers.{index}.{part}_proj.weight"), shape))
        };
        (0..self.layers()).flat_map(layer).chain([(EMBEDDINGS.into(), [self.vocab_size, width])])
    }
}
