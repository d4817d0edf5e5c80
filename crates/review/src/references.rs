//! Puts names in place of the words that point back, such as "she" or "the company".
//!
//! It goes by the usual order of English: a pronoun most often stands for the last subject that fits.

use std::collections::{HashMap, HashSet};

use crate::{
    lexicon::{AUXILIARIES, BE, DETERMINERS, PREPOSITIONS, PRESENTS, lists},
    names::{self, FIRMS, Gender, Kind, Name},
    words::{DEMONSTRATIVES, Frame, Word, has_phrase, is_verb, join, opening_phrase, phrase},
};

lists! {
    FIRM_NOUNS = "company firm group business bank retailer manufacturer maker carmaker airline";
    PLURALS = "people children men women police staff";
}

/// How many mentions back a pronoun may reach.
const REMEMBERED: usize = 24;
const MAX_SUBJECT_WORDS: usize = 9;

/// What the draft has spoken of so far.
pub(crate) struct Context {
    /// The words that the draft writes in lower case somewhere, and so are no names.
    common: HashSet<String>,
    /// Oldest first.
    mentions: Vec<Mention>,
    /// By surname. Nothing if two people share it.
    people: HashMap<String, Option<String>>,
    genders: HashMap<String, Gender>,
    /// The last name for each noun, such as the Quillmere Bridge for "bridge".
    things: HashMap<String, String>,
    /// The firm that says "we".
    author: Option<String>,
    year: Option<u16>,
    /// Counts paragraphs.
    paragraph: usize,
}

#[derive(Clone)]
struct Mention {
    text: String,
    kind: Kind,
    is_plural: bool,
    is_subject: bool,
    paragraph: usize,
}

impl Context {
    pub(crate) fn new(text: &str) -> Self {
        let words = text.split(|it: char| !it.is_alphabetic());
        let common = words.filter(|it| it.starts_with(char::is_lowercase)).map(str::to_lowercase);
        let (mentions, people, genders, things, author, year, paragraph) = Default::default();
        Self {
            common: common.collect(),
            mentions,
            people,
            genders,
            things,
            author,
            year,
            paragraph,
        }
    }

    pub(crate) fn next_paragraph(&mut self) {
        self.paragraph += 1;
    }

    /// Notes what a heading or a label names, which "it" may then stand for.
    pub(crate) fn note_topic(&mut self, words: &[Word]) {
        if let [name] = &self.names(words)[..] {
            let mention = self.mention_of(name, name.range.len() + 1 >= words.len());
            self.remember(mention);
        }
    }

    /// The clause as it stands alone. Whether it still points back comes second.
    pub(crate) fn resolve(&mut self, mut words: Vec<Word>) -> (Vec<Word>, bool) {
        self.put_year(&mut words);
        let person = self.put_person(&mut words);
        self.put_thing(&mut words);
        self.put_full_name(&mut words);
        let frame = Frame::of(&words);
        let points_back = frame.as_ref().is_some_and(|frame| {
            let first = &words[frame.subject];
            !first.is_quoted
                && (first.is_any(DEMONSTRATIVES)
                    || first.is_any(&["he", "she", "they", "his", "her", "its", "their"])
                    || first.key == "it" && !is_placeholder(&words[frame.subject..]))
        });
        self.note(&words, frame, person);
        (words, points_back)
    }

    pub(crate) fn is_common(&self, word: &Word) -> bool {
        word.is_function_word() || self.common.contains(word.stem())
    }

