//! Cuts a block of a draft into whole sentences.

use std::ops::Range;

use crate::{
    lexicon::{PRONOUNS, lists},
    words::Word,
};

lists! {
    /// A sentence never ends with one of these.
    LEADING = "mr mrs ms dr prof st mt gen gov sen rep rev capt col lt sgt fig figs vol vs v approx
        e.g i.e cf pp ca";
    /// Before a figure, nor with these.
    COUNTING = "no nos art sec ch p jan feb mar apr jun jul aug sep sept oct nov dec";
    /// With these it ends only if the next word plainly starts another.
    TRAILING = "inc corp co ltd jr sr bros etc al";
}

pub(crate) const BULLETS: [char; 6] = ['•', '▪', '◦', '●', '■', '–'];

/// The byte range of each sentence. In an item of a list, a line ends only where it was wrapped.
pub(crate) fn split(block: &str, is_item: bool) -> Vec<Range<usize>> {
    let mut pieces = block.split_inclusive(char::is_whitespace).peekable();
    let (mut sentences, mut start, mut at) = (Vec::new(), None, 0);
    while let Some(piece) = pieces.next() {
        let (word, next) = (piece.trim_end(), pieces.peek().map_or("", |next| next.trim_end()));
        // These scripts have no spaces.
        for (offset, mark) in word.match_indices(['。', '！', '？']) {
            let end = at + offset + mark.len();
            sentences.push(start.unwrap_or(at)..end);
            start = Some(end);
        }
        let (first, end) = (*start.get_or_insert(at), at + word.len());
        // Or a day, as in the German "am 3. Mai".
        let is_day =
            word.len() < 4 && [" am ", " vom ", " zum "].iter().any(|it| block[..at].ends_with(it));
        let is_marker =
            (first == at || is_day) && word.len() < 5 && word.starts_with(char::is_numeric);
        // A typed bullet's text runs on to the next bullet.
        let is_wrapped = is_item
            || block[first..].starts_with(BULLETS) && !next.starts_with(BULLETS)
            || next.starts_with(char::is_lowercase);
        let ends_line = piece.ends_with('\n') && !is_wrapped;
        if pieces.peek().is_none() || ends_line || !is_marker && ends_sentence(word, next) {
            sentences.push(first..end);
            start = None;
        }
        at += piece.len();
    }
    sentences.retain(|range| !range.is_empty());
    sentences
}

fn ends_sentence(text: &str, next: &str) -> bool {
    // A note's mark follows the full stop.
    let text = text.split_once('[').filter(|_| text.ends_with(']')).map_or(text, |it| it.0);
    let text = text.trim_end_matches(['"', '\'', '”', '’', ')']);
    if !text.ends_with(['.', '!', '?']) {
        return false;
    }
    let (word, following) = (Word::new(text), Word::new(next));
    let is_initials =
        word.key.split('.').all(|it| it.len() == 1 && it.starts_with(char::is_alphabetic));
    if following.bare().chars().all(|it| !it.is_uppercase())
        && following.bare().starts_with(char::is_lowercase)
    {
        false
    } else if !text.ends_with('.') {
        true
    } else if word.is(&LEADING) || word.is(&COUNTING) && following.is_figure() {
        false
    } else if is_initials || word.is(&TRAILING) {
        let opens = following.is(&PRONOUNS) || following.is_function_word() && !next.ends_with('.');
        opens && following.is_capitalised() && !next.starts_with('(')
    } else {
        true
    }
}
