//! What PostgreSQL spells or stores differently from SQLite.

/// Rewrites parameters and column types. Quoted text is left alone.
pub(super) fn translate(sql: &str) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut translated, mut rest, mut last_word) = (String::with_capacity(sql.len()), sql, "");
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\'' | '"' => rest[1..].find(first).map(|end| end + 2),
            '-' if rest.starts_with("--") => rest.find('\n'),
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        translated.push_str(match token {
            "?" => "$",
            "BLOB" => "BYTEA",
            "INTEGER" => "BIGINT",
            "TEXT" if last_word != "AS" => "TEXT COLLATE \"C\"",
            other => other,
        });
        if is_word(first) {
            last_word = token;
        }
    }
    translated
}

/// PostgreSQL's text cannot hold U+0000. It and U+0001 become pairs that sort as they did.
pub(super) fn escape(text: &str) -> String {
    text.replace('\u{1}', "\u{1}\u{2}").replace('\0', "\u{1}\u{1}")
}

pub(super) fn unescape(text: &str) -> String {
    if !text.contains('\u{1}') {
        return text.into();
    }
    text.replace("\u{1}\u{1}", "\0").replace("\u{1}\u{2}", "\u{1}")
}

/// Reads a `NUMERIC`, which is what a sum of integers is. It is 16-bit words: the number of digits,
/// the power of the first, the sign, the scale, and then the digits, in base 10,000.
pub(super) fn whole_number(bytes: &[u8]) -> Option<i64> {
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|word| i16::from_be_bytes(*word)).collect();
    let [_, power, sign, _, digits @ ..] = words.as_slice() else { return None };
    let places = usize::try_from(*power).ok()? + 1;
    let sign = match sign {
        0 if digits.len() <= places => 1,
        0x4000 if digits.len() <= places => -1,
        _ => return None,
    };
    (0..places).try_fold(0_i64, |number, at| {
        let digit = digits.get(at).copied().unwrap_or(0);
        number.checked_mul(10_000)?.checked_add(sign * i64::from(digit))
    })
}
