//! The CSS properties that hide text.

use cssparser::{Parser, Token};
use scraper::node::Element;

use super::attribute;
use super::color::Color;
use super::sheet::in_block;

/// The winning value of each property that matters here.
#[derive(Default)]
pub(crate) struct Style(Vec<Declaration>);

#[derive(Clone)]
struct Declaration {
    property: &'static str,
    value: String,
    important: bool,
}

/// The inherited properties, which a child can turn back to legible.
#[derive(Clone, Copy)]
pub(crate) struct Appearance {
    invisible: bool,
    tiny: bool,
    color: Color,
    background: Color,
}

impl Appearance {
    /// Colours are known to start as black on white only if every rule of the page was read.
    pub(crate) fn of_page(all_rules_read: bool) -> Self {
        let (color, background) = match all_rules_read {
            true => (Color::Rgb(0, 0, 0), Color::Rgb(255, 255, 255)),
            false => (Color::Unknown, Color::Unknown),
        };
        Self { invisible: false, tiny: false, color, background }
    }

    pub(crate) fn is_legible(&self) -> bool {
        !self.invisible && !self.tiny && !self.color.vanishes_on(self.background)
    }
}

impl Style {
    pub(super) fn parse(input: &mut Parser, extra: &[&'static str]) -> Self {
        let mut style = Self::default();
        let mut declaration = String::new();
        loop {
            let start = input.position();
            match input.next_including_whitespace_and_comments() {
                Err(_) => break,
                Ok(Token::Semicolon) => style.declare(&std::mem::take(&mut declaration), extra),
                Ok(Token::Comment(_)) => {}
                // Its value and not its source, which may spell a keyword with escapes.
                Ok(Token::Ident(name)) => declaration.push_str(name),
                Ok(Token::CurlyBracketBlock) => {
                    in_block(input, |_| {});
                    declaration.clear();
                }
                Ok(Token::Function(_) | Token::ParenthesisBlock | Token::SquareBracketBlock) => {
                    in_block(input, |_| {});
                    declaration.push_str(input.slice_from(start));
                }
                Ok(_) => declaration.push_str(input.slice_from(start)),
            }
        }
        style.declare(&declaration, extra);
        style
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn overlay(&mut self, stronger: &Self) {
        stronger.0.iter().for_each(|declaration| self.set(declaration.clone()));
    }

    pub(crate) fn is_block(&self) -> bool {
        matches!(self.get("display"), Some("block" | "flex" | "grid" | "table-cell"))
    }

    /// How the element's text looks, or none if the element is hidden with all it holds.
    pub(crate) fn appearance(&self, element: &Element, outside: Appearance) -> Option<Appearance> {
        // A page that hides the whole of itself is waiting for a script to show it.
        let is_page = matches!(element.name(), "html" | "body");
        if !is_page && self.hides_box() {
            return None;
        }
        let mut inside = outside;
        match self.get("visibility") {
            Some("hidden" | "collapse") if !is_page => inside.invisible = true,
            Some("visible") => inside.invisible = false,
            _ => {}
        }
        if let Some(size) = self.get("font-size").filter(|it| *it != "inherit") {
            let relative = size.ends_with('%') || size.ends_with("em") && !size.ends_with("rem");
            inside.tiny = pixels(size).is_some_and(|it| it <= 2.0) || relative && outside.tiny;
        }
        let text_attribute = match element.name() {
            "font" => attribute(element, "color"),
            "body" => attribute(element, "text"),
            _ => None,
        };
        if let Some(color) = self.get("color").or(text_attribute).filter(|it| *it != "inherit") {
            inside.color = Color::parse(color);
        }
        if let Some(color) = self.get("background").or_else(|| attribute(element, "bgcolor")) {
            inside.background = Color::parse(color).over(outside.background);
        }
        if self.get("background-clip") == Some("text") {
            inside.color = Color::Unknown;
        }
        // Text laid over something else has a background that is not its parent's.
        if self.get("background-image").is_some_and(|it| it != "none")
            || matches!(self.get("position"), Some("absolute" | "fixed"))
                && self.get("background").is_none()
        {
            inside.background = Color::Unknown;
        }
        Some(inside)
    }

    fn hides_box(&self) -> bool {
        if self.is_empty() {
            return false;
        }
        let is =
            |property, values: &[&str]| self.get(property).is_some_and(|it| values.contains(&it));
        let at_most = |properties: &[&str], limit: f32| {
            properties.iter().filter_map(|it| pixels(self.get(it)?)).any(|it| it <= limit)
        };
        let positioned = is("position", &["absolute", "fixed", "relative"]);
        is("display", &["none"])
            || is("content-visibility", &["hidden"])
            || at_most(&["opacity"], 0.02) && self.get("animation").is_none()
            || at_most(&["text-indent", "margin-left", "margin-top"], OFF_SCREEN)
            || positioned && at_most(&["left", "right", "top"], OFF_SCREEN)
            || is("overflow", &["hidden", "clip"])
                && at_most(&["width", "height", "max-width", "max-height"], 1.0)
            || is("clip-path", &["inset(50%)", "inset(100%)", "circle(0)"])
            || is("transform", &["scale(0)", "scalex(0)", "scaley(0)"])
            || self.get("clip").is_some_and(is_empty_rectangle)
    }

    fn declare(&mut self, declaration: &str, extra: &[&'static str]) {
        let Some((name, value)) = declaration.split_once(':') else { return };
        let name = name.trim_ascii().to_ascii_lowercase();
        let name = name.strip_prefix("-webkit-").unwrap_or(&name);
        let is_font = name == "font";
        let name = match name {
            "background-color" => "background",
            "font" => "font-size",
            "list-style-type" => "list-style",
            "text-decoration-line" => "text-decoration",
            _ => name,
        };
        let mut properties = PROPERTIES.split(' ').chain(extra.iter().copied());
        let Some(property) = properties.find(|it| *it == name) else { return };
        let (value, important) = value.split_once('!').map_or((value, false), |it| (it.0, true));
        let value = if is_font { size_in_font(value) } else { value.trim_ascii() };
        let value = value[..value.floor_char_boundary(MAX_VALUE_BYTES)].to_ascii_lowercase();
        self.set(Declaration { property, value, important });
    }

    fn set(&mut self, new: Declaration) {
        match self.0.iter_mut().find(|old| old.property == new.property) {
            Some(old) if old.important && !new.important => {}
            Some(old) => *old = new,
            None => self.0.push(new),
        }
    }

    pub(crate) fn get(&self, property: &str) -> Option<&str> {
        self.0.iter().find(|it| it.property == property).map(|it| it.value.as_str())
    }
}

/// The size in the `font` shorthand: its first length, where a bare number but 0 is a weight.
fn size_in_font(font: &str) -> &str {
    let is_length =
        |word: &&str| *word == "0" || pixels(word).is_some() && word.parse::<u16>().is_err();
    font.split([' ', '/']).find(is_length).unwrap_or(font.trim_ascii())
}

/// A length in pixels, near enough to tell the tiny and the far away from the rest.
fn pixels(length: &str) -> Option<f32> {
    let number = length.trim_end_matches(|it: char| it.is_ascii_alphabetic() || it == '%');
    let scale = match &length[number.len()..] {
        "" | "px" | "pt" => 1.0,
        "%" => 0.16,
        _ => 16.0,
    };
    number.parse::<f32>().ok().map(|number| number * scale)
}

fn is_empty_rectangle(clip: &str) -> bool {
    let Some(edges) = clip.strip_prefix("rect(") else { return false };
    let mut edges = edges.split([' ', ',', ')']).filter(|it| !it.is_empty());
    edges.all(|edge| pixels(edge).is_some_and(|it| it <= 1.0))
}

const MAX_VALUE_BYTES: usize = 64;
const OFF_SCREEN: f32 = -999.0;
const PROPERTIES: &str = "animation background background-clip background-image clip clip-path \
    color content-visibility display font-size height left margin-left margin-top max-height \
    max-width opacity overflow position right text-indent top transform visibility width";
