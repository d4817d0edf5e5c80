//! The current extractors. Each writes its blocks into a [`Builder`].

mod builder;
mod date;
mod email;
mod format;
mod html;
mod markdown;
mod office;
mod pdf;
mod table;
mod text;

use builder::Builder;
pub(crate) use format::Format;
pub use format::media_type_of;
use office::{Package, csv, docx, odf, pptx, xlsx};

use crate::media_type::charset;
use crate::{Document, Error};

pub(crate) fn read(format: Format, bytes: &[u8], media_type: &str) -> Result<Document, Error> {
    let (mut out, charset) = (Builder::default(), charset(media_type));
    let zipped = |name, reader| read_zipped(&Package::open(bytes, name)?, reader, format);
    match format {
        Format::Docx => return zipped("DOCX", docx::read),
        Format::Ods => return zipped("ODS", odf::read),
        Format::Odt => return zipped("ODT", odf::read),
        Format::Pptx => return zipped("PPTX", pptx::read),
        Format::Xlsx => return zipped("XLSX", xlsx::read),
        Format::Csv => csv::read(&text::decode(bytes, charset)?, b',', &mut out)?,
        Format::Tsv => csv::read(&text::decode(bytes, charset)?, b'\t', &mut out)?,
        Format::Email => email::read(bytes, &mut out)?,
        Format::Html => {
            html::read(&text::decode(bytes, charset.or_else(|| html::charset(bytes)))?, &mut out)?
        }
        Format::Markdown => markdown::read(&text::decode(bytes, charset)?, &mut out)?,
        Format::Pdf => pdf::read(bytes, &mut out)?,
        Format::Text => text::read(&text::decode(bytes, charset)?, &mut out)?,
    }
    out.finish(format.id())
}

fn read_zipped(
    package: &Package,
    reader: fn(&Package, &mut Builder) -> Result<(), Error>,
    format: Format,
) -> Result<Document, Error> {
    let mut out = Builder::default();
    reader(package, &mut out)?;
    // A title in the text comes first: the one in the properties is often a template's.
    out.set_title(&package.title()?);
    out.finish(format.id()).map_err(|error| match error {
        Error::NoText if package.has_pictures() => Error::Scan,
        other => other,
    })
}