    fn names(&self, words: &[Word]) -> Vec<Name> {
        names::find(words, |first| {
            let is_known = self.people.contains_key(first.stem());
            is_known
                || !self.is_common(first)
                    && !first.is_participle()
                    && !first.is_adverb()
                    && !first.is_figure()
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

    /// Replaces the first "he" or "she", unless the clause itself names whom it means.
    fn put_person(&mut self, words: &mut Vec<Word>) -> Option<Mention> {
        let (at, gender) =
            words.iter().enumerate().find_map(|(at, word)| match word.key.as_str() {
                _ if word.is_quoted => None,
                "he" | "him" | "his" => Some((at, Gender::Male)),
                "she" | "her" => Some((at, Gender::Female)),
                _ => None,
            })?;
        let subject = Frame::of(words).map_or(0, |frame| frame.subject);
        let names = self.names(words);
        let named = names.iter().filter(|it| {
            it.range.start < at && it.range.start >= subject || it.range.start == subject
        });
        let named =
            named.filter(|it| !words[it.range.start].is_quoted).map(|it| self.mention_of(it, true));
        let fits = |it: &Mention| {
            it.kind != Kind::Thing
                && self.genders.get(&it.text).is_none_or(|known| *known == gender)
        };
        let is_person = |it: &Mention| {
            it.text.contains(' ') || self.genders.contains_key(&it.text) || it.is_subject
        };
        if let Some(own) = { named }.find(|it| {
            fits(it) && (it.text.contains(' ') || self.mentions.iter().all(|it| !fits(it)))
        }) {
            self.genders.entry(own.text).or_insert(gender);
            return None;
        }
        let candidates = || self.mentions.iter().rev().filter(|it| fits(it) && is_person(it));
        let is_likely = |it: &&Mention| {
            it.is_subject && it.text.contains(' ') || self.genders.contains_key(&it.text)
        };
        let latest =
            candidates().find(|it| it.text.contains(' ')).or_else(|| candidates().next())?;
        let likely = candidates().find(is_likely).filter(|it| it.paragraph + 1 >= latest.paragraph);
        let person = likely.unwrap_or(latest).clone();
        let owns = words[at].key == "his"
            || words[at].key == "her"
                && words[at].tail().is_empty()
                && words
                    .get(at + 1)
                    .is_some_and(|it| !it.is_function_word() || it.is_any(&["first", "last"]));
        replace(words, at, 1, &person.text, owns);
        self.genders.insert(person.text.clone(), gender);
        Some(Mention {
            kind: Kind::Person(Some(gender)),
            is_subject: true,
            paragraph: self.paragraph,
            ..person
        })
    }

    /// Replaces a subject such as "it", "they", "we" or "the mill".
    fn put_thing(&self, words: &mut Vec<Word>) {
        let at = Frame::of(words).map_or(0, |frame| frame.subject);
        let (word, next) = (&words[at], words.get(at + 1));
        let recent = || {
            self.mentions
                .iter()
                .rev()
                .filter(|it| it.is_subject && it.paragraph + 2 >= self.paragraph)
        };
        let thing = || {
            let fits = |it: &&Mention| !it.is_plural && !self.is_person(it);
            recent().find(fits).map(|it| it.text.clone())
        };
        let (length, text) = match word.key.as_str() {
            _ if word.is_quoted => return,
            "it" if is_placeholder(&words[at..]) => return,
            "it" | "its" => (1, thing()),
            "they" | "their" => {
                (1, recent().take(2).find(|it| it.is_plural).map(|it| it.text.clone()))
            }
            "we" | "our" => (1, self.author.clone()),
            "the" | "this" => {
                let Some(noun) = next else { return };
                let is_whole = noun.is_possessive()
                    || noun.has_comma()
                    || words.get(at + 2).is_some_and(|it| is_verb(words, at + 2) || it.is_adverb());
                let key =
                    if FIRM_NOUNS.contains(noun.stem()) && !self.things.contains_key(noun.stem()) {
                        "company"
                    } else {
                        noun.stem()
                    };
                (2, self.things.get(key).filter(|_| is_whole).cloned())
            }
            _ => return,
        };
        let Some(text) = text else { return };
        let owns = word.is_any(&["its", "their", "our"]) || words[at + length - 1].is_possessive();
        if word.key == "we" {
            words[at + 1..]
                .iter_mut()
                .find(|it| !it.is_adverb())
                .into_iter()
                .for_each(make_singular);
        }
        replace(words, at, length, &text, owns);
    }

    fn put_full_name(&self, words: &mut Vec<Word>) {
        let names = self.names(words);
        let surname = names
            .iter()
            .filter(|it| it.range.len() == 1 && it.kind == Kind::Either)
            .find_map(|name| {
                let word = &words[name.range.start];
                Some((
                    name.range.start,
                    self.people.get(word.stem())?.as_ref().filter(|_| !word.is_quoted)?,
                ))
            });
        if let Some((at, full)) = surname.filter(|(_, full)| !join(words).contains(*full)) {
            let owns = words[at].is_possessive();
            replace(words, at, 1, full, owns);
        }
    }

    fn is_person(&self, mention: &Mention) -> bool {
        matches!(mention.kind, Kind::Person(_)) || self.genders.contains_key(&mention.text)
    }

    /// Remembers what the clause names. Its subject comes last, as the likeliest to be meant next.
    fn note(&mut self, words: &[Word], frame: Option<Frame>, person: Option<Mention>) {
        self.year = words.iter().rev().find_map(Word::year).or(self.year);
        let names = self.names(words);
        let is_spoken = |name: &Name| {
            let around = [name.range.start.wrapping_sub(1), name.range.end];
            around.iter().filter_map(|at| words.get(*at)).any(|it| it.is_any(&["said", "says"]))
        };
        for name in names.iter().filter(|it| !words[it.range.start].is_quoted) {
            let mention = self.mention_of(name, is_spoken(name));
            self.remember(mention);
        }
        let Some(frame) = frame.filter(|it| !words[it.subject].is_quoted) else {
            return person.into_iter().for_each(|it| self.remember(it));
        };
        let subject = self.noun_phrase(words, frame.subject, frame.subject_end(words), &names);
        let object = frame.verb + 1;
        if let Some(subject) = &subject {
            // A person is no "it", so that would stand for what they did something to.
            let is_named =
                names.iter().any(|it| it.range.start == object + 1 && words[object].key == "the");
            let acts = self.is_person(subject)
                || subject.kind == Kind::Either && subject.text.contains(' ') && is_named;
            if acts && !words[frame.verb].is(&AUXILIARIES) {
                let end = (object + 1..words.len()).find(|&at| words[at].is_function_word());
                let thing = self.noun_phrase(words, object, end.unwrap_or(words.len()), &names);
                thing
                    .into_iter()
                    .filter(|it| it.kind == Kind::Thing)
                    .for_each(|it| self.remember(it));
            }
            self.note_definition(words, &frame, subject);
        }
        person.into_iter().for_each(|it| self.remember(it));
        if let Some(mut subject) = subject {
            subject.is_plural |= words[frame.verb].is_any(&["are", "were", "have"]);
            subject.is_plural &= !words[frame.verb].is_any(&["is", "was", "has"]);
            self.remember(subject);
        }
    }

    /// After "Kestrel is a small library", "the library" is Kestrel.
    fn note_definition(&mut self, words: &[Word], frame: &Frame, subject: &Mention) {
        let is_name = subject.text.trim_start_matches("the ").starts_with(char::is_uppercase);
        let rest = &words[frame.verb + 1..];
        if is_name
            && words[frame.verb].is(&BE)
            && rest.first().is_some_and(|it| it.is_any(&["a", "an"]))
        {
            let end = (2..rest.len()).find(|&at| {
                rest[at].is_function_word() || rest[at].is_participle() || rest[at - 1].has_pause()
            });
            self.things
                .insert(rest[end.unwrap_or(rest.len()) - 1].key.clone(), subject.text.clone());
        }
    }

    /// What `words[start..end]` speaks of, unless that is too long or points back itself.
    fn noun_phrase(
        &self,
        words: &[Word],
        start: usize,
        end: usize,
        names: &[Name],
    ) -> Option<Mention> {
        let own = words.get(start..end).filter(|it| !it.is_empty())?;
        let length = (1..own.len()).find(|&at| {
            own[at - 1].has_pause() && !own[at].is_any(&["inc", "ltd"])
                || own[at].is_bracketed
                || own[at].is_any(&["who", "which", "that"])
        });
        let own = &own[..length.unwrap_or(own.len())];
        let end = start + own.len();
        // As in "the engineer Ada Voss".
        let ends_in_name = names.iter().find(|it| {
            it.range.end == end
                && it.range.start >= start
                && words[start..it.range.start]
                    .iter()
                    .all(|it| !it.is(&PREPOSITIONS) && it.key != "and" && !it.is_possessive())
        });
        if let Some(name) = ends_in_name {
            return Some(self.mention_of(name, true));
        }
        let first = &own[0];
        let is_void = own.len() == 1 && first.is_function_word()
            || first.is(&PREPOSITIONS)
            || first.is_any(&["no", "what"]);
        if is_void || own.len() > MAX_SUBJECT_WORDS {
            return None;
        }
        let head = own.iter().take_while(|it| !it.is(&PREPOSITIONS)).last()?;
        let is_plural = head.key.ends_with('s')
            && !head.key.ends_with("ss")
            && !head.key.ends_with("us")
            && !head.key.ends_with("is")
            || head.is(&PLURALS)
            || own.iter().any(|it| it.key == "and");
        let mut own = own.to_vec();
        if first.is_any(&["a", "an"]) {
            own[0] = Word::new("the");
        } else if self.is_common(first) && !names.iter().any(|it| it.range.start == start) {
            own[0].text = first.text.to_lowercase();
        }
        let (text, paragraph) = (names::text_of(&own), self.paragraph);
        Some(Mention { text, kind: Kind::Thing, is_plural, is_subject: true, paragraph })
    }

    fn mention_of(&self, name: &Name, is_subject: bool) -> Mention {
        let surname = name.text.rsplit(' ').next().unwrap_or_default().to_lowercase();
        let is_short = !name.text.contains(' ')
            || matches!(name.kind, Kind::Person(_)) && name.text.split(' ').count() == 2;
        let full = self
            .people
            .get(&surname)
            .cloned()
            .flatten()
            .filter(|_| is_short && name.kind != Kind::Thing);
        let text = full.unwrap_or_else(|| name.text.clone());
        Mention { text, kind: name.kind, is_plural: false, is_subject, paragraph: self.paragraph }
    }

    fn remember(&mut self, mention: Mention) {
        let words = phrase(&mention.text);
        let Some(last) = words.last() else { return };
        let is_name = words.iter().filter(|it| it.is_capitalised()).count() > 1;
        if let Kind::Person(Some(gender)) = mention.kind {
            self.genders.insert(mention.text.clone(), gender);
        }
        if mention.kind != Kind::Thing
            && is_name
            && (mention.is_subject || self.is_person(&mention) || !self.is_common(last))
        {
            let known =
                self.people.entry(last.key.clone()).or_insert_with(|| Some(mention.text.clone()));
            // The subject of a draft keeps a surname that relatives share.
            let is_main = known.as_ref().is_some_and(|it| self.genders.contains_key(it));
            *known = known.take().filter(|it| *it == mention.text || is_main);
        } else if mention.kind == Kind::Thing && is_name && last.is_capitalised() {
            let head = words.iter().take_while(|it| it.key != "of").last().unwrap_or(last);
            if head.is_capitalised()
                && !words
                    .iter()
                    .any(|it| it.is_possessive() || it.is(&PREPOSITIONS) && it.key != "of")
            {
                self.things.insert(head.key.clone(), mention.text.clone());
            }
            if last.is(&FIRMS) && (mention.is_subject || !self.things.contains_key("company")) {
                self.things.insert("company".into(), mention.text.clone());
                if self.paragraph <= 3 && !last.is_any(&["bank", "group"]) {
                    self.author.get_or_insert_with(|| mention.text.clone());
                }
            }
        }
        if self.mentions.len() == REMEMBERED {
            self.mentions.remove(0);
        }
        self.mentions.push(mention);
    }
}

/// Whether the "it" that `words` starts with stands for what follows, as in "It is hard to say".
fn is_placeholder(words: &[Word]) -> bool {
    let rest: Vec<_> = words.iter().skip(1).filter(|it| !it.is_adverb()).take(4).collect();
    let is_cleft = has_phrase(
        &words[..words.len().min(4)],
        &["not until", "it took", "it takes", "turns out"],
    );
    is_cleft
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
