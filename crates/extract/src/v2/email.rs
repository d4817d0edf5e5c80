//! An email: its subject, who sent it to whom and when, and the body that a mail program shows.
//!
//! Forwarded messages are read in place. Other attachments are named as unread.
//!
//! `mail-parser` reads the headers and decodes each part. The parts are found here, since it puts
//! no bound on how many it holds or how deeply they nest.

use encoding_rs::Encoding;
use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders};

use super::html::{self, Origin};
use super::{Builder, date, text};
use crate::{Error, Kind};

const MAX_DEPTH: usize = 16;
const MAX_PARTS: usize = 500;
const MAX_HEADER_BYTES: usize = 256 << 10;

pub(super) fn read(bytes: &[u8], out: &mut Builder) -> Result<(), Error> {
    // Each part has its own encoding, unless an editor saved the whole file in another.
    let is_recoded = Encoding::for_bom(bytes).is_some();
    let decoded = is_recoded.then(|| text::decode(bytes, None)).transpose()?;
    let bytes = decoded.as_deref().map_or(bytes, str::as_bytes).trim_ascii_start();
    if bytes.is_empty() {
        return Err(Error::NoText);
    } else if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
        return Err(Error::unreadable("email", "its lines end in CR alone; save it with CRLF"));
    }
    let message = Part::new(bytes)?;
    if ["From", "To", "Subject", "Date", "Content-Type"]
        .iter()
        .all(|it| message.header(it).is_none())
    {
        return Err(Error::unreadable("email", "it does not start with a message's headers"));
    } else if message.is_encrypted() {
        return Err(Error::Encrypted);
    }
    out.set_title(message.headers.subject().unwrap_or_default());
    out.set_published(&message.day().unwrap_or_default());
    let mut reader = Reader { out, parts: 0, is_cut_short: false };
    reader.message(&message, 0)?;
    if reader.is_cut_short {
        out.note_unread("its end is missing");
    }
    Ok(())
}

struct Reader<'a> {
    out: &'a mut Builder,
    parts: usize,
    is_cut_short: bool,
}

impl Reader<'_> {
    fn message(&mut self, message: &Part, depth: usize) -> Result<(), Error> {
        let headers = &message.headers;
        let level = if depth == 0 { 1 } else { 2 };
        self.out.push(Kind::Heading(level), headers.subject().unwrap_or_default())?;
        let people = [("From", headers.from()), ("To", headers.to()), ("Cc", headers.cc())];
        let fields = people.map(|(name, people)| (name, people.map(names)));
        let lines = fields.into_iter().chain([("Date", message.header("Date").map(Into::into))]);
        let lines = lines.filter_map(|(name, value)| Some(format!("{name}: {}\n", value?)));
        self.out.push(Kind::Paragraph, &lines.collect::<String>())?;
        self.part(message, false, depth)
    }

    fn part(&mut self, part: &Part, is_in_digest: bool, depth: usize) -> Result<(), Error> {
        if depth > MAX_DEPTH {
            return Err(Error::TooComplex("parts of an email nested more than 16 deep"));
        }
        let headers = &part.headers;
        let usual = if is_in_digest { ("message", "rfc822") } else { ("text", "plain") };
        let is_attached = headers.content_disposition().is_some_and(|it| it.is_attachment());
        let encoding = headers.content_transfer_encoding().unwrap_or_default().to_ascii_lowercase();
        match part.media_type().unwrap_or(usual) {
            _ if part.is_encrypted() => self.out.note_unread("a part of it is encrypted"),
            ("text", _) if part.body.is_empty() => {}
            ("multipart", kind) => {
                let mut parts = self.split(part)?;
                if kind == "alternative" {
                    // The richest comes last, and is the one that is shown.
                    parts.retain(Part::is_body);
                    parts.drain(..parts.len().saturating_sub(1));
                }
                parts.iter().try_for_each(|it| self.part(it, kind == "digest", depth + 1))?
            }
            ("message", "rfc822") if encoding != "base64" && encoding != "quoted-printable" => {
                self.message(&Part::new(part.body)?, depth + 1)?
            }
            ("text", kind @ ("plain" | "html")) if !is_attached => {
                let decoded = MessageParser::new().parse(part.bytes).unwrap_or_default();
                let Some(body) = decoded.parts.first() else { return Ok(()) };
                let source = body.text_contents().unwrap_or_default();
                if body.is_encoding_problem {
                    return Err(Error::unreadable(
                        "email",
                        format_args!("its {encoding} is damaged"),
                    ));
                } else if source.trim_ascii_start().starts_with("-----BEGIN PGP MESSAGE-----") {
                    return Err(Error::Encrypted);
                } else if source.contains(char::REPLACEMENT_CHARACTER) {
                    self.out.note_unread("some characters are not in the encoding that it states");
                }
                match kind {
                    "html" => html::read_from(Origin::Markdown, source, self.out)?,
                    _ => text::read(&unquoted(source, part), self.out)?,
                }
            }
            (_, kind) if kind.ends_with("-signature") => {}
            // A picture in the body, such as a logo.
            ("image", _) if !is_attached && headers.content_id().is_some() => {}
            (_, kind) => {
                let name = headers.attachment_name().unwrap_or(kind);
                self.out.note_unread(&format!("its attachment {name} is not read"))
            }
        }
        Ok(())
    }

    fn split<'b>(&mut self, whole: &Part<'b>) -> Result<Vec<Part<'b>>, Error> {
        let boundary = format!("--{}", whole.parameter("boundary").unwrap_or_default());
        let (mut parts, mut start, mut end) = (Vec::new(), None, 0);
        for line in whole.body.split_inclusive(|&it| it == b'\n') {
            let rest = line.strip_prefix(boundary.as_bytes()).map(<[u8]>::trim_ascii);
            if let Some(rest @ (b"" | b"--")) = rest {
                self.parts += 1;
                if self.parts > MAX_PARTS {
                    return Err(Error::TooComplex("an email of more than 500 parts"));
                } else if let Some(start) = start.replace(end + line.len()) {
                    parts.push(Part::new(&whole.body[start..end])?);
                }
                if rest == b"--" {
                    return Ok(parts);
                }
            }
            end += line.len();
        }
        let start = start.ok_or_else(|| Error::unreadable("email", "its parts cannot be found"))?;
        self.is_cut_short = true;
        parts.push(Part::new(&whole.body[start..])?);
        Ok(parts)
    }
}

