//! Turns a question into the statements that a model can test. It goes by word order, with no parser.

use openverdict_protocol::{
    juror::ResearchClaim,
    options::{self, End, Range},
    vote::Outcome,
};

use crate::words::{is_among, is_keyword, is_name};

/// An outcome, and the statements that must all hold for it.
pub(super) struct Candidate {
    pub(super) outcome: Outcome,
    pub(super) statements: Vec<String>,
}

pub(super) enum Question {
    /// One statement, with the outcomes that stand for true and for false.
    YesOrNo { statement: String, yes: Outcome, no: Outcome },
    /// `topic` is what to search for.
    Options { topic: String, candidates: Vec<Candidate> },
}

impl Question {
    pub(super) fn of(claim: &ResearchClaim) -> Self {
        let (asked, resolution) = (claim.statement.as_str(), &claim.resolution);
        let named = |word: &str| {
            resolution
                .options
                .iter()
                .find(|it| options::fold(&it.text) == word)
                .map(|it| it.outcome)
        };
        let sides = match resolution.options.is_empty() {
            true => Some((Outcome::Yes, Outcome::No)),
            false => named("yes").zip(named("no")),
        };
        if let Some((yes, no)) = sides {
            let has_deadline = resolution.open_until.is_some() || resolution.otherwise.is_some();
            let statement = match asked.strip_suffix('?') {
                Some(question) => sentence(&declared(question)),
                None if has_deadline => {
                    asked.replace(" will be ", " was ").replace(" will ", " did ")
                }
                None => asked.into(),
            };
            return Self::YesOrNo { statement, yes, no };
        }
        // Seats of one model then ask it the same things.
        let mut options = Vec::from_iter(&resolution.options);
        options.sort_by_key(|it| it.outcome);
        let texts: Vec<_> = options.iter().map(|it| it.text.clone()).collect();
        let question = without_list(asked.split('?').next().unwrap_or(asked), &texts);
        let candidates = options.iter().zip(options::ranges(&texts)).map(|(option, range)| {
            let phrases = range.map_or(vec![option.text.clone()], |it| {
                if asks_when(question) { years(&it) } else { bounds(&it) }
            });
            let statements = match condition(&claim.resolution_criteria, &option.text, &texts) {
                Some(condition) => vec![sentence(&condition)],
                None => phrases.iter().map(|it| sentence(&answered(question, it))).collect(),
            };
            Candidate { outcome: option.outcome, statements }
        });
        let names = texts
            .iter()
            .filter(|it| it.starts_with(char::is_alphabetic) && !question.contains(*it));
        let topic = names.fold(question.to_owned(), |topic, name| format!("{topic} {name}"));
        Self::Options { topic, candidates: candidates.collect() }
    }

    pub(super) fn topic(&self) -> &str {
        match self {
            Self::YesOrNo { statement: text, .. } | Self::Options { topic: text, .. } => text,
        }
    }
}

/// "Who won: A, B or C" without its options.
fn without_list<'q>(question: &'q str, options: &[String]) -> &'q str {
    let lists = |(start, end): &(&str, &str)| {
        is_among(start.split(' ').next().unwrap_or_default(), ASKING)
            && options.iter().filter(|it| end.contains(*it)).count() > 1
    };
    question.split_once([':', ',']).filter(lists).map_or(question, |(start, _)| start)
}

fn asks_when(question: &str) -> bool {
    let question = question.to_lowercase();
    question.starts_with("when ")
        || ["what year ", "which year "].iter().any(|it| question.contains(it))
}

fn years(range: &Range) -> Vec<String> {
    if let Some(point) = range.low.filter(|_| range.low == range.high) {
        return vec![point.value.to_string()];
    }
    let low =
        range.low.map(|it| format!("after {}", it.value - f64::from(u8::from(it.is_included))));
    let high =
        range.high.map(|it| format!("before {}", it.value + f64::from(u8::from(it.is_included))));
    low.into_iter().chain(high).collect()
}

fn bounds(range: &Range) -> Vec<String> {
    let amount = |end: End| format!("{}{}{}", range.currency, end.value, range.unit);
    if let Some(point) = range.low.filter(|_| range.low == range.high) {
        return vec![amount(point)];
    }
    let bound = |end: Option<End>, included, excluded| {
        end.map(|it| format!("{} {}", if it.is_included { included } else { excluded }, amount(it)))
    };
    [bound(range.low, "at least", "more than"), bound(range.high, "at most", "less than")]
        .into_iter()
        .flatten()
        .collect()
}

