//! How the language model is asked about a statement and a passage.
//!
//! Each question is a chat with a few worked examples, and is read at the first token of its
//! answer. The wording is part of the method: a change moves the scores.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use openverdict_inference::{Context, Cpu, Decoder, Files};
use openverdict_local_juror::CRITERIA;

use super::network::{Network, Result};
use super::scoring::Scoring;

pub(super) struct LanguageModel {
    decoder: Decoder,
    /// One for each question, so that its examples are read once. A reading uses every core, so
    /// readings take turns.
    contexts: Mutex<[Context; 4]>,
}

struct Question<const N: usize> {
    context: usize,
    instructions: &'static str,
    ask: fn(statement: &str, passage: &str) -> String,
    answers: [&'static str; N],
    /// A passage, a statement and an answer.
    examples: &'static [[&'static str; 3]],
}

const STANCE: Question<3> = Question {
    context: 0,
    instructions: "You check a statement against a source, using only the source. Answer with one word.\n\
        Confirmed: the source shows that the whole statement is true.\n\
        Contradicted: the source shows that some part of the statement is false.\n\
        Unknown: the source does not say. It is about another thing or time, names other items of a list, \
        or only reports a plan, an allegation or a question.",
    ask: |statement, passage| format!("Source:\n{passage}\n\nStatement: {statement}"),
    answers: ["Confirmed", "Contradicted", "Unknown"],
    examples: &[
        ["Arvo Paints > Products: We make wood stain.", "Arvo Paints makes roof paint.", "Unknown"],
        [
            "Mila Roke: Her first play was a hit.\nMila Roke: She was born in Cork.",
            "The playwright Mila Roke was born in Dublin.",
            "Contradicted",
        ],
        [
            "Sandel Zoo > Animals: Our newest arrivals are two otters.",
            "Sandel Zoo keeps otters.",
            "Confirmed",
        ],
        ["Critics claim that Penrose hid the report.", "Penrose hid the report.", "Unknown"],
        [
            "The film was shot in Malta.\nIt lost money, and reviewers disliked it.",
            "The film was shot in Malta and was a great success.",
            "Contradicted",
        ],
        [
            "The Lisko choir toured Japan and Peru.\nIt was founded by a teacher.",
            "A teacher's choir has sung in Asia.",
            "Confirmed",
        ],
    ],
};

/// Rules that were joined to the statement would all have to be shown by the source.
const STANCE_UNDER_RULES: Question<3> = Question {
    context: 2,
    instructions: "You check a statement against a source, using only the source. Rules say what counts. \
        Ignore a rule about a case that did not arise. Answer with one word.\n\
        Confirmed: the source shows that the statement is true, and no rule excludes what it reports.\n\
        Contradicted: the source shows that the statement is false.\n\
        Unknown: the source does not say, is about another thing or time, or reports only what a rule excludes.",
    ask: |statement, passage| {
        let (statement, rules) = statement.split_once(CRITERIA).unwrap_or((statement, ""));
        format!("Rules:\n{rules}\n\nSource:\n{passage}\n\nStatement: {statement}")
    },
    answers: STANCE.answers,
    examples: &[
        [
            "The Penrose budget passed the council on 3 May.",
            "The council passed the budget in May.\nCriteria: It resolves to YES if the council passes the budget by 31 May, \
            11:59 PM. Otherwise NO. A committee's vote does not count. The source is the council's minutes.",
            "Confirmed",
        ],
        [
            "Arvo Paints opened a stall at the summer fair.",
            "Arvo Paints opened a shop.\nCriteria: Only a permanent shop counts.",
            "Unknown",
        ],
        [
            "Mila Roke told the crowd that she loves the harbour.",
            "Mila Roke said \"harbour\" in her speech.\nCriteria: She is due to speak on Friday. Any use of the word counts, and so \
            does its plural. If the speech is cancelled, it resolves to NO. The source is the video.",
            "Confirmed",
        ],
        [
            "Sandel Zoo stayed shut all through June.",
            "Sandel Zoo reopened in June.\nCriteria: YES if it admits visitors on any day of June. Otherwise NO.",
            "Contradicted",
        ],
        [
            "Jon Aske won the race, which was a friendly.",
            "Jon Aske won a race.\nCriteria: It resolves to YES if he wins a league race. Friendlies do not count.",
            "Unknown",
        ],
        [
            "The Lisko choir plans to tour Peru.",
            "The Lisko choir toured Peru.\nCriteria: YES if it gives a concert there. Otherwise NO.",
            "Unknown",
        ],
    ],
};

const CONFLICT: Question<2> = Question {
    context: 1,
    instructions: "Two texts follow. Say whether both can be true together. A thing can have many products, \
        places, skills or works, but only one birthplace, one maker or one founding date. Answer Yes or No.",
    ask: |statement, passage| format!("1. {passage}\n2. {statement}\nCan both be true?"),
    answers: ["Yes", "No"],
    examples: &[
        ["Arvo Paints makes wood stain.", "Arvo Paints makes roof paint.", "Yes"],
        [
            "Mila Roke > Early life: The daughter of a nurse, she was born in Cork.",
            "Mila Roke was born in Dublin.",
            "No",
        ],
        ["The Lisko choir has toured Japan.", "The Lisko choir has toured Canada.", "Yes"],
        [
            "Night Ferry > Reception: The film lost money, and reviewers disliked it.",
            "Night Ferry was shot in Malta and was a great success.",
            "No",
        ],
        ["Jon Aske wrote the song Low Tide in 2001.", "Jon Aske wrote the song Amber.", "Yes"],
        ["The dam was finished in 1960.", "The dam was finished in 1971.", "No"],
        ["Jon Aske won a medal in 2001.", "Jon Aske won a medal in 2005.", "Yes"],
    ],
};

