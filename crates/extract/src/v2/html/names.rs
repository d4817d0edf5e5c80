//! What an element's names say that it is.

use scraper::node::Element;

use super::tree::ElementRef;
use crate::v1::html::attribute;

const MAX_NAMES: usize = 40;

pub(super) fn has_class(element: &Element, wanted: &[&str]) -> bool {
    has_token(element, "class", wanted)
}

pub(super) fn has_token(element: &Element, name: &str, wanted: &[&str]) -> bool {
    attribute(element, name)
        .is_some_and(|it| it.split_ascii_whitespace().any(|it| wanted.contains(&it)))
}

/// A class, an id or the name of a custom element, as words in lower case.
pub(super) struct Name {
    words: String,
    pub(super) is_id: bool,
}

impl Name {
    pub(super) fn all_of(element: &Element) -> Vec<Self> {
        let classes = attribute(element, "class").unwrap_or_default().split_ascii_whitespace();
        let custom = Some(element.name()).filter(|it| it.contains('-'));
        let id = attribute(element, "id").map(|it| Self::new(it, true));
        classes.take(MAX_NAMES).chain(custom).map(|it| Self::new(it, false)).chain(id).collect()
    }

    /// `commentList`, `comment-list` and `comment__list` are the same.
    fn new(name: &str, is_id: bool) -> Self {
        let (mut words, mut last) = (String::new(), ' ');
        for character in name.chars().take(100) {
            if last.is_ascii_lowercase()
                && (character.is_ascii_uppercase() || character.is_ascii_digit())
            {
                words.push(' ');
            }
            words.push(if character.is_ascii_punctuation() {
                ' '
            } else {
                character.to_ascii_lowercase()
            });
            last = character;
        }
        Self { words, is_id }
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.words.split_ascii_whitespace()
    }

    pub(super) fn has(&self, wanted: &[&str]) -> bool {
        self.words().any(|it| wanted.contains(&it))
    }
}

pub(super) fn heading_level(element: &Element) -> Option<u8> {
    match element.name().as_bytes() {
        [b'h', level @ b'1'..=b'6'] => Some(level - b'0'),
        _ if attribute(element, "role") == Some("heading") => {
            let level = attribute(element, "aria-level").and_then(|it| it.parse().ok());
            Some(level.unwrap_or(2).clamp(1, 6))
        }
        _ => None,
    }
}

/// The start of an element's text, in lower case, at a cost that does not grow with the element.
pub(super) fn opening_words(node: ElementRef) -> String {
    let texts = node.descendants().take(24).filter_map(|it| it.as_text());
    let text = crate::canonical::title(texts.map(|it| &it[..it.floor_char_boundary(300)]));
    text.unwrap_or_default().to_ascii_lowercase()
}
