//! Lies about what jurors were shown of a document, and about which documents there were.

use std::collections::BTreeMap;

use openverdict_audit::{CheckId::*, CheckStatus, Report, Status, case_file};
use openverdict_protocol::{
    Hash,
    corpus::{Commitment, PassageTree},
    evidence::{EvidenceManifest, Source},
    slice::Slice,
    vote::Phase,
};
use openverdict_sources::find_documents;
use openverdict_trials::ScratchCorpus;

use super::pages;
use crate::{cases::*, forger::Part};

fn with_page(honest: &Honest, lie: impl Fn(&mut Source)) -> Report {
    honest.with_briefing(|run, _| {
        let is_short = |page: &&mut Source| page.slice.as_ref().unwrap().passages.len() == 1;
        let url = pages(&mut run.observations).find(is_short).unwrap().source_url.clone();
        pages(&mut run.observations).filter(|page| page.source_url == url).for_each(&lie)
    })
}

fn with_freeze(lie: impl Fn(&mut EvidenceManifest)) -> Report {
    EXCERPTED.forged(|part| {
        if let Part::Evidence(Phase::One, evidence, _) = part {
            lie(evidence)
        }
    })
}

fn slice(page: &mut Source) -> &mut Slice {
    page.slice.as_mut().unwrap()
}

fn reword(page: &mut Source) {
    let text = &mut slice(page).passages[0].text;
    *text = text.replace("19", "18");
}

/// Gives `page` a commitment of its own, which its slice fits.
fn recommit(page: &mut Source) -> Commitment {
    let shown = slice(page).clone();
    let tree = PassageTree::new(b"", shown.passages.iter().cloned(), shown.total_chars);
    page.slice = Some(tree.prove(shown));
    tree.commitment()
}

fn files() -> BTreeMap<(String, Hash), Vec<u8>> {
    let (corpus, excerpted) = (ScratchCorpus::default(), EXCERPTED.case.excerpted());
    find_documents(&[corpus.documents()], &excerpted).unwrap()
}

#[test]
fn a_slice_that_is_not_in_its_document() {
    for honest in [&*EXCERPTED, &*ONE_ROUND] {
        honest.passes(&[E3]);
        with_page(honest, reword).fails(&[E3]);
        with_page(honest, |page| slice(page).passages[0].location.page = Some(7)).fails(&[E3]);
        with_page(honest, |page| slice(page).first = u32::MAX).fails(&[E3]);
    }
    with_page(&EXCERPTED, |page| slice(page).proof = None).fails(&[E3]);
}

#[test]
fn a_slice_with_a_passage_left_out() {
    let report = EXCERPTED.with_briefing(|run, _| {
        let mut slices = pages(&mut run.observations).map(slice);
        let long = slices.find(|slice| slice.passages.len() > 9).unwrap();
        long.passages.remove(5);
        long.proof.as_mut().unwrap().salts.remove(5);
    });
    report.fails(&[E3]);
}

#[test]
fn a_document_that_is_not_in_the_snapshot() {
    for keeps_inclusion in [true, false] {
        let report = with_page(&EXCERPTED, |page| {
            let inclusion = page.commitment.take().unwrap().inclusion.filter(|_| keeps_inclusion);
            reword(page);
            page.commitment = Some(Commitment { inclusion, ..recommit(page) });
        });
        report.fails(&[E3]);
    }
    with_page(&EXCERPTED, |page| page.published_at = Some("2001-01-01".into())).fails(&[E3]);
}

#[test]
fn a_file_read_as_another_kind_or_by_an_old_extractor() {
    let lies: [fn(&mut Source); 2] =
        [|page| page.mime_type = "text/csv".into(), |page| page.parser_version = "html-v1".into()];
    for lie in lies {
        let checks = with_page(&EXCERPTED, lie).checks;
        assert!(checks.iter().any(|it| it.id == E3 && it.detail.contains("as its name says")));
    }
}

#[test]
fn a_web_page_kept_back_behind_a_commitment() {
    let report = with_page(&ONE_ROUND, |page| {
        reword(page);
        page.commitment = Some(recommit(page));
    });
    report.fails(&[E3]);
}

#[test]
fn a_snapshot_that_the_claim_was_not_opened_on() {
    with_freeze(|evidence| evidence.snapshot = None).fails(&[E3]);
    with_freeze(|evidence| evidence.snapshot.as_mut().unwrap().unread_hash = None).fails(&[E3]);
}

#[test]
fn the_files_themselves_settle_what_the_commitments_leave_to_trust() {
    assert_eq!(EXCERPTED.best(E4), CheckStatus::Skipped);
    let mut report = EXCERPTED.audit(&EXCERPTED.file);
    report.compare_documents(&files());
    report.ends(Status::Verified, CheckStatus::Pass, &[E4]);

    let whole = case_file::with_blobs(&EXCERPTED.file, files().into_values().collect()).unwrap();
    EXCERPTED.audit(&whole).ends(Status::Verified, CheckStatus::Pass, &[E4]);

    report.compare_documents(&files().into_iter().skip(1).collect());
    report.lacks(E4);
}

#[test]
fn a_commitment_to_words_that_the_file_lacks() {
    let mut report = with_page(&EXCERPTED, |page| {
        reword(page);
        page.commitment = Some(recommit(page));
    });
    report.compare_documents(&files());
    report.fails(&[E4]);
}

#[test]
fn versions_that_this_build_lacks_prove_nothing_either_way() {
    let report = ONE_ROUND.forged(|part| {
        if let Part::Evidence(_, evidence, _) = part {
            evidence.versions.as_mut().unwrap().suffix_list = "psl-9".into();
        }
    });
    report.lacks(V1);
}
