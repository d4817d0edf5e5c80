//! Readers' comments, which are not the word of the site that shows them.
//!
//! Newspapers also file opinion under "comment", and manuals have chapters on comments. So what
//! holds the page's title always stays, and a weak name needs other evidence.

use super::Origin;
use super::names::{Name, has_token, heading_level};
use super::survey::{Count, Measured, Tally, Within};
use super::tree::NodeId;
use crate::v1::html::attribute;

const PLURALS: &[&str] = &[
    "comentarios",
    "commentaires",
    "commenti",
    "commentlist",
    "comments",
    "kommentare",
    "reacties",
];
const SERVICES: &[&str] =
    &["commento", "disqus", "dsq", "fyre", "giscus", "isso", "livefyre", "utterances", "wpdiscuz"];
const GROUPS: &[&str] = &["area", "form", "list", "reader", "respond", "stream", "thread", "user"];
/// Words that add nothing to a name.
const FILLERS: &[&str] = &[
    "all",
    "article",
    "block",
    "blog",
    "body",
    "box",
    "container",
    "content",
    "div",
    "entry",
    "fb",
    "holder",
    "inner",
    "item",
    "js",
    "li",
    "module",
    "page",
    "panel",
    "post",
    "readers",
    "section",
    "story",
    "text",
    "widget",
    "wp",
    "wrap",
    "wrapper",
];
/// Words that make a name a statement about an article, as in `has-comments`.
const STATES: &[&str] = &[
    "allow", "and", "category", "closed", "disabled", "enabled", "has", "no", "open", "tag",
    "tone", "type", "with",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    None,
    /// As `editor-comments` and `replies`.
    Weak,
    /// As `comment`.
    Single,
    /// As `comment-list`.
    Strong,
}

fn strength(name: &Name) -> Strength {
    let is_number = |word: &str| word.starts_with(|it: char| it.is_ascii_digit());
    let is_plain = |word: &str| {
        word == "comment"
            || word.len() == 1
            || is_number(word)
            || [PLURALS, GROUPS, FILLERS].iter().any(|it| it.contains(&word))
    };
    if name.has(&["replies", "reply"])
        && !name.has(STATES)
        && !name.has(PLURALS)
        && !name.has(&["comment"])
    {
        Strength::Weak
    } else if !(name.has(PLURALS) || name.has(SERVICES) || name.has(&["comment"]))
        || name.has(STATES)
    {
        Strength::None
    } else if name.has(SERVICES) {
        Strength::Strong
    } else if !name.words().all(is_plain) {
        Strength::Weak
    } else if name.has(PLURALS) || name.has(GROUPS) || name.words().any(is_number) {
        Strength::Strong
    } else {
        Strength::Single
    }
}

pub(super) fn is_readers(it: &Measured, names: &[Name]) -> bool {
    let element = it.node.value();
    let kind = attribute(element, "itemtype").and_then(|it| it.trim_ascii().rsplit('/').next());
    if matches!(kind, Some("Comment" | "UserComments"))
        || has_token(element, "itemprop", &["comment"])
    {
        return true;
    }
    let has_signs = it.inside[Count::ReaderSigns] > 0;
    // Manuals make a section's id out of its heading, which is judged as a heading.
    let is_slug = |name: &Name| name.is_id && it.inside[Count::CommentHeadings] > 0 && !has_signs;
    let strongest = names.iter().filter(|it| !is_slug(it)).map(strength).max();
    let (before, size) = (it.before[Count::Prose], it.inside[Count::Prose]);
    // Comments follow what they are about, and one of them is seldom much longer than that.
    let could_be_article = before == 0
        || size > before && it.inside[Count::Headings] > 0
        || size > 2 * before && size > 150;
    let is_repeated = || {
        let before =
            it.node.previous_siblings().take(4).find_map(|it| Some(it.as_element()?.value()));
        let after = it.node.next_siblings().take(4).find_map(|it| Some(it.as_element()?.value()));
        let class = attribute(element, "class");
        before.into_iter().chain(after).any(|it| class.is_some() && attribute(it, "class") == class)
    };
    let is_cell = || {
        let parent = it.node.parent().map(|it| it.value());
        parent.is_some_and(|parent| parent.name() == "td") && it.before[Count::HeaderCells] > 0
    };
    match strongest.unwrap_or(Strength::None) {
        Strength::None => false,
        _ if heading_level(element).is_some() || is_cell() => false,
        Strength::Strong => before > 0 || it.before[Count::Headings] > 0 || has_signs,
        Strength::Single if element.name() != "p" => {
            !could_be_article || before > 0 && is_repeated() || has_signs && size < 150
        }
        _ => has_signs && (!could_be_article || before > 0 && it.inside[Count::ReaderSigns] > 2),
    }
}

