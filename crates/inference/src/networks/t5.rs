//! FLAN-T5, loaded from a checkpoint and run as far as the first token of its answer.

use serde::Deserialize;
use tokenizers::Tokenizer;

use super::attention::Attention;
use crate::{
    Cpu, Error, Files, Result,
    checkpoint::{MAX_TOKENS, Weights, token_ids},
    math::{
        Activation, Linear, Matrix, Norm, PANEL, Quantised, Tokens, View, add, multiply, softmax,
    },
};

/// Reads a question, and gives a logit for each of a fixed set of answers.
pub struct Answerer {
    tokenizer: Tokenizer,
    weights: Weights,
    /// For each head, what a key at `j` adds to the score of a query at `i`, at `MAX_TOKENS + j - i`.
    biases: Vec<Vec<f32>>,
    encoder: Vec<EncoderLayer>,
    encoder_norm: Norm,
    start: Tokens,
    decoder: Vec<DecoderLayer>,
    decoder_norm: Norm,
    /// The output layer's row for the first token of each answer.
    answers: Matrix,
}

impl Answerer {
    /// The `answers` are told apart by their first tokens.
    pub fn load(files: &Files, answers: &[&str], cpu: Cpu) -> Result<Self> {
        let config: Config = files.config()?;
        config.check()?;
        let (tokenizer, weights) = (files.tokenizer()?, Weights::open(files, cpu)?);
        let first_token = |answer: &&str| {
            let first = tokenizer.encode_fast(*answer, false)?.get_ids().first().copied();
            first.ok_or_else(|| Error::Unsupported("an empty answer".to_owned()))
        };
        let answers = answers.iter().map(first_token).collect::<Result<Vec<_>>>()?;
        let parts = Parts { weights: &weights, config: &config };
        let start = weights.look_up(WORDS, &[config.decoder_start_token_id], config.d_model)?;
        Ok(Self {
            biases: parts.biases()?,
            encoder: (0..config.num_layers).map(|at| parts.encoder(at)).collect::<Result<_>>()?,
            encoder_norm: parts.norm("encoder.final_layer_norm")?,
            start: Tokens::new(start.view()),
            decoder: (0..config.num_decoder_layers)
                .map(|at| parts.decoder(at))
                .collect::<Result<_>>()?,
            decoder_norm: parts.norm("decoder.final_layer_norm")?,
            answers: weights.look_up("lm_head.weight", &answers, config.d_model)?,
            tokenizer,
            weights,
        })
    }

    /// A question of over 512 tokens is cut.
    pub fn logits(&self, question: &str) -> Result<Vec<f32>> {
        let (cpu, question) = (self.weights.cpu, self.tokenizer.encode_fast(question, true)?);
        let words = self.weights.look_up(WORDS, token_ids(&question)?, self.start.width())?;
        let mut tokens = Tokens::new(words.view());
        self.encoder.iter().for_each(|layer| layer.apply(cpu, &self.biases, &mut tokens));
        let tokens = self.encoder_norm.apply(cpu, tokens).to_matrix();

        let (turned, mut state) = (tokens.view().transposed(), self.start.clone());
        self.decoder.iter().for_each(|layer| layer.apply(cpu, [&tokens, &turned], &mut state));
        Ok(self.answers.dots(self.decoder_norm.apply(cpu, state).values_mut()).collect())
    }
}

struct EncoderLayer {
    norm: Norm,
    projections: [Linear; 3],
    merge: Linear,
    feed_forward: FeedForward,
}

impl EncoderLayer {
    fn apply(&self, cpu: Cpu, biases: &[Vec<f32>], tokens: &mut Tokens) {
        let input = normalised(cpu, &self.norm, tokens);
        let projected = self.projections.each_ref().map(|linear| linear.apply(&input));
        let attention = Attention { heads: biases.len(), scale: 1.0 };
        let mixed = attention.apply(cpu, projected.each_ref(), |head, scores| {
            for (query, scores) in scores.rows_mut().enumerate() {
                add(scores, &biases[head.index][MAX_TOKENS - query..]);
            }
        });
        self.merge.add_to(tokens, &mixed);
        self.feed_forward.apply(cpu, tokens);
    }
}

