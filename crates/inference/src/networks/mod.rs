//! The forward passes, cut down to what a score needs.

mod attention;
mod classifier;
mod decoder;
mod encoder;
mod t5;

pub use classifier::Classifier;
pub use decoder::{Context, Decoder, Prediction};
pub use t5::Answerer;