/// `text` is a whole run of text, in lower case.
pub(super) fn is_sign_of_reader(text: &str) -> bool {
    text.len() < 60
        && (matches!(text, "reply" | "post comment" | "leave a reply" | "log in to reply")
            || ["says:", "wrote:", " ago"].iter().any(|it| text.ends_with(it)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heading {
    /// As "Reader comments" or "Leave a reply".
    Readers,
    /// "Comments", perhaps with a number.
    Bare,
    Other,
}

impl Heading {
    /// `text` is in lower case.
    pub(super) fn of(text: &str) -> Self {
        let is_noise = |it: char| it.is_ascii_digit() || " ():,¶#".contains(it);
        let is_counted =
            text.starts_with(|it: char| it.is_ascii_digit()) || text.starts_with("one ");
        let words = text.trim_start_matches("one ").trim_matches(is_noise).replace(['\'', '’'], "");
        let (first, rest) = words.split_once(' ').unwrap_or((&words, ""));
        let is_about = ["on “", "to “", "on \"", "to \""].iter().any(|it| rest.starts_with(it));
        match (first.trim_end_matches('s'), rest) {
            ("reader" | "user" | "your" | "visitor" | "top" | "recent" | "latest", "comments")
            | ("leave" | "add" | "post", "a comment" | "a reply" | "your comment")
            | ("join", "the discussion" | "the conversation") => Self::Readers,
            ("comment" | "thought" | "response" | "replie" | "reply", _)
                if is_counted && is_about =>
            {
                Self::Readers
            }
            ("comment" | "response" | "replie", "") if is_counted => Self::Bare,
            _ if PLURALS.contains(&&*words) => Self::Bare,
            _ => Self::Other,
        }
    }
}

/// The parts of a page that are headed as comments. Each ends at the next heading of its rank, or
/// with the element that holds it.
#[derive(Default)]
pub(super) struct Sections {
    open: Option<Section>,
    closed: Vec<Section>,
    /// How many other headings of each rank have been seen.
    peers: [u32; 7],
}

struct Section {
    heading: Heading,
    level: u8,
    /// Of its heading, or of the outermost element that holds only that.
    depth: usize,
    wrappers: u8,
    peers_before: u32,
    start: Tally,
    inside: Tally,
    texts: Vec<NodeId>,
}

impl Sections {
    pub(super) fn start(
        &mut self,
        level: u8,
        heading: Heading,
        depth: usize,
        within: Within,
        tally: &Tally,
    ) {
        if self.open.as_ref().is_some_and(|it| level <= it.level) {
            self.close(tally);
        }
        let peers = &mut self.peers[usize::from(level)];
        if heading == Heading::Other {
            *peers += u32::from(!within.margin);
        } else if self.open.is_none() && tally[Count::Prose] > 0 {
            let (start, inside, texts) = (*tally, Tally::default(), Vec::new());
            self.open = Some(Section {
                heading,
                level,
                depth,
                wrappers: 0,
                peers_before: *peers,
                start,
                inside,
                texts,
            });
        }
    }

    pub(super) fn add(&mut self, text: NodeId) {
        if let Some(section) = &mut self.open {
            section.texts.push(text);
        }
    }

    pub(super) fn leave(&mut self, it: &Measured, depth: usize, tally: &Tally) {
        let may_wrap = matches!(it.node.value().name(), "div" | "header")
            && self
                .open
                .as_ref()
                .is_some_and(|open| open.start[Count::Text] == it.before[Count::Text])
            && attribute(it.node.value(), "id").is_none();
        let Some(section) = self.open.as_mut().filter(|it| depth < it.depth) else { return };
        // A heading may share a wrapper with a count or a link, but climbs no further than that.
        let inside = tally.since(&section.start);
        let is_wrapper = may_wrap && inside[Count::Text] < 40 && inside[Count::Prose] < 10;
        if is_wrapper && section.wrappers < 2 {
            section.depth = depth;
            section.wrappers += 1;
        } else {
            self.close(tally);
        }
    }

    fn close(&mut self, tally: &Tally) {
        self.closed
            .extend(self.open.take().map(|it| Section { inside: tally.since(&it.start), ..it }));
    }

    pub(super) fn readers_text(self, origin: Origin) -> impl Iterator<Item = NodeId> {
        let is_readers = move |it: &Section| {
            let is_chapter = origin == Origin::Markdown && self.peers[usize::from(it.level)] > 0
                || it.inside[Count::Code] > 0
                || (1..self.peers[usize::from(it.level)]).contains(&it.peers_before);
            it.heading == Heading::Readers || it.inside[Count::ReaderSigns] > 0 || !is_chapter
        };
        self.closed.into_iter().filter(is_readers).flat_map(|it| it.texts)
    }
}
