//! Puts names in place of the words that point back, such as "she" or "the company".
//!
//! A wrong name makes a true claim false. So a pronoun is replaced only if it can mean nothing but
//! the last subject, and is otherwise left open, for a model to read.

use std::collections::{HashMap, HashSet};

use crate::{
    lexicon::{AUXILIARIES, BE, DETERMINERS, PREPOSITIONS, PRESENTS, lists},
    names::{self, FIRMS, Gender, Kind, Name},
    words::{Frame, Word, has_phrase, is_verb, opening_phrase, phrase},
};

lists! {
    FIRM_NOUNS = "company firm business retailer manufacturer carmaker airline chain startup";
    PLURALS = "people children men women police staff";
    PERSON_NOUNS = "father mother brother sister son daughter wife husband uncle aunt grandfather
        grandmother friend partner man woman boy girl teacher colleague rival spokesman spokeswoman
        president minister officer author owner";
}

const MAX_SUBJECT_WORDS: usize = 9;

/// What the draft has spoken of so far.
#[derive(Default)]
pub(crate) struct Context {
    /// The words that the draft writes in lower case somewhere, and so are no names.
    common: HashSet<String>,
    /// That of the last clause, if it is known.
    last: Option<Subject>,
    before_last: Option<Subject>,
    genders: HashMap<String, Gender>,
    /// The name for each noun, such as the Quillmere Bridge for "bridge". Nothing if it has two.
    things: HashMap<String, Option<String>>,
    /// The first name that was a subject and may be a firm's, and whether it is the only one.
    firm: Option<(String, bool)>,
    /// The firm that says "we".
    author: Option<String>,
    /// That of the last clause, if it has just one.
    year: Option<u16>,
    clauses: usize,
}

#[derive(Clone)]
struct Subject {
    text: String,
    kind: Kind,
    is_plural: bool,
    /// Whether it was a pronoun itself, which the next is then likely to repeat.
    was_pronoun: bool,
    /// Whether its clause has another person, or another thing as its object.
    has_other_person: bool,
    has_other_thing: bool,
    /// Or another name anywhere, such as that of a place.
    has_other_name: bool,
}

/// Words that point back.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub(crate) at: usize,
    pub(crate) length: usize,
    pub(crate) is_possessive: bool,
}

impl Context {
    pub(crate) fn new(text: &str) -> Self {
        let words = text.split(|it: char| !it.is_alphabetic());
        let common = words.filter(|it| it.starts_with(char::is_lowercase)).map(str::to_lowercase);
        Self { common: common.collect(), ..Self::default() }
    }

    /// What follows cannot point across this.
    pub(crate) fn interrupt(&mut self) {
        self.last = None;
    }

    /// The next clause repeats the last one's subject, which must mean what it did there.
    pub(crate) fn rewind(&mut self) {
        self.last.clone_from(&self.before_last);
    }

    /// The clause as it stands alone, and any words that still point back.
    pub(crate) fn resolve(&mut self, mut words: Vec<Word>) -> (Vec<Word>, Option<Pointer>) {
        self.put_year(&mut words);
        spell_out(&mut words);

        let subject = Frame::of(&words).map_or(0, |frame| frame.subject);
        let found = self.thing(&words, subject).or_else(|| self.person(&words, subject));
        let was_pronoun = found
            .as_ref()
            .is_some_and(|(it, _)| it.at == subject && it.length == 1 && !it.is_possessive);
        let open = match found {
            Some((Pointer { at, length, is_possessive }, Some(text))) => {
                self.genders.extend(gender_of(&words[at]).map(|gender| (text.clone(), gender)));
                if words[at].key == "we" {
                    words[at + 1..]
                        .iter_mut()
                        .find(|it| !it.is_adverb())
                        .into_iter()
                        .for_each(make_singular);
                }
                replace(&mut words, at, length, &text, is_possessive);
                None
            }
            found => found.map(|(pointer, _)| pointer),
        };
        self.note(&words, was_pronoun, open.is_some_and(|it| it.at <= subject));
        (words, open)
    }

