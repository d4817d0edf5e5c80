//! A sentence's words, and as much of their grammar as spelling and neighbours show.

use std::ops::Range;

use crate::lexicon::{
    ADVERBS, AUXILIARIES, DETERMINERS, List, MONTHS, NOT_PASTS, NUMBERS, PARTICIPLES, PASTS,
    PLAIN_PASTS, PREPOSITIONS, PRESENTS, PRONOUNS, REPORTING, SUBORDINATORS,
};

/// What stands between two spaces.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// With its punctuation.
    pub(crate) text: String,
    /// In lower case, without it.
    pub(crate) key: String,
    /// In its block, in bytes. Empty if it was put in.
    pub(crate) range: Range<usize>,
    pub(crate) is_quoted: bool,
    pub(crate) is_bracketed: bool,
}

impl Word {
    pub(crate) fn new(text: &str) -> Self {
        let key = bare(text).to_lowercase().replace('’', "'");
        Self { text: text.into(), key, range: 0..0, is_quoted: false, is_bracketed: false }
    }

    pub(crate) fn is(&self, list: &List) -> bool {
        list.contains(self.key.as_str())
    }

    pub(crate) fn is_any(&self, keys: &[&str]) -> bool {
        keys.contains(&self.key.as_str())
    }

    pub(crate) fn bare(&self) -> &str {
        bare(&self.text)
    }

    /// The punctuation that it ends with.
    pub(crate) fn tail(&self) -> &str {
        &self.text[self.text.trim_end_matches(is_punctuation).len()..]
    }

    pub(crate) fn has_comma(&self) -> bool {
        self.tail().contains(',')
    }

    /// Whether its phrase ends with it.
    pub(crate) fn has_pause(&self) -> bool {
        self.tail().contains([',', ';', ':', ')', '—', '–'])
    }

    pub(crate) fn is_dash(&self) -> bool {
        matches!(self.text.as_str(), "-" | "--" | "–" | "—")
    }

    pub(crate) fn is_capitalised(&self) -> bool {
        self.bare().starts_with(char::is_uppercase)
    }

    pub(crate) fn is_possessive(&self) -> bool {
        self.key.ends_with("'s") || self.key.ends_with('s') && self.tail().starts_with(['\'', '’'])
    }

    /// Its key, without the 's of a possessive.
    pub(crate) fn stem(&self) -> &str {
        self.key.strip_suffix("'s").unwrap_or(&self.key)
    }

    pub(crate) fn is_figure(&self) -> bool {
        self.key.contains(char::is_numeric) || self.key.split('-').any(|it| NUMBERS.contains(it))
    }

    pub(crate) fn year(&self) -> Option<u16> {
        self.key.parse().ok().filter(|year| (1000..2200).contains(year))
    }

    pub(crate) fn is_date(&self) -> bool {
        self.year().is_some() || self.is(&MONTHS) && self.is_capitalised()
    }

    pub(crate) fn is_adverb(&self) -> bool {
        let is_noun = self.is_any(&["family", "supply", "assembly", "rally", "italy", "july"]);
        self.is(&ADVERBS) || self.key.len() > 4 && self.key.ends_with("ly") && !is_noun
    }

    /// Whether it may be a participle of the past, as "built" is.
    pub(crate) fn is_participle(&self) -> bool {
        let is_regular = self.key.len() > 3 && self.key.ends_with("ed") && !self.is(&NOT_PASTS);
        is_regular || self.is(&PASTS) || self.is(&PARTICIPLES)
    }

    pub(crate) fn is_function_word(&self) -> bool {
        [&DETERMINERS, &PREPOSITIONS, &PRONOUNS, &SUBORDINATORS, &AUXILIARIES, &ADVERBS]
            .iter()
            .any(|list| self.is(list))
            || self.is_any(&["and", "but", "or", "so", "yet"])
    }

    fn is_present(&self) -> bool {
        let stems = [("s", ""), ("es", ""), ("ies", "y")];
        stems.iter().any(|(ending, base)| {
            let stem = self.key.strip_suffix(ending);
            stem.is_some_and(|stem| PRESENTS.contains(&*format!("{stem}{base}")))
        })
    }