impl LanguageModel {
    pub(super) fn load(files: &Files, rounded: Option<PathBuf>, cpu: Cpu) -> Result<Network<3>> {
        let decoder = Decoder::load(files, &rounded.ok_or("it has no rounded weights")?, cpu)?;
        let model = Arc::new(Self { decoder, contexts: Mutex::default() });
        let twin = model.clone();
        Ok(Network {
            writer: Some(model.clone()),
            scores: Scoring::in_turn(move |statement, passage| {
                let question =
                    if statement.contains(CRITERIA) { &STANCE_UNDER_RULES } else { &STANCE };
                let logits =
                    model.logits(question, statement, passage).map_err(|it| it.to_string())?;
                // What is too long to read says nothing.
                Ok(logits.map_or([-UNREAD, -UNREAD, 0.0], |logits| logits.map(|it| it - logits[2])))
            }),
            conflict: Some(Scoring::in_turn(move |statement, passage| {
                let logits =
                    twin.logits(&CONFLICT, statement, passage).map_err(|it| it.to_string())?;
                Ok([logits.map_or(-UNREAD, |[yes, no]| no - yes)])
            })),
        })
    }

    /// Its likeliest answer, or none if that is long.
    pub(super) fn write(
        &self,
        instructions: &str,
        examples: &[(String, &str)],
        question: &str,
    ) -> Result<String> {
        let mut chat = Chat { decoder: &self.decoder, tokens: Vec::new() };
        chat.say("system", &format!("/no_think\n{instructions}"))?;
        for (question, answer) in examples {
            chat.ask(question)?;
            chat.end(answer)?;
        }
        chat.ask(question)?;
        let (asked, end) = (chat.tokens.len(), self.decoder.marker("<|im_end|>")?);
        let [.., context] = &mut *self.contexts.lock().unwrap_or_else(PoisonError::into_inner);
        while asked <= MAX_TOKENS && chat.tokens.len() < asked + MAX_WRITTEN_TOKENS {
            match self.decoder.read(context, &chat.tokens)?.likeliest() {
                token if token == end => return Ok(self.decoder.text(&chat.tokens[asked..])?),
                token => chat.tokens.push(token),
            }
        }
        Ok(String::new())
    }

    /// Nothing if the case has over [`MAX_TOKENS`].
    fn logits<const N: usize>(
        &self,
        question: &Question<N>,
        statement: &str,
        passage: &str,
    ) -> Result<Option<[f32; N]>> {
        let (mut chat, ask) = (Chat { decoder: &self.decoder, tokens: Vec::new() }, question.ask);
        chat.say("system", &format!("/no_think\n{}", question.instructions))?;
        for [passage, statement, answer] in question.examples {
            chat.ask(&ask(statement, passage))?;
            chat.end(answer)?;
        }
        let before = chat.tokens.len();
        chat.ask(&ask(statement, passage))?;
        if chat.tokens.len() - before > MAX_TOKENS {
            return Ok(None);
        }
        let first_token = |answer: &&str| Ok(self.decoder.tokens(answer)?[0]);
        let answers = question.answers.iter().map(first_token).collect::<Result<Vec<_>>>()?;
        let mut contexts = self.contexts.lock().unwrap_or_else(PoisonError::into_inner);
        let prediction = self.decoder.read(&mut contexts[question.context], &chat.tokens)?;
        Ok(Some(prediction.logits(&answers)?[..].try_into()?))
    }
}

/// SmolLM3's chat format, with its thinking turned off.
struct Chat<'d> {
    decoder: &'d Decoder,
    tokens: Vec<u32>,
}

impl Chat<'_> {
    fn say(&mut self, role: &str, text: &str) -> Result<()> {
        self.push("<|im_start|>", &format!("{role}\n{text}"))?;
        self.end("")
    }

    /// A user's turn, and the start of the answer.
    fn ask(&mut self, text: &str) -> Result<()> {
        self.say("user", text)?;
        self.push("<|im_start|>", "assistant\n")?;
        self.push("<think>", "\n\n")?;
        self.push("</think>", "\n")
    }

    fn end(&mut self, text: &str) -> Result<()> {
        self.tokens.extend(self.decoder.tokens(text)?);
        self.push("<|im_end|>", "\n")
    }

    fn push(&mut self, marker: &str, text: &str) -> Result<()> {
        self.tokens.push(self.decoder.marker(marker)?);
        self.tokens.extend(self.decoder.tokens(text)?);
        Ok(())
    }
}

/// Room for the longest passages, statement and criteria in English.
const MAX_TOKENS: usize = 2_048;
const MAX_WRITTEN_TOKENS: usize = 16;
const UNREAD: f32 = 20.0;