    fn is_common(&self, word: &Word) -> bool {
        word.is_function_word() || self.common.contains(word.stem())
    }

    fn names(&self, words: &[Word]) -> Vec<Name> {
        names::find(words, |first| {
            let is_plain = self.is_common(first)
                || first.is_participle()
                || first.is_adverb()
                || first.is_figure()
                || first.key.ends_with('s') && !first.is_possessive();
            !is_plain
        })
    }

    fn put_year(&self, words: &mut Vec<Word>) {
        let phrases: [(&[&str], u16); 2] = [
            (&["that same year", "the same year", "that year"], 0),
            (&["the following year", "the next year"], 1),
        ];
        let Some(year) = self.year.filter(|_| words.iter().all(|it| it.year().is_none())) else {
            return;
        };
        for (at, (phrases, later)) in (0..words.len()).flat_map(|at| phrases.map(|it| (at, it))) {
            if let Some(length) = opening_phrase(&words[at..], phrases) {
                let has_preposition = words[..at].last().is_some_and(|it| it.is(&PREPOSITIONS));
                let preposition = if has_preposition { "" } else { "in " };
                return replace(
                    words,
                    at,
                    length,
                    &format!("{preposition}{}", year + later),
                    false,
                );
            }
        }
    }

    /// The first "he" or "she", unless the clause itself says whom it means.
    fn person(&self, words: &[Word], subject: usize) -> Option<(Pointer, Option<String>)> {
        let (at, gender) =
            words.iter().enumerate().find_map(|(at, it)| Some((at, gender_of(it)?)))?;
        let may_be_meant = |start: usize| start < at || start == subject;
        let is_named = self.names(words).iter().any(|it| {
            it.kind != Kind::Thing
                && (it.range.start == subject || it.range.start < at && it.range.len() > 1)
        });
        let is_described =
            (0..words.len()).any(|start| may_be_meant(start) && words[start].is(&PERSON_NOUNS));
        if at != subject && (is_named || is_described) {
            return None;
        }
        let next = words.get(at + 1).filter(|_| words[at].tail().is_empty());
        let has_noun =
            next.is_some_and(|it| !it.is_function_word() || it.is_any(&["first", "last"]));
        let is_possessive = words[at].key == "his" || words[at].key == "her" && has_noun;
        let meant = self.last.as_ref().filter(|last| {
            let is_known = self.genders.get(&last.text).map(|known| *known == gender);
            // One word may as well be a firm's name.
            let is_person = is_known
                .unwrap_or(last.kind != Kind::Thing && (last.text.contains(' ') || at == subject));
            is_person && (last.was_pronoun && is_known.is_some() || !last.has_other_person)
        });
        Some((Pointer { at, length: 1, is_possessive }, meant.map(|it| it.text.clone())))
    }

    /// A subject such as "it", "they", "we" or "the mill".
    fn thing(&self, words: &[Word], at: usize) -> Option<(Pointer, Option<String>)> {
        let (word, next) = (Some(&words[at]).filter(|it| !it.is_quoted)?, words.get(at + 1)?);
        let last = |is_plural: bool| {
            let last = self
                .last
                .as_ref()
                .filter(|it| it.is_plural == is_plural && !self.is_person(&it.text, it.kind))?;
            // An opening clause has a subject of its own.
            let is_next = !(0..at).any(|at| is_verb(words, at));
            let may_be_person =
                last.kind == Kind::Either && last.text.contains(' ') && !last.was_pronoun;
            let has_rival = !is_plural && (last.has_other_name || may_be_person)
                || last.has_other_thing && !last.was_pronoun;
            (is_next && !has_rival).then(|| last.text.clone())
        };
        let (length, meant) = match word.key.as_str() {
            "it" if is_placeholder(&words[at..]) => return None,
            "it" | "its" => (1, last(false)),
            "they" | "their" => (1, last(true)),
            "we" | "our" => (1, Some(self.author.clone()?)),

            "the" | "this" => {
                let is_whole = next.is_possessive()
                    || next.has_comma()
                    || words.get(at + 2).is_some_and(|it| is_verb(words, at + 2) || it.is_adverb());
                let named = self.things.get(next.stem()).cloned();
                let firm = || {
                    self.firm
                        .clone()
                        .filter(|_| FIRM_NOUNS.contains(next.stem()))
                        .map(|(name, is_only)| is_only.then_some(name))
                };
                (2, named.or_else(firm).filter(|_| is_whole)?)
            }
            _ => return None,
        };
        let is_possessive =
            word.is_any(&["its", "their", "our"]) || words[at + length - 1].is_possessive();
        Some((Pointer { at, length, is_possessive }, meant))
    }