    /// Whether it can be nothing but a finite verb.
    pub(crate) fn is_plain_verb(&self) -> bool {
        self.is(&AUXILIARIES) || self.is(&PLAIN_PASTS)
    }
}

fn is_punctuation(character: char) -> bool {
    !character.is_alphanumeric() && character != '%'
}

fn bare(text: &str) -> &str {
    text.trim_matches(is_punctuation)
}

/// The words of `block[sentence]`. `is_quoted` says whether a quotation is open, and is kept so.
pub(crate) fn read(block: &str, sentence: Range<usize>, is_quoted: &mut bool) -> Vec<Word> {
    let (mut words, mut start, mut depth) = (Vec::new(), sentence.start, 0_usize);
    for piece in block[sentence].split_inclusive(char::is_whitespace) {
        let text = piece.trim_end();
        if !text.is_empty() {
            let word = Word::new(text);
            *is_quoted |= text.trim_start_matches('(').starts_with(['"', '“', '‘']);
            depth += text.matches('(').count();
            let range = start..start + text.len();
            let (was_quoted, is_bracketed) = (*is_quoted, depth > 0);
            *is_quoted &= !word.tail().contains(['"', '”', '’']);
            depth = depth.saturating_sub(text.matches(')').count());
            words.push(Word { range, is_quoted: was_quoted, is_bracketed, ..word });
        }
        start += piece.len();
    }
    words
}

/// Words that are in no block.
pub(crate) fn phrase(text: &str) -> Vec<Word> {
    text.split_whitespace().map(Word::new).collect()
}

