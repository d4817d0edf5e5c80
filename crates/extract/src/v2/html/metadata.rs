//! The title and the date of publication that a page states.

use html5ever::ns;
use scraper::node::Element;
use serde_json::Value;

use super::names::{has_class, has_token, opening_words};
use super::survey::{Role, Survey};
use super::tree::ElementRef;
use crate::Kind;
use crate::v1::html::attribute;
use crate::v2::{Builder, date};

/// The names of `meta` elements, in lower case and without punctuation.
const PUBLISHED: &[&str] = &[
    "articlepublicationdate",
    "articlepublished",
    "articlepublishedtime",
    "citationdate",
    "citationpublicationdate",
    "datepublished",
    "dcdateissued",
    "dctermsissued",
    "ogarticlepublishedtime",
    "ogpublishedtime",
    "parselypubdate",
    "pubdate",
    "publicationdate",
    "publishdate",
    "publishedat",
    "publisheddate",
    "publishedtime",
];
const DATED: &[&str] = &["date", "dcdate", "dctermsdate", "pdate", "sailthrudate"];
const MAX_JSON_BYTES: usize = 256 << 10;

/// The surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Meta,
    LinkedData,
    Markup,
    AnyDate,
}

pub(super) fn read(root: ElementRef, survey: &Survey, out: &mut Builder) {
    // A stray tag ends the head early, and leaves the title in the body.
    let mut elements = root.descendants().filter_map(|it| it.as_element());
    let title = elements.find(|it| it.value().name() == "title" && it.value().name.ns == ns!(html));
    out.set_title(title.and_then(|it| it.children().next()?.as_text()).unwrap_or_default());
    let mut best: Option<(Source, String)> = None;
    let mut is_wiki = false;
    let mut open = vec![root.child_elements()];
    while let Some(children) = open.last_mut() {
        let Some(node) = children.next() else {
            open.pop();
            continue;
        };
        let element = node.value();
        // Comments and teasers have dates of their own.
        if survey.role(node.id()) == Some(Role::LeftOut)
            || matches!(element.name(), "aside" | "nav")
        {
            continue;
        }
        if attribute(element, "property") == Some("og:title") {
            out.set_title(attribute(element, "content").unwrap_or_default());
        }
        // A wiki states the day that its page was begun.
        is_wiki |= element.name() == "body" && has_class(element, &["mediawiki"]);
        if let Some(found) = stated_day(node)
            && best.as_ref().is_none_or(|best| found.0 < best.0)
        {
            best = Some(found);
        }
        open.push(node.child_elements());
    }
    out.set_published(&best.filter(|_| !is_wiki).map(|it| it.1).unwrap_or_default());
}

fn stated_day(node: ElementRef) -> Option<(Source, String)> {
    let element = node.value();
    let is_marked = has_token(element, "itemprop", &["datePublished"])
        || matches!(element.name(), "time" | "abbr")
            && (attribute(element, "pubdate").is_some()
                || has_class(element, &["published", "dt-published"]));
    match element.name() {
        _ if is_marked => Some((Source::Markup, day_of(node)?)),
        "meta" => Some((meta_source(element)?, date::day(attribute(element, "content")?)?)),
        "script" if attribute(element, "type") == Some("application/ld+json") => {
            let json = node.children().next()?.as_text().filter(|it| it.len() <= MAX_JSON_BYTES)?;
            // Pages often wrap it in CDATA, and leave line breaks in its strings.
            let json = json.replace("<![CDATA[", "").replace(['\n', '\r', '\t'], " ");
            let json = &json[json.find(['{', '['])?..];
            let value = serde_json::Deserializer::from_str(json).into_iter().next()?.ok()?;
            Some((Source::LinkedData, linked_day(&value)?))
        }
        _ => None,
    }
}

fn meta_source(element: &Element) -> Option<Source> {
    let names = ["property", "name"].into_iter().filter_map(|it| attribute(element, it));
    let names = names.map(|it| it.replace(['.', ':', '_', '-'], "").to_ascii_lowercase());
    let source = |name: String| match PUBLISHED.contains(&&*name) {
        true => Some(Source::Meta),
        false => DATED.contains(&&*name).then_some(Source::AnyDate),
    };
    names.filter_map(source).min()
}

/// The parser bounds the depth of `value`.
fn linked_day(value: &Value) -> Option<String> {
    if let Value::Array(items) = value {
        return items.iter().find_map(linked_day);
    }
    // These are what a page is about or holds, and not the page.
    let others = ["Book", "Comment", "ImageObject", "Movie", "Product", "WebSite"];
    let is_other = value["@type"].as_str().is_some_and(|it| others.contains(&it));
    let own = value["datePublished"].as_str().filter(|_| !is_other).and_then(date::day);
    own.or_else(|| ["@graph", "mainEntity"].iter().find_map(|key| linked_day(value.get(key)?)))
}

fn day_of(node: ElementRef) -> Option<String> {
    let mut values =
        ["datetime", "content", "title"].into_iter().filter_map(|it| attribute(node.value(), it));
    values.find_map(date::day).or_else(|| date::day(&opening_words(node)))
}

/// The day of a `time` element, unless it is marked as that of something else.
pub(super) fn dateline_day(time: ElementRef) -> Option<String> {
    let is_other = |element: &Element| {
        let names = ["class", "itemprop"].into_iter().filter_map(|it| attribute(element, it));
        let words = ["updated", "modified", "created", "event", "start", "enddate"];
        names
            .map(|it| it[..it.floor_char_boundary(200)].to_ascii_lowercase())
            .any(|name| words.iter().any(|it| name.contains(it)))
    };
    let elements = || time.ancestors().take(12).map(|it| it.value());
    let is_aside = elements().any(|it| it.name() == "aside");
    day_of(time)
        .filter(|_| !is_aside && !is_other(time.value()) && !elements().take(1).any(is_other))
}

/// Whether a block with a date at `offset` gives the page's date, and is no sentence about a day.
pub(super) fn is_dateline(block: &str, offset: usize, kind: Kind, bytes_above: usize) -> bool {
    let before = block.get(..offset).unwrap_or(block).trim_ascii().to_ascii_lowercase();
    let is_announced = ["published", "posted"].iter().any(|it| before.contains(it));
    let is_bare = before.is_empty() && block.len() < 60 && !block.trim_ascii_end().ends_with('.');
    let is_byline = before.starts_with("by ") || before.ends_with(['|', '·', '•']);
    block.len() < 160
        && !["updated", "modified", "edited", "revised"].iter().any(|it| before.contains(it))
        && (is_announced && before.len() < 60 && !before.contains(" was ")
            || (is_bare || is_byline)
                && kind == Kind::Paragraph
                && bytes_above < date::MAX_BYTES_ABOVE)
}
