//! The title and the date that a document gives itself.

use super::file::{self, File};
use super::layout::{Part, Role};
use super::letters::{is_letter, is_section_number};
use crate::v2::date;

/// A date that stands alone is the document's only near its top.
const MAX_FRONT_PARTS: usize = 10;
const LABELS: [&str; 10] = [
    "date of publication",
    "publication date",
    "published online",
    "published on",
    "published",
    "date of issue",
    "issued on",
    "issued",
    "release date",
    "first published",
];

/// None where the program that wrote the file filled in a file's name or a stand-in.
pub(super) fn stored_title(file: &File) -> Option<String> {
    let title = file::text(&file.get(&file.get(file.document.trailer(), "Info"), "Title"))?;
    let plain = title.trim_ascii().to_ascii_lowercase();
    let is_extension =
        |it: &str| (3..=4).contains(&it.len()) && it.bytes().all(|it| it.is_ascii_lowercase());
    let is_file_name = plain.rsplit_once('.').is_some_and(|it| is_extension(it.1))
        || plain.contains('\\')
        || plain.contains(['_', '-']) && !plain.contains(' ');
    let is_stand_in =
        ["untitled", "(anonymous)", "microsoft word", "powerpoint presentation", "about:blank"]
            .iter()
            .any(|it| plain.starts_with(it))
            || matches!(
                plain.trim_end_matches(|it: char| it.is_ascii_digit() || it == ' '),
                "document" | "slide" | "title" | "book"
            );
    (plain.contains(is_letter) && !is_file_name && !is_stand_in).then_some(title)
}

/// The largest heading above the first page's text.
pub(super) fn shown_title(parts: &[Part]) -> Option<&str> {
    let top = front(parts)
        .filter(|it| it.role != Role::Note)
        .take(MAX_FRONT_PARTS)
        .take_while(|it| it.table.is_none() && it.text.len() < 400);
    let is_title = |it: &&Part| {
        it.role == Role::Heading
            && !it.text.ends_with(':')
            && !it.text.to_ascii_lowercase().ends_with("contents")
            && !it.text.split(' ').next().is_some_and(is_section_number)
    };
    let headings = top.filter(is_title);
    headings.min_by(|one, other| other.size.total_cmp(&one.size)).map(|it| &*it.text)
}

/// A day that the first page says it was published on, or else the one day that stands alone at
/// its top. The file's own stamps say only when it was saved.
pub(super) fn stated_date(parts: &[Part]) -> Option<String> {
    let texts = || front(parts).map(|it| it.text.to_ascii_lowercase());
    let labelled = texts().find_map(|text| {
        let mut clauses = text.split([';', '|', '/', '·']).chain([&*text]).map(str::trim_ascii);
        clauses.find_map(|clause| LABELS.iter().find_map(|it| only_day(clause.strip_prefix(it)?)))
    });
    let mut alone = texts().take(MAX_FRONT_PARTS).filter_map(|text| {
        only_day(["dated", "date"].iter().find_map(|it| text.strip_prefix(it)).unwrap_or(&text))
    });
    labelled.or_else(|| alone.next().filter(|first| alone.all(|it| it == *first)))
}

fn front(parts: &[Part]) -> impl Iterator<Item = &Part> {
    parts.iter().take_while(|it| it.page == parts[0].page)
}

/// The day, if `text` says nothing else.
fn only_day(text: &str) -> Option<String> {
    let text = text.trim_matches([':', ' ', '.']);
    let text = text.split_once("day, ").filter(|it| it.0.len() < 7).map_or(text, |it| it.1);
    let words = text.split([' ', '-', '/', '.', ',']).filter(|it| !it.is_empty());
    date::day(text).filter(|_| words.count() == 3)
}
