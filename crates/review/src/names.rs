//! The proper names in a sentence, and whether each is a person's.

use std::ops::Range;

use crate::{
    lexicon::{MONTHS, lists},
    words::Word,
};

lists! {
    MEN = "mr sir lord king prince pope";
    WOMEN = "mrs ms miss dame lady queen princess";
    OFFICES = "dr prof professor president senator sen governor gov mayor minister secretary chairman
        chairwoman chair ceo cfo officer executive director judge justice captain rep representative
        chancellor commissioner councillor coach engineer architect spokesman spokeswoman";
    pub(crate) FIRMS = "inc corp corporation ltd limited plc llc co company group holdings ag gmbh bank";
    /// A name with one of these is not a person's.
    THINGS = "academy act administration agency airlines airport america army assembly association
        authority award awards bay board bridge building bureau canal castle cathedral center centre
        championship church city club college commission committee congress council county court cup
        dam department district east empire energy festival force foundation fund games hall harbour
        hospital hotel house index institute international island islands journal kingdom lake league
        library market medal mill ministry motors mountain mountains museum national nations navy new
        news north ocean office organization organisation palace park party prize program project
        railway records republic reserve revolution river road school sea senate series service
        services society south st state states station street system systems technologies theatre times
        tower trust union united university valley war west world";
    PARTICLES = "de da del der di du la le van von bin al of";
    NATIONALITIES = "american australian british canadian chinese dutch english french german indian
        irish italian japanese mexican polish russian scottish spanish swedish swiss";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gender {
    Male,
    Female,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// By its title.
    Person(Option<Gender>),
    Thing,
    /// Such as "Ada Voss" or "Goldman Sachs".
    Either,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    /// Its words, with any title.
    pub(crate) range: Range<usize>,
    /// Without a title or a possessive, and with any "the".
    pub(crate) text: String,
    pub(crate) kind: Kind,
}

fn is_title(word: &Word) -> bool {
    word.is(&MEN) || word.is(&WOMEN) || word.is(&OFFICES)
}

/// In order. A sentence's first word is one if `is_name` says so, or if another follows it.
pub(crate) fn find(words: &[Word], is_name: impl Fn(&Word) -> bool) -> Vec<Name> {
    let is_part = |it: &Word| it.is_capitalised() && !it.is_function_word() && !it.is(&MONTHS);
    let (mut names, mut start) = (Vec::new(), 0);
    while start < words.len() {
        let mut end = start;
        while let Some(word) = words.get(end) {
            let links = end > start
                && (word.is(&PARTICLES) || word.text == "&")
                && (word.key != "of" || words[end - 1].is(&THINGS) || words[end - 1].key == "bank")
                && words.get(end + 1).is_some_and(is_part);
            if !is_part(word) && !links || end > start && word.text.starts_with(['(', '"', '“']) {
                break;
            }
            end += 1;
            let has_legal_form = words.get(end).is_some_and(|it| it.is_any(&["inc", "ltd"]));
            if word.has_pause() && !has_legal_form || word.is_possessive() {
                break;
            }
        }
        if end > start && (start > 0 || end > 1 || is_name(&words[0])) {
            names.push(name(words, start..end));
        }
        start = end.max(start + 1);
    }
    names
}

fn name(words: &[Word], range: Range<usize>) -> Name {
    let (own, before) = (&words[range.clone()], words[..range.start].last());

    let is_thing =
        |own: &[Word]| own.iter().any(|it| THINGS.contains(it.stem()) || FIRMS.contains(it.stem()));
    let title =
        own[..own.len() - 1].iter().rposition(is_title).filter(|at| !is_thing(&own[at + 1..]));
    let has_article = before.is_some_and(|it| it.key == "the");
    let is_acronym = own.iter().any(|it| {
        it.bare().len() > 2
            && !it.bare().contains(char::is_lowercase)
            && !it.bare().contains('.')
            && !it.key.chars().all(|it| "ivx".contains(it))
    });
    let is_place = before.is_some_and(|it| it.is_any(&["in", "at", "near", "a", "an"]));
    let (shown, kind) = match title {
        Some(at) => {
            let gender = [(&MEN, Gender::Male), (&WOMEN, Gender::Female)];
            let gender = gender.into_iter().find(|(list, _)| own[at].is(list)).map(|it| it.1);
            // A surname or a monarch's name says too little alone.
            let start = if own.len() - at == 2 { at } else { at + 1 };
            (&own[start..], Kind::Person(gender))
        }
        None if before.is_some_and(|it| is_title(it) && !it.has_pause()) => {
            (own, Kind::Person(None))
        }
        None if has_article || is_thing(own) || is_acronym || is_place || own.len() > 4 => {
            (own, Kind::Thing)
        }
        None => (&own[usize::from(own.len() > 2 && own[0].is(&NATIONALITIES))..], Kind::Either),
    };
    let article = if has_article && kind == Kind::Thing { "the " } else { "" };
    Name { range, text: format!("{article}{}", text_of(shown)), kind }
}

/// A phrase without the punctuation around it, or a possessive's ending.
pub(crate) fn text_of(words: &[Word]) -> String {
    let text = crate::words::join(words);
    let is_abbreviated = words.last().is_some_and(|it| {
        it.is_any(&["inc", "corp", "co", "ltd", "jr"]) || it.key.contains('.') && !it.is_figure()
    });
    let text = text.trim_start_matches(['"', '“', '‘', '(']);
    let text = text.trim_end_matches(|it: char| {
        !it.is_alphanumeric() && it != '%' && !(is_abbreviated && it == '.')
    });
    text.trim_end_matches("'s").trim_end_matches("’s").into()
}
