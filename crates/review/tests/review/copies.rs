use openverdict_review::{Likeness::*, OwnText};

use crate::found;

#[test]
fn a_draft_is_known_by_its_words_and_an_earlier_version_by_its_name_too() {
    let draft = "The Tarn Mill opened in 1931 beside the old ford, and has two wheels of oak that Ada Voss built. The mill shut in 1960.";
    let (own, edited) =
        (OwnText::new("story-v2.md", &found(draft).review), draft.replace("1931", "1932"));
    let longer = format!("{draft} {}", "The flood came in the spring of that year. ".repeat(20));
    for (name, text, likeness) in [
        ("export.pdf", &draft.replace(' ', "\n").to_uppercase(), Copy),
        ("old/story (1).docx", &edited, Copy),
        ("Story final.docx", &edited, Copy),
        ("minutes.txt", &edited, Similar),
        ("story-1931.txt", &edited, Similar),
        ("chat.txt", &longer, Similar),
        ("mail.eml", &format!("Here is my piece. {draft} Thanks!"), Copy),
        ("story-q1.md", &edited, Similar),
        (
            "story.txt",
            &"The school of Tarn had forty pupils and one teacher when it closed.".into(),
            Other,
        ),
    ] {
        assert_eq!(own.likeness(name, "", text), likeness, "{name}");
    }
}

#[test]
fn a_source_may_say_one_claim_in_its_very_words() {
    let claim = "The Tarn Mill opened in 1931.";
    let own = OwnText::new("claim.md", &found(claim).review);
    assert_eq!(
        [own.likeness("context.md", "", claim), own.likeness("claim.md", "", claim)],
        [Other, Copy]
    );
}
