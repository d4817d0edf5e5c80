//! Fonts that draw symbols in place of the letters that the file holds.

use super::ticks::{TICKED, UNTICKED};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SymbolFont {
    None,
    Symbol,
    Wingdings,
    Wingdings2,
}

impl SymbolFont {
    pub(super) fn named(name: &str) -> Self {
        match name.trim_matches('\'') {
            "Symbol" => Self::Symbol,
            "Wingdings" => Self::Wingdings,
            "Wingdings 2" => Self::Wingdings2,
            _ => Self::None,
        }
    }

    /// What the font draws for `character`. An ornament is a space.
    pub(super) fn draw(self, character: char) -> char {
        let code = match u32::from(character) {
            code @ (0x21..=0xFF | 0xF020..=0xF0FF) if self != Self::None => code as u8,
            _ => return character,
        };
        let nth = |glyphs: &str, first: u8| glyphs.chars().nth((code - first).into());
        let drawn = match (self, code) {
            (Self::Symbol, b'A'..=b'Z') => nth("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", b'A'),
            (Self::Symbol, b'a'..=b'z') => nth("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", b'a'),
            (Self::Symbol, 0xA2..=0xBB) => nth("′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈", 0xA2),
            (Self::Symbol, 0xD2..=0xD6) => nth("®©™∏√", 0xD2),
            (Self::Symbol, b'!' | b'#' | b'%' | b'&' | b'('..=b'?' | b'[' | b']' | b'~') => {
                Some(code.into())
            }
            (Self::Wingdings, 0x6F..=0x72 | 0xA8) | (Self::Wingdings2, 0x2A | 0xA3) => {
                Some(UNTICKED)
            }
            (Self::Wingdings, 0x78 | 0xFD | 0xFE) | (Self::Wingdings2, 0x51..=0x54) => Some(TICKED),
            (Self::Wingdings, 0xFB) | (Self::Wingdings2, 0x4F) => Some('✗'),
            (Self::Wingdings, 0xFC) | (Self::Wingdings2, 0x50) => Some('✓'),
            (Self::Wingdings, 0xE0 | 0xE8) => Some('→'),
            _ => None,
        };
        drawn.unwrap_or(' ')
    }
}
