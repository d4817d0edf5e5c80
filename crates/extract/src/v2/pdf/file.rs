//! A PDF's objects and streams, and the limits on the work of reading them.

use std::cell::Cell;
use std::collections::HashSet;

use pdf_oxide::content::{Operator, parse_content_stream};
use pdf_oxide::decoders::{FlateDecoder, StreamDecoder, decode_stream};
use pdf_oxide::document::PdfDocument;
use pdf_oxide::encryption::EncryptionHandler;
use pdf_oxide::object::Object;
use pdf_oxide::optional_content::{
    annotation_is_excluded, compute_default_off_ocgs, decode_pdf_text_string,
};

use super::batches::batches;
use super::geometry::{Rect, bounded};
use super::unreadable;
use crate::Error;

pub(super) const MAX_STREAM_BYTES: usize = 32 << 20;

const MAX_OPERATOR_BYTES: usize = 256 << 10;
/// Pages can share a drawing, and a drawing can repeat another, so a small file can ask for much.
const MAX_STEPS: u64 = 1 << 30;

pub(super) struct File {
    pub(super) document: PdfDocument,
    /// The parser decrypts only the streams that it reads for itself.
    cipher: Option<EncryptionHandler>,
    hidden_layers: HashSet<String>,
    steps: Cell<u64>,
}

impl File {
    pub(super) fn open(bytes: &[u8]) -> Result<Self, Error> {
        let document = PdfDocument::from_bytes(bytes.to_vec()).map_err(unreadable)?;
        let mut file =
            Self { document, cipher: None, hidden_layers: HashSet::new(), steps: Cell::new(0) };
        if entry(file.document.trailer(), "Encrypt").is_some() {
            file.cipher = Some(file.cipher().ok_or(Error::Encrypted)?);
        }
        file.hidden_layers = compute_default_off_ocgs(&file.document);
        Ok(file)
    }

    fn cipher(&self) -> Option<EncryptionHandler> {
        let trailer = self.document.trailer();
        let settings = self.get(trailer, "Encrypt");
        let settings = settings.as_dict()?.iter().map(|(key, it)| (key.clone(), self.resolve(it)));
        let id = self.get(trailer, "ID");
        let id = items(&id).first().and_then(Object::as_string).unwrap_or_default();
        let settings = Object::Dictionary(settings.collect());
        let mut cipher = EncryptionHandler::new(&settings, id.to_vec()).ok()?;
        cipher.authenticate(b"").ok()?.then_some(cipher)
    }

    /// A step is about the work of parsing one byte. Callers saturate their products, so that a
    /// 32-bit machine reaches the limit where any other does.
    pub(super) fn spend(&self, steps: usize) -> Result<(), Error> {
        self.steps.set(self.steps.get() + steps as u64);
        if self.steps.get() > MAX_STEPS {
            return Err(Error::TooComplex("pages that take too long to draw"));
        }
        Ok(())
    }

    /// What is missing or damaged is null, as in a viewer.
    pub(super) fn resolve(&self, object: &Object) -> Object {
        self.document.resolve_object(object).unwrap_or(Object::Null)
    }

    pub(super) fn get(&self, owner: &Object, key: &str) -> Object {
        entry(owner, key).map_or(Object::Null, |it| self.resolve(it))
    }

    pub(super) fn number(&self, owner: &Object, key: &str) -> Option<f32> {
        number(&self.get(owner, key))
    }

    pub(super) fn numbers(&self, owner: &Object, key: &str) -> Vec<f32> {
        items(&self.get(owner, key)).iter().filter_map(|it| number(&self.resolve(it))).collect()
    }

    pub(super) fn rect(&self, owner: &Object, key: &str) -> Option<Rect> {
        let [x, y, to_x, to_y] = *self.numbers(owner, key).first_chunk()?;
        Some(Rect::between((x, y), (to_x, to_y)))
    }

    pub(super) fn is_hidden_layer(&self, layer: &Object) -> bool {
        annotation_is_excluded(layer, &self.document, &self.hidden_layers)
    }

    /// What a stream, or an array of streams, draws.
    pub(super) fn content(&self, contents: &Object) -> Result<Vec<u8>, Error> {
        let resolved = self.resolve(contents);
        let mut bytes = Vec::new();
        for stream in resolved.as_array().map_or(std::slice::from_ref(contents), Vec::as_slice) {
            let data = self.decode(stream)?;
            self.spend(data.len() + 100)?;
            if bytes.len() + data.len() > MAX_STREAM_BYTES {
                return Err(TOO_LONG);
            }
            bytes.extend(data);
            bytes.push(b'\n');
        }
        Ok(bytes)
    }

    /// One batch at a time, since operators take up far more memory than their bytes.
    pub(super) fn operators(
        &self,
        content: &[u8],
    ) -> impl Iterator<Item = Result<Operator, Error>> {
        let parse = |batch: Vec<u8>| {
            if batch.len() > MAX_OPERATOR_BYTES {
                return Err(Error::TooComplex("a step of drawing longer than 256 KiB"));
            }
            self.spend((batch.len() / 100).pow(2))?;
            parse_content_stream(&batch).map_err(unreadable)
        };
        batches(content).map(parse).flat_map(|parsed| match parsed {
            Ok(operators) => operators.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    fn decode(&self, reference: &Object) -> Result<Vec<u8>, Error> {
        let stream = self.document.resolve_object(reference).map_err(unreadable)?;
        let Object::Stream { data, .. } = &stream else {
            let is_lost = reference.as_reference().is_some() && stream.is_null();
            return if is_lost { Err(unreadable("its content is missing")) } else { Ok(vec![]) };
        };
        let mut data = match (&self.cipher, reference.as_reference()) {
            (Some(cipher), Some(at)) => {
                cipher.decrypt_stream(data, at.id, at.r#gen.into()).map_err(unreadable)?
            }
            _ => data.to_vec(),
        };
        let filters = self.get(&stream, "Filter");
        for filter in filters.as_array().map_or(std::slice::from_ref(&filters), Vec::as_slice) {
            let decoded = match self.resolve(filter).as_name() {
                None | Some("Crypt") => continue,
                // The parser's own limit is far higher, and comes from the environment.
                Some("FlateDecode" | "Fl") => {
                    FlateDecoder::with_limit(MAX_STREAM_BYTES as u64).decode(&data)
                }
                Some(name) => decode_stream(&data, &[name.to_owned()]),
            };
            data = decoded.map_err(|error| match error.to_string() {
                cause if cause.contains("limit") => TOO_LONG,
                cause => unreadable(cause),
            })?;
        }
        Ok(data)
    }
}

pub(super) const TOO_LONG: Error = Error::TooComplex("a page of more than 32 MiB");

/// The value as it is written, which may be a reference.
pub(super) fn entry<'a>(owner: &'a Object, key: &str) -> Option<&'a Object> {
    owner.as_dict()?.get(key).filter(|it| !it.is_null())
}

pub(super) fn items(array: &Object) -> &[Object] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(object: &Object) -> Option<String> {
    object.as_string().map(decode_pdf_text_string)
}

fn number(object: &Object) -> Option<f32> {
    object.as_real().or(object.as_integer().map(|it| it as f64)).map(|it| bounded(it as f32))
}
