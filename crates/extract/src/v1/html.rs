//! The text that a reader of a web page sees.

mod color;
pub(crate) mod parse;
pub(crate) mod sheet;
pub(crate) mod style;

use scraper::node::Element;
use scraper::{ElementRef, Node};

pub(crate) use parse::charset;

use super::Content;
use crate::Error;
use crate::canonical::{self, Canonical, Gap};
use sheet::Sheet;
use style::Appearance;

pub(crate) fn read(source: &str) -> Result<Content, Error> {
    let page = parse::parse(source)?;
    let root = page.root_element();
    let sheet = Sheet::of(root);
    let context = Context {
        appearance: Appearance::of_page(sheet.is_complete()),
        preformatted: false,
        styled_as_block: false,
        matching_cost: 0,
    };
    let mut reader = Reader { sheet, text: Canonical::default(), heading: None };
    let mut open = Vec::new();
    open.extend(reader.enter(root, context)?.map(|inside| (root, root.children(), inside)));
    while let Some((parent, children, context)) = open.last_mut() {
        let Some(child) = children.next() else {
            reader.leave(parent.value(), context);
            open.pop();
            continue;
        };
        if let Node::Text(text) = child.value() {
            reader.write(text, context);
        } else if let Some(element) = ElementRef::wrap(child)
            && let Some(inside) = reader.enter(element, *context)?
        {
            open.push((element, element.children(), inside));
        }
    }
    Ok(Content { title: declared_title(root).or(reader.heading), text: reader.text.finish() })
}

struct Reader {
    sheet: Sheet,
    text: Canonical,
    heading: Option<String>,
}

/// What is known about the element whose children are being read.
#[derive(Clone, Copy)]
struct Context {
    appearance: Appearance,
    preformatted: bool,
    styled_as_block: bool,
    /// What it costs to match one selector against this element and its ancestors.
    matching_cost: u64,
}

impl Reader {
    /// Returns the context of the element's children, or none if they are not to be read.
    fn enter(&mut self, node: ElementRef, outside: Context) -> Result<Option<Context>, Error> {
        let element = node.value();
        if is_never_read(element) {
            return Ok(None);
        }
        let attribute_cost: usize = element.attrs().map(|(_, value)| 1 + value.len() / 16).sum();
        let matching_cost = outside.matching_cost + 1 + attribute_cost as u64;
        let style = self.sheet.style_of(&node, element, matching_cost)?;
        let Some(appearance) = style.appearance(element, outside.appearance) else {
            return Ok(None);
        };
        match element.name() {
            "br" => self.text.line_break(),
            "sup" => self.text.mark_number('^'),
            "sub" => self.text.part_numbers('_'),
            name => self.text.gap(gap_around(name)),
        }
        let styled_as_block = style.is_block();
        if styled_as_block {
            self.text.gap(Gap::Space);
        }
        let preformatted = outside.preformatted || matches!(element.name(), "pre" | "textarea");
        Ok(Some(Context { appearance, preformatted, styled_as_block, matching_cost }))
    }

    fn write(&mut self, text: &str, context: &Context) {
        if !context.appearance.is_legible() {
            self.text.gap(Gap::Space);
        } else if context.preformatted {
            self.text.push_lines(text);
        } else {
            self.text.push(text);
        }
    }

    fn leave(&mut self, element: &Element, inside: &Context) {
        if inside.styled_as_block {
            self.text.gap(Gap::Space);
        }
        if element.name() == "h1" && self.heading.is_none() {
            self.heading = canonical::title([self.text.open_paragraph()]);
        }
        match element.name() {
            "td" | "th" => self.text.end_cell(),
            "tr" => self.text.end_row(),
            "sup" | "sub" => self.text.part_numbers(' '),
            name => self.text.gap(gap_around(name)),
        }
    }
}

fn declared_title(root: ElementRef) -> Option<String> {
    let head = root.child_elements().find(|it| it.value().name() == "head")?;
    canonical::title(head.child_elements().find(|it| it.value().name() == "title")?.text())
}

/// Elements that a browser does not draw, and menus, which would use up a juror's reading.
pub(crate) fn is_never_read(element: &Element) -> bool {
    match element.name() {
        "annotation" | "annotation-xml" | "audio" | "canvas" | "datalist" | "defs" | "desc"
        | "head" | "iframe" | "metadata" | "meter" | "nav" | "noembed" | "noframes"
        | "noscript" | "object" | "progress" | "rp" | "script" | "select" | "style" | "symbol"
        | "template" | "title" | "video" => true,
        "dialog" if attribute(element, "open").is_none() => true,
        _ => element.attrs().any(|(name, value)| match name {
            "hidden" => value != "until-found",
            "popover" => true,
            "role" => value == "navigation",
            _ => false,
        }),
    }
}

pub(crate) fn gap_around(name: &str) -> Gap {
    match name {
        "address" | "article" | "aside" | "blockquote" | "caption" | "center" | "dd"
        | "details" | "dialog" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure"
        | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "hgroup"
        | "hr" | "legend" | "li" | "main" | "menu" | "ol" | "p" | "pre" | "section" | "summary"
        | "table" | "textarea" | "tr" | "ul" => Gap::Paragraph,
        "button" | "img" | "input" | "mn" | "rt" | "svg" | "text" => Gap::Space,
        _ => Gap::None,
    }
}

/// Faster than `Element::attr`, which interns the name on every call.
pub(crate) fn attribute<'a>(element: &'a Element, wanted: &str) -> Option<&'a str> {
    element.attrs().find_map(|(name, value)| (name == wanted).then_some(value))
}
