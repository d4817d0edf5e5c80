//! The fonts, drawings and settings that pages name, each loaded once.

use std::collections::BTreeMap;
use std::rc::Rc;

use pdf_oxide::object::Object;

use super::file::{File, entry, items};
use super::font::Font;
use crate::Error;

/// A font holds its whole program.
const MAX_LOADED_FONTS: usize = 256;
const STEPS_PER_FONT: usize = 20_000;

pub(super) struct Resources {
    pub(super) drawings: Rc<Object>,
    pub(super) states: Rc<Object>,
    pub(super) properties: Rc<Object>,
    colour_spaces: Rc<Object>,
    fonts: Rc<Object>,
}

#[derive(Default)]
pub(super) struct Library {
    /// By object number. Often all pages share one list, which names what any of them uses.
    lists: BTreeMap<u32, Rc<Object>>,
    shared: Option<(u32, Rc<Resources>)>,
    fonts: BTreeMap<u32, Option<Rc<Font>>>,
}

impl Library {
    pub(super) fn resources(&mut self, file: &File, owner: &Object) -> Option<Rc<Resources>> {
        let written = entry(owner, "Resources")?;
        let number = written.as_reference().map(|it| it.id);
        if let Some((_, known)) = self.shared.as_ref().filter(|it| Some(it.0) == number) {
            return Some(known.clone());
        }
        let resources = self.load(file, &file.resolve(written));
        self.shared = number.map(|it| (it, resources.clone()));
        Some(resources)
    }

    pub(super) fn load(&mut self, file: &File, all: &Object) -> Rc<Resources> {
        let mut list = |key| match entry(all, key).and_then(Object::as_reference) {
            Some(at) => {
                self.lists.entry(at.id).or_insert_with(|| file.get(all, key).into()).clone()
            }
            None => file.get(all, key).into(),
        };
        Rc::new(Resources {
            drawings: list("XObject"),
            states: list("ExtGState"),
            properties: list("Properties"),
            colour_spaces: list("ColorSpace"),
            fonts: list("Font"),
        })
    }

    pub(super) fn font(
        &mut self,
        file: &File,
        resources: &Resources,
        name: &str,
    ) -> Result<Option<Rc<Font>>, Error> {
        let written = entry(&resources.fonts, name);
        let number = written.and_then(Object::as_reference).map(|it| it.id);
        if let Some(font) = number.and_then(|it| self.fonts.get(&it)) {
            return Ok(font.clone());
        }
        file.spend(STEPS_PER_FONT)?;
        let font = written.and_then(|it| Font::load(file, &file.resolve(it)));
        let font = font.or_else(|| Font::load(file, &stand_in())).map(Rc::new);
        if self.fonts.len() == MAX_LOADED_FONTS {
            self.fonts.clear();
        }
        self.fonts.extend(number.map(|it| (it, font.clone())));
        Ok(font)
    }
}

impl Resources {
    /// Whether the numbers of this colour space are those of a screen or a press.
    pub(super) fn is_plain_colour(&self, file: &File, name: &str) -> bool {
        let space = file.get(&self.colour_spaces, name);
        let family = items(&space).first().unwrap_or(&space).as_name().unwrap_or(name);
        matches!(
            family,
            "DeviceGray" | "DeviceRGB" | "DeviceCMYK" | "CalGray" | "CalRGB" | "ICCBased"
        )
    }
}

/// What viewers use in place of a font that is missing.
fn stand_in() -> Object {
    let entries =
        [("Subtype", "Type1"), ("BaseFont", "Helvetica"), ("Encoding", "WinAnsiEncoding")];
    Object::Dictionary(entries.map(|(key, name)| (key.into(), Object::Name(name.into()))).into())
}
