//! Word's styles and direct formatting.

use crate::Error;
use crate::v2::office::Package;
use crate::v2::office::package::Links;
use crate::v2::office::style::{Position, Style, Styles, is_white};
use crate::v2::office::symbols::SymbolFont;
use crate::v2::office::xml::Element;

/// A table's style stands for the look of its first row, and for whether any cell is shaded.
pub(super) fn read(package: &Package, links: &Links) -> Result<Styles, Error> {
    let mut styles = Styles::default();
    let Some(mut part) = package.linked(links, "styles")? else { return Ok(styles) };
    for element in part.root()?.named("style") {
        let text = |name| element.value::<String>(name).unwrap_or_default();
        let style = if element.has("type", "table") {
            let top = element.named("tblStylePr").find(|it| it.has("type", "firstRow"));
            let bold = top.and_then(|it| it.child("rPr")?.switch("b"));
            Style { bold, shaded: element.descendants().any(is_shaded), ..Style::default() }
        } else {
            of_run(element).over(of_paragraph(element)).named(&text("name"))
        };
        let id = element.attribute("styleId").unwrap_or_default();
        styles.add(&id, &text("basedOn"), style, &package.budget)?;
    }
    Ok(styles)
}

pub(super) fn of_run(run: Element) -> Style {
    let Some(it) = run.child("rPr") else { return Style::default() };
    let is_marked = it.value("highlight").is_some_and(|it: String| it != "none" && it != "white");
    let font = it.child("rFonts").and_then(|it| it.attribute("ascii"));
    Style {
        hidden: it.switch("vanish"),
        struck: it.switch("strike"),
        struck_twice: it.switch("dstrike"),
        tiny: it.value("sz").map(|half_points: f32| half_points > 0.0 && half_points < 4.0),
        white: it.value("color").map(|it: String| is_white(&it)),
        shaded: is_marked || is_shaded(it),
        bold: it.switch("b"),
        position: it.value("vertAlign").map(|it: String| Position::named(&it)),
        font: font.map(|it| SymbolFont::named(&it)),
        ..Style::default()
    }
}

pub(super) fn of_paragraph(paragraph: Element) -> Style {
    let Some(it) = paragraph.child("pPr") else { return Style::default() };
    Style {
        shaded: is_shaded(it),
        heading: it.value("outlineLvl").map(|level: u8| if level < 9 { level + 1 } else { 0 }),
        list: it.child("numPr").and_then(|it| it.value("numId")),
        list_level: it.child("numPr").and_then(|it| it.value("ilvl")),
        ..Style::default()
    }
}

pub(super) fn is_shaded(properties: Element) -> bool {
    properties.child("shd").is_some_and(|it| {
        it.attribute("fill").is_some_and(|fill| fill != "auto" && !is_white(&fill))
            || it.attribute("val").is_some_and(|pattern| pattern != "clear" && pattern != "nil")
    })
}
