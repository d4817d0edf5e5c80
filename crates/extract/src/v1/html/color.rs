//! Enough of CSS colours to notice text in the colour of its background.

use cssparser::color::{parse_hash_color, parse_named_color};

#[derive(Clone, Copy)]
pub(super) enum Color {
    Rgb(u8, u8, u8),
    Transparent,
    /// A picture, a variable or a notation not read here. Text is kept when in doubt.
    Unknown,
}

impl Color {
    pub(super) fn parse(value: &str) -> Self {
        match channels(value) {
            _ if matches!(value, "transparent" | "none") => Self::Transparent,
            Some((.., alpha)) if alpha <= 0.02 => Self::Transparent,
            Some((red, green, blue, alpha)) if alpha >= 1.0 => Self::Rgb(red, green, blue),
            _ => Self::Unknown,
        }
    }

    pub(super) fn over(self, beneath: Self) -> Self {
        if matches!(self, Self::Transparent) { beneath } else { self }
    }

    pub(super) fn vanishes_on(self, background: Self) -> bool {
        match (self, background) {
            (Self::Transparent, _) => true,
            (Self::Rgb(red, green, blue), Self::Rgb(r, g, b)) => {
                [(red, r), (green, g), (blue, b)].iter().all(|it| it.0.abs_diff(it.1) <= UNSEEN)
            }
            _ => false,
        }
    }
}

fn channels(value: &str) -> Option<(u8, u8, u8, f32)> {
    if let Some(digits) = value.strip_prefix('#') {
        return parse_hash_color(digits.as_bytes()).ok();
    }
    let Some(arguments) = value.strip_prefix("rgb(").or(value.strip_prefix("rgba(")) else {
        return parse_named_color(value).ok().map(|(red, green, blue)| (red, green, blue, 1.0));
    };
    let mut numbers = arguments.split([' ', ',', '/', ')']).filter(|it| !it.is_empty());
    let mut channel = || numbers.next()?.parse().ok();
    let (red, green, blue) = (channel()?, channel()?, channel()?);
    Some((red, green, blue, numbers.next().map_or(Some(1.0), |alpha| alpha.parse().ok())?))
}

/// The largest difference in a channel that the eye misses.
const UNSEEN: u8 = 8;
