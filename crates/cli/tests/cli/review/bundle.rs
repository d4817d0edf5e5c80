//! What the audit of a bundle catches.

use std::fs::{self, File};

use openverdict_api::Review;
use openverdict_engine::DataFolder;
use openverdict_protocol::{SecretKey, vote::Verdict};
use openverdict_review::bundle::{self, Bundle};

use super::{DRAFT, desk, line, review};

#[test]
fn a_bundle_is_recomputed_on_the_folder_that_held_its_draft() {
    let sandbox = desk(line);
    sandbox.write("papers/story.md", DRAFT);
    review(&sandbox, &["--out", "r.ovreview"]).exits(0);
    let audit = |more: &[&str]| {
        sandbox.run(&[&["audit", "r.ovreview", "--recompute", "--corpus", "papers"], more].concat())
    };
    audit(&[]).exits(0).prints(&["replies The operator's word", "pages   Proved"]);
    assert_eq!(audit(&["--json"]).json()["restsOn"][1]["standing"], "PROVED");

    sandbox.write("papers/later.md", "A note that the review never had.");
    let ran = audit(&[]).exits(3).prints(&["One of the claim's is corpus://"]);
    assert!(!ran.out.contains("--trust"), "{}", ran.out);
}

#[test]
fn a_bundle_verifies_only_under_its_key_and_only_as_it_was_made() {
    let sandbox = desk(line);
    review(&sandbox, &["--out", "r.ovreview"]).exits(0);
    let keys = DataFolder::keys(&sandbox.path("home")).unwrap();
    let (own, key) = (keys.ledger(), keys.ledger().public().to_string());
    let audit = |name: &str, more: &[&str]| {
        sandbox.run(&[&["audit", name, "--home", "stranger"], more].concat())
    };
    audit("r.ovreview", &["--trust", &key, "--corpus", "papers"])
        .exits(0)
        .prints(&["3 of 3 cases verified", "1 false"]);
    audit("r.ovreview", &[]).exits(3).prints(&["not signed by a key that you trust"]);

    let honest = Bundle::open(File::open(sandbox.path("r.ovreview")).unwrap()).unwrap();
    let forge = |signer: &SecretKey, lie: fn(&mut Review)| {
        let mut review = honest.contents.review.clone();
        lie(&mut review);
        let file = File::create(sandbox.path("lie.ovreview")).unwrap();
        bundle::write(file, &review, (signer, own.public()), |id| honest.case(id)).unwrap();
        audit("lie.ovreview", &["--trust", &key])
    };
    let lies: [fn(&mut Review); 6] = [
        |it| it.claims[1].result = Some(Verdict::Yes),
        |it| it.claims[1].statement = "The Quillmere Bridge has five arches.".into(),
        |it| it.claims[1].quotes[0].quote = "It has nine arches.".into(),
        |it| it.claims[1].quotes[0].location.page = Some(9),
        |it| it.claims[1].claim_id = it.claims[0].claim_id,
        |it| it.claims[1].claim_id = None,
    ];
    for lie in lies {
        forge(&own, lie).exits(1).prints(&["FAILED Claim 2"]);
    }
    // Whoever lacks the key cannot drop the false claim.
    forge(&SecretKey::from_seed([7; 32]), |it| drop(it.claims.remove(1))).exits(3);

    let bytes = fs::read(sandbox.path("r.ovreview")).unwrap();
    sandbox.write("cut.ovreview", &bytes[..bytes.len() / 2]);
    audit("cut.ovreview", &[]).exits(2).notes(&["cannot be read as a review's bundle"]);
}

#[test]
fn a_review_that_was_edited_after_signing_fails() {
    let sandbox = desk(line);
    review(&sandbox, &["--out", "r.ovreview"]).exits(0);
    let files = openverdict_audit::case_file::unzip(&fs::read(sandbox.path("r.ovreview")).unwrap())
        .unwrap();
    let mut archive =
        rawzip::ZipArchiveWriter::new(File::create(sandbox.path("lie.ovreview")).unwrap());
    let (listed, rest): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|(name, _)| name == "review.json");
    let edited = String::from_utf8(listed[0].1.clone())
        .unwrap()
        .replace("I think it is lovely.", "I know it is unsafe.");
    for (name, bytes) in [("review.json".into(), edited.into_bytes())].into_iter().chain(rest) {
        let (mut entry, config) = archive.new_file(name.as_str()).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        std::io::copy(&mut &bytes[..], &mut writer).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    sandbox.run(&["audit", "lie.ovreview"]).exits(1).prints(&["signature does not fit"]);
}
