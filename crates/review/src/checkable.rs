//! Tells a claim from the other things that a draft says. In doubt it is a claim: a needless check
//! costs seconds, and a missed one may be the error.

use openverdict_api::NoClaim;

use crate::{
    lexicon::{BE, List, MONTHS, REPORTING, lists},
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
    /// What a firm says of itself. Of others, these may describe.
    BOASTING = "best-in-class boundless commitment committed culture cutting-edge dedicated dedication
        empower empowers excellence exceptional expertise innovation innovative mission passion
        passionate pioneer pioneering strive strives superior synergistic synergies trusted unique
        uniquely unmatched unparalleled unrivaled unrivalled versatile vision vital well-positioned
        world-class";
    WRITERS = "we our us we're we've";
    GUESSING = "might could may maybe perhaps probably possibly likely unlikely presumably seems seem";
    FUTURE = "will won't shall";
    URGING = "should shouldn't ought";
    COMMANDS = "ask avoid be call check click consider contact consult do don't email enjoy feel find
        follow get give go imagine join keep learn let let's look make note please read remember see
        share sign stay subscribe take think try use visit watch";
    WRITER = "i me my i'm i've i'd i'll";
    READER = "you your you're you'll you've yourself";
}

const SHORT_WORDS: usize = 8;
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
    "we look forward",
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
    "can be found at",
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
    "is a trademark of",
    "are trademarks of",
    "registered trademark",
    "registered trademarks",
    "our newsletter",
    "getty images",
    "table below",
    "table above",
    "following table",
    "this form",
    "this section",
    "this document",
    "references to",
    "hereinafter",
    "as used herein",
    "unless the context",
    "similar expressions",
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
    "for more information",
    "for further information",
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
            && words
                .get(1)
                .is_some_and(|it| it.year().is_some() || it.key == "c" || it.is_capitalised());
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
    } else if is_code(words) && !text.ends_with('.') {
        Some(NoClaim::Fragment)
    } else {
        None
    }
}

/// The same for one of its clauses, as it is written. A hedge or a judgement counts only in its
/// main part, since the rest of a long sentence may be fact.
pub(crate) fn of_clause(words: &[Word]) -> Option<NoClaim> {
    let frame = Frame::of(words);
    let verb = frame.as_ref().map_or(0, |frame| frame.verb);
    let is_short = words.len() <= SHORT_WORDS || frame.is_none();
    let is_linking =
        words[verb].is(&BE) || words[verb].is_any(&["it's", "remains", "looks", "seems"]);
    let opening = &words
        [frame.as_ref().map_or(0, |it| it.subject).saturating_sub(1)..words.len().min(verb + 3)];
    let main = if is_short {
        words
    } else if is_linking {
        &words[..words.len().min(verb + 6)]
    } else {
        &words[..=verb]
    };
    let is_reported =
        words.iter().any(|it| it.is(&REPORTING) && !it.is_quoted && !it.is_capitalised());
    let is_exact = has_figure(words);
    let has_amount = words.iter().any(|it| it.is_figure() && it.year().is_none());
    let has_name = words.iter().skip(1).any(|it| it.is_capitalised() && !it.is(&WRITER));
    let is_command = words[0].is(&COMMANDS)
        && !words.get(1).is_some_and(|it| it.is_capitalised() && frame.is_some() || it.key == "of")
        && (frame.is_none() || verb > 3);
    // Not as in "World War I".
    let is_first_person = (0..opening.len())
        .any(|at| opening[at].is(&WRITER) && !(at > 1 && opening[at - 1].is_capitalised()));
    let is_judging = has(main, &JUDGING) && !has_phrase(words, &["best known", "better known"]);
    let is_boast = has(words, &WRITERS) && has(words, &BOASTING);
    // As in "may include", which says what is usual.
    let is_general = words[verb].key == "may"
        && words
            .get(verb + 1)
            .is_some_and(|it| it.is_any(&["include", "contain", "cause", "consist", "range"]));
    let points_back = words[0].is_any(DEMONSTRATIVES) && verb == 1;
    let is_personal = words[0].is_quoted
        && words
            .iter()
            .any(|it| it.is_quoted && (it.is(&WRITER) || it.is_any(&["we", "we're", "our"])));
    if (is_personal || words.iter().all(|it| it.is_quoted)) && !has_amount {
        Some(NoClaim::Quotation)
    } else if is_reported && !has_phrase(&words[..2.min(words.len())], STANCES) {
        // That someone said it can be checked, whatever it is.
        None
    } else if has_phrase(
        if is_short { words } else { &words[..words.len().min(verb + 3)] },
        STANCES,
    ) && !has_amount
    {
        Some(NoClaim::Opinion)
    } else if has(opening, &URGING) || !is_exact && (is_command || has(opening, &READER)) {
        Some(NoClaim::Advice)
    } else if !is_exact && (is_judging || is_first_person || is_boast) {
        Some(NoClaim::Opinion)
    } else if !has_amount && (has(opening, &GUESSING) && !is_general || has(opening, &FUTURE)) {
        Some(NoClaim::Forecast)
    } else if points_back && !is_exact && !has_name {
        Some(NoClaim::Vague)
    } else {
        None
    }
}

/// A name such as "Great Lakes" or "May" is not the word.
fn has(words: &[Word], list: &List) -> bool {
    let opens = words.get(1).is_none_or(|it| !it.is_capitalised()) && !words[0].is(&MONTHS);
    words
        .iter()
        .enumerate()
        .any(|(at, it)| it.is(list) && (!it.is_capitalised() || at == 0 && opens))
}

/// A block of code is a paragraph like any other in a document's text.
fn is_code(words: &[Word]) -> bool {
    words.iter().any(|it| {
        it.text.starts_with("--") && !it.key.is_empty() && !it.is_capitalised()
            || it.text.contains(['{', '}'])
            || it.text.contains("()")
            || it.text.ends_with(");") && it.text.contains('(')
    })
}

pub(crate) fn has_figure(words: &[Word]) -> bool {
    words.iter().any(Word::is_figure)
}
