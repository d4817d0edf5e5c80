//! The blocks that a reader of a web page sees, without what surrounds them on every page.
//!
//! A [`Survey`] first judges whole elements by what they hold. The page is then read in order,
//! under the first extractor's limits and its rules for hidden text.

mod clutter;
mod comments;
mod flow;
mod forms;
mod lists;
mod marks;
mod metadata;
mod names;
mod survey;
mod tables;
mod tree;

use encoding_rs::Encoding;
use scraper::node::Element;

use super::Builder;
use crate::canonical::Gap;
use crate::v1::html::sheet::Sheet;
use crate::v1::html::style::{Appearance, Style};
use crate::v1::html::{attribute, gap_around, is_never_read};
use crate::{Error, Kind};
use flow::{Flow, Position, Type};
use names::has_class;
use survey::{Role, Survey};
use tables::{Part, Tables};
use tree::ElementRef;

const PROPERTIES: &[&str] = &[
    "break-after",
    "break-before",
    "font-family",
    "font-weight",
    "list-style",
    "page-break-after",
    "page-break-before",
    "text-decoration",
    "vertical-align",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Page,
    /// Its author wrote all of it, so it has no menus and seldom readers' comments.
    Markdown,
}

/// The encoding that the page declares, unless it has since been saved as UTF-8.
pub(super) fn charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let is_utf_8 = !bytes.is_ascii() && str::from_utf8(bytes).is_ok();
    if is_utf_8 { None } else { crate::v1::html::charset(bytes) }
}

pub(super) fn read(source: &str, out: &mut Builder) -> Result<(), Error> {
    read_from(Origin::Page, source, out)
}

pub(super) fn read_from(origin: Origin, source: &str, out: &mut Builder) -> Result<(), Error> {
    let page = tree::parse(source)?;
    let Some(root) = page.root() else { return Ok(()) };
    let (survey, mut sheet) = (Survey::of(root, origin)?, Sheet::reading(PROPERTIES));
    for node in root.descendants().filter_map(|it| it.as_element()) {
        sheet.add(node.value(), node.children().filter_map(|it| it.as_text()));
    }
    metadata::read(root, &survey, out);
    let context = Context {
        appearance: Appearance::of_page(sheet.is_complete()),
        matching_cost: 0,
        kind: Kind::Paragraph,
        text: Type::default(),
        is_struck: false,
        is_inline: false,
        next_number: None,
    };
    let flow = Flow::new(out, &survey);
    let mut reader = Reader { survey: &survey, sheet, flow, tables: Tables::default() };
    let mut open = Vec::new();
    open.extend(reader.enter(root, &mut { context })?.map(|it| (root.children(), it)));
    while let Some((children, parent)) = open.last_mut() {
        let Some(child) = children.next() else {
            reader.leave(parent)?;
            open.pop();
            continue;
        };
        if survey.role(child.id()) == Some(Role::LeftOut) {
            reader.flow.keep_apart();
        } else if let Some(text) = child.as_text() {
            reader.write(text, &parent.inside);
        } else if let Some(element) = child.as_element()
            && let Some(entered) = reader.enter(element, &mut parent.inside)?
        {
            open.push((element.children(), entered));
        }
    }
    reader.flow.finish()
}

struct Reader<'a> {
    survey: &'a Survey,
    sheet: Sheet,
    flow: Flow<'a>,
    tables: Tables,
}

/// What an element passes on to its children.
#[derive(Clone, Copy)]
struct Context {
    appearance: Appearance,
    /// What it costs to match one selector against this element and its ancestors.
    matching_cost: u64,
    kind: Kind,
    text: Type,
    is_struck: bool,
    /// Whether its blocks are all one, as in a note within a sentence.
    is_inline: bool,
    /// Of the list that this element is.
    next_number: Option<lists::Number>,
}

struct Entered<'a> {
    node: ElementRef<'a>,
    inside: Context,
    gap: Gap,
    part: Option<Part>,
    span: Option<(Span, Position)>,
}

/// An element whose text is looked at again once it is whole.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Span {
    Raised,
    Lowered,
    PageLink,
    Note,
}

