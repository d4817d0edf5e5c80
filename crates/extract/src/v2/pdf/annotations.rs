//! What lies over a page: the fields of a form, typed notes, stamps and strokes through text.

use pdf_oxide::object::Object;

use super::boxes;
use super::canvas::{Glyph, Index};
use super::file::{File, entry, items, text};
use super::font::plain;
use super::geometry::{Rect, apply};
use super::paint::Painter;
use super::visibility::STRUCK;
use crate::Error;

const HIDDEN_OR_NOT_VIEWED: i64 = 1 << 1 | 1 << 5;
const PASSWORD: i64 = 1 << 13;
const PUSH_BUTTON: i64 = 1 << 16;
const COMB: i64 = 1 << 24;
const MAX_VALUE_CHARS: usize = 20_000;

/// Gives the boxes of the form, each with whether it is ticked.
pub(super) fn draw(painter: &mut Painter, page: &Object) -> Result<Vec<(Rect, bool)>, Error> {
    let file = painter.file;
    let (mut struck, mut ticks) = (Vec::new(), Vec::new());
    for annotation in items(&file.get(page, "Annots")) {
        file.spend(500)?;
        let annotation = &file.resolve(annotation);
        let Some(area) = file.rect(annotation, "Rect") else { continue };
        if file.get(annotation, "F").as_integer().unwrap_or(0) & HIDDEN_OR_NOT_VIEWED != 0
            || entry(annotation, "OC").is_some_and(|it| file.is_hidden_layer(it))
            || !area.transformed(&painter.view).meets(painter.canvas.page)
        {
            continue;
        }
        match file.get(annotation, "Subtype").as_name().unwrap_or_default() {
            "StrikeOut" => struck.extend(marked_areas(file, annotation, area)),
            "FreeText" | "Stamp" => drop(draw_appearance(painter, annotation, area)?),
            "Widget" => {
                let flags = inherited(file, annotation, "Ff").as_integer().unwrap_or(0);
                match inherited(file, annotation, "FT").as_name().unwrap_or_default() {
                    "Btn" if flags & PUSH_BUTTON == 0 && area.area() > 0.0 => {
                        ticks.push((area.transformed(&painter.view), is_ticked(file, annotation)));
                    }
                    "Tx" | "Ch" if flags & PASSWORD == 0 => {
                        draw_field(painter, annotation, area, flags)?;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    if !struck.is_empty() {
        let index = Index::new(&painter.canvas.glyphs);
        for area in struck {
            for at in index.within(area.transformed(&painter.view), file)? {
                painter.canvas.glyphs[at].text = STRUCK.into();
            }
        }
    }
    ticks.truncate(boxes::MAX_BOXES);
    Ok(ticks)
}

fn marked_areas(file: &File, annotation: &Object, whole: Rect) -> Vec<Rect> {
    let corners = file.numbers(annotation, "QuadPoints");
    let area = |&[a, b, c, d, e, f, g, h]: &[f32; 8]| {
        Rect::between((a, b), (c, d)).union(Rect::between((e, f), (g, h)))
    };
    let areas: Vec<Rect> = corners.as_chunks().0.iter().map(area).collect();
    if areas.is_empty() { vec![whole] } else { areas }
}

/// A field takes what it does not say from the group that it is in.
fn inherited(file: &File, field: &Object, key: &str) -> Object {
    let parent = |it: &Object| Some(file.get(it, "Parent")).filter(|it| !it.is_null());
    let mut owners = std::iter::successors(Some(field.clone()), parent).take(16);
    owners.find(|it| entry(it, key).is_some()).map_or(Object::Null, |it| file.get(&it, key))
}

fn is_ticked(file: &File, button: &Object) -> bool {
    if let Some(shown) = file.get(button, "AS").as_name() {
        return shown != "Off";
    }
    // The buttons of a group share a value, which names the look of the one that is on.
    let value = inherited(file, button, "V");
    let value = value.as_name().map(String::from).or_else(|| text(&value)).unwrap_or_default();
    let looks = file.get(&file.get(button, "AP"), "N");
    !matches!(&*value, "" | "Off") && (looks.is_null() || entry(&looks, &value).is_some())
}

/// Says whether it holds any text. Its frame is no rule of a table.
fn draw_appearance(painter: &mut Painter, annotation: &Object, area: Rect) -> Result<bool, Error> {
    let (glyphs, rules) = (painter.canvas.glyphs.len(), painter.canvas.rules.len());
    if let Some(look) = entry(&painter.file.get(annotation, "AP"), "N") {
        match painter.draw_into(look, area) {
            Ok(()) | Err(Error::Unreadable { .. }) => {}
            Err(limit) => return Err(limit),
        }
    }
    painter.canvas.rules.truncate(rules);
    Ok(painter.canvas.glyphs[glyphs..].iter().any(|it| !it.is_space()))
}

/// The appearance has the value as it is formatted, unless the file leaves that to the viewer.
fn draw_field(painter: &mut Painter, field: &Object, area: Rect, flags: i64) -> Result<(), Error> {
    let file = painter.file;
    let form = file.get(&file.document.catalog().unwrap_or(Object::Null), "AcroForm");
    file.spend(items(&file.get(&form, "Fields")).len())?;
    let is_stale = file.get(&form, "NeedAppearances").as_bool() == Some(true);
    let options = inherited(file, field, "Opt");
    // A list shows the options that were not chosen too, and a comb parts the letters of a word.
    let is_misleading = flags & COMB != 0 || !options.is_null();
    if !is_stale && !is_misleading && draw_appearance(painter, field, area)? {
        return Ok(());
    }
    let value = inherited(file, field, "V");
    let values = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    let label = |value: String| {
        let labelled =
            items(&options).iter().find_map(|option| match items(&file.resolve(option)) {
                [stored, label] if text(stored).as_ref() == Some(&value) => text(label),
                _ => None,
            });
        labelled.unwrap_or(value)
    };
    file.spend(values.len().saturating_mul(items(&options).len()).saturating_mul(100))?;
    let value = values.iter().filter_map(text).map(label).collect::<Vec<_>>().join(", ");
    let mut value: Vec<char> = value.trim_ascii().chars().take(MAX_VALUE_CHARS).collect();
    file.spend(100 * value.len())?;
    if value.is_empty() || area.area() < 4.0 {
        return Ok(());
    }
    value.dedup_by(|one, other| one.is_ascii_whitespace() && other.is_ascii_whitespace());
    let text: String = value.iter().map(|it| plain(it.encode_utf8(&mut [0; 4]))).collect();
    let (shown, size) = (area.transformed(&painter.view), area.height().clamp(6.0, 10.0));
    let width = (0.5 * size * value.len() as f32).min(shown.width() - 4.0).max(1.0);
    let middle = apply(&painter.view, area.centre()).1.min(shown.top + 1.2 * size);
    let origin = (shown.left + 2.0, middle + 0.35 * size);
    painter.canvas.glyphs.push(Glyph::new(&text, origin, width, size));
    Ok(())
}