pub(crate) fn join(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Whether `words` has one of `phrases`, which are keys with spaces between them.
pub(crate) fn has_phrase(words: &[Word], phrases: &[&str]) -> bool {
    (0..words.len()).any(|at| opening_phrase(&words[at..], phrases).is_some())
}

/// The length of the first of `phrases` that `words` starts with.
pub(crate) fn opening_phrase(words: &[Word], phrases: &[&str]) -> Option<usize> {
    phrases.iter().find_map(|phrase| {
        let mut keys = phrase.split(' ').enumerate();
        let fits = keys.all(|(at, key)| words.get(at).is_some_and(|word| word.key == key));
        fits.then(|| phrase.split(' ').count())
    })
}

/// Whether the word `at` is likely a verb with a tense.
pub(crate) fn is_verb(words: &[Word], at: usize) -> bool {
    let (word, next) = (&words[at], words.get(at + 1).filter(|_| !words[at].has_pause()));
    let is_contracted = word.is(&AUXILIARIES) && word.key.contains('\'');
    let Some(before) = words[..at].last() else { return is_contracted };
    let opens_phrase = before.is(&DETERMINERS) && !before.is_any(DEMONSTRATIVES)
        || before.is(&PREPOSITIONS)
        || before.is_possessive();
    if word.is_bracketed || word.is_capitalised() || before.key == "to" {
        return false;
    } else if word.is_plain_verb() {
        return word.is(&AUXILIARIES) || !opens_phrase;
    }
    let follows_auxiliary =
        words[..at].iter().rfind(|it| !it.is_adverb()).is_some_and(|it| it.is(&AUXILIARIES));
    if opens_phrase || follows_auxiliary || next.is_some_and(Word::is_plain_verb) {
        false
    } else if word.is_participle() {
        !word.is(&PARTICIPLES) && !word.key.contains('-') || word.key.starts_with("co-")
    } else if word.is_present() {
        next.is_none_or(|next| next.key != "of" || word.key == "consists")
            && !next.is_some_and(|next| next.is_participle() || next.is_present())
    } else {
        let is_plural = before.is_any(&["we", "they", "i", "you"])
            || before.key.ends_with('s') && !before.has_pause() && !before.is_function_word();
        word.is(&PRESENTS) && is_plural && next.is_some_and(|next| next.key != "of")
    }
}

/// These stand for a noun as often as before one.
pub(crate) const DEMONSTRATIVES: &[&str] = &["this", "that", "these", "those"];

/// Where a clause's subject and its verb are.
#[derive(Clone)]
pub(crate) struct Frame {
    /// What comes before it is an opening phrase, such as "In 1931,".
    pub(crate) subject: usize,
    pub(crate) verb: usize,
}

impl Frame {
    pub(crate) fn of(words: &[Word]) -> Option<Self> {
        let subject = opening_length(words);
        // Between two commas stands an aside, whose verb is not the clause's.
        let is_aside = |at: usize| {
            let opening = words[subject..at].iter().rposition(Word::has_comma);
            opening.is_some_and(|comma| {
                let (first, close) =
                    (subject + comma + 1, words[at..].iter().position(Word::has_comma));
                let resumes = close.is_some_and(|close| {
                    (at + close + 1..words.len()).take(2).any(|after| is_verb(words, after))
                });
                let is_first_comma = !words[subject..subject + comma].iter().any(Word::has_comma);
                first < at && words[first].is_any(&["which", "who", "whose", "where"])
                    || resumes && is_first_comma
            })
        };
        let is_reduced = |at: usize| {
            let has_complement = words.get(at + 1).is_some_and(|it| it.is(&PREPOSITIONS));
            let rest = words[at + 1..].iter().take_while(|it| !ends_subject(it));
            words[at].is_participle() && has_complement && { rest }.any(Word::is_plain_verb)
        };
        let is_relative =
            |at: usize| at > subject + 1 && words[at - 1].is_any(&["who", "that", "which"]);
        let mut verbs = (subject + 1..words.len()).filter(|&at| is_verb(words, at));
        let verb = verbs.find(|&at| !is_aside(at) && !is_reduced(at) && !is_relative(at))?;
        Some(Self { subject, verb })
    }

    /// Where the subject ends, before adverbs such as "also".
    pub(crate) fn subject_end(&self, words: &[Word]) -> usize {
        let last = words[self.subject + 1..self.verb].iter().rposition(|it| !it.is_adverb());
        self.subject + last.map_or(1, |at| at + 2)
    }
}

fn ends_subject(word: &Word) -> bool {
    word.has_comma() || word.is(&SUBORDINATORS) || word.is_any(&["and", "but", "after", "as"])
}

/// How many words come before the subject.
fn opening_length(words: &[Word]) -> usize {
    let Some(first) = words.first() else { return 0 };
    let comma = (0..words.len() - 1).find(|&at| {
        words[at].has_comma() && !words[at].is_bracketed && words[at + 1].year().is_none()
    });
    let has_verb = |end: usize| (1..=end).any(|at| is_verb(words, at) && words[at].is_plain_verb());
    let opens_clause = first.is(&SUBORDINATORS) && first.key != "that"
        || first.is_any(&["after", "before", "as", "since", "once"]);
    let opens_phrase = first.is(&PREPOSITIONS)
        || first.is_adverb()
        || first.is_participle()
        || first.key.ends_with("ing")
        || first.is_any(&["earlier", "yesterday", "next"])
        || comma.is_some_and(|at| words[at].is_any(&["later", "earlier", "ago", "year"]));
    // With no comma, the subject shows where it starts.
    let start = (2..words.len().min(6)).find(|&at| {
        let is_time = words[at - 1].year().is_some()
            || words[at - 1].is_any(&["year", "quarter", "month", "week"]);
        let follows_year = is_time && (words[at].is(&DETERMINERS) || words[at].is_capitalised());
        words[at].is(&PRONOUNS) || follows_year
    });
    let start = start.filter(|&at| {
        first.is(&PREPOSITIONS) && !opens_clause && comma.is_none_or(|comma| at <= comma)
    });
    let precedes_pronoun = |comma: usize| {
        words[comma + 1].is_any(&["he", "she", "they"])
            && !first.is(&PRONOUNS)
            && !first.is(&DETERMINERS)
            && !first.is_quoted
            && words.get(comma + 2).is_some_and(|it| !it.is(&REPORTING))
    };
    match (comma, start) {
        (_, Some(start)) => start,
        (Some(comma), _)
            if opens_clause || opens_phrase && !has_verb(comma) || precedes_pronoun(comma) =>
        {
            comma + 1
        }
        _ => 0,
    }
}