/// A decoder layer at its first step, where the one token can attend to nothing but itself.
///
/// It has one query for each head, so rather than project every token of the question to a key and
/// a value, it takes the query back through the key weights, and projects only the finished mix.
struct DecoderLayer {
    own_norm: Norm,
    own_value: Linear,
    own_merge: Linear,
    norm: Norm,
    query: Linear,
    /// For each head.
    keys_backwards: Vec<Linear>,
    values: Vec<Linear>,
    merge: Linear,
    feed_forward: FeedForward,
}

impl DecoderLayer {
    fn apply(&self, cpu: Cpu, [question, turned]: [&Matrix; 2], state: &mut Tokens) {
        let own = self.own_value.apply(&normalised(cpu, &self.own_norm, state));
        self.own_merge.add_to(state, &Quantised::new(cpu, &own));

        let queries = self.query.apply(&normalised(cpu, &self.norm, state));
        let width = queries.width() / self.values.len();
        let mut probes = Matrix::zeros(self.values.len(), question.width);
        for (head, (probe, keys)) in probes.rows_mut().zip(&self.keys_backwards).enumerate() {
            let query = Tokens::new(queries.channels(head * width..(head + 1) * width));
            probe.copy_from_slice(keys.apply(&Quantised::new(cpu, &query)).values_mut());
        }
        let mut scores = multiply(cpu, probes.view(), turned.view());
        softmax(cpu, &mut scores, question.height, 1.0);
        let mixes = multiply(cpu, scores.view().columns(0..question.height), question.view());
        let mut mixed = Tokens::zeros(1, queries.width());
        for (head, values) in self.values.iter().enumerate() {
            let mix = Quantised::new(cpu, &Tokens::new(mixes.view().rows(head..head + 1)));
            mixed.set_channels(head * width, values.apply(&mix).channels(0..width));
        }
        self.merge.add_to(state, &Quantised::new(cpu, &mixed));
        self.feed_forward.apply(cpu, state);
    }
}

struct FeedForward {
    norm: Norm,
    gate: Linear,
    widen: Linear,
    narrow: Linear,
}

impl FeedForward {
    fn apply(&self, cpu: Cpu, tokens: &mut Tokens) {
        let input = normalised(cpu, &self.norm, tokens);
        let wide = Quantised::in_parts(&input, self.widen.outputs(), |part| {
            let gates =
                Activation::GELU_TANH.apply(cpu, self.gate.apply_part(&input, part.clone()));
            self.widen.apply_part(&input, part).times(gates)
        });
        self.narrow.add_to(tokens, &wide);
    }
}

fn normalised(cpu: Cpu, norm: &Norm, tokens: &Tokens) -> Quantised {
    Quantised::new(cpu, &norm.apply(cpu, tokens.clone()))
}

const WORDS: &str = "shared.weight";

#[derive(Deserialize)]
pub(super) struct Config {
    feed_forward_proj: String,
    tie_word_embeddings: bool,
    pub(super) d_model: usize,
    d_ff: usize,
    pub(super) num_layers: usize,
    pub(super) num_decoder_layers: usize,
    num_heads: usize,
    d_kv: usize,
    layer_norm_epsilon: f32,
    relative_attention_max_distance: usize,
    pub(super) decoder_start_token_id: u32,
}

impl Config {
    /// Refuses a network that this crate cannot run.
    pub(super) fn check(&self) -> Result<()> {
        let unsupported = if self.feed_forward_proj != "gated-gelu" || self.tie_word_embeddings {
            "a T5 before version 1.1"
        } else if self.d_kv != PANEL {
            "a head of other than 64 channels"
        } else if !self.d_model.is_multiple_of(PANEL) {
            "a width that is no multiple of 64"
        } else if self.relative_attention_max_distance < BUCKETS {
            "a furthest distance of under 32 tokens"
        } else {
            return Ok(());
        };
        Err(Error::Unsupported(unsupported.to_owned()))
    }

    /// The shapes of the layers into all the heads' channels, and out of them.
    fn attention_shapes(&self) -> [[usize; 2]; 2] {
        let channels = self.num_heads.saturating_mul(self.d_kv);
        [[channels, self.d_model], [self.d_model, channels]]
    }
}

