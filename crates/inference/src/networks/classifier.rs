//! BERT, RoBERTa and DeBERTa-v3, with a head that classifies a pair of texts.

use std::collections::HashMap;

use serde::Deserialize;
use tokenizers::{Encoding, Tokenizer};

use super::encoder::{BUCKETS, Layer, Sizes, layer_norm};
use crate::{
    Cpu, Error, Files, Result,
    checkpoint::{Weights, token_ids},
    math::{Activation, Linear, Matrix, Norm, PANEL, Quantised, Tokens, add},
};

/// A cross-encoder: it reads two texts together, and gives a logit for each of its labels.
pub struct Classifier {
    config: Config,
    tokenizer: Tokenizer,
    weights: Weights,
    embedding_norm: Norm,
    layers: Vec<Layer>,
    pooler: Linear,
    /// A row of weights for each label. They stay floats, since nothing averages their errors out.
    labels: Matrix,
    label_biases: Vec<f32>,
}

#[derive(Deserialize)]
struct Config {
    model_type: Architecture,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
    pad_token_id: u16,
    #[serde(default)]
    label2id: HashMap<String, usize>,
    /// DeBERTa-v3 sets it, and DeBERTa-v2's extra layers are not implemented.
    #[serde(default)]
    share_att_key: bool,
    #[serde(default)]
    conv_kernel_size: usize,
}

impl Config {
    /// Refuses a network that this crate cannot run.
    fn sizes(&self) -> Result<Sizes> {
        let (width, heads) = (self.hidden_size, self.num_attention_heads);
        let is_early = !self.share_att_key || self.conv_kernel_size > 0;
        let unsupported = if self.hidden_act != "gelu" {
            &format!("the activation {}", self.hidden_act)
        } else if ![32, 64].map(|channels| heads.checked_mul(channels)).contains(&Some(width)) {
            "a head of other than 32 or 64 channels"
        } else if !width.is_multiple_of(PANEL) {
            "a width that is no multiple of 64"
        } else if self.num_hidden_layers == 0 {
            "a network of no layers"
        } else if self.model_type == Architecture::Deberta && is_early {
            "a DeBERTa before version 3"
        } else {
            let (wide, epsilon) = (self.intermediate_size, self.layer_norm_eps);
            return Ok(Sizes { width, wide, heads, epsilon });
        };
        Err(Error::Unsupported(unsupported.to_owned()))
    }
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Architecture {
    Bert,
    Roberta,
    #[serde(rename = "deberta-v2")]
    Deberta,
}

impl Architecture {
    /// What its checkpoints call the body, the pooler and the labels' layer.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Bert => ["bert", "bert.pooler.dense", "classifier"],
            Self::Roberta => ["roberta", "classifier.dense", "classifier.out_proj"],
            Self::Deberta => ["deberta", "pooler.dense", "classifier"],
        }
    }
}

impl Classifier {
    pub fn load(files: &Files, cpu: Cpu) -> Result<Self> {
        let config: Config = files.config()?;
        let (sizes, weights) = (config.sizes()?, Weights::open(files, cpu)?);
        let [body, pooler, labels] = config.model_type.names();
        let label_weights = format!("{labels}.weight");
        let label_count = weights.height(&label_weights, sizes.width)?;
        if config.label2id.values().any(|&index| index >= label_count) {
            return Err(Error::Tensor(label_weights));
        }
        let distances = match config.model_type {
            Architecture::Deberta => Some(embedded_distances(&weights, sizes)?),
            Architecture::Bert | Architecture::Roberta => None,
        };
        let layer = |index| {
            let name = format!("{body}.encoder.layer.{index}");
            Layer::load(&weights, &name, sizes, distances.as_ref())
        };
        Ok(Self {
            tokenizer: files.tokenizer()?,
            embedding_norm: layer_norm(&weights, &format!("{body}.embeddings.LayerNorm"), sizes)?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            pooler: weights.linear(pooler, [sizes.width; 2])?,
            labels: weights.matrix(&label_weights, [label_count, sizes.width])?,
            label_biases: weights.vector(&format!("{labels}.bias"), label_count)?,
            weights,
            config,
        })
    }

    /// Where [`Self::logits`] puts the label of that name, in upper or lower case.
    pub fn label(&self, name: &str) -> Option<usize> {
        let mut labels = self.config.label2id.iter();
        labels.find_map(|(label, &index)| label.eq_ignore_ascii_case(name).then_some(index))
    }

    /// If the two texts have over 512 tokens, the longer is cut.
    pub fn logits(&self, first: &str, second: &str) -> Result<Vec<f32>> {
        let cpu = self.weights.cpu;
        let mut tokens = self.embed(&self.tokenizer.encode_fast((first, second), true)?)?;
        if let Some((last, others)) = self.layers.split_last() {
            tokens = others.iter().fold(tokens, |tokens, layer| layer.apply(cpu, tokens));
            tokens = last.apply_to_first(cpu, &tokens);
        }
        let mut pooled = self.pooler.apply(&Quantised::new(cpu, &tokens));
        if self.config.model_type == Architecture::Deberta {
            pooled = Activation::GELU.apply(cpu, pooled);
        } else {
            pooled.values_mut().iter_mut().for_each(|value| *value = libm::tanhf(*value));
        }
        let products = self.labels.dots(pooled.values_mut());
        Ok(products.zip(&self.label_biases).map(|(product, bias)| product + bias).collect())
    }

    fn embed(&self, text: &Encoding) -> Result<Tokens> {
        let ([body, ..], width) = (self.config.model_type.names(), self.config.hidden_size);
        let table = |kind| format!("{body}.embeddings.{kind}_embeddings.weight");
        let mut tokens = self.weights.look_up(&table("word"), token_ids(text)?, width)?;
        let first_position = match self.config.model_type {
            Architecture::Bert => Some(0),
            Architecture::Roberta => Some(usize::from(self.config.pad_token_id) + 1),
            Architecture::Deberta => None,
        };
        if let Some(first) = first_position {
            let segments =
                self.weights.look_up(&table("token_type"), text.get_type_ids(), width)?;
            let positions =
                self.weights.rows(&table("position"), first..first + text.len(), width)?;
            add(tokens.values_mut(), segments.values());
            add(tokens.values_mut(), positions.values());
        }
        Ok(self.embedding_norm.apply(self.weights.cpu, Tokens::new(tokens.view())))
    }
}

fn embedded_distances(weights: &Weights, sizes: Sizes) -> Result<Quantised> {
    let norm = layer_norm(weights, "deberta.encoder.LayerNorm", sizes)?;
    let table = weights.matrix("deberta.encoder.rel_embeddings.weight", [BUCKETS, sizes.width])?;
    Ok(Quantised::new(weights.cpu, &norm.apply(weights.cpu, Tokens::new(table.view()))))
}