/// What the criteria ask for `option`, in "If X, it resolves to A" or "It resolves to A if X".
fn condition(criteria: &str, option: &str, all: &[String]) -> Option<String> {
    const QUOTES: [char; 6] = ['"', '“', '”', '\'', '‘', '’'];
    criteria.match_indices("resolve").find_map(|(at, verb)| {
        let rest = criteria[at + verb.len()..].trim_start_matches('s').trim_start();
        let rest = rest.strip_prefix("to").unwrap_or(rest).trim_start().trim_start_matches(QUOTES);
        let named = all.iter().filter(|it| rest.starts_with(*it)).max_by_key(|it| it.len())?;
        let rest = rest.strip_prefix(option).filter(|_| named == option)?;
        let condition = match rest.trim_start_matches(QUOTES).strip_prefix(" if ") {
            Some(after) => after.split(['\n', ';']).next()?.split(". ").next()?,
            None => {
                let line = criteria[..at].rsplit('\n').next()?;
                let (_, clause) = line.rsplit_once("If ").filter(|it| !it.1.contains(verb))?;
                clause.rsplit_once(',')?.0
            }
        };
        // A rule speaks in the present of what a report tells in the past.
        let mut words: Vec<String> =
            condition.trim_end_matches('.').split(' ').map(Into::into).collect();
        let is_verb = |it: &String| is_verb(it) || it.strip_suffix('s').is_some_and(is_verb);
        if let Some(at) = words.iter().position(|it| is_verb(it) || it == "is") {
            words[at] = past(if words[at] == "is" {
                "be"
            } else {
                words[at].strip_suffix('s').unwrap_or(&words[at])
            });
        }
        Some(words.join(" "))
    })
}

/// `question` with `option` in the place of its "who" or "how many".
fn answered(question: &str, option: &str) -> String {
    let all: Vec<_> = question.split_whitespace().collect();
    let Some(start) = all.iter().position(|it| is_among(it, ASKING)) else {
        return match all.iter().any(|it| is_among(it, &["vs", "vs.", "v", "v.", "versus"])) {
            true => format!("{option} won"),
            false => format!("{question}: {option}"),
        };
    };
    let (asking, rest) = (all[start].to_lowercase(), &all[start + 1..]);
    let is_predicate = |it: &&str| is_auxiliary(it) || is_verb(it) || is_participle(it);
    let (noun, rest) = match asking.as_str() {
        "which" | "what" | "how" => rest.split_at(rest.iter().position(is_predicate).unwrap_or(0)),
        _ => (&[][..], rest),
    };
    let counted = noun.iter().skip(1).filter(|it| asking == "how" && !option.contains(**it));
    let option = counted.fold(option.to_owned(), |option, word| format!("{option} {word}"));
    let [first, second, tail @ ..] = rest else { return format!("{option} {}", rest.join(" ")) };
    let is_subject =
        !is_auxiliary(first) || is_verb(second) || is_participle(second) || *second == "be";
    match (asking.as_str(), *first) {
        (_, "will") if is_subject => format!("{option} {} {}", past(second), tail.join(" ")),
        _ if is_subject => format!("{option} {}", rest.join(" ")),
        _ if asking == "where" || asks_when(question) => {
            let is_bound = option.starts_with("before ") || option.starts_with("after ");
            format!("{} {}{option}", declared(&rest.join(" ")), if is_bound { "" } else { "in " })
        }
        (_, "is" | "are" | "was" | "were") => format!("{} {first} {option}", rest[1..].join(" ")),
        _ => {
            // The object follows the verb.
            let statement = declared(&rest.join(" "));
            let verb = verb_in(&rest[1..]).filter(|&at| rest[at + 1] != "be");
            let after = verb.map_or(String::new(), |at| rest[at + 2..].join(" "));
            format!(
                "{} {option} {after}",
                statement.strip_suffix(&after).unwrap_or(&statement).trim_end()
            )
        }
    }
}

