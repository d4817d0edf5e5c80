//! A first pass over a page, for the judgements that need to know what an element holds.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Index, IndexMut};

use super::comments::{self, Sections};
use super::forms::{self, Labels};
use super::names::{Name, has_token, heading_level, opening_words};
use super::tree::{ElementRef, NodeId};
use super::{Origin, clutter, marks, tables};
use crate::Error;
use crate::canonical::Gap;
use crate::v1::html::{attribute, gap_around, is_never_read};

/// The parser copies an unclosed element, with its attributes, into each block that follows.
const MAX_ATTRIBUTE_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Survey {
    roles: HashMap<NodeId, Role>,
    /// The raised marks that start a line, and so a note.
    note_labels: BTreeSet<String>,
    has_notes: bool,
    /// Whether bold lines are the only headings that it can have under its title.
    pub(super) lacks_headings: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    LeftOut,
    Note,
    LayoutTable,
    TickedLabel,
    /// A box whose label speaks for it.
    Labelled,
    /// An empty element that a script treats as a box.
    DrawnBox,
}

#[derive(Clone, Copy)]
pub(super) enum Count {
    /// Bytes that are not white space, as are the next two.
    Text,
    /// In links and buttons.
    Linked,
    /// Outside links, headings, margins and what is left out.
    Prose,
    Buttons,
    /// Each `h1`, and each element that says it is the main content.
    Titles,
    Headings,
    /// The headings that say no more than "Comments".
    CommentHeadings,
    /// Such as "Reply" and "3 days ago".
    ReaderSigns,
    Code,
    Cookies,
    Consents,
    Paragraphs,
    Tables,
    Rows,
    Cells,
    HeaderCells,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally([u32; Count::HeaderCells as usize + 1]);

impl Tally {
    pub(super) fn since(&self, start: &Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].saturating_sub(start.0[at])))
    }
}

impl Index<Count> for Tally {
    type Output = u32;

    fn index(&self, count: Count) -> &u32 {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Tally {
    fn index_mut(&mut self, count: Count) -> &mut u32 {
        &mut self.0[count as usize]
    }
}

/// An element, with what is known of it when it closes.
pub(super) struct Measured<'a> {
    pub(super) node: ElementRef<'a>,
    pub(super) before: Tally,
    pub(super) inside: Tally,
    pub(super) within: Within,
    pub(super) largest_cell: u32,
}

/// What an element is, or is inside.
#[derive(Clone, Copy, Default)]
pub(super) struct Within {
    link: bool,
    pub(super) heading: bool,
    pub(super) code: bool,
    pub(super) article: bool,
    /// An aside, or the header or footer of the page.
    pub(super) margin: bool,
}

#[derive(Default)]
struct Surveyor {
    survey: Survey,
    tally: Tally,
    sections: Sections,
    labels: Labels,
    /// Lists of links, which are menus if the page's title turns out to follow them.
    early_lists: Vec<NodeId>,
    is_in_line: bool,
    attribute_bytes: usize,
}

impl Survey {
    pub(super) fn of(root: ElementRef, origin: Origin) -> Result<Self, Error> {
        let mut it = Surveyor::default();
        it.survey.lacks_headings = origin == Origin::Page;
        let mut open = vec![(root.children(), it.enter(root, Within::default(), 0))];
        while let depth @ 1.. = open.len() {
            let (children, parent) = &mut open[depth - 1];
            let Some(child) = children.next() else {
                it.leave(parent, depth - 1, origin);
                let largest = parent.largest_cell;
                open.pop();
                if let Some((_, outer)) = open.last_mut() {
                    outer.largest_cell = outer.largest_cell.max(largest);
                }
                continue;
            };
            if let Some(text) = child.as_text() {
                it.count(text, parent.within);
                it.sections.add(child.id());
            } else if let Some(node) = child.as_element() {
                it.attribute_bytes += node.value().attrs().map(|it| it.1.len()).sum::<usize>();
                if it.attribute_bytes > MAX_ATTRIBUTE_BYTES {
                    return Err(Error::TooComplex("too many elements and attributes"));
                } else if !is_never_read(node.value()) {
                    let entered = it.enter(node, parent.within, depth);
                    open.push((node.children(), entered));
                }
            }
        }
        let Surveyor { mut survey, sections, labels, .. } = it;
        let roles =
            labels.roles().chain(sections.readers_text(origin).map(|it| (it, Role::LeftOut)));
        for (node, role) in roles {
            survey.roles.entry(node).or_insert(role);
        }
        Ok(survey)
    }

    pub(super) fn role(&self, node: NodeId) -> Option<Role> {
        self.roles.get(&node).copied()
    }

