//! Tiny checkpoints of each architecture, with seeded random weights.

use std::fs;

use openverdict_inference::Files;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

const WORDS: usize = 40;
const WIDTH: usize = 128;
/// An odd number of panels, so that the last run of codes is half empty.
const WIDE: usize = 192;
const LAYERS: usize = 2;

#[derive(Clone)]
pub(crate) struct Checkpoint {
    pub(crate) config: Value,
    pub(crate) header: Map<String, Value>,
    data: Vec<u8>,
    random: u64,
}

/// A text of `length` of the tokenizer's words.
pub(crate) fn text(length: usize) -> String {
    (0..length).map(|at| format!("w{} ", 3 + (at * at + length) % (WORDS - 3))).collect()
}

impl Checkpoint {
    pub(crate) fn classifier(architecture: &str) -> Self {
        let (body, pooler, labels, heads, suffix) = match architecture {
            "bert" => ("bert", "bert.pooler.dense", "classifier", 4, ""),
            "roberta" => ("roberta", "classifier.dense", "classifier.out_proj", 2, ""),
            _ => ("deberta", "pooler.dense", "classifier", 2, "_proj"),
        };
        let deberta = body == "deberta";
        let mut it = Self::new(json!({
            "model_type": architecture, "vocab_size": WORDS, "hidden_size": WIDTH,
            "intermediate_size": WIDE, "num_hidden_layers": LAYERS, "num_attention_heads": heads,
            "hidden_act": "gelu", "layer_norm_eps": 1e-5, "pad_token_id": 1,
            "max_position_embeddings": if deberta { 512 } else { 514 },
            "type_vocab_size": if deberta { 0 } else { 2 },
            "id2label": {"0": "NO", "1": "MAYBE", "2": "YES"},
            "label2id": {"NO": 0, "MAYBE": 1, "YES": 2},
            "relative_attention": deberta, "share_att_key": deberta, "position_buckets": 256,
            "position_biased_input": !deberta, "pos_att_type": ["p2c", "c2p"],
            "norm_rel_ebd": "layer_norm", "pooler_hidden_size": WIDTH,
        }));
        it.table(&format!("{body}.embeddings.word_embeddings"), WORDS, WIDTH);
        it.layer_norm(&format!("{body}.embeddings"));
        if deberta {
            it.table("deberta.encoder.rel_embeddings", 512, WIDTH);
            it.layer_norm("deberta.encoder");
        } else {
            it.table(&format!("{body}.embeddings.position_embeddings"), 514, WIDTH);
            it.table(&format!("{body}.embeddings.token_type_embeddings"), 2, WIDTH);
        }
        for layer in (0..LAYERS).map(|index| format!("{body}.encoder.layer.{index}")) {
            for part in ["query", "key", "value"] {
                it.dense(&format!("{layer}.attention.self.{part}{suffix}"), WIDTH, WIDTH);
            }
            it.dense(&format!("{layer}.attention.output.dense"), WIDTH, WIDTH);
            it.layer_norm(&format!("{layer}.attention.output"));
            it.dense(&format!("{layer}.intermediate.dense"), WIDE, WIDTH);
            it.dense(&format!("{layer}.output.dense"), WIDTH, WIDE);
            it.layer_norm(&format!("{layer}.output"));
        }
        it.dense(pooler, WIDTH, WIDTH);
        it.dense(labels, 3, WIDTH);
        it
    }

    pub(crate) fn t5() -> Self {
        let mut it = Self::new(json!({
            "model_type": "t5", "vocab_size": WORDS, "d_model": WIDTH, "d_ff": WIDE, "d_kv": 64,
            "num_layers": LAYERS, "num_decoder_layers": LAYERS, "num_heads": 2,
            "feed_forward_proj": "gated-gelu", "tie_word_embeddings": false,
            "layer_norm_epsilon": 1e-6, "relative_attention_max_distance": 128,
            "decoder_start_token_id": 0,
        }));
        it.table("shared", WORDS, WIDTH);
        it.weights("lm_head", WORDS, WIDTH);
        for (stack, attentions) in [
            ("encoder", &["SelfAttention"][..]),
            ("decoder", &["SelfAttention", "EncDecAttention"]),
        ] {
            let biases = format!("{stack}.block.0.layer.0.SelfAttention.relative_attention_bias");
            it.tensor(&format!("{biases}.weight"), &[32, 2], 0.0, 4.0);
            it.gain(&format!("{stack}.final_layer_norm"));
            for layer in (0..LAYERS).map(|index| format!("{stack}.block.{index}.layer")) {
                for (index, kind) in attentions.iter().enumerate() {
                    it.gain(&format!("{layer}.{index}.layer_norm"));
                    // T5 does not scale its scores, so its queries are small.
                    it.tensor(&format!("{layer}.{index}.{kind}.q.weight"), &[WIDTH; 2], 0.0, 0.03);
                    for part in ["k", "v", "o"] {
                        it.weights(&format!("{layer}.{index}.{kind}.{part}"), WIDTH, WIDTH);
                    }
                }
                let last = format!("{layer}.{}", attentions.len());
                it.gain(&format!("{last}.layer_norm"));
                it.weights(&format!("{last}.DenseReluDense.wi_0"), WIDE, WIDTH);
                it.weights(&format!("{last}.DenseReluDense.wi_1"), WIDE, WIDTH);
                it.weights(&format!("{last}.DenseReluDense.wo"), WIDTH, WIDE);
            }
        }
        it
    }