/// "Did it open" as "it opened". What "will" happen is tested as having happened.
fn declared(question: &str) -> String {
    if let Some((subject, rest)) =
        question.split_once(' ').and_then(|it| it.1.split_once(" going to "))
    {
        return declared(&format!("Will {subject} {rest}"));
    }
    let words: Vec<_> = question.split_whitespace().collect();
    let Some((auxiliary, rest)) = words.split_first().filter(|it| is_auxiliary(it.0)) else {
        // A headline, such as "Bitcoin above $90,000 on 14 March".
        let at = words.iter().position(|it| is_among(it, &["above", "below", "over", "under"]));
        return match at.filter(|_| verb_in(&words).is_none_or(|at| !is_verb(words[at]))) {
            Some(at) => format!("{} was {}", words[..at].join(" "), words[at..].join(" ")),
            None => question.into(),
        };
    };
    let auxiliary = auxiliary.to_lowercase();
    let takes_verb =
        !["is", "are", "was", "were", "has", "have", "had"].contains(&auxiliary.as_str());
    let Some(at) = (if takes_verb { verb_in(rest) } else { predicate_in(rest) }) else {
        return rest.join(" ");
    };
    let verb = match auxiliary.as_str() {
        "will" | "did" if is_verb(rest[at]) => past(rest[at]),
        "will" => format!("did {}", rest[at]),
        _ => format!("{auxiliary} {}", rest[at]),
    };
    let object = rest[at + 1..].join(" ");
    let is_amount =
        |text: &str| text.starts_with(|it: char| it.is_ascii_digit() || "$€£¥".contains(it));
    // A price that went past its mark has reached it.
    let predicate = match (rest[at], object.strip_prefix("to ")) {
        ("reach" | "hit", _) if is_amount(&object) => format!("{verb} at least {object}"),
        ("exceed" | "surpass", _) if is_amount(&object) => format!("was more than {object}"),
        ("rise", Some(mark)) if is_amount(mark) => format!("{verb} to at least {mark}"),
        ("dip" | "drop" | "fall", Some(mark)) if is_amount(mark) => {
            format!("{verb} to at most {mark}")
        }
        _ => format!("{verb} {object}"),
    };
    // "Any" belongs to questions.
    let subject = rest[..at].iter().map(|it| if *it == "any" { "a" } else { it });
    format!("{} {}", Vec::from_iter(subject).join(" "), predicate.trim_end())
}

/// The first known verb that cannot be a noun there, or else the first plain word after a name.
fn verb_in(words: &[&str]) -> Option<usize> {
    let follows_subject =
        |at: &usize| !is_among(words[at - 1], BEFORE_A_NOUN) && !words[at - 1].ends_with("'s");
    let is_plain = |word: &str| word.chars().all(char::is_lowercase) && is_keyword(word);
    let places = || (1..words.len()).filter(follows_subject);
    places()
        .find(|&at| is_verb(words[at]))
        .or_else(|| places().find(|&at| is_name(words[at - 1]) && is_plain(words[at])))
}

/// Where the subject of "is" or "has" ends.
fn predicate_in(words: &[&str]) -> Option<usize> {
    let places = || (1..words.len()).filter(|at| !is_among(words[at - 1], BEFORE_A_NOUN));
    let starts = |&at: &usize| {
        is_among(words[at - 1], &["there", "it", "he", "she", "they"])
            || is_participle(words[at])
            || ["a", "an", "the", "been", "still"].contains(&words[at])
            || words.get(at + 1) == Some(&"than")
    };
    let follows_name =
        |&at: &usize| is_name(words[at - 1]) && !is_name(words[at]) && words[at] != "of";
    places().find(starts).or_else(|| places().find(follows_name)).or_else(|| places().next_back())
}

/// The word that says what happened, if one can be told.
pub(super) fn main_verb(statement: &str) -> Option<&str> {
    let words: Vec<_> = statement.trim_end_matches('.').split(' ').collect();
    let known = words.iter().position(|it| is_participle(it) && is_keyword(it));
    Some(words[known.or_else(|| verb_in(&words))?])
}

