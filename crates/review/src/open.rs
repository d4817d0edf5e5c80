//! A pronoun that rules could not resolve, and how a model is asked about it.

use serde::{Deserialize, Serialize};

use crate::words::{Word, phrase};

const MAX_ANSWER_WORDS: usize = 10;

/// Words of a claim that point back at something in the draft.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenReference {
    /// The claim's index.
    pub claim: usize,
    /// The draft, from a little before the claim to its end.
    pub(crate) passage: String,
    /// The statement before the words, the words, and the rest.
    pub(crate) parts: [String; 3],
    pub(crate) is_possessive: bool,
    /// For "it" or "they", the clauses in which what is meant must be. Small models reach too far back.
    pub(crate) nearby: Option<String>,
}

impl OpenReference {
    pub const INSTRUCTIONS: &str = "Say who or what some words in a text refer to. Answer only with its \
        name or a short noun phrase, copied from the text.";

    /// Questions with their answers.
    pub fn examples() -> Vec<(String, &'static str)> {
        let examples = [
            (
                "Jon Aske left Cork in 1921 and opened a shop, Aske Radio, but it closed in 1923.",
                "it",
                "it closed in 1923",
                "Aske Radio",
            ),
            (
                "Mila Roke's aunt Edda ran a school in Tarn. She retired when Mila was six.",
                "She",
                "She retired when Mila was six",
                "Mila Roke's aunt Edda",
            ),
            (
                "Arvo Paints bought a mill last spring. It now employs 900 people in six plants.",
                "It",
                "It now employs 900 people",
                "Arvo Paints",
            ),
            (
                "The council approved a new footbridge, said Ada Voss. It will be 80 m long.",
                "It",
                "It will be 80 m long",
                "the new footbridge",
            ),
        ];
        examples
            .map(|(passage, words, clause, answer)| (question(passage, words, clause), answer))
            .into()
    }

    pub fn question(&self) -> String {
        let [before, words, after] = &self.parts;
        let near = |text: &str| text.split_inclusive(' ').map(str::to_owned).collect::<Vec<_>>();
        let (before, after) = (near(before), near(after));
        let clause = [
            &before[before.len().saturating_sub(3)..],
            std::slice::from_ref(words),
            &after[..after.len().min(8)],
        ];
        question(&self.passage, words, clause.concat().concat().trim_end_matches([' ', '.']))
    }

    /// The statement with `answer` in it. Nothing unless that is a short phrase in the passage's own
    /// words, so that a model can add no fact.
    pub fn statement(&self, answer: &str) -> Option<String> {
        let (answer, passage) =
            (phrase(answer.trim().trim_matches(['"', '.'])), phrase(&self.passage));
        let [before, words, after] = &self.parts;
        let is_known =
            |word: &Word| word.key == "the" || passage.iter().any(|it| it.stem() == word.stem());
        let says_more = |word: &Word| {
            !word.is_function_word() && !phrase(words).iter().any(|it| it.stem() == word.stem())
        };
        let points_back = answer
            .first()?
            .is_any(&["he", "she", "it", "they", "his", "her", "its", "their", "this"]);
        let is_near = self.nearby.as_deref().map(phrase).is_none_or(|nearby| {
            answer
                .iter()
                .filter(|it| says_more(it))
                .any(|word| nearby.iter().any(|it| it.stem() == word.stem()))
        });
        if answer.len() > MAX_ANSWER_WORDS
            || !is_near
            || points_back
            || !answer.iter().all(is_known)
            || !answer.iter().any(says_more)
        {
            return None;
        }
        let mut name = crate::names::text_of(&answer);
        if answer[0].is_any(&["a", "an", "the"]) {
            name = format!("the {}", name.split_once(' ')?.1);
        }
        let ending = if self.is_possessive { "'s" } else { "" };
        Some(crate::draft::capitalised(&format!("{before}{name}{ending}{after}")))
    }
}

fn question(passage: &str, words: &str, clause: &str) -> String {
    format!("{passage}\n\nIn \"{clause}\", who or what is \"{words}\"?")
}