    pub(crate) fn decoder() -> Self {
        let width = 4 * WIDTH;
        let mut it = Self::new(json!({
            "model_type": "smollm3", "hidden_act": "silu", "tie_word_embeddings": true,
            "vocab_size": 64, "hidden_size": width, "intermediate_size": WIDE,
            "no_rope_layers": [1, 0, 1], "num_attention_heads": 4, "num_key_value_heads": 2,
            "rms_norm_eps": 1e-6, "rope_theta": 5e6,
        }));
        it.weights("model.embed_tokens", 64, width);
        it.tensor("model.norm.weight", &[width], 1.0, 0.5);
        for layer in (0..3).map(|index| format!("model.layers.{index}")) {
            for norm in ["input", "post_attention"] {
                it.tensor(&format!("{layer}.{norm}_layernorm.weight"), &[width], 1.0, 0.5);
            }
            for (part, shape) in [
                ("self_attn.q", [width, width]),
                ("self_attn.k", [width / 2, width]),
                ("self_attn.v", [width / 2, width]),
                ("self_attn.o", [width, width]),
                ("mlp.gate", [WIDE, width]),
                ("mlp.up", [WIDE, width]),
                ("mlp.down", [width, WIDE]),
            ] {
                it.tensor(&format!("{layer}.{part}_proj.weight"), &shape, 0.0, 0.06);
            }
        }
        it
    }

    /// The files last as long as the folder.
    pub(crate) fn write(&self) -> (TempDir, Files) {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, bytes: &[u8]| {
            fs::write(folder.path().join(name), bytes).unwrap();
            folder.path().join(name)
        };
        let header = serde_json::to_vec(&self.header).unwrap();
        let length = (header.len() as u64).to_le_bytes();
        let vocabulary: Map<_, _> = (0..WORDS).map(|id| (format!("w{id}"), id.into())).collect();
        let tokenizer = json!({
            "added_tokens": [{
                "id": WORDS, "content": "<end>", "special": true, "normalized": false,
                "single_word": false, "lstrip": false, "rstrip": false,
            }],
            "pre_tokenizer": {"type": "Whitespace"},
            "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "w3"},
            "post_processor": {"type": "BertProcessing", "cls": ["w0", 0], "sep": ["w2", 2]},
        });
        let files = Files {
            config: write("config.json", self.config.to_string().as_bytes()),
            tokenizer: write("tokenizer.json", tokenizer.to_string().as_bytes()),
            weights: vec![write("model.safetensors", &[&length[..], &header, &self.data].concat())],
        };
        (folder, files)
    }

    fn new(config: Value) -> Self {
        Self { config, header: Map::new(), data: Vec::new(), random: 1 }
    }

    fn table(&mut self, name: &str, rows: usize, columns: usize) {
        self.tensor(&format!("{name}.weight"), &[rows, columns], 0.0, 1.0);
    }

    fn weights(&mut self, name: &str, outputs: usize, inputs: usize) {
        self.tensor(&format!("{name}.weight"), &[outputs, inputs], 0.0, 0.125);
    }

    fn dense(&mut self, name: &str, outputs: usize, inputs: usize) {
        self.weights(name, outputs, inputs);
        self.tensor(&format!("{name}.bias"), &[outputs], 0.0, 0.2);
    }

    fn gain(&mut self, name: &str) {
        self.tensor(&format!("{name}.weight"), &[WIDTH], 1.0, 0.5);
    }

    fn layer_norm(&mut self, owner: &str) {
        self.gain(&format!("{owner}.LayerNorm"));
        self.tensor(&format!("{owner}.LayerNorm.bias"), &[WIDTH], 0.0, 0.2);
    }

    /// Values within `spread` of `middle`. Tables of embeddings are stored in half precision.
    fn tensor(&mut self, name: &str, shape: &[usize], middle: f32, spread: f32) {
        let (start, halved) = (self.data.len(), name.ends_with("embeddings.weight"));
        for _ in 0..shape.iter().product() {
            self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let value = middle + spread * ((self.random >> 48) as f32 / 32768.0 - 1.0);
            if halved {
                self.data.extend(half::f16::from_f32(value).to_le_bytes());
            } else {
                self.data.extend(value.to_le_bytes());
            }
        }
        let (dtype, offsets) = (if halved { "F16" } else { "F32" }, [start, self.data.len()]);
        let entry = json!({"dtype": dtype, "shape": shape, "data_offsets": offsets});
        self.header.insert(name.to_owned(), entry);
    }
}
