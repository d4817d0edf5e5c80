//! Cuts a content stream into short batches of whole operators.
//!
//! The parser compares all that is left of its input at every token, so it is fed a little at a
//! time. It also runs comments as operators, so they are taken out.

const BATCH_BYTES: usize = 512;
/// Only the place of an inline picture matters.
const PICTURE: &[u8] = b"BI /W 1 ID x EI";

pub(super) fn batches(mut rest: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let (mut batch, mut depth) = (Vec::new(), 0_usize);
        while let Some(token) = rest.split_off(..token_length(rest)).filter(|it| !it.is_empty()) {
            match token {
                [b'%', ..] => continue,
                b"[" | b"<" => depth += 1,
                b"]" | b">" => depth = depth.saturating_sub(1),
                b"BI" if depth == 0 => {
                    let is_end =
                        |it: &[u8]| is_space(it[0]) && &it[1..3] == b"EI" && ends_word(it[3]);
                    rest =
                        &rest[rest.windows(4).position(is_end).map_or(rest.len(), |at| at + 3)..];
                    batch.extend(PICTURE);
                    continue;
                }
                _ => {}
            }
            batch.extend(token);
            if depth == 0 && token[0].is_ascii_alphabetic() && batch.len() > BATCH_BYTES {
                break;
            }
        }
        (!batch.is_empty()).then_some(batch)
    })
}

fn token_length(bytes: &[u8]) -> usize {
    let until =
        |is_end: fn(u8) -> bool| bytes[1..].iter().position(|it| is_end(*it)).map(|at| at + 1);
    let length = match bytes.first() {
        None => None,
        Some(b'%') => until(|it| it == b'\n' || it == b'\r'),
        Some(b'(') => {
            let (mut depth, mut is_escaped) = (0, false);
            let end = bytes.iter().position(|it| {
                depth +=
                    i32::from(!is_escaped && *it == b'(') - i32::from(!is_escaped && *it == b')');
                is_escaped = !is_escaped && *it == b'\\';
                depth == 0
            });
            end.map(|at| at + 1)
        }
        Some(first) if *first != b'/' && ends_word(*first) => Some(1),
        Some(_) => until(ends_word),
    };
    length.unwrap_or(bytes.len())
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0
}

fn ends_word(byte: u8) -> bool {
    is_space(byte) || matches!(byte, b'(' | b')' | b'<' | b'>' | b'[' | b']' | b'/' | b'%')
}
