//! Markdown is rendered and read as HTML, so that the HTML it embeds hides nothing either.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::html::{self, Origin};
use super::text::ticks;
use super::{Builder, date};
use crate::{Error, Kind};

/// The parser makes a node or two for each mark, and has no limit of its own.
const MAX_MARKS: usize = 2_500_000;
const MAX_PAGE_BYTES: usize = 64 << 20;

pub(super) fn read(source: &str, out: &mut Builder) -> Result<(), Error> {
    let (matter, body) = split_front_matter(source).unwrap_or(("", source));
    let keys = ["published", "publishdate", "pubdate", "published_at", "date"];
    if let Some(day) = keys.iter().find_map(|key| date::day(&field(matter, key)?)) {
        out.set_published(&day);
    }
    let page = render(body)?;
    if let Some(title) = field(matter, "title") {
        out.set_title(&title);
        // A site shows it above the text.
        if !page.starts_with("<h1") {
            out.push(Kind::Heading(1), &title)?;
        }
    }
    html::read_from(Origin::Markdown, &page, out)
}

fn render(source: &str) -> Result<String, Error> {
    if source.bytes().filter(|it| b"\n\r*_~`[]<>|&\\-+!".contains(it)).count() > MAX_MARKS {
        return Err(Error::TooComplex("more than 2.5 million lines and marks"));
    }
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_GFM;
    let events = Parser::new_ext(source, options).map(|event| match event {
        // Of an address, all that matters is whether it leads to a place on a page.
        Event::Start(Tag::Link { dest_url, .. }) => {
            Event::InlineHtml(if dest_url.contains('#') { "<a href=#>" } else { "<a href>" }.into())
        }
        Event::FootnoteReference(_) => Event::InlineHtml("<a role=doc-noteref></a>".into()),
        Event::Start(Tag::FootnoteDefinition(_)) => Event::Html("<div role=doc-footnote>".into()),
        Event::End(TagEnd::FootnoteDefinition) => Event::Html("</div>".into()),
        Event::TaskListMarker(is_done) => {
            Event::Text(if is_done { ticks::TICKED } else { ticks::EMPTY }.into())
        }
        // Alignment would be an attribute on every cell.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        other => other,
    });
    let mut page = Page(String::new());
    match pulldown_cmark::html::write_html_fmt(&mut page, events) {
        Ok(()) => Ok(page.0),
        Err(_) => Err(Error::TooComplex("more than 64 MiB once rendered")),
    }
}

struct Page(String);

impl std::fmt::Write for Page {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_PAGE_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

/// The YAML or TOML that a file starts with, and the rest. Prose between two rules is neither.
fn split_front_matter(source: &str) -> Option<(&str, &str)> {
    let (fence, rest) = source.trim_ascii_start().split_once('\n')?;
    let fence = Some(fence.trim_ascii_end()).filter(|it| matches!(*it, "---" | "+++"))?;
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if [fence, "..."].contains(&line.trim_ascii_end()) {
            let matter = &rest[..length];
            let first =
                matter.lines().find(|it| !it.trim_ascii().is_empty() && !it.starts_with('#'));
            let has_fields = fence == "+++" || first.and_then(split_field).is_some();
            return has_fields.then(|| (matter, &rest[length + line.len()..]));
        }
        length += line.len();
    }
    None
}

fn split_field(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once([':', '='])?;
    let key = key.trim_ascii_end().trim_matches('"');
    (!key.is_empty() && !key.contains([' ', '\t'])).then_some((key, value.trim_ascii()))
}

/// The text of a field at the top level.
fn field(matter: &str, wanted: &str) -> Option<String> {
    let mut lines = matter.lines().take_while(|it| !it.starts_with('['));
    let (_, value) =
        lines.by_ref().filter_map(split_field).find(|it| it.0.eq_ignore_ascii_case(wanted))?;
    let mut value = if matches!(value, ">" | ">-" | "|" | "|-") { "" } else { value }.to_owned();
    // Only YAML goes on in indented lines, and there a line with a key starts a map.
    for line in lines.map_while(|it| it.strip_prefix(' ')).map(str::trim_ascii) {
        if split_field(line).is_some() {
            break;
        }
        value.extend([" ", line]);
    }
    let value = value.trim_ascii();
    let quoted = |mark| Some(value.strip_prefix(mark)?.rsplit_once(mark)?.0.trim_matches(mark));
    let text = if value.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(value).into_iter::<String>();
        let parsed = strings.next()?.ok().filter(|it| !it.is_empty());
        parsed.or_else(|| quoted('"').map(Into::into))?
    } else if let Some(text) = quoted('\'') {
        text.replace("''", "'")
    } else {
        value.split(" #").next()?.to_owned()
    };
    (!text.is_empty()).then_some(text)
}
