//! Checks the shape of a model's JSON. The messages are our own, not a library's, because they go
//! back to the model and an audit must reproduce them to the letter.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::reply::Json;
use crate::{text::head, vote::Outcome};

const MAX_ERRORS: usize = 12;

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    /// Least and most characters.
    Text(usize, usize),
    Whole(u64, u64),
    OneOf(&'static [&'static str]),
    /// The word of any outcome. Whether it is one of the claim's is checked later.
    Outcome,
    List(&'static Shape, usize, usize),
    Object(&'static [Field]),
    OrNull(&'static Shape),
}

#[derive(Clone, Copy)]
pub(crate) enum Field {
    Required(&'static str, Shape),
    /// May be absent or null.
    Optional(&'static str, Shape),
    /// The fields of another object.
    All(&'static [Field]),
}

impl Shape {
    pub(crate) fn read<T: DeserializeOwned>(&self, json: &Json) -> Result<T, Vec<String>> {
        let errors = self.errors(&json.value, "$");
        if !errors.is_empty() {
            return Err(errors);
        }
        // `Value` keeps the last of two equal keys. Reading the text refuses to choose.
        serde_json::from_str(json.text).map_err(|_| vec!["a key appears twice".into()])
    }

    pub(super) fn errors(&self, value: &Value, path: &str) -> Vec<String> {
        let mut errors = Vec::new();
        self.check(value, path, &mut errors);
        errors.truncate(MAX_ERRORS);
        errors
    }

    fn check(&self, value: &Value, path: &str, errors: &mut Vec<String>) {
        let wanted = match (*self, value) {
            (Self::OrNull(_), Value::Null) => return,
            (Self::OrNull(shape), _) => return shape.check(value, path, errors),
            (Self::Text(min, max), Value::String(text))
                if (min..=max).contains(&text.chars().count()) =>
            {
                return;
            }
            (Self::Text(min, max), _) => format!("a string of {min} to {max} characters"),
            (Self::Whole(min, max), _)
                if value.as_u64().is_some_and(|n| (min..=max).contains(&n)) =>
            {
                return;
            }
            (Self::Whole(min, max), _) => format!("a whole number from {min} to {max}"),
            (Self::Outcome, Value::String(word)) if Outcome::from_word(word).is_some() => return,
            (Self::Outcome, _) => one_of(Outcome::ALL),
            (Self::OneOf(words), Value::String(word)) if words.contains(&word.as_str()) => return,
            (Self::OneOf(words), _) => format!("one of {}", words.join(", ")),
            (Self::List(shape, min, max), Value::Array(items))
                if (min..=max).contains(&items.len()) =>
            {
                for (index, item) in items.iter().enumerate() {
                    shape.check(item, &format!("{path}[{index}]"), errors);
                }
                return;
            }
            (Self::List(_, min, max), _) => format!("a list of {min} to {max} items"),
            (Self::Object(fields), Value::Object(object)) => {
                let mut known = Vec::new();
                check_fields(fields, value, path, &mut known, errors);
                // Sorted here, because a feature of `serde_json` changes the order of its maps.
                let mut unknown: Vec<_> =
                    object.keys().filter(|key| !known.contains(&key.as_str())).collect();
                unknown.sort();
                errors.extend(
                    unknown.iter().map(|key| format!("{path}.{} is not allowed", head(key, 40))),
                );
                return;
            }
            (Self::Object(_), _) => "an object".into(),
        };
        errors.push(format!("{path} must be {wanted}"));
    }
}

pub(crate) fn one_of(outcomes: &[Outcome]) -> String {
    format!("one of {}", Vec::from_iter(outcomes.iter().map(|it| it.as_str())).join(", "))
}

fn check_fields(
    fields: &[Field],
    object: &Value,
    path: &str,
    known: &mut Vec<&'static str>,
    errors: &mut Vec<String>,
) {
    for field in fields {
        let (key, shape, required) = match *field {
            Field::Required(key, shape) => (key, shape, true),
            Field::Optional(key, shape) => (key, shape, false),
            Field::All(fields) => {
                check_fields(fields, object, path, known, errors);
                continue;
            }
        };
        known.push(key);
        match object.get(key) {
            None | Some(Value::Null) if !required => {}
            None => errors.push(format!("{path}.{key} is missing")),
            Some(value) => shape.check(value, &format!("{path}.{key}"), errors),
        }
    }
}