    /// Whether the page has a note that `mark` could point to.
    pub(super) fn has_note(&self, mark: &str) -> bool {
        self.has_notes || self.note_labels.contains(mark)
    }
}

impl Surveyor {
    fn enter<'a>(
        &mut self,
        node: ElementRef<'a>,
        mut within: Within,
        depth: usize,
    ) -> Measured<'a> {
        let (element, before) = (node.value(), self.tally);
        let name = element.name();
        let is_main = name == "main"
            || attribute(element, "role") == Some("main")
            || has_token(element, "itemprop", &["articleBody"]);
        let mut is_title = is_main;
        if let Some(level) = heading_level(element) {
            let heading = comments::Heading::of(&opening_words(node));
            self.sections.start(level, heading, depth, within, &self.tally);
            self.tally[Count::Headings] += 1;
            self.tally[Count::CommentHeadings] += u32::from(heading == comments::Heading::Bare);
            self.survey.lacks_headings &= level == 1;
            is_title |= level == 1 && heading == comments::Heading::Other;
            within.heading = true;
        }
        if is_title && self.tally[Count::Prose] < 200 {
            self.survey.roles.extend(self.early_lists.drain(..).map(|it| (it, Role::LeftOut)));
        }
        self.tally[Count::Titles] += u32::from(is_title);
        match name {
            "a" => within.link |= attribute(element, "href").is_some(),
            "button" => {
                within.link = true;
                self.tally[Count::Buttons] += 1;
            }
            "pre" | "code" => {
                within.code = true;
                self.tally[Count::Code] += 1;
            }
            "aside" => within.margin = true,
            "header" | "footer" => within.margin |= !within.article,
            "p" => self.tally[Count::Paragraphs] += 1,
            "table" => self.tally[Count::Tables] += 1,
            "tr" => self.tally[Count::Rows] += 1,
            "td" => self.tally[Count::Cells] += 1,
            "th" | "thead" => self.tally[Count::HeaderCells] += 1,
            "sup" if !self.is_in_line => {
                self.survey.note_labels.insert(opening_words(node));
            }
            _ => {}
        }
        self.labels.add_box(node);
        within.article |= is_main || name == "article";
        self.is_in_line &= !matches!(name, "br" | "td") && gap_around(name) != Gap::Paragraph;
        Measured { node, before, inside: Tally::default(), within, largest_cell: 0 }
    }

    fn count(&mut self, text: &str, within: Within) {
        let text = text.trim_ascii();
        if text.is_empty() {
            return;
        }
        if !std::mem::replace(&mut self.is_in_line, true) {
            self.survey.note_labels.extend(marks::leading_superscript(text));
        }
        let size = text.bytes().filter(|it| !it.is_ascii_whitespace()).count() as u32;
        self.tally[Count::Text] += size;
        if within.link {
            self.tally[Count::Linked] += size;
        } else if !within.heading && !within.margin {
            self.tally[Count::Prose] += size;
        }
        if (5..2000).contains(&size) && !within.code {
            let text = text.to_ascii_lowercase();
            self.tally[Count::ReaderSigns] += u32::from(comments::is_sign_of_reader(&text));
            self.tally[Count::Cookies] += u32::from(text.contains("cookie"));
            self.tally[Count::Consents] += u32::from(clutter::asks_consent(&text));
        }
    }

    fn leave(&mut self, it: &mut Measured, depth: usize, origin: Origin) {
        let (element, id) = (it.node.value(), it.node.id());
        it.inside = self.tally.since(&it.before);
        self.sections.leave(it, depth, &self.tally);
        match element.name() {
            "td" | "th" => it.largest_cell = it.inside[Count::Text],
            "label" if it.inside[Count::Text] > 0 => self.labels.add_label(it.node),
            _ => {}
        }
        let is_page = matches!(element.name(), "html" | "body") || it.inside[Count::Titles] > 0;
        let is_block = gap_around(element.name()) == Gap::Paragraph || element.name().contains('-');
        let may_go = is_block && !is_page && !it.within.code && it.inside[Count::Text] > 0;
        let names = if may_go { Name::all_of(element) } else { Vec::new() };
        let role = if !is_page && clutter::is_known(it)
            || may_go && (comments::is_readers(it, &names) || clutter::is_furniture(it, &names))
        {
            self.tally[Count::Prose] = it.before[Count::Prose];
            Role::LeftOut
        } else if let Some(is_ticked) = forms::drawn_state(element) {
            return self.labels.add_drawn(id, is_ticked, it.inside[Count::Text] > 0);
        } else if element.name() == "table" && tables::is_layout(it) {
            Role::LayoutTable
        } else if !is_page && marks::is_note(it) {
            self.survey.has_notes = true;
            Role::Note
        } else {
            if origin == Origin::Page && it.before[Count::Titles] == 0 && clutter::is_link_list(it)
            {
                self.early_lists.push(id);
            }
            return;
        };
        self.survey.roles.insert(id, role);
    }
}
