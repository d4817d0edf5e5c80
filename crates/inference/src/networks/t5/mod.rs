//! FLAN-T5, run as far as the first token of its answer.

mod parts;

use tokenizers::Tokenizer;

use self::parts::{Config, Parts};
use super::attention::Attention;
use crate::checkpoint::{MAX_TOKENS, Weights, token_ids};
use crate::math::{Activation, Linear, Matrix, Norm, Quantised, Tokens, add, multiply, softmax};
use crate::{Cpu, Error, Files, Result};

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