impl Reader<'_> {
    /// Gives none if the element's children are not to be read.
    fn enter<'a>(
        &mut self,
        node: ElementRef<'a>,
        outside: &mut Context,
    ) -> Result<Option<Entered<'a>>, Error> {
        let (element, role) = (node.value(), self.survey.role(node.id()));
        if is_never_read(element) && !forms::is_shown_list(element) {
            return Ok(None);
        }
        let attribute_cost: usize = element.attrs().map(|(_, value)| 1 + value.len() / 16).sum();
        let matching_cost = outside.matching_cost + 1 + attribute_cost as u64;
        let style = self.sheet.style_of(&node, element, matching_cost)?;
        let Some(appearance) = style.appearance(element, outside.appearance) else {
            return Ok(None);
        };
        let gap = match gap_around(element.name()) {
            _ if element.name() == "div" && style.get("display") == Some("inline") => Gap::None,
            _ if matches!(element.name(), "td" | "th") || tables::has_role(element) => {
                Gap::Paragraph
            }
            Gap::None if style.is_block() || element.name() == "select" => Gap::Space,
            gap => gap,
        };
        let is_note_in_line = role == Some(Role::Note) && gap != Gap::Paragraph;
        let gap = if outside.is_inline { gap.min(Gap::Space) } else { gap };
        let inside = Context {
            appearance,
            matching_cost,
            kind: kind_of(node, role, outside.kind),
            text: outside.text.within(element, &style),
            is_struck: outside.is_struck || is_struck(node, &style),
            is_inline: outside.is_inline || is_note_in_line,
            next_number: lists::first_number(node, &style),
        };
        self.flow.gap(gap, outside.kind)?;
        if breaks_page(element, &style) {
            self.flow.turn_page();
        }
        let part = match inside.is_inline {
            true => None,
            false => self.tables.enter(element, role, &mut self.flow),
        };
        match element.name() {
            "br" => self.flow.break_line(),
            // Its source is not shown, but the sentence must not read as whole without it.
            "img" if is_formula(element) => self.write("[formula]", &inside),
            "li" => {
                self.flow.lead_with(lists::take_number(element, &style, &mut outside.next_number))
            }
            "time" if !inside.is_struck => self.flow.note_day(metadata::dateline_day(node)),
            "input" | "select" if role != Some(Role::Labelled) => {
                self.write(&forms::value(node), &inside);
                self.flow.gap(gap, inside.kind)?;
                return Ok(None);
            }
            _ if role == Some(Role::TickedLabel) => self.write(" [x] ", &inside),
            _ if role == Some(Role::DrawnBox) => self.write(&forms::value(node), &inside),
            _ => {}
        }
        let span = match style.get("vertical-align") {
            _ if is_note_in_line => Some(Span::Note),
            _ if gap == Gap::Paragraph => None,
            _ if marks::is_raised(element, &style) => Some(Span::Raised),
            align if align == Some("sub") || element.name() == "sub" => Some(Span::Lowered),
            _ => marks::is_page_link(element).then_some(Span::PageLink),
        };
        let span = span.map(|it| (it, self.flow.position()));
        Ok(Some(Entered { node, inside, gap, part, span }))
    }

    fn write(&mut self, text: &str, context: &Context) {
        if context.is_struck {
            self.flow.keep_apart();
        } else {
            self.flow.write(if context.appearance.is_legible() { text } else { " " }, context.text);
        }
    }

    fn leave(&mut self, &Entered { node, inside, gap, part, span }: &Entered) -> Result<(), Error> {
        match span {
            Some((Span::Note, start)) => self.flow.move_to_note(start),
            Some((Span::Raised, start)) => self.flow.judge(start, |before, text| {
                marks::raised(before, text, &marks::Surroundings::of(node, self.survey))
            }),
            Some((Span::Lowered, start)) => self.flow.judge(start, marks::lowered),
            Some((Span::PageLink, start)) => self.flow.judge(start, marks::page_link),
            None => {}
        }
        if lists::is_defined_term(node) && !inside.is_inline {
            self.flow.lead_with_term();
        }
        self.flow.gap(gap, inside.kind)?;
        if matches!(node.value().name(), "li" | "dd") {
            self.flow.end_item(inside.kind)?;
        }
        part.map_or(Ok(()), |part| self.tables.leave(part, node.value(), &mut self.flow))
    }
}

fn kind_of(node: ElementRef, role: Option<Role>, outside: Kind) -> Kind {
    match (names::heading_level(node.value()), node.value().name()) {
        (Some(level), _) => Kind::Heading(level),
        _ if role == Some(Role::Note) || outside == Kind::Note => Kind::Note,
        (_, "li" | "dt" | "dd") => Kind::ListItem,
        _ => outside,
    }
}

/// A line through an element goes through all that it holds. The classes are those of common
/// style sheets, which a page links to and so are not read.
fn is_struck(node: ElementRef, style: &Style) -> bool {
    let classes = ["line-through", "text-decoration-line-through", "strikethrough"];
    match style.get("text-decoration") {
        _ if matches!(node.value().name(), "del" | "s" | "strike") => true,
        Some(lines) => lines.contains("line-through"),
        None => {
            has_class(node.value(), &classes) || attribute(node.value(), "role") == Some("deletion")
        }
    }
}

fn breaks_page(element: &Element, style: &Style) -> bool {
    let properties = ["break-after", "break-before", "page-break-after", "page-break-before"];
    properties.iter().any(|it| matches!(style.get(it), Some("always" | "page")))
        || has_class(element, &["newpage", "page-break", "pagebreak"])
}

fn is_formula(image: &Element) -> bool {
    has_class(
        image,
        &[
            "latex",
            "math",
            "mwe-math-fallback-image-display",
            "mwe-math-fallback-image-inline",
            "tex",
        ],
    )
}
