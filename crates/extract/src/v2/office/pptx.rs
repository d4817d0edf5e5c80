//! PowerPoint's slides: each one's title, its shapes from back to front, then the speaker's notes.

use super::Package;
use super::drawing::{Drawing, placeholder};
use super::flow::Flow;
use super::xml::Element;
use crate::Error;
use crate::v2::Builder;

pub(in crate::v2) fn read(package: &Package, out: &mut Builder) -> Result<(), Error> {
    let main = package.main_part()?;
    let (links, mut part) = (package.links(&main)?, package.part(&main)?);
    let deck = part.root()?;
    let size = deck.child("sldSz").and_then(|it| pair(it, ["cx", "cy"]));
    let slides = deck.child("sldIdLst").into_iter().flat_map(|it| it.named("sldId"));
    for (number, slide) in (1..).zip(slides) {
        let missing = || package.damaged(format_args!("its slide {number} is missing"));
        let mut flow = read_slide(package, links.target(slide, "id").ok_or_else(missing)?, size)?;
        flow.date.take_if(|_| number > 1);
        out.place.slide = Some(number);
        flow.finish(out)?;
    }
    Ok(())
}

fn read_slide<'a>(
    package: &'a Package,
    name: &str,
    size: Option<[i64; 2]>,
) -> Result<Flow<'a>, Error> {
    let (links, mut part) = (package.links(name)?, package.part(name)?);
    let (drawing, mut flow) = (Drawing { package, links: &links }, Flow::new(&package.budget));
    let slide = part.root()?;
    if slide.flag("show") == Some(false) {
        return Ok(flow);
    }
    let mut shown: Vec<_> =
        shapes(slide).filter(|it| is_outside(*it, size) != Some(true)).collect();
    shown.sort_by_cached_key(|it| {
        !matches!(placeholder(*it).as_deref(), Some("title" | "ctrTitle"))
    });
    shown.into_iter().try_for_each(|shape| drawing.read(shape, &mut flow))?;
    if flow.is_empty() && slide.find("pic").is_some() {
        flow.note_unread("pictures and no text");
    }
    if let Some(mut part) = package.linked(&links, "notesSlide")? {
        let mut notes = Flow::new(&package.budget);
        for shape in shapes(part.root()?).filter(|it| placeholder(*it).as_deref() == Some("body")) {
            drawing.read(shape, &mut notes)?;
        }
        flow.append(notes.into_notes());
    }
    Ok(flow)
}

fn shapes(slide: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    slide.at(&["cSld", "spTree"]).into_iter().flat_map(Element::children)
}

/// Authors park what they do not want shown beside the slide.
fn is_outside(shape: Element, size: Option<[i64; 2]>) -> Option<bool> {
    let frame = shape.child("xfrm").or_else(|| shape.children().find_map(|it| it.child("xfrm")))?;
    let start = pair(frame.child("off")?, ["x", "y"])?;
    let (extent, size) = (pair(frame.child("ext")?, ["cx", "cy"])?, size?);
    let is_past =
        |axis: usize| start[axis] > size[axis] || start[axis].saturating_add(extent[axis]) < 0;
    Some(frame.attribute("rot").is_none_or(|it| it == "0") && (is_past(0) || is_past(1)))
}

fn pair(element: Element, [first, second]: [&str; 2]) -> Option<[i64; 2]> {
    Some([element.number(first)?, element.number(second)?])
}