fn sentence(text: &str) -> String {
    let mut letters = text.trim().trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

pub(super) fn is_auxiliary(word: &str) -> bool {
    is_among(
        word,
        &[
            "is", "are", "was", "were", "has", "have", "had", "do", "does", "did", "will", "can",
            "could",
        ],
    )
}

fn is_verb(word: &str) -> bool {
    REGULAR.split(' ').any(|it| it == word) || forms().any(|it| it.0 == word)
}

fn is_participle(word: &str) -> bool {
    let is_regular = word.len() > 4 && word.ends_with("ed") && !is_name(word);
    is_regular || forms().any(|it| it.1 == word) || PARTICIPLES.split(' ').any(|it| it == word)
}

fn past(verb: &str) -> String {
    match forms().find(|it| it.0 == verb) {
        Some((_, past)) => past.into(),
        None if is_verb(verb) => format!("{}ed", verb.trim_end_matches('e')),
        None => format!("did {verb}"),
    }
}

fn forms() -> impl Iterator<Item = (&'static str, &'static str)> {
    IRREGULAR.split(' ').filter_map(|it| it.split_once('/'))
}

const ASKING: &[&str] = &["who", "whom", "what", "which", "when", "where", "how"];
const BEFORE_A_NOUN: &[&str] = &[
    "a", "an", "the", "any", "its", "his", "her", "their", "of", "in", "on", "at", "for", "to",
    "by", "from", "and", "new", "first",
];
const REGULAR: &str = "accept acquire adopt advance agree announce apologize appear approve arrive \
    attend cancel change close collapse complete confirm declare decline decrease defeat deliver die \
    earn elect end enter exceed fail finish fire gain happen impose include increase issue join \
    land last launch lower move open pardon pass play produce publish raise reach recapture receive \
    reject release remain remove reopen report resign retire return sail score sign start stay \
    succeed surpass survive use veto visit vote";
const IRREGULAR: &str = "ban/banned be/was beat/beat become/became begin/began break/broke \
    build/built buy/bought choose/chose come/came cost/cost cut/cut dip/dipped drop/dropped fall/fell find/found \
    fly/flew get/got give/gave go/went grow/grew have/had hit/hit hold/held keep/kept lead/led \
    leave/left lose/lost make/made meet/met occur/occurred pay/paid qualify/qualified \
    ratify/ratified rise/rose run/ran say/said sell/sold send/sent ship/shipped speak/spoke \
    step/stepped stop/stopped take/took win/won write/wrote";
const PARTICIPLES: &str =
    "begun born broken chosen done fallen given gone grown known risen taken written";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_becomes_its_statement() {
        for (question, statement) in [
            ("Did the Arlen dam open in 1962", "The Arlen dam opened in 1962."),
            (
                "Will the city council approve the budget by June",
                "The city council approved the budget by June.",
            ),
            ("Will Ilse Brell be elected mayor", "Ilse Brell was elected mayor."),
            ("Was the bridge opened in 1931", "The bridge was opened in 1931."),
            ("Is Arlen the capital of Mere", "Arlen is the capital of Mere."),
            ("Is the Tarn Tunnel longer than 5 km", "The Tarn Tunnel is longer than 5 km."),
            ("Will copper reach $9,000 in March", "Copper reached at least $9,000 in March."),
            ("Will copper dip to $8,000 in March", "Copper dipped to at most $8,000 in March."),
            ("Is the dam going to open by June", "The dam opened by June."),
            ("Will turnout exceed 60%", "Turnout was more than 60%."),
            ("Will the ferry reach Arlen", "The ferry reached Arlen."),
            ("Copper above $9,000 on 14 March", "Copper was above $9,000 on 14 March."),
        ] {
            assert_eq!(sentence(&declared(question)), statement);
        }
    }

    #[test]
    fn an_option_takes_the_place_of_what_is_asked() {
        for (question, option, statement) in [
            ("Who was elected mayor", "Ilse Brell", "Ilse Brell was elected mayor."),
            ("Who will win the cup", "Arlen", "Arlen won the cup."),
            ("Which club won the cup", "Arlen", "Arlen won the cup."),
            ("What was the turnout", "at least 40%", "The turnout was at least 40%."),
            ("How many seats did Labour win in May", "12", "Labour won 12 seats in May."),
            ("When did the dam open", "before 1940", "The dam opened before 1940."),
            ("In which year did the dam open", "1931", "The dam opened in 1931."),
            ("Arlen vs. Mere", "Mere", "Mere won."),
        ] {
            assert_eq!(sentence(&answered(question, option)), statement);
        }
    }

    #[test]
    fn the_criteria_say_what_an_option_means() {
        let criteria = "If St. Arlen wins the final, it resolves to \"Arlen\".\nIt resolves to Arlen B if the final is cancelled.";
        let all = ["Arlen".to_owned(), "Arlen B".into()];
        assert_eq!(condition(criteria, "Arlen", &all).unwrap(), "St. Arlen won the final");
        assert_eq!(condition(criteria, "Arlen B", &all).unwrap(), "the final was cancelled");
    }
}
