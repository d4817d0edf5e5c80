//! OpenDocument's styles and list styles.

use std::collections::BTreeMap;

use crate::Error;
use crate::v2::office::Budget;
use crate::v2::office::numbering::{LEVELS, Level, Levels};
use crate::v2::office::style::{self, Position, Style, is_white};
use crate::v2::office::symbols::SymbolFont;
use crate::v2::office::xml::Element;

#[derive(Default)]
pub(super) struct Styles {
    /// Each family has its own names.
    named: style::Styles,
    /// By name. The numbering of headings has none.
    pub(super) lists: BTreeMap<String, Levels>,
    /// Whether a page has a colour or a picture behind its text.
    pub(super) is_page_shaded: bool,
}

impl Styles {
    pub(super) fn read(&mut self, all: Element, budget: &Budget) -> Result<(), Error> {
        for element in all.children() {
            let text = |name| element.attribute(name).unwrap_or_default();
            match element.name() {
                "style" => {
                    let key = |name| format!("{} {}", text("family"), text(name));
                    let style = style_of(element).named(&text("name"));
                    self.named.add(&key("name"), &key("parent-style-name"), style, budget)?;
                }
                kind @ ("list-style" | "outline-style") => {
                    budget.charge(2048 + element.size())?;
                    let name =
                        if kind == "list-style" { text("name").into() } else { String::new() };
                    self.lists.insert(name, levels(element));
                }
                "page-layout" => self.is_page_shaded |= element.children().any(is_shaded),
                _ => {}
            }
        }
        Ok(())
    }

    /// The style that `element` names in `attribute`.
    pub(super) fn get(&self, family: &str, element: Element, attribute: &str) -> Option<Style> {
        element.attribute(attribute).map(|name| self.named.get(&format!("{family} {name}")))
    }

    pub(super) fn of(&self, family: &str, element: Element) -> Style {
        self.get(family, element, "style-name").unwrap_or_default()
    }
}

fn style_of(element: Element) -> Style {
    let text = |name| element.child("text-properties")?.attribute(name);
    let shown = text("display").or_else(|| element.child("table-properties")?.attribute("display"));
    let position = |it: &str| match it.split([' ', '%', '.']).next().unwrap_or_default() {
        "super" => Position::Raised,
        "sub" => Position::Lowered,
        height => Position::shifted(height.parse().unwrap_or(0)),
    };
    let is_automatic = text("use-window-font-color").is_some_and(|it| it == "true");
    Style {
        hidden: shown.map(|it| it == "none" || it == "false"),
        struck: text("text-line-through-style").map(|it| it != "none"),
        tiny: text("font-size")
            .and_then(|it| Some(it.strip_suffix("pt")?.parse::<f32>().ok()? < 2.0)),
        white: is_automatic.then_some(false).or(text("color").map(|it| is_white(&it))),
        shaded: element.children().any(is_shaded),
        bold: text("font-weight")
            .map(|it| it == "bold" || it.parse().is_ok_and(|it: u16| it > 500)),
        position: text("text-position").map(|it| position(&it)),
        font: text("font-name").map(|it| SymbolFont::named(&it)),
        ..Style::default()
    }
}

fn is_shaded(properties: Element) -> bool {
    properties.attribute("background-color").is_some_and(|it| it != "transparent" && !is_white(&it))
        || properties.attribute("fill").is_some_and(|it| it != "none")
}

fn levels(list: Element) -> Levels {
    let mut levels = Levels::default();
    for level in list.children() {
        let Some(depth @ 1..=LEVELS) = level.number::<u8>("level").map(usize::from) else {
            continue;
        };
        let text = |name| level.attribute(name).unwrap_or_default();
        let shown = usize::from(level.number("display-levels").unwrap_or(1u8)).clamp(1, depth);
        let is_numbered = |it: &usize| *it == depth || levels[it - 1].one.is_some();
        let numbers = (depth + 1 - shown..=depth).filter(is_numbered).map(|it| format!("%{it}"));
        let numbers = numbers.collect::<Vec<_>>().join(".");
        let pattern = format!("{}{numbers}{}", text("num-prefix"), text("num-suffix"));
        let start = level.number("start-value").unwrap_or(1);
        levels[depth - 1] = Level::new(start, text("num-format").chars().next(), &pattern);
    }
    levels
}