/// Finds the layers' weights by their names in a checkpoint.
pub(super) struct Parts<'a> {
    pub(super) weights: &'a Weights,
    pub(super) config: &'a Config,
}

impl Parts<'_> {
    fn encoder(&self, index: usize) -> Result<EncoderLayer> {
        let name = format!("encoder.block.{index}.layer");
        let [into, out] = self.config.attention_shapes();
        let linear =
            |part, shape| self.weights.linear(&format!("{name}.0.SelfAttention.{part}"), shape);
        Ok(EncoderLayer {
            norm: self.norm(&format!("{name}.0.layer_norm"))?,
            projections: [linear("q", into)?, linear("k", into)?, linear("v", into)?],
            merge: linear("o", out)?,
            feed_forward: self.feed_forward(&format!("{name}.1"))?,
        })
    }

    fn decoder(&self, index: usize) -> Result<DecoderLayer> {
        let (name, cpu) = (format!("decoder.block.{index}.layer"), self.weights.cpu);
        let [into, out] = self.config.attention_shapes();
        let linear = |part, shape| self.weights.linear(&format!("{name}.{part}"), shape);
        let by_head = |part, arrange: fn(View) -> Matrix| -> Result<Vec<Linear>> {
            let all =
                self.weights.matrix(&format!("{name}.1.EncDecAttention.{part}.weight"), into)?;
            let width = self.config.d_kv;
            let head = |at| arrange(all.view().rows(at * width..(at + 1) * width));
            Ok((0..self.config.num_heads).map(|at| Linear::new(cpu, head(at).view())).collect())
        };
        Ok(DecoderLayer {
            own_norm: self.norm(&format!("{name}.0.layer_norm"))?,
            own_value: linear("0.SelfAttention.v", into)?,
            own_merge: linear("0.SelfAttention.o", out)?,
            norm: self.norm(&format!("{name}.1.layer_norm"))?,
            query: linear("1.EncDecAttention.q", into)?,
            keys_backwards: by_head("k", |head| head.transposed())?,
            values: by_head("v", |head| head.to_matrix())?,
            merge: linear("1.EncDecAttention.o", out)?,
            feed_forward: self.feed_forward(&format!("{name}.2"))?,
        })
    }

    fn feed_forward(&self, name: &str) -> Result<FeedForward> {
        let (width, wide) = (self.config.d_model, self.config.d_ff);
        let linear =
            |part, shape| self.weights.linear(&format!("{name}.DenseReluDense.{part}"), shape);
        Ok(FeedForward {
            norm: self.norm(&format!("{name}.layer_norm"))?,
            gate: linear("wi_0", [wide, width])?,
            widen: linear("wi_1", [wide, width])?,
            narrow: linear("wo", [width, wide])?,
        })
    }

    pub(super) fn norm(&self, name: &str) -> Result<Norm> {
        let gain = self.weights.vector(&format!("{name}.weight"), self.config.d_model)?;
        Ok(Norm { gain, shift: None, epsilon: self.config.layer_norm_epsilon })
    }

    pub(super) fn biases(&self) -> Result<Vec<Vec<f32>>> {
        let table = self.weights.matrix(BIASES, [BUCKETS, self.config.num_heads])?;
        let (each_way, furthest) = (BUCKETS / 2, self.config.relative_attention_max_distance);
        let row = |at: usize| {
            let side = if at > MAX_TOKENS { each_way } else { 0 };
            table.row(side + bucket(at.abs_diff(MAX_TOKENS), each_way, furthest))
        };
        let rows: Vec<_> = (0..2 * MAX_TOKENS).map(row).collect();
        Ok((0..table.width).map(|head| rows.iter().map(|row| row[head]).collect()).collect())
    }
}

/// Near distances have a bucket each, and far ones share them on a logarithmic scale.
fn bucket(distance: usize, buckets: usize, furthest: usize) -> usize {
    let near = buckets / 2;
    if distance < near {
        return distance;
    }
    let log = |distance: usize| libm::log2f(distance as f32 / near as f32);
    (near + (log(distance) / log(furthest) * (buckets - near) as f32) as usize).min(buckets - 1)
}

/// Every size of T5 has 16 each way.
const BUCKETS: usize = 32;
const BIASES: &str = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight";
