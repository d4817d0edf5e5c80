//! The JSON Schema of a reply, in the few keywords that every host's strict mode has.

use crate::{canonical, juror::Format, vote::Outcome};

#[derive(Clone, Debug)]
pub enum Schema {
    /// Least and most characters.
    Text(usize, usize),
    Words(Vec<String>),
    Numbers(Vec<u16>),
    Null,
    List(Box<Schema>, usize, usize),
    /// A model writes the keys in this order, so its reasons come before its vote.
    Object(Vec<(&'static str, Schema)>),
    AnyOf(Vec<Schema>),
}

impl Schema {
    pub fn words(words: impl IntoIterator<Item = impl ToString>) -> Self {
        Self::Words(words.into_iter().map(|word| word.to_string()).collect())
    }

    /// Up to `most` of `item(name)`, where each name is one of `names`.
    pub(crate) fn list_of(names: Vec<String>, most: usize, item: impl Fn(Self) -> Self) -> Self {
        // Hosts refuse an empty enum and a long one.
        let (name, most) = match names.len() {
            0 => (Self::Text(0, MAX_NAME_CHARS), 0),
            1..=MAX_ENUM => (Self::Words(names), most),
            _ => (Self::Text(1, MAX_NAME_CHARS), most),
        };
        Self::List(item(name).into(), 0, most)
    }

    /// Left free, small models write 90 for 90%.
    pub(crate) fn confidence() -> Self {
        Self::Numbers(vec![5_000, 6_000, 7_000, 8_000, 8_500, 9_000, 9_500, 9_900])
    }

    /// The keys of a ballot that cites some of `names`.
    pub(crate) fn ballot(
        names: Vec<String>,
        outcomes: &[Outcome],
        min_sites: u8,
    ) -> Vec<(&'static str, Self)> {
        let assessment = Self::words(["SUPPORTS", "CONTRADICTS"]);
        let cited = |id| Self::Object(vec![("id", id), ("assessment", assessment.clone())]);
        vec![
            ("reasoning", Self::Text(1, 900)),
            ("evidence", Self::list_of(names, 4.max(usize::from(min_sites) + 1), cited)),
            ("counterEvidenceSummary", Self::Text(1, 400)),
            ("outcome", Self::words(outcomes)),
            ("confidenceBps", Self::confidence()),
        ]
    }

    /// As a host that takes `format` is sent it. It is text, since a JSON value forgets the order
    /// of its keys.
    pub fn text(&self, format: Format) -> Option<String> {
        match format {
            Format::Schema => Some(self.write(true)),
            Format::UnboundedSchema => Some(self.write(false)),
            Format::JsonObject | Format::Text => None,
        }
    }

    fn write(&self, has_bounds: bool) -> String {
        let bounds = |of: &str, least: usize, most: usize| match has_bounds {
            true => format!(r#","min{of}":{least},"max{of}":{most}"#),
            false => String::new(),
        };
        match self {
            Self::Text(least, most) => {
                format!(r#"{{"type":"string"{}}}"#, bounds("Length", *least, *most))
            }
            Self::Words(words) => {
                format!(r#"{{"type":"string","enum":{}}}"#, canonical::to_string(words))
            }
            Self::Numbers(numbers) => {
                format!(r#"{{"type":"integer","enum":{}}}"#, canonical::to_string(numbers))
            }
            Self::Null => r#"{"type":"null"}"#.into(),
            Self::List(item, least, most) => {
                let (item, bounds) = (item.write(has_bounds), bounds("Items", *least, *most));
                format!(r#"{{"type":"array","items":{item}{bounds}}}"#)
            }
            Self::Object(fields) => {
                let field = |(key, it): &(_, Self)| format!(r#""{key}":{}"#, it.write(has_bounds));
                format!(
                    r#"{{"type":"object","properties":{{{}}},"required":{},"additionalProperties":false}}"#,
                    fields.iter().map(field).collect::<Vec<_>>().join(","),
                    canonical::to_string(&fields.iter().map(|(key, _)| key).collect::<Vec<_>>())
                )
            }
            Self::AnyOf(choices) => match &choices[..] {
                [only] => only.write(has_bounds),
                _ => {
                    let choices: Vec<_> = choices.iter().map(|it| it.write(has_bounds)).collect();
                    format!(r#"{{"anyOf":[{}]}}"#, choices.join(","))
                }
            },
        }
    }
}

/// Gonka's gateway takes 256 values, and OpenAI limits the length of more than 250.
const MAX_ENUM: usize = 250;
const MAX_NAME_CHARS: usize = 16;
