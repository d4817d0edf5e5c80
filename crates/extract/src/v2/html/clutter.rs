//! Menus, share bars and cookie notices. A name alone is seldom enough, since a restaurant has a
//! menu too: the element must also hold what its kind holds.

use super::names::{Name, has_class, has_token, opening_words};
use super::survey::{Count, Measured};
use crate::v1::html::attribute;

/// Of MediaWiki, of documentation tools, and of text meant only for screen readers.
const KNOWN_CLASSES: &[&str] = &[
    "catlinks",
    "editsection",
    "footnote-back",
    "footnote-backref",
    "hash-link",
    "headerlink",
    "Inline-Template",
    "interlanguage-link",
    "mw-cite-backlink",
    "mw-editsection",
    "mw-jump-link",
    "mw-portlet",
    "reversefootnote",
    "screen-reader-text",
    "skip-link",
    "sr-only",
    "visually-hidden",
    "visuallyhidden",
];
const KNOWN_IDS: &[&str] = &["jump-to-nav", "mw-navigation", "p-lang", "p-lang-btn"];
const MENUS: &[&str] = &[
    "breadcrumb",
    "breadcrumbs",
    "dropdown",
    "footer",
    "languages",
    "masthead",
    "menu",
    "menubar",
    "nav",
    "navbar",
    "navigation",
    "pager",
    "pagination",
    "sidebar",
    "skip",
    "submenu",
    "subnav",
    "toc",
    "toolbar",
    "topnav",
];
const SHARING: &[&str] =
    &["addthis", "addtoany", "share", "sharebar", "sharedaddy", "sharethis", "sharing", "social"];
const COOKIES: &[&str] = &["cc", "cmp", "consent", "didomi", "gdpr", "onetrust", "privacy"];

/// Whether it is something that its makers' own name for it gives away.
pub(super) fn is_known(it: &Measured) -> bool {
    let element = it.node.value();
    let is_control = || {
        let text = opening_words(it.node);
        let is_bracketed = text.starts_with('[') && text.trim_matches(['[', ']', ' ']) == "edit";
        is_bracketed
            || matches!(&*text, "edit this page" | "edit on github" | "back to top")
            || attribute(element, "href").is_some_and(|it| it.starts_with('#'))
                && ["skip to ", "continue reading"].iter().any(|it| text.starts_with(it))
    };
    // A cell keeps its place, or those after it would move under other headers.
    !matches!(element.name(), "td" | "th")
        && (has_class(element, KNOWN_CLASSES)
            || has_token(element, "id", KNOWN_IDS)
            || has_token(element, "role", &["doc-backlink", "doc-noteref"])
            || element.name() == "a" && it.inside[Count::Text] < 30 && is_control())
}

pub(super) fn is_furniture(it: &Measured, names: &[Name]) -> bool {
    let element = it.node.value();
    let (text, linked) = (it.inside[Count::Text], it.inside[Count::Linked]);
    let is_named = |words: &[&str]| names.iter().any(|name| name.has(words));
    let is_container = !it.within.heading && !matches!(element.name(), "tr" | "dt" | "dd");
    let is_menu = is_named(MENUS) || has_token(element, "role", &["menu", "menubar", "toolbar"]);
    let is_sharing = is_named(SHARING) && !is_named(&["price", "prices", "embed", "security"]);
    // A label such as "Share this" may stand beside the links, but not a sentence.
    let is_links = linked > 0 && text - linked <= 20 + linked / 10 && text - linked <= 80;
    is_container
        && (is_links && (is_sharing || is_menu && linked * 2 > text)
            || has_class(element, &["navbox"]) && linked * 4 > text * 3
            || it.within.margin && is_link_list(it)
            || is_cookie_notice(it, names))
}

pub(super) fn is_link_list(it: &Measured) -> bool {
    matches!(it.node.value().name(), "ul" | "ol" | "menu")
        && it.inside[Count::Titles] == 0
        && it.inside[Count::Linked] * 10 > it.inside[Count::Text] * 9
}

fn is_cookie_notice(it: &Measured, names: &[Name]) -> bool {
    let (element, inside) = (it.node.value(), &it.inside);
    let says_cookie = |name: &Name| name.words().any(|it| it.contains("cookie"));
    let is_named = names.iter().any(|name| says_cookie(name) || name.has(COOKIES))
        || attribute(element, "role").is_some_and(|it| it.ends_with("dialog"));
    let is_banner = names.iter().any(|name| {
        says_cookie(name) && name.has(&["banner", "bar", "consent", "notice", "popup"])
    });
    // The text of a policy has the same names and words, but is the page's subject.
    let has_buttons = inside[Count::Buttons] > 0;
    let limit = match (is_named, has_buttons) {
        (true, true) => 3000,
        (true, false) if is_banner || !it.within.article && inside[Count::Headings] == 0 => 500,
        (false, true) if !it.within.article && inside[Count::Paragraphs] <= 1 => 400,
        _ => 0,
    };
    inside[Count::Text] < limit
        && inside[Count::Cookies] > 0
        && (inside[Count::Consents] > 0 || is_banner)
}

/// `text` is in lower case.
pub(super) fn asks_consent(text: &str) -> bool {
    let words = [
        "accept",
        "acept",
        "agree",
        "akzept",
        "consent",
        "gebruikt cookies",
        "use cookies",
        "uses cookies",
        "use of cookies",
        "utilis",
        "utiliz",
        "verwende",
    ];
    words.iter().any(|it| text.contains(it))
}