struct Part<'a> {
    bytes: &'a [u8],
    headers: Message<'a>,
    body: &'a [u8],
}

impl<'a> Part<'a> {
    fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut length = 0;
        for line in bytes.split_inclusive(|&it| it == b'\n') {
            length += line.len();
            if matches!(line, b"\n" | b"\r\n") {
                break;
            }
        }
        if length > MAX_HEADER_BYTES {
            return Err(Error::TooComplex("an email's headers of more than 256 KiB"));
        }
        // Its methods expect a message to have a part, even where there are no headers.
        let empty = || Message { parts: vec![MessagePart::default()], ..Message::default() };
        let headers = MessageParser::new().parse_headers(&bytes[..length]).unwrap_or_else(empty);
        Ok(Self { bytes, headers, body: &bytes[length..] })
    }

    fn header(&self, name: &'static str) -> Option<&str> {
        self.headers.header_raw(name).map(str::trim_ascii)
    }

    fn media_type(&self) -> Option<(&str, &str)> {
        self.headers.content_type().and_then(|it| Some((it.ctype(), it.subtype()?)))
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.headers.content_type()?.attribute(name)
    }

    fn is_body(&self) -> bool {
        matches!(self.media_type(), None | Some(("multipart", _) | ("text", "plain" | "html")))
            && !self.body.trim_ascii().is_empty()
    }

    fn is_encrypted(&self) -> bool {
        self.media_type() == Some(("multipart", "encrypted"))
            || self.parameter("smime-type").is_some_and(|it| it.ends_with("nveloped-data"))
    }

    /// In the sender's time zone.
    fn day(&self) -> Option<String> {
        let parsed = || self.headers.date().filter(|it| it.is_valid()).map(|it| it.to_rfc3339());
        date::iso_day(self.header("Date")?).map(Into::into).or_else(parsed)
    }
}

fn names(people: &Address) -> String {
    let names = people.iter().map(|it| match (it.name(), it.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    });
    names.collect::<Vec<_>>().join(", ")
}

/// Joins the lines that RFC 3676 flows. A quoted paragraph keeps one `>`, at its start, so that
/// none stands inside a sentence.
fn unquoted(source: &str, part: &Part) -> String {
    let is_set =
        |name, value| part.parameter(name).is_some_and(|it| it.eq_ignore_ascii_case(value));
    let (is_flowed, adds_spaces) = (is_set("format", "flowed"), is_set("delsp", "yes"));
    let (mut plain, mut depth_above, mut is_open) = (String::new(), 0, false);
    for line in source.lines() {
        let text = if line.starts_with('>') { line.trim_start_matches(['>', ' ']) } else { line };
        let depth = line[..line.len() - text.len()].matches('>').count();
        if depth != depth_above {
            plain.push_str("\n\n");
        }
        if depth > 0 && !text.is_empty() && (depth != depth_above || !is_open) {
            plain.push_str("> ");
        }
        (depth_above, is_open) = (depth, !text.is_empty());
        match text.strip_suffix(' ').filter(|it| is_flowed && *it != "--") {
            Some(words) => plain.push_str(if adds_spaces { words } else { text }),
            None => plain.extend([text, "\n"]),
        }
    }
    plain
}
