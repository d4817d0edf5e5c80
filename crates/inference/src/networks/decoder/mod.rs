//! SmolLM3, a language model of Llama's kind that leaves positions out of some layers.
//!
//! A decoder's rounded weights, in a file of nothing but blocks, which is mapped into memory.

mod attention;

use std::{array, fs::File, io::Write, ops::Range, path::Path};

use memmap2::Mmap;
use rayon::prelude::*;
use serde::Deserialize;
use tokenizers::{Model, OffsetType, PreTokenizedString, PreTokenizer, Tokenizer};

use self::attention::{Cache, Rotations};
use crate::{
    Cpu, Error, Files, Result,
    checkpoint::Weights,
    math::{Activation, Block, Norm, PANEL, Projection, Quantised, RUN, Tokens, push_blocks},
};

/// Reads tokens and predicts the next, on all of Rayon's threads.
pub struct Decoder {
    config: Config,
    tokenizer: Tokenizer,
    weights: Weights,
    rounded: Rounded,
    /// For each layer, before its attention and before its feed-forward part.
    norms: Vec<[Norm; 2]>,
    last_norm: Norm,
}

/// What a decoder has read. It spares work on a prompt that starts alike, and changes no result.
#[derive(Default)]
pub struct Context {
    tokens: Vec<u32>,
    layers: Vec<Cache>,
}

/// What a decoder expects after a prompt.
pub struct Prediction<'a> {
    decoder: &'a Decoder,
    state: Tokens,
}

impl Decoder {
    /// Writes the weights as [`Self::load`] maps them: the same bytes on every processor.
    pub fn round_weights(files: &Files, cpu: Cpu, output: &mut dyn Write) -> Result<()> {
        Rounded::write(&Config::of(files)?, &Weights::open(files, cpu)?, output)
    }

    /// `rounded` is what [`Self::round_weights`] wrote, in the same precision. It must not be changed
    /// while in use.
    pub fn load(files: &Files, rounded: &Path, cpu: Cpu) -> Result<Self> {
        let (config, weights) = (Config::of(files)?, Weights::open(files, cpu)?);
        let norm = |name: &str| -> Result<Norm> {
            let gain = weights.vector(&format!("model.{name}.weight"), config.hidden_size)?;
            Ok(Norm { gain, shift: None, epsilon: config.rms_norm_eps })
        };
        let layer = |index| {
            let norm = |part| norm(&format!("layers.{index}.{part}_layernorm"));
            Ok([norm("input")?, norm("post_attention")?])
        };
        Ok(Self {
            norms: (0..config.layers()).map(layer).collect::<Result<_>>()?,
            last_norm: norm("norm")?,
            tokenizer: Tokenizer::from_file(&files.tokenizer)?,
            rounded: Rounded::open(&config, &weights, rounded)?,
            weights,
            config,
        })
    }