    fn is_person(&self, text: &str, kind: Kind) -> bool {
        matches!(kind, Kind::Person(_)) || self.genders.contains_key(text)
    }

    /// Remembers what the clause names, and its subject unless that `is_open`.
    fn note(&mut self, words: &[Word], was_pronoun: bool, is_open: bool) {
        self.clauses += 1;
        self.before_last = self.last.take();
        let mut years = words.iter().filter_map(Word::year);
        self.year = years.next().filter(|_| years.next().is_none());
        self.forget_rivalled(words);
        let mut names = self.names(words);
        names.retain(|it| !words[it.range.start].is_quoted);
        names.iter().for_each(|name| self.learn(name));
        let is_firm = |it: &&Name| {
            it.range.start == 0 && it.range.len() > 1 && words[it.range.end - 1].is(&FIRMS)
        };
        if let Some(firm) = names.first().filter(is_firm).filter(|_| self.clauses <= 3) {
            self.author.get_or_insert_with(|| firm.text.clone());
        }
        let is_speaker = |name: &&Name| {
            let around = [name.range.start.wrapping_sub(1), name.range.end];
            around.iter().filter_map(|at| words.get(*at)).any(|it| it.is_any(&["said", "says"]))
        };
        let frame = Frame::of(words).filter(|it| !is_open && !words[it.subject].is_quoted);
        let subject = match (&frame, names.iter().find(is_speaker)) {
            (Some(frame), None) => self.subject(words, frame, &names),
            (_, speaker) => speaker.map(|name| (name.text.clone(), name.kind, false)),
        };
        self.last = subject.map(|(text, kind, is_plural)| {
            let is_other = |it: &Name| it.kind != Kind::Thing && it.text != text;
            let has_other_person = names.iter().any(is_other)
                || words.iter().any(|it| it.is(&PERSON_NOUNS) && !it.is_capitalised());
            let has_other_thing = text.contains("'s ")
                || text.contains("’s ")
                || frame.as_ref().is_none_or(|frame| has_object(&words[frame.verb..], is_plural));
            let has_other_name = names.iter().any(|it| {
                !text.contains(it.text.trim_start_matches("the "))
                    && !matches!(it.kind, Kind::Person(_))
            });
            Subject {
                text,
                kind,
                is_plural,
                was_pronoun,
                has_other_name,
                has_other_person,
                has_other_thing,
            }
        });
        if let Some((subject, frame)) = self.last.clone().zip(frame) {
            self.learn_subject(&subject, &words[frame.verb..]);
        }
        // Unless its name shows it to be a firm, any other name may be the firm's.
        if let Some((firm, is_only)) = &mut self.firm
            && !phrase(firm).last().is_some_and(|it| it.is(&FIRMS))
        {
            let is_rival = |it: &Name| {
                !matches!(it.kind, Kind::Person(_))
                    && !firm.contains(it.text.trim_start_matches("the "))
            };
            *is_only &= !names.iter().any(is_rival);
        }
    }

