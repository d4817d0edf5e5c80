//! The only way to standard output and standard error.
//!
//! Most of what is printed comes from users, pages and models. Each call is one line whatever its
//! text holds, so that no text can send an escape code or pass for a line of ours.

use std::{
    fmt::Write as _,
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering},
};

use console::{Style, Term};
use serde::Serialize;

const MAX_WIDTH: usize = 110;
const MIN_WIDTH: usize = 40;

static WRITE_FAILED: AtomicBool = AtomicBool::new(false);

/// A line on standard output. A long one wraps under its own indentation.
macro_rules! say {
    () => { $crate::cli::terminal::raw("") };
    ($tone:ident: $($text:tt)+) => {
        $crate::cli::terminal::line($crate::cli::terminal::Tone::$tone, &format!($($text)+))
    };
    ($($text:tt)+) => { say!(Plain: $($text)+) };
}

/// A line on standard error.
macro_rules! note {
    ($($text:tt)+) => { $crate::cli::terminal::note(&format!($($text)+)) };
}

#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Plain,
    Heading,
    Faint,
    Good,
    Bad,
    Doubtful,
}

pub(crate) fn line(tone: Tone, text: &str) {
    let style = match tone {
        Tone::Plain => Style::new(),
        Tone::Heading => Style::new().bold(),
        Tone::Faint => Style::new().dim(),
        Tone::Good => Style::new().bold().green(),
        Tone::Bad => Style::new().bold().red(),
        Tone::Doubtful => Style::new().bold().yellow(),
    };
    let text = inert(text);
    let indent = " ".repeat(text.len() - text.trim_start_matches(' ').len());
    // A pipe gets whole lines, for the sake of grep.
    let options = wrapping(width().unwrap_or(usize::MAX)).break_words(false);
    for row in textwrap::wrap(&text, options.subsequent_indent(&indent)) {
        write(&style.apply_to(row).to_string());
    }
}

/// The rows that `text` fills on this terminal, or in a pipe on one of 80 columns.
pub(crate) fn rows(text: &str) -> usize {
    let (text, columns) = (inert(text), width().unwrap_or(80));
    let indent = " ".repeat(text.len() - text.trim_start_matches(' ').len());
    let rows =
        textwrap::wrap(&text, wrapping(columns).break_words(false).subsequent_indent(&indent));
    rows.iter().map(|row| console::measure_text_width(row).div_ceil(columns).max(1)).sum()
}

/// A line that is never wrapped or styled, since it is there to be copied.
pub(crate) fn raw(text: &str) {
    write(&inert(text));
}

/// Two texts side by side.
pub(crate) fn columns(left: &str, right: &str) {
    let half = (width().unwrap_or(MAX_WIDTH) - 5) / 2;
    let (left, right) = (inert(left), inert(right));
    let [left, right] = [&left, &right].map(|text| textwrap::wrap(text, wrapping(half)));
    for row in 0..left.len().max(right.len()) {
        let [left, right] = [&left, &right].map(|rows| rows.get(row).map_or("", AsRef::as_ref));
        let left = console::pad_str(left, half, console::Alignment::Left, None);
        write(format!("  {left} | {right}").trim_end());
    }
}

pub(crate) fn note(text: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(io::stderr(), "{}", inert(text));
}

/// One JSON object. It reads back the same, but is as safe on a terminal as any other line.
pub(crate) fn json(value: &impl Serialize) {
    let text = serde_json::to_string(value).expect("reports have only string keys");
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) {
            write!(escaped, "\\u{:04x}", character as u32).expect("a string takes any write");
        } else {
            escaped.push(character);
        }
    }
    write(&escaped);
}

/// `text` on one line, with nothing in it that a terminal would act on.
pub(crate) fn inert(text: &str) -> String {
    let disarm = |character: char| match character {
        _ if !is_active(character) => character,
        _ if character.is_whitespace() => ' ',
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(disarm).collect()
}

pub(crate) fn has_failed() -> bool {
    WRITE_FAILED.load(Ordering::Relaxed)
}

/// Controls, line separators, and the marks that reorder text.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

fn width() -> Option<usize> {
    let (_, columns) = Term::stdout().size_checked()?;
    Some(usize::from(columns).clamp(MIN_WIDTH, MAX_WIDTH))
}

/// A reader that has seen enough, such as `head`, is no failure. A full disk is.
fn write(row: &str) {
    if let Err(error) = writeln!(io::stdout(), "{row}")
        && error.kind() != io::ErrorKind::BrokenPipe
        && !WRITE_FAILED.swap(true, Ordering::Relaxed)
    {
        note(&format!("error: cannot write the output: {error}"));
    }
}
