use openverdict_review::{Likeness::*, OwnText};

use crate::found;

#[test]
fn a_draft_is_known_by_its_words_and_an_earlier_version_by_its_name_too() {
    let draft = "The Tarn Mill opened in 1931 beside the old ford, and has two wheels of oak that Ada Voss built.";
    let (own, edited) =
        (OwnText::new("story-v2.md", &found(draft).review), draft.replace("1931", "1932"));
    let longer = format!("{draft} {}", "The flood came in the spring of that year. ".repeat(20));
    for (name, text, likeness) in [
        ("export.pdf", &draft.replace(' ', "\n").to_uppercase(), Copy),
        ("old/story (1).docx", &edited, Copy),
        ("Story final.docx", &edited, Copy),
        ("minutes.txt", &edited, Similar),
        ("story-1931.txt", &edited, Similar),
        ("story.txt", &longer, Other),
        (
            "story.txt",
            &"The school of Tarn had forty pupils and one teacher when it closed.".into(),
            Other,
        ),
    ] {
        assert_eq!(own.likeness(name, "", text), likeness, "{name}");
    }
}
