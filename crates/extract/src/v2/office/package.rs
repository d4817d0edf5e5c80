//! The zip archive that holds an office file's parts, and the links between them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Read;

use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};

use super::Budget;
use super::part::Part;
use super::xml::Element;
use crate::Error;

const MAX_ENTRIES: usize = 65_535;
/// Of the parts that are read, each time that they are read. Pictures are never unpacked.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;
/// What opening a part counts for at least.
const MIN_PART_BYTES: u64 = 4096;

pub(in crate::v2) struct Package<'a> {
    archive: ZipSliceArchive<&'a [u8]>,
    /// By their names in lower case.
    entries: BTreeMap<String, (ZipArchiveEntryWayfinder, CompressionMethod)>,
    unpacked: Cell<u64>,
    format: &'static str,
    pub(super) budget: Budget,
}

impl<'a> Package<'a> {
    /// `format` is what errors call the file.
    pub(in crate::v2) fn open(bytes: &'a [u8], format: &'static str) -> Result<Self, Error> {
        let damaged = |_| match bytes.starts_with(b"PK") {
            true => Error::unreadable(format, "its zip archive is damaged or cut short"),
            false => Error::unreadable(format, "it is not a zip archive, as such files are"),
        };
        let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
        let (mut entries, budget) = (BTreeMap::new(), Budget::default());
        for (number, entry) in archive.entries().enumerate() {
            let entry = entry.map_err(damaged)?;
            let name = resolve("", &String::from_utf8_lossy(entry.file_path().as_bytes()));
            if number == MAX_ENTRIES {
                return Err(Error::TooComplex("more than 65,535 parts"));
            } else if entry.flags().is_encrypted() || name == "encrypted-package" {
                return Err(Error::Encrypted);
            }
            budget.charge(128 + name.len())?;
            // Programs differ over which of the two they show.
            if entries.insert(name, (entry.wayfinder(), entry.compression_method())).is_some()
                && !entry.is_dir()
            {
                return Err(Error::unreadable(format, "two of its parts have the same name"));
            }
        }
        Ok(Self { archive, entries, unpacked: Cell::new(0), format, budget })
    }

    /// The media type that the package states for itself or for its main part.
    pub(in crate::v2) fn media_type(&self) -> Result<String, Error> {
        if self.has("mimetype") {
            let mut stated = String::new();
            let read = self.unpack("mimetype")?.take(100).read_to_string(&mut stated);
            return read.map(|_| stated).map_err(|error| self.damaged(error));
        }
        let main = self.main_part()?;
        let mut types = self.part("[content_types].xml")?;
        while let Some(tag) = types.next_tag()? {
            if tag.attribute("PartName").is_some_and(|name| resolve("", &name) == main) {
                return Ok(tag.attribute("ContentType").unwrap_or_default().into());
            }
        }
        Ok(String::new())
    }

    pub(super) fn main_part(&self) -> Result<String, Error> {
        let main = self.links("")?.of_kind("officeDocument").map(String::from);
        main.ok_or_else(|| self.damaged("its zip archive holds no document"))
    }

    /// The title in the file's properties.
    pub(in crate::v2) fn title(&self) -> Result<String, Error> {
        let links = self.links("")?;
        let title =
            self.text_in(links.of_kind("core-properties").unwrap_or("meta.xml"), "title")?;
        let defaults = ["PowerPoint Presentation", "Slide 1", "Word Document", "Untitled"];
        Ok(title.filter(|it| !defaults.contains(&it.as_str())).unwrap_or_default())
    }

    pub(in crate::v2) fn has_pictures(&self) -> bool {
        self.entries.keys().any(|it| it.contains("media/image") || it.starts_with("pictures/"))
    }

