//! Runs BERT, RoBERTa, DeBERTa-v3, FLAN-T5 and SmolLM3 checkpoints on the CPU, one text at a time.
//!
//! A text gets the same logits, to the bit, on every processor, so that anyone can check a recorded
//! score exactly. General inference libraries do not promise that. Three rules keep it true:
//!
//! - Weights meet activations as one-byte integers, whose sums are exact in any order.
//! - Floats are added in an order that the source fixes, whatever the width of a register.
//! - Nothing calls the system's maths library, other than for operations that IEEE 754 defines.

mod checkpoint;
mod cpu;
mod math;
mod networks;

pub use checkpoint::Files;
pub use cpu::Cpu;
pub use math::Precision;
pub use networks::{Answerer, Classifier, Context, Decoder, Prediction};

impl Precision {
    /// The version of its arithmetic. Whatever moves a logit by one bit needs a new one.
    pub fn version(self) -> i32 {
        match self {
            Self::Full => 1,
            Self::Reduced => 2,
        }
    }
}

/// Why a network could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("a file could not be read: {0}")]
    Read(#[from] std::io::Error),

    #[error("its configuration or its list of weights is malformed: {0}")]
    Malformed(#[from] serde_json::Error),

    #[error("its tokenizer failed: {0}")]
    Tokenizer(#[from] tokenizers::Error),

    #[error("the tensor {0} is missing, or has another shape or type than its network needs")]
    Tensor(String),

    #[error("{0} is not supported")]
    Unsupported(String),
}

type Result<T> = std::result::Result<T, Error>;