    /// Its words, its kind, and whether it is plural. Nothing if it is long, or points back itself.
    fn subject(
        &self,
        words: &[Word],
        frame: &Frame,
        names: &[Name],
    ) -> Option<(String, Kind, bool)> {
        let own = &words[frame.subject..frame.subject_end(words)];
        let length = (1..own.len()).find(|&at| {
            own[at - 1].has_pause() && !own[at].is_any(&["inc", "ltd"])
                || own[at].is_bracketed
                || own[at].is_any(&["who", "which", "that"])
        });
        let (own, verb) = (&own[..length.unwrap_or(own.len())], &words[frame.verb]);
        let is_plural_verb = verb.is_any(&["are", "were", "have"]);
        // As in "the engineer Ada Voss".
        let describes = |it: &Word| !it.is(&PREPOSITIONS) && it.key != "and" && !it.is_possessive();
        let mut last_names = names.iter().filter(|it| it.range.end == frame.subject + own.len());
        if let Some(name) = last_names.find(|it| {
            words.get(frame.subject..it.range.start).is_some_and(|it| it.iter().all(describes))
        }) {
            return Some((name.text.clone(), name.kind, is_plural_verb));
        }
        let (first, head) = (&own[0], own.iter().take_while(|it| !it.is(&PREPOSITIONS)).last()?);
        let is_void = own.len() == 1 && first.is_function_word() || first.is_any(&["no", "what"]);
        if is_void || own.len() > MAX_SUBJECT_WORDS || own.iter().any(|it| it.is(&PERSON_NOUNS)) {
            return None;
        }
        let has_plural_noun = head.key.ends_with('s')
            && !["ss", "us", "is"].iter().any(|it| head.key.ends_with(it))
            || head.is(&PLURALS)
            || own.iter().any(|it| it.key == "and");
        let mut own = own.to_vec();
        if first.is_any(&["a", "an"]) {
            own[0] = Word::new("the");
        } else if !names.iter().any(|it| it.range.start == frame.subject) {
            own[0].text = first.text.to_lowercase();
        }
        Some((
            names::text_of(&own),
            Kind::Thing,
            is_plural_verb || has_plural_noun && !verb.is_any(&["is", "was", "has"]),
        ))
    }

    fn learn(&mut self, name: &Name) {
        let words = phrase(&name.text);
        let Some(last) =
            words.last().filter(|_| words.iter().filter(|it| it.is_capitalised()).count() > 1)
        else {
            return;
        };
        if let Kind::Person(Some(gender)) = name.kind {
            self.genders.insert(name.text.clone(), gender);
        }
        // What the draft also writes in lower case is a label, and no name.
        if name.kind == Kind::Thing && !words.iter().all(|it| self.is_common(it)) {
            let noun = words.iter().take_while(|it| it.key != "of").last().unwrap_or(last);
            let held =
                self.things.entry(noun.key.clone()).or_insert_with(|| Some(name.text.clone()));
            *held = held.take().filter(|it| it.ends_with(&name.text) || name.text.ends_with(it));
        }
    }

    /// After "a new bridge", "the bridge" need not be the one that was named.
    fn forget_rivalled(&mut self, words: &[Word]) {
        let articles = (0..words.len()).filter(|&at| words[at].is_any(&["a", "an", "another"]));
        for noun in articles.flat_map(|at| words[at + 1..].iter().take(3)) {
            self.things.entry(noun.key.clone()).and_modify(|name| *name = None);
            if let Some((_, is_only)) = self.firm.as_mut().filter(|_| noun.is(&FIRM_NOUNS)) {
                *is_only = false;
            }
        }
    }

    /// `predicate` starts with its verb.
    fn learn_subject(&mut self, subject: &Subject, predicate: &[Word]) {
        let words = phrase(subject.text.trim_start_matches("the "));
        if !words.iter().all(|it| it.is_capitalised() || it.is_any(&["of", ""]))
            || self.is_person(&subject.text, subject.kind)
        {
            return;
        }
        let (name, is_only) = self.firm.get_or_insert_with(|| (subject.text.clone(), true));
        *is_only &= name.starts_with(&subject.text) || subject.text.starts_with(&**name);
        // After "Kestrel is a small library", "the library" is Kestrel.
        if let [verb, article, rest @ ..] = predicate
            && verb.is(&BE)
            && article.is_any(&["a", "an"])
        {
            let end = (1..rest.len()).find(|&at| {
                rest[at].is_function_word() || rest[at].is_participle() || rest[at - 1].has_pause()
            });
            let noun = rest[..end.unwrap_or(rest.len())].last();
            self.things.extend(noun.map(|noun| (noun.key.clone(), Some(subject.text.clone()))));
        }
    }
}

