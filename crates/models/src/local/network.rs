//! How each kind of encoder is asked about a statement and a passage.

use std::path::PathBuf;
use std::sync::Arc;

use openverdict_inference::{Answerer, Classifier, Cpu, Files};

use super::language_model::LanguageModel;
use super::scoring::Scoring;

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Starts a network with `N` outputs: a relevance, or supports, refutes and neither. The path is
/// that of its rounded weights, if it keeps any.
pub(super) type Load<const N: usize> = fn(&Files, Option<PathBuf>, Cpu) -> Result<Network<N>>;

pub(super) struct Network<const N: usize> {
    pub(super) scores: Scoring<N>,
    /// Only a language model can be asked whether two texts are in conflict.
    pub(super) conflict: Option<Scoring<1>>,
    /// And only that can write.
    pub(super) writer: Option<Arc<LanguageModel>>,
}

/// Scores how far a passage is about a statement.
pub(super) struct Reranker;

impl Reranker {
    pub(super) fn load(files: &Files, _: Option<PathBuf>, cpu: Cpu) -> Result<Network<1>> {
        let classifier = Classifier::load(files, cpu)?;
        Ok(encoder(move |statement, passage| {
            Ok(classifier.logits(statement, passage)?[..].try_into()?)
        }))
    }
}

/// A classifier with the labels entailment, contradiction and neutral.
pub(super) struct Entailment;

impl Entailment {
    pub(super) fn load(files: &Files, _: Option<PathBuf>, cpu: Cpu) -> Result<Network<3>> {
        let classifier = Classifier::load(files, cpu)?;
        let label = |name| classifier.label(name).ok_or_else(|| format!("it has no label {name}"));
        let stances = [label("entailment")?, label("contradiction")?, label("neutral")?];
        Ok(encoder(move |statement, passage| {
            let logits = classifier.logits(passage, statement)?;
            Ok(stances.map(|stance| logits[stance]))
        }))
    }
}

/// FLAN-T5 as a judge: asked a three-way question, and read at the first token of its answer.
pub(super) struct FlanT5;

impl FlanT5 {
    pub(super) fn load(files: &Files, _: Option<PathBuf>, cpu: Cpu) -> Result<Network<3>> {
        let answerer = Answerer::load(files, &[SUPPORTS, REFUTES, NEITHER], cpu)?;
        Ok(encoder(move |statement, passage| {
            let question = format!(
                "{passage} Can we infer the following? {statement} \
                 OPTIONS: - {SUPPORTS} - {NEITHER} - {REFUTES}"
            );
            Ok(answerer.logits(&question)?[..].try_into()?)
        }))
    }
}

fn encoder<const N: usize>(
    logits: impl Fn(&str, &str) -> Result<[f32; N]> + Send + Sync + 'static,
) -> Network<N> {
    // Where a page happens to wrap its lines should not move a score.
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let scores = Scoring::side_by_side(move |statement, passage| {
        logits(&one_line(statement), &one_line(passage)).map_err(|error| error.to_string())
    });
    Network { scores, conflict: None, writer: None }
}

const SUPPORTS: &str = "Yes";
const REFUTES: &str = "No";
const NEITHER: &str = "It's impossible to say";
