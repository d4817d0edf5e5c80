//! Splits a compound sentence, where that cannot change what it asserts.

use crate::{
    lexicon::{
        AUXILIARIES, BE, DETERMINERS, INTRANSITIVE, PARTICIPLES, PASSIVES, PREPOSITIONS, PRONOUNS,
        REPORTING, SCOPING, SUBORDINATORS,
    },
    words::{Frame, Word, is_verb},
};

/// One assertion.
pub(crate) struct Clause {
    /// What it shares with an earlier one, such as its subject.
    pub(crate) shared: Vec<Word>,
    pub(crate) has_same_subject: bool,
    pub(crate) own: Vec<Word>,
}

impl Clause {
    pub(crate) fn whole(own: Vec<Word>) -> Self {
        Self { shared: Vec::new(), has_same_subject: false, own }
    }

    pub(crate) fn words(&self) -> Vec<Word> {
        [&self.shared[..], &self.own].concat()
    }
}

/// In the sentence's order.
pub(crate) fn split(sentence: Vec<Word>) -> Vec<Clause> {
    let (mut clauses, mut rest) = (Vec::new(), Clause::whole(sentence));
    loop {
        let (words, held) = (rest.words(), rest.shared.len());
        let cut = Frame::of(&words).and_then(|frame| {
            aside(&words, &frame)
                .filter(|_| held == 0)
                .or_else(|| (frame.verb + 1..words.len()).find_map(|at| joint(&words, &frame, at)))
        });
        match cut {
            Some((mut own, next)) if own.len() > held => {
                clauses.push(Clause {
                    own: own.split_off(held),
                    shared: own,
                    has_same_subject: rest.has_same_subject,
                });
                rest = next;
            }
            _ => break clauses.into_iter().chain([rest]).collect(),
        }
    }
}

/// "The mill, which opened in 1931, has two wheels."
fn aside(words: &[Word], frame: &Frame) -> Option<(Vec<Word>, Clause)> {
    let subject = &words[frame.subject..frame.verb];
    let relative = frame.subject + subject.iter().position(Word::has_comma)? + 1;
    let close = words[..frame.verb].iter().rposition(Word::has_comma)?;
    let has_own_verb = (relative + 1..=close).take(2).any(|at| is_verb(words, at));
    let is_plain = subject.iter().all(|word| !word.is_quoted);
    if frame.subject > 0 || !words[relative].is_any(&["which", "who"]) || !has_own_verb || !is_plain
    {
        return None;
    }
    let head = without_pause(&words[..relative]);
    let first = [&head[..], &words[relative + 1..=close]].concat();
    Some((first, Clause { shared: head, has_same_subject: true, own: words[close + 1..].to_vec() }))
}

/// Whether what follows `word` may be only reported or supposed.
pub(crate) fn scopes(word: &Word) -> bool {
    let reports = word.is(&REPORTING) && !word.is_any(&["wrote", "announced", "added"]);
    word.is(&SCOPING) || reports && (!word.is_capitalised() || word.key == "according")
}

/// The two clauses, if the word `at` starts another.
fn joint(words: &[Word], frame: &Frame, at: usize) -> Option<(Vec<Word>, Clause)> {
    let (left, word) = (&words[..at], &words[at]);
    let last = &left[at - 1];
    let is_conjunction =
        word.is_any(&["and", "but", "while", "whereas", "yet"]) && word.tail().is_empty();
    let has_semicolon = last.tail().contains(';');
    let right = &words[at + usize::from(is_conjunction)..];
    let dashes = |words: &[Word]| {
        words
            .iter()
            .map(|it| if it.is_dash() { 1 } else { it.text.matches('—').count() })
            .sum::<usize>()
    };
    let is_enclosed = dashes(left) % 2 == 1 && dashes(right) > 0
        || word.is_quoted && last.is_quoted
        || word.is_bracketed;
    if !(is_conjunction || has_semicolon)
        || is_enclosed
        || right.len() < 2
        || last.is_any(&["he", "she", "they", "we"])
    {
        return None;
    }
    // What follows may be a part of what someone said, or of a condition.
    let is_scoped = left.iter().any(|it| scopes(it) || it.tail().contains(':'))
        || left[frame.subject].is_any(&["no", "nobody", "none", "nothing", "few", "only", "not"])
        || left[frame.verb..].iter().any(|it| it.key == "that")
        || right.iter().any(|it| it.is_any(&["if", "unless", "respectively"]));
    if is_scoped {
        return None;
    }
    let has_own_time = right.iter().any(|it| it.is_date() || it.is_any(&["later", "then", "now"]));
    let is_time = left[..frame.subject]
        .iter()
        .any(|it| it.is_date() || it.is_any(&["year", "quarter", "month", "week"]));
    let opening = if is_time && has_own_time { &[] } else { &left[..frame.subject] };
    let shared =
        if let Some(auxiliary) = shares_subject(words, frame, at).filter(|_| is_conjunction) {
            let subject = subject_alone(&left[frame.subject..frame.subject_end(words)]);
            [opening, &subject, auxiliary].concat()
        } else if has_own_subject(left, frame, word, right) {
            opening.to_vec()
        } else {
            return None;
        };
    let has_same_subject = shared.len() > opening.len();
    Some((left.to_vec(), Clause { shared, has_same_subject, own: right.to_vec() }))
}