/// "It's" as two words, so that the first can be replaced. Before a participle it may be "it has".
fn spell_out(words: &mut Vec<Word>) {
    if let [first, next, ..] = &words[..]
        && first.key == "it's"
        && !first.is_quoted
        && !next.is_participle()
        && next.key != "been"
    {
        words.splice(..1, phrase("It is"));
    }
}

fn gender_of(word: &Word) -> Option<Gender> {
    match word.key.as_str() {
        _ if word.is_quoted => None,
        "he" | "him" | "his" => Some(Gender::Male),
        "she" | "her" => Some(Gender::Female),
        _ => None,
    }
}

/// Whether the verb that `predicate` starts with has an object of this number, or a clause after it.
fn has_object(predicate: &[Word], is_plural: bool) -> bool {
    let verbs = predicate
        .iter()
        .take_while(|it| it.is(&AUXILIARIES) || it.is(&BE) || it.is_adverb())
        .count();
    let is_linking = predicate[..verbs].iter().any(|it| it.is(&BE));
    let rest = &predicate[if predicate.get(verbs).is_some_and(|it| verbs == 0 || it.is_participle())
    {
        verbs + 1
    } else {
        verbs
    }..];
    let object = rest.iter().take_while(|it| !it.is(&PREPOSITIONS) && it.key != "and").last();
    let is_thing = object
        .is_some_and(|it| !it.is_figure() && !it.is_adverb() && it.key.ends_with('s') == is_plural);
    let opens_object = rest.first().is_some_and(|it| it.is_any(&["it", "a", "an"]) && !is_plural);
    (is_thing || opens_object) && !is_linking || rest.iter().any(|it| it.is_any(&["that", "which"]))
}

/// Whether the "it" that `words` starts with stands for what follows, as in "It is hard to say".
fn is_placeholder(words: &[Word]) -> bool {
    let rest: Vec<_> = words.iter().skip(1).filter(|it| !it.is_adverb()).take(4).collect();
    let is_cleft = has_phrase(&words[..words.len().min(4)], &["not until", "turns out"])
        || words.get(1).is_some_and(|it| it.is_any(&["took", "takes"]))
            && words.iter().any(|it| it.key == "to");
    is_cleft
        || matches!(rest[..], [verb, next, ..] if verb.is(&BE) && next.key == "that")
        || matches!(rest[..], [verb, complement, next, ..] if verb.is(&BE)
            && !complement.is(&DETERMINERS)
            && (next.is_any(&["that", "whether"]) || next.key == "to" && !complement.is_participle() && !complement.is_any(&["home", "open", "close", "due", "able", "similar"])))
}

/// The verb after "we", as it is after a firm's name.
fn make_singular(verb: &mut Word) {
    let singular = match verb.key.as_str() {
        "are" => "is".into(),
        "were" => "was".into(),
        "have" => "has".into(),
        "do" | "go" | "reach" | "publish" | "teach" | "cross" => format!("{}es", verb.key),
        "apply" | "carry" | "supply" => format!("{}ies", &verb.key[..verb.key.len() - 1]),
        _ if verb.is(&PRESENTS) => format!("{}s", verb.key),
        _ => return,
    };
    *verb = Word { range: verb.range.clone(), ..Word::new(&format!("{singular}{}", verb.tail())) };
}

/// Puts `text` in place of `length` words, and keeps the punctuation that followed them.
fn replace(words: &mut Vec<Word>, at: usize, length: usize, text: &str, is_possessive: bool) {
    let tail = words[at + length - 1].tail().trim_start_matches(['\'', '’']);
    let ending = if is_possessive { "'s" } else { "" };
    let new = phrase(&format!("{text}{ending}{tail}"));
    words.splice(at..at + length, new);
}
