//! Scores kept on disk, so that the models read a set of claims only once.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use openverdict_local_juror::Scorer;
use openverdict_models::Model;
use openverdict_models::local::Judge;

/// The model (empty for the shared reranker, "conflict" for that question), the statement and the passage.
type Key = (String, String, String);

pub(crate) struct ScoreFile {
    file: File,
    scores: HashMap<Key, Vec<i32>>,
}

impl ScoreFile {
    pub(crate) fn open(path: &Path) -> anyhow::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        let lines = std::fs::read_to_string(path)?;
        let scores = lines.lines().map(serde_json::from_str::<(Key, Vec<i32>)>);
        Ok(Self { file, scores: scores.collect::<Result<_, _>>()? })
    }

    /// A scorer that asks `judge` only for what the file lacks.
    pub(crate) fn before<'a>(&'a mut self, judge: &Judge) -> impl Scorer + use<'a> {
        Remembering { file: self, judge: judge.clone() }
    }

    fn get<const N: usize>(
        &mut self,
        (model, statement, passages): (&str, &str, &[&str]),
        score: impl FnOnce(&[&str]) -> Result<Vec<[i32; N]>, String>,
    ) -> Result<Vec<[i32; N]>, String> {
        let key = |passage: &str| (model.to_owned(), statement.to_owned(), passage.to_owned());
        let mut new = passages.to_vec();
        new.retain(|passage| !self.scores.contains_key(&key(passage)));
        for (passage, scores) in new.iter().zip(score(&new)?) {
            let line = format!("{}\n", serde_json::json!([key(passage), scores[..]]));
            self.file.write_all(line.as_bytes()).map_err(|error| error.to_string())?;
            self.scores.insert(key(passage), scores.to_vec());
        }
        let kept = passages.iter().map(|passage| self.scores[&key(passage)][..].try_into());
        kept.collect::<Result<_, _>>().map_err(|_| "the score file is damaged".to_owned())
    }
}

struct Remembering<'a> {
    file: &'a mut ScoreFile,
    judge: Judge,
}

impl Scorer for Remembering<'_> {
    fn relevance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        let ask = |new: &[&str]| {
            Ok(self.judge.relevance(statement, new)?.into_iter().map(|it| [it]).collect())
        };
        Ok(self.file.get(("", statement, passages), ask)?.into_flattened())
    }

    fn stance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<[i32; 3]>, String> {
        let model = self.judge.pin().id.clone();
        self.file.get((&model, statement, passages), |new| self.judge.stance(statement, new))
    }

    fn conflict(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        let ask = |new: &[&str]| {
            Ok(self.judge.conflict(statement, new)?.into_iter().map(|it| [it]).collect())
        };
        Ok(self.file.get(("conflict", statement, passages), ask)?.into_flattened())
    }
}
