//! What a workbook's cell shows, given its value, its format and the strings that cells share.

use std::collections::BTreeMap;

use crate::Error;
use crate::v2::office::line::Line;
use crate::v2::office::number_format::NumberFormat;
use crate::v2::office::package::Links;
use crate::v2::office::style::{Position, Style, is_white};
use crate::v2::office::symbols::SymbolFont;
use crate::v2::office::xml::Element;
use crate::v2::office::{Budget, Package};

#[derive(Default)]
pub(super) struct Cells {
    pub(super) counts_from_1904: bool,
    /// Each with the id of its number format.
    styles: Vec<(Style, u32)>,
    formats: BTreeMap<u32, NumberFormat>,
    strings: Vec<Box<[Run]>>,
}

/// One without a font of its own has its cell's.
type Run = (Box<str>, Option<Style>);

impl Cells {
    pub(super) fn read(package: &Package, links: &Links) -> Result<Self, Error> {
        let mut cells = Self::default();
        if let Some(mut part) = package.linked(links, "styles")? {
            cells.read_styles(part.root()?, &package.budget)?;
        }
        if let Some(mut part) = package.linked(links, "sharedStrings")? {
            while let Some(tag) = part.next_tag()? {
                if tag.name() == "si" {
                    let runs = runs(part.whole()?);
                    package
                        .budget
                        .charge(32 + runs.iter().map(|it| 64 + it.0.len()).sum::<usize>())?;
                    cells.strings.push(runs);
                }
            }
        }
        Ok(cells)
    }

    fn read_styles(&mut self, root: Element, budget: &Budget) -> Result<(), Error> {
        let list = |name| {
            root.child(name).into_iter().flat_map(Element::children).filter(|it| !it.is_text())
        };
        for format in list("numFmts") {
            if let (Some(id), Some(code)) =
                (format.number("numFmtId"), format.attribute("formatCode"))
            {
                budget.charge(1024 + 128 * code.len())?;
                self.formats.insert(id, NumberFormat::parse(&code));
            }
        }
        budget.charge(64 * (list("fonts").count() + list("cellXfs").count()))?;
        let fonts: Vec<_> = list("fonts").map(font).collect();
        let fills: Vec<_> = list("fills").map(is_shaded).collect();
        for style in list("cellXfs") {
            let index = |name| style.number::<u32>(name).unwrap_or(0);
            let font = fonts.get(index("fontId") as usize).copied().unwrap_or_default();
            let shaded = fills.get(index("fillId") as usize) == Some(&true);
            let format = index("numFmtId");
            if format < 164 {
                self.formats.entry(format).or_insert_with(|| NumberFormat::built_in(format));
            }
            self.styles.push((Style { shaded, ..font }, format));
        }
        Ok(())
    }

    /// Writes the cell into `line`, and gives whether the file holds its value.
    pub(super) fn show(
        &self,
        cell: Element,
        base: Style,
        line: &mut Line,
        budget: &Budget,
    ) -> Result<bool, Error> {
        let index = cell.number::<u32>("s").unwrap_or(0) as usize;
        let (style, format) = self.styles.get(index).copied().unwrap_or_default();
        let (style, general) = (style.over(base), NumberFormat::default());
        let format = self.formats.get(&format).unwrap_or(&general);
        let value = cell.child("v").map(Element::text).unwrap_or_default();
        let write = |runs: &[Run], line: &mut Line| {
            for (text, font) in runs {
                let style = font.map_or(style, |font| Style { shaded: style.shaded, ..font });
                // The grid charges only for what is shown, and a string may be used many times.
                let is_plain = runs.len() == 1 && style.is_read() && text.len() < 256;
                budget.charge(if is_plain { 0 } else { 8 + text.len() })?;
                line.push(text, style);
            }
            Ok::<_, Error>(())
        };
        match cell.attribute("t").as_deref() {
            Some("s" | "str" | "inlineStr") if format.hides_text() => {}
            Some("s") => {
                let shared =
                    value.trim_ascii().parse().ok().and_then(|it: usize| self.strings.get(it));
                write(shared.map_or(&[], |it| it), line)?;
                return Ok(shared.is_some() || value.is_empty());
            }
            Some("inlineStr") => write(&cell.child("is").map(runs).unwrap_or_default(), line)?,
            Some("str" | "e") => line.push(&unescaped(&value), style),
            _ if value.is_empty() => return Ok(cell.child("f").is_none()),
            Some("b") => line.push(if value == "0" { "FALSE" } else { "TRUE" }, style),
            Some("d") => {
                line.push(value.trim_end_matches('Z').trim_end_matches("T00:00:00"), style)
            }
            _ => match value.trim_ascii().parse() {
                Ok(number) => line.push(&format.show(number, self.counts_from_1904), style),
                Err(_) => line.push(&value, style),
            },
        }
        Ok(true)
    }
}

fn runs(string: Element) -> Box<[Run]> {
    let run = |it: Element| match it.name() {
        "t" => Some((unescaped(&it.text()).into(), None)),
        "r" => Some((unescaped(&it.child("t")?.text()).into(), it.child("rPr").map(font))),
        _ => None,
    };
    string.children().filter_map(run).collect()
}

/// Excel writes a control character as in `_x000D_`.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split("_x");
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let code =
            piece.get(..5).and_then(|it| u32::from_str_radix(it.strip_suffix('_')?, 16).ok());
        match code.and_then(char::from_u32) {
            Some(character) => plain.extend([character].into_iter().chain(piece[5..].chars())),
            None => plain.extend(["_x", piece]),
        }
    }
    plain
}

fn font(font: Element) -> Style {
    let name: Option<String> = font.value("name").or_else(|| font.value("rFont"));
    Style {
        struck: font.switch("strike"),
        tiny: font.value("sz").map(|points: f32| points < 2.0),
        white: font.child("color").map(looks_white),
        bold: font.switch("b"),
        position: font.value("vertAlign").map(|it: String| Position::named(&it)),
        font: name.map(|it| SymbolFont::named(&it)),
        ..Style::default()
    }
}

fn is_shaded(fill: Element) -> bool {
    let Some(pattern) = fill.child("patternFill") else { return true };
    pattern.attribute("patternType").is_some_and(|it| it != "none")
        && !pattern.child("fgColor").is_some_and(looks_white)
}

fn looks_white(colour: Element) -> bool {
    let is_darkened = colour.number("tint").is_some_and(|tint: f32| tint < 0.0);
    let is_named = colour.has("theme", "0") || colour.has("indexed", "9");
    !is_darkened && (is_named || colour.attribute("rgb").is_some_and(|it| is_white(&it)))
}