/// For "was built in 1930 and opened in 1931": any auxiliary that the second verb shares too.
fn shares_subject<'w>(words: &'w [Word], frame: &Frame, at: usize) -> Option<&'w [Word]> {
    let is_dated =
        words[at + 1].key == "in" && words.get(at + 2).is_some_and(|it| it.year().is_some());
    let verb =
        (at + if is_dated { 3 } else { 1 }..words.len()).find(|&it| !words[it].is_adverb())?;
    let (second, next) = (&words[verb], words.get(verb + 1));
    let predicate = &words[frame.verb..at];
    // Else the subject of the second verb may be that of a clause in between.
    let has_inner_clause = (frame.verb + 1..at).any(|it| {
        words[it].is(&SUBORDINATORS)
            || words[it].is_any(&["he", "she", "they", "we"])
            || is_verb(words, it) && words[it].is_plain_verb() && !words[it - 1].is(&AUXILIARIES)
    });
    let is_series = (frame.verb + 1..at).any(|it| words[it - 1].has_comma() && is_verb(words, it));
    // As in "designed and built the mill", or "opened six shops and closed two".
    let ends_in_count =
        verb + 2 == words.len() && next.is_some_and(|it| it.is_figure() && !it.key.ends_with('%'));
    let shares_object = words[at - 1].is_participle() || predicate.len() == 1 || ends_in_count;
    // Before a bare noun it is an adjective, as in "cash and restricted cash".
    let takes_complement = second.is_plain_verb()
        || next.is_none_or(|it| {
            it.is_function_word() || it.is_figure() || it.is_capitalised() || it.is_adverb()
        });
    let is_second_verb = is_verb(words, verb) || second.is(&PARTICIPLES);
    let is_listed_noun = second.key.ends_with('s')
        && !second.is_plain_verb()
        && (words[at - 1].key.ends_with('s') || next.is_none())
        && !next.is_some_and(|it| it.is(&DETERMINERS) || it.is_figure());
    if !is_second_verb
        || has_inner_clause
        || is_series
        || shares_object
        || !takes_complement
        || is_listed_noun
    {
        return None;
    }
    let group =
        predicate.iter().take_while(|it| it.is(&AUXILIARIES) || it.is(&BE) || it.is_adverb());
    let auxiliaries = &predicate[..group.count()];
    let has_participle = predicate.get(auxiliaries.len()).is_some_and(Word::is_participle);
    if !second.is_participle() || auxiliaries.is_empty() || !has_participle {
        // After "is", as in "is steep and reached by a lane", it may as well be passive.
        let may_be_passive = second.is_participle()
            && auxiliaries.iter().any(|it| it.is(&BE))
            && next
                .is_some_and(|it| it.key == "by" || second.is(&PASSIVES) && it.is(&PREPOSITIONS));
        return (!second.is(&PARTICIPLES) && !may_be_passive).then_some(&[]);
    }
    let is_passive = auxiliaries.iter().any(|it| it.is(&BE));
    let is_denied =
        auxiliaries.iter().any(|it| it.is_any(&["not", "never"]) || it.key.ends_with("n't"));
    let is_active = next.is_some_and(|it| !it.is(&PREPOSITIONS)) || second.is(&INTRANSITIVE);
    let stays_passive = next.is_some_and(|it| it.key == "by") || !is_active && second.is(&PASSIVES);
    if is_passive && !stays_passive && !is_active {
        return None;
    }
    let end = auxiliaries.iter().rposition(|it| !it.is_adverb()).map_or(0, |at| at + 1);
    (!is_denied).then_some(if !is_passive || stays_passive { &auxiliaries[..end] } else { &[] })
}

/// For "sales rose, and costs fell".
fn has_own_subject(left: &[Word], frame: &Frame, joint: &Word, right: &[Word]) -> bool {
    let Some(Frame { subject, verb }) = Frame::of(right) else { return false };
    let (last, subject) = (&left[left.len() - 1], &right[subject..verb]);
    let is_simple = subject.len() <= 10
        && !subject[0].is(&PREPOSITIONS)
        && !subject[0].key.ends_with("ing") | (subject.len() > 1 && !subject[1].is_function_word())
        && !subject.iter().any(|it| it.has_comma() || it.is(&SUBORDINATORS));
    let is_pronoun = subject[0].is(&PRONOUNS) || subject[0].is_any(&["its", "his", "their", "her"]);
    let is_sure = right[verb].is_plain_verb();
    // As in "and costs by 2% based on the rate".
    let is_modifier = subject.iter().any(Word::is_figure);
    let predicate = &left[frame.verb..];
    let may_end_list =
        predicate[..predicate.len() - 1].iter().any(|it| it.has_comma() && !it.is_figure());
    let is_marked = last.has_pause() || joint.key != "and";
    let is_nested =
        predicate.iter().any(|it| it.is(&SUBORDINATORS) || it.is_any(&["as", "after", "between"]));
    is_simple
        && match is_marked {
            true => is_pronoun || is_sure || !may_end_list,
            false => {
                !is_nested
                    && (is_pronoun || is_sure && !may_end_list || last.is_figure() && !is_modifier)
            }
        }
}

/// Without an apposition, which the first clause has asserted already.
fn subject_alone(subject: &[Word]) -> Vec<Word> {
    let has_apposition = subject.last().is_some_and(Word::has_comma);
    let comma = subject.iter().position(Word::has_comma).filter(|_| has_apposition);
    let head = &subject[..comma.map_or(subject.len(), |at| at + 1)];
    without_pause(&Vec::from_iter(head.iter().filter(|it| !it.is_bracketed).cloned()))
}

fn without_pause(words: &[Word]) -> Vec<Word> {
    let mut words = words.to_vec();
    if let Some(last) = words.last_mut() {
        last.text.truncate(last.text.trim_end_matches(',').len());
    }
    words
}