    /// The tokens of `text`. What looks like a marker of the chat format stays text.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let mut words = PreTokenizedString::from(text);
        if let Some(splitter) = self.tokenizer.get_pre_tokenizer() {
            splitter.pre_tokenize(&mut words)?;
        }
        words.tokenize(|word| self.tokenizer.get_model().tokenize(word.get()))?;
        Ok(words.into_encoding(None, 0, OffsetType::None)?.get_ids().to_vec())
    }

    /// A marker of the chat format, such as `<|im_end|>`.
    pub fn marker(&self, name: &str) -> Result<u32> {
        let missing = || Error::Unsupported(format!("a tokenizer without {name}"));
        self.tokenizer.token_to_id(name).ok_or_else(missing)
    }

    pub fn text(&self, tokens: &[u32]) -> Result<String> {
        Ok(self.tokenizer.decode(tokens, false)?)
    }

    /// Reads as much of `prompt` as `context` does not start with.
    pub fn read(&self, context: &mut Context, prompt: &[u32]) -> Result<Prediction<'_>> {
        let Some((_, before)) = prompt.split_last() else {
            return Err(Error::Unsupported("an empty prompt".into()));
        };
        let known = context.tokens.iter().zip(before).take_while(|(old, new)| old == new).count();
        context.tokens.truncate(known);
        context.layers.resize_with(self.config.layers(), Cache::default);
        let words = self.weights.look_up(EMBEDDINGS, &prompt[known..], self.config.hidden_size)?;
        let rotations = Rotations::new(&self.config, known..prompt.len());
        // From one of the pool's own threads, handing work to the others costs far less.
        let state = rayon::scope(|_| {
            let layers = context.layers.iter_mut().enumerate();
            layers.fold(Tokens::new(words.view()), |tokens, (index, cache)| {
                cache.truncate(known);
                self.layer(index, cache, &rotations, tokens)
            })
        });
        context.tokens.extend(&prompt[known..]);
        Ok(Prediction { decoder: self, state: self.last_norm.apply(self.weights.cpu, state) })
    }

    fn layer(
        &self,
        index: usize,
        cache: &mut Cache,
        rotations: &Rotations,
        mut tokens: Tokens,
    ) -> Tokens {
        let (cpu, [first_norm, second_norm]) = (self.weights.cpu, &self.norms[index]);
        let [query, key, value, merge, gate, widen, narrow] = self.rounded.layer(index);
        let rotations = self.config.is_rotary(index).then_some(rotations);

        let mut input = self.quantised(&first_norm.apply(cpu, tokens.clone()));
        cache.extend(&self.config, key.apply(&input), &value.apply(&input), rotations);
        if index + 1 == self.config.layers() {
            // Nothing reads the last layer's other tokens.
            tokens = tokens.last();
            input = self.quantised(&first_norm.apply(cpu, tokens.clone()));
        }
        let mixed = cache.attend(cpu, &self.config, query.apply(&input), rotations);
        merge.add_to(&mut tokens, &self.quantised(&mixed));

        let input = self.quantised(&second_norm.apply(cpu, tokens.clone()));
        let wide = Quantised::in_parallel(cpu, tokens.count, widen.outputs, |part| {
            let gates = Activation::SILU.apply(cpu, gate.apply_part(&input, part.clone()));
            widen.apply_part(&input, part).times(gates)
        });
        narrow.add_to(&mut tokens, &wide);
        tokens
    }

    fn quantised(&self, tokens: &Tokens) -> Quantised {
        Quantised::in_parallel(self.weights.cpu, tokens.count, tokens.width(), |it| tokens.part(it))
    }
}

impl Prediction<'_> {
    /// Of a few tokens, from weights that are not rounded.
    pub fn logits(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let rows = self.decoder.weights.look_up(EMBEDDINGS, tokens, self.state.width())?;
        Ok(rows.dots(self.state.to_matrix().values()).collect())
    }

    /// Of all tokens, and the first of several that tie.
    pub fn likeliest(&self) -> u32 {
        let Self { decoder, state } = self;
        let mut logits =
            rayon::scope(|_| decoder.rounded.output().apply(&decoder.quantised(state)));
        let by_token = (0..).zip(logits.values_mut());
        by_token.min_by(|(_, a), (_, b)| b.total_cmp(a)).map_or(0, |(token, _)| token)
    }
}

/// They are the output layer too.
const EMBEDDINGS: &str = "model.embed_tokens.weight";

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

const PROJECTIONS_PER_LAYER: usize = 7;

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

    fn is_rotary(&self, layer: usize) -> bool {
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

struct Rounded {
    map: Mmap,
    /// The blocks and the outputs of each projection.
    places: Vec<(Range<usize>, usize)>,
}

impl Rounded {
    fn write(config: &Config, weights: &Weights, output: &mut dyn Write) -> Result<()> {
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

    fn open(config: &Config, weights: &Weights, path: &Path) -> Result<Self> {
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

    fn layer(&self, index: usize) -> [Projection<'_>; PROJECTIONS_PER_LAYER] {
        array::from_fn(|part| self.projection(index * PROJECTIONS_PER_LAYER + part))
    }

    fn output(&self) -> Projection<'_> {
        self.projection(self.places.len() - 1)
    }

    fn projection(&self, index: usize) -> Projection<'_> {
        let (blocks, outputs) = self.places[index].clone();
        Projection { blocks: &bytemuck::cast_slice(&self.map)[blocks], outputs }
    }
}
