//! Tells a claim from the other things that a draft says. In doubt it is a claim: a needless check
//! costs seconds, and a missed one may be the error.

use openverdict_api::NoClaim;

use crate::{
    lexicon::{MONTHS, REPORTING, lists},
    words::{DEMONSTRATIVES, Frame, Word, has_phrase, is_verb, join, opening_phrase},
};

lists! {
    /// Words that judge, where others describe.
    JUDGING = "absurd amazing appalling awesome awful bad beautiful best better boring brilliant
        charming crazy delighted delightful disappointing disgrace disgraceful dreadful elegant
        excellent excited exciting extraordinary fabulous fantastic fascinating finest foolish
        frankly fun good gorgeous great greatest happy honestly hopefully horrible iconic impressive
        incredible inspiring interesting lovely magnificent marvellous marvelous masterpiece nice
        outrageous overrated pathetic perfect pleased prettiest proud remarkable ridiculous sad sadly
        scandalous shame shameful silly splendid stunning stupid superb terrible terrific testament
        thrilled ugliest ugly underrated unfair wonderful worst worth worthwhile";
    GUESSING = "might could may maybe perhaps probably possibly likely unlikely presumably seems seem";
    FUTURE = "will won't shall we'll would";
    URGING = "should shouldn't ought";
    COMMANDS = "ask avoid be call check click consider contact consult do don't email enjoy feel find
        follow get give go imagine join keep learn let let's look make note please read remember see
        share sign stay subscribe take think try use visit watch";
    WRITER = "i me my i'm i've i'd i'll";
    READER = "you your you're you'll you've yourself";
}

const STANCES: &[&str] = &[
    "i think",
    "i believe",
    "i feel",
    "i hope",
    "i suspect",
    "i doubt",
    "i love",
    "i wish",
    "we think",
    "we believe",
    "we feel",
    "we hope",
    "in my opinion",
    "in my view",
    "in our view",
    "in our opinion",
    "to my mind",
    "if you ask me",
    "arguably",
    "personally",
];
const NOTICES: &[&str] = &[
    "all rights reserved",
    "privacy policy",
    "terms of use",
    "terms of service",
    "uses cookies",
    "forward-looking",
    "click here",
    "for more information",
    "for further information",
    "hope this helps",
    "let me know",
    "feel free",
    "as an ai",
    "this article",
    "this post",
    "this press release",
    "this story",
    "contributed to this",
    "additional reporting",
    "trademark of",
    "trademarks of",
    "our newsletter",
    "getty images",
    "conference call",
];
const OPENINGS: &[&str] = &[
    "here is",
    "here are",
    "here's",
    "thank you",
    "thanks",
    "sure",
    "certainly",
    "dear",
    "reporting by",
    "editing by",
    "written by",
    "photo by",
    "read more",
    "see also",
    "follow us",
];
const LABELS: &[&str] =
    &["source", "sources", "photo", "image", "contact", "tags", "updated", "author"];

/// Why a whole sentence is no claim, if it is none.
pub(crate) fn of_sentence(words: &[Word]) -> Option<NoClaim> {
    let text = join(words);
    let has_verb = (0..words.len()).any(|at| is_verb(words, at));
    let first = words.first()?;
    let is_copyright = text.contains('©')
        || first.key == "copyright"
            && words.iter().take(3).any(|it| it.is_figure() || it.key == "c");
    let is_credit = !has_verb && (first.key == "by" || first.is_any(&["published", "posted"]))
        || first.is_any(LABELS) && first.tail() == ":";
    let has_address = words
        .iter()
        .any(|it| it.key.contains("://") || it.key.contains('@') || it.key.starts_with("www."));
    let is_aside = opening_phrase(words, OPENINGS).is_some()
        && !(has_verb && has_figure(words) && !text.ends_with(':'));
    if is_copyright
        || is_credit
        || is_aside
        || has_phrase(words, NOTICES)
        || has_address && (!has_verb || !has_figure(words))
    {
        Some(NoClaim::Boilerplate)
    } else if text.trim_end_matches(['"', '”', '’', ')']).ends_with(['?', '？']) {
        Some(NoClaim::Question)
    } else {
        None
    }
}

/// The same for one of its clauses, as it is written.
pub(crate) fn of_clause(words: &[Word]) -> Option<NoClaim> {
    // A name such as "Great Lakes" or "Will" is not the word.
    let any = |list| {
        words.iter().enumerate().any(|(at, it)| {
            it.is(list)
                && (!it.is_capitalised()
                    || at == 0
                        && !words.get(1).is_some_and(Word::is_capitalised)
                        && !it.is(&MONTHS))
        })
    };
    let is_reported =
        words.iter().any(|it| it.is(&REPORTING) && !it.is_quoted && !it.is_capitalised());
    let is_exact = has_figure(words);
    let has_amount = words.iter().any(|it| it.is_figure() && it.year().is_none());
    let is_quotation = words.iter().filter(|it| it.is_quoted).count() * 2 > words.len();
    let has_name = words.iter().skip(1).any(|it| it.is_capitalised() && !it.is(&WRITER));
    let frame = Frame::of(words);
    let is_command = words[0].is(&COMMANDS)
        && !words.get(1).is_some_and(|it| it.is_capitalised() && frame.is_some() || it.key == "of")
        && frame.as_ref().is_none_or(|frame| frame.verb > 3);
    let is_own_voice = !is_reported || is_quotation;
    let is_first_person = words.iter().enumerate().any(|(at, it)| {
        // As in "World War I".
        it.is(&WRITER) && !(it.key == "i" && at > 1 && words[at - 1].is_capitalised())
    });
    let is_judging = any(&JUDGING) && !has_phrase(words, &["best known", "better known"]);
    let points_back = words[0].is_any(DEMONSTRATIVES) && frame.is_some_and(|frame| frame.verb == 1);
    if has_phrase(words, STANCES) && (is_own_voice && !has_amount) {
        Some(NoClaim::Opinion)
    } else if is_command && !is_exact || is_own_voice && (any(&URGING) || any(&READER) && !is_exact)
    {
        Some(NoClaim::Advice)
    } else if is_own_voice && !is_exact && (is_judging || is_first_person) {
        Some(NoClaim::Opinion)
    } else if is_own_voice && (any(&GUESSING) || any(&FUTURE)) && !has_amount {
        Some(NoClaim::Forecast)
    } else if points_back && !is_exact && !has_name {
        Some(NoClaim::Vague)
    } else {
        None
    }
}

pub(crate) fn has_figure(words: &[Word]) -> bool {
    words.iter().any(Word::is_figure)
}
