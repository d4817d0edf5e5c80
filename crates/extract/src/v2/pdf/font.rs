//! The characters and widths of a font's glyphs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use pdf_oxide::fonts::{Encoding, FontInfo};
use pdf_oxide::object::Object;
use unicode_normalization::UnicodeNormalization;

use super::file::File;

/// A file may give one glyph any text, but a ligature is short.
const MAX_GLYPH_CHARS: usize = 24;

pub(super) struct Font {
    info: FontInfo,
    codes: Codes,
    known: RefCell<BTreeMap<u32, (Rc<str>, f32)>>,
    pub(super) is_bold: bool,
    /// The height of its letters at size 1, which only a Type 3 font chooses for itself.
    pub(super) em: f32,
}

/// How a string divides into codes.
#[derive(Clone, Copy)]
enum Codes {
    OneByte,
    TwoBytes,
    ShiftJis,
    AsciiOrTwoBytes,
    Utf8,
}

impl Font {
    pub(super) fn load(file: &File, dictionary: &Object) -> Option<Self> {
        let info = FontInfo::from_dict(dictionary, &file.document).ok()?;
        let name = info.base_font.rsplit('+').next().unwrap_or_default().to_ascii_lowercase();
        // Many writers give every font the same thick stems, so only the name and weight are heeded.
        let is_bold = info.font_weight.is_some_and(|it| it >= 600)
            || BOLD_NAMES.iter().any(|it| name.contains(it));
        let widths = info.widths.iter().flatten().copied().filter(|it| *it > 0.0);
        let width = super::geometry::quantile(widths, 0.5).unwrap_or(0.0) * info.font_matrix_a;
        let is_scaled = info.subtype == "Type3" && width != 0.0 && !(0.2..1.3).contains(&width);
        let em = if is_scaled { 2.0 * width.abs() } else { 1.0 };
        let has_own_map = file.get(dictionary, "Encoding").as_dict().is_some();
        Some(Self {
            codes: Codes::of(&info, has_own_map),
            info,
            known: RefCell::default(),
            is_bold,
            em,
        })
    }

    pub(super) fn is_vertical(&self) -> bool {
        self.info.wmode == 1
    }

    pub(super) fn codes<'a>(&self, mut bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let codes = self.codes;
        std::iter::from_fn(move || {
            let length = codes.length(*bytes.first()?).min(bytes.len());
            bytes.split_off(..length)
        })
    }

    /// The glyph's text, and its width at size 1.
    pub(super) fn glyph(&self, code: &[u8]) -> (Rc<str>, f32) {
        let code = code.iter().fold(0, |code, byte| code << 8 | u32::from(*byte));
        let look_up = || {
            let width = self.info.get_glyph_width(code as u16) * self.info.font_matrix_a;
            (self.text(code).into(), width)
        };
        self.known.borrow_mut().entry(code).or_insert_with(look_up).clone()
    }

    fn text(&self, code: u32) -> String {
        // Dropping a glyph that has no character, such as the dash of 21–25, would make a new word.
        let text = self.info.char_to_unicode(code).unwrap_or_else(|| "\u{fffd}".into());
        let name = self.info.base_font.to_ascii_lowercase().replace([' ', '-'], "");
        let symbol = match text.chars().next().map(u32::from) {
            Some(code @ (0x21..=0xff | 0xf021..=0xf0ff)) => symbol(&name, code as u8, code > 0xff),
            _ => None,
        };
        symbol.map_or_else(|| plain(&text), String::from)
    }
}

impl Codes {
    fn of(info: &FontInfo, has_own_map: bool) -> Self {
        let name = if let Encoding::Standard(name) = &info.encoding { name.as_str() } else { "" };
        let has = |parts: &[&str]| parts.iter().any(|it| name.contains(it));
        let is_narrow = || info.to_unicode.as_ref().is_some_and(|it| it.code_width() == 1);
        if info.subtype != "Type0" || has(&["OneByte"]) || has_own_map && is_narrow() {
            Self::OneByte
        } else if has(&["RKSJ"]) {
            Self::ShiftJis
        } else if has(&["UTF8"]) {
            Self::Utf8
        } else if has(&["EUC", "GBK", "B5", "UHC"]) {
            Self::AsciiOrTwoBytes
        } else if matches!(info.encoding, Encoding::Identity)
            || has(&["Identity", "UCS2", "UTF16"])
            || info.to_unicode.as_ref().is_none_or(|it| it.code_width() == 2)
        {
            Self::TwoBytes
        } else {
            Self::OneByte
        }
    }

    fn length(self, first: u8) -> usize {
        match (self, first) {
            (Self::TwoBytes, _)
            | (Self::ShiftJis, 0x81..=0x9f | 0xe0..=0xfc)
            | (Self::AsciiOrTwoBytes, 0x81..) => 2,
            (Self::Utf8, 0xc0..) => first.leading_ones().min(4) as usize,
            _ => 1,
        }
    }
}

/// Spells out ligatures and the joined forms of Arabic letters.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars().take(MAX_GLYPH_CHARS) {
        match character {
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                plain.extend(character.nfkc().filter(|it| *it != ' '));
            }
            '\t' | '\n' | '\r' | '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => {
                plain.push(' ');
            }
            '\0' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => {}
            '\u{1}'..' ' => plain.push(char::REPLACEMENT_CHARACTER),
            _ => plain.push(character),
        }
    }
    plain
}

/// Fonts of symbols put their boxes, ticks and bullets at the codes of letters, or at private ones.
fn symbol(font: &str, code: u8, is_private: bool) -> Option<char> {
    if font.contains("wingdings2") {
        match code {
            0x2a | 0x30 | 0x35 | 0xa3 => Some('☐'),
            0x51..=0x54 => Some('☒'),
            0x4f | 0x50 => Some('✓'),
            _ => None,
        }
    } else if font.contains("wingdings") {
        match code {
            0x6f | 0xa8 => Some('☐'),
            0x70..=0x72 => Some('❑'),
            0x78 | 0xfd | 0xfe => Some('☒'),
            0xfb => Some('✗'),
            0xfc => Some('✓'),
            0x6c | 0x6e | 0x75 | 0x76 | 0x9f | 0xa7 | 0xd8 => Some('•'),
            _ => None,
        }
    } else {
        (is_private && matches!(code, 0xa7 | 0xb7)).then_some('•')
    }
}

const BOLD_NAMES: [&str; 9] =
    ["bold", "black", "heavy", "demi", "cmbx", "sfbx", "cmssbx", "l-medi", "-bd"];
