//! The real jury on invented facts, which no model can know. The claims are model-labelled.

use std::path::Path;

use openverdict_models::{Model, local};
use openverdict_protocol::vote::Verdict;
use openverdict_sources::Corpus;

use crate::case::{Case, Claim, verdict};
use crate::real_models::judges;

#[tokio::test]
async fn the_real_jury_follows_its_sources_and_leaves_the_rest_unresolved() {
    let Some(mut judges) = judges(&local::pins()[..2]).await else { return };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models");
    for (set, corpus, min_sites, most_missed) in
        [("invented", "corpus.jsonl", 2, 3), ("everyday", "corpus", 1, 2)]
    {
        let (folder, scratch) = (folder.join(set), tempfile::tempdir().unwrap());
        let (corpus, mut missed) =
            (Corpus::new(&[folder.join(corpus)], scratch.path()), Vec::new());
        for line in std::fs::read_to_string(folder.join("claims.jsonl")).unwrap().lines() {
            let labelled: Claim = serde_json::from_str(line).unwrap();
            let (case, mut outcomes) =
                (Case::new(&labelled, &corpus, min_sites).unwrap(), Vec::new());
            // The faster model goes first, since no verdict can follow its UNSURE.
            for judge in judges.iter_mut().rev() {
                if outcomes.iter().all(|&it| verdict(&[it; 2]) != Verdict::Unresolved) {
                    let run = case.research(&judge.pin().clone(), judge).await.unwrap();
                    outcomes.push(run.validated_output.outcome);
                }
            }
            let (Claim { claim, label, .. }, result) = (labelled, verdict(&outcomes));
            assert!([label, Verdict::Unresolved].contains(&result), "{claim} {result}");
            missed.extend((result != label).then_some(claim));
        }
        assert!(missed.len() <= most_missed, "the jury left these open: {missed:#?}");
    }
}