    /// The text of the first `element` in a part that the file need not have.
    pub(super) fn text_in(&self, name: &str, element: &str) -> Result<Option<String>, Error> {
        if self.has(name) {
            let mut part = self.part(name)?;
            while let Some(tag) = part.next_tag()? {
                if tag.name() == element {
                    return Ok(Some(part.whole()?.text()));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub(super) fn part(&self, name: &str) -> Result<Part<'_>, Error> {
        Ok(Part::new(self.unpack(name)?, self))
    }

    /// The first part of a kind that `links` lead to, if the file has one.
    pub(super) fn linked(&self, links: &Links, kind: &str) -> Result<Option<Part<'_>>, Error> {
        links.of_kind(kind).filter(|name| self.has(name)).map(|name| self.part(name)).transpose()
    }

    /// The links from the part `name`, or from the package itself if that is empty.
    pub(super) fn links(&self, name: &str) -> Result<Links, Error> {
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
        let (list, mut links) = (resolve(folder, &format!("_rels/{file}.rels")), BTreeMap::new());
        if self.has(&list) {
            let mut part = self.part(&list)?;
            while let Some(tag) = part.next_tag()? {
                let [id, kind, target] = ["Id", "Type", "Target"].map(|it| tag.attribute(it));
                if let (Some(id), Some(kind), Some(target)) = (id, kind, target) {
                    self.budget.charge(160 + tag.size() + folder.len())?;
                    let kind = kind.rsplit('/').next().unwrap_or_default().into();
                    links.insert(id.into(), (kind, resolve(folder, &target)));
                }
            }
        }
        Ok(Links(links))
    }

    pub(super) fn damaged(&self, cause: impl Display) -> Error {
        Error::unreadable(self.format, cause)
    }

    fn unpack(&self, name: &str) -> Result<Box<dyn Read + '_>, Error> {
        let missing = || self.damaged(format_args!("its part {name} is missing"));
        let &(place, method) = self.entries.get(name).ok_or_else(missing)?;
        let size = place.uncompressed_size_hint();
        let cost = size.max(place.compressed_size_hint()).max(MIN_PART_BYTES);
        self.unpacked.set(self.unpacked.get().saturating_add(cost));
        if self.unpacked.get() > MAX_UNPACKED_BYTES {
            return Err(Error::TooComplex("more than 256 MiB when unpacked"));
        }
        let entry = self.archive.get_entry(place).map_err(|error| self.damaged(error))?;
        let bytes: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => {
                Box::new(flate2::bufread::DeflateDecoder::new(entry.data()))
            }
            _ => return Err(self.damaged(format_args!("it is compressed with {method}"))),
        };
        // One byte more than was declared lets the check notice a false size.
        Ok(Box::new(entry.verifying_reader(bytes.take(size + 1))))
    }
}

/// The kind and the target of each link, by its id.
pub(super) struct Links(BTreeMap<String, (String, String)>);

impl Links {
    /// Where an attribute such as `r:id` leads.
    pub(super) fn target(&self, element: Element, attribute: &str) -> Option<&str> {
        self.0.get(&*element.prefixed_attribute(attribute)?).map(|(_, target)| target.as_str())
    }

    pub(super) fn of_kind(&self, kind: &str) -> Option<&str> {
        self.0.values().find(|it| it.0 == kind).map(|(_, target)| target.as_str())
    }
}

/// Office used compound files until 2007, and still wraps an encrypted package in one.
pub(in crate::v2) fn compound_file_error(bytes: &[u8]) -> Option<Error> {
    if !bytes.starts_with(b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1") {
        return None;
    }
    // Each entry of the directory takes 128 aligned bytes, and starts with a stream's name.
    let has_stream = |name: &str| {
        let name: Vec<u8> = name.bytes().flat_map(|it| [it, 0]).collect();
        bytes.chunks(128).any(|entry| entry.starts_with(&name))
    };
    Some(if has_stream("__substg1.0_") {
        Error::unreadable("Outlook message", "save it as .eml")
    } else if has_stream("EncryptedPackage") {
        Error::Encrypted
    } else {
        let cause = "it is in the format of Office 97-2003; save it as .docx, .xlsx or .pptx";
        Error::unreadable("Office file", cause)
    })
}

fn resolve(folder: &str, target: &str) -> String {
    let folder = if target.starts_with('/') { "" } else { folder };
    let mut path = String::new();
    for step in folder.split('/').chain(target.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            _ => path.extend(["/", step]),
        }
    }
    path.trim_start_matches('/').to_ascii_lowercase()
}
