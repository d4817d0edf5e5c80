//! Streams a part's XML, and holds one element at a time as a tree.

use std::borrow::Cow;
use std::io::{BufReader, Read, Take};

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;

use super::Package;
use super::xml::{Element, Tree};
use crate::Error;

/// The readers recurse on elements.
const MAX_DEPTH: usize = 128;
const MAX_TOKEN_BYTES: u64 = 8 << 20;
/// A text is copied on its way from the tree into the document.
const TEXT_COPIES: usize = 5;

pub(super) struct Part<'a> {
    reader: quick_xml::Reader<Take<BufReader<Box<dyn Read + 'a>>>>,
    package: &'a Package<'a>,
    buffer: Vec<u8>,
    tree: Tree,
    depth: usize,
    /// What the tree costs now, and what has been charged for the largest so far.
    weight: usize,
    charged: usize,
}

enum Step {
    Open,
    Close,
    Other,
    End,
}

impl<'a> Part<'a> {
    pub(super) fn new(bytes: Box<dyn Read + 'a>, package: &'a Package<'a>) -> Self {
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(bytes).take(0));
        reader.config_mut().expand_empty_elements = true;
        let (buffer, tree) = Default::default();
        Self { reader, package, buffer, tree, depth: 0, weight: 0, charged: 0 }
    }

    /// The next opening tag at any depth, without what is inside it.
    pub(super) fn next_tag(&mut self) -> Result<Option<Element<'_>>, Error> {
        self.next_tag_within(0)
    }

    /// How many elements are open.
    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    /// Gives none at the end of the element that was opened at `depth`.
    pub(super) fn next_tag_within(&mut self, depth: usize) -> Result<Option<Element<'_>>, Error> {
        while self.depth >= depth {
            self.clear();
            match self.step()? {
                Step::Open => return Ok(Some(self.tree.root())),
                Step::End => break,
                Step::Close | Step::Other => {}
            }
        }
        Ok(None)
    }

    /// The element whose tag was just given, with all that is inside it.
    pub(super) fn whole(&mut self) -> Result<Element<'_>, Error> {
        let mut open = vec![0];
        while let Some(&innermost) = open.last() {
            match self.step()? {
                Step::Open => open.push(self.tree.last()),
                Step::Close | Step::End => {
                    self.tree.close(innermost);
                    open.pop();
                }
                Step::Other => {}
            }
        }
        Ok(self.tree.root())
    }

    /// Passes over the element whose tag was just given.
    pub(super) fn skip(&mut self) -> Result<(), Error> {
        let depth = self.depth;
        while self.next_tag_within(depth)?.is_some() {}
        Ok(())
    }

    /// The whole of a part that has not been started.
    pub(super) fn root(&mut self) -> Result<Element<'_>, Error> {
        if self.next_tag()?.is_none() {
            return Err(self.package.damaged("one of its parts is empty"));
        }
        self.whole()
    }

    fn clear(&mut self) {
        self.tree.clear();
        self.weight = 0;
    }

    fn step(&mut self) -> Result<Step, Error> {
        self.buffer.clear();
        self.reader.get_mut().set_limit(MAX_TOKEN_BYTES);
        let event = self.reader.read_event_into(&mut self.buffer);
        if self.reader.get_ref().limit() == 0 {
            return Err(Error::TooComplex("a tag or a text of more than 8 MiB"));
        }
        let damaged = |error| self.package.damaged(format_args!("it is damaged ({error})"));
        let text: Cow<str> = match &event.map_err(damaged)? {
            Event::Start(_) if self.depth == MAX_DEPTH => {
                return Err(Error::TooComplex("elements nested more than 128 deep"));
            }
            Event::Start(tag) if tag.name().0.is_empty() => {
                return Err(self.package.damaged("it is damaged (a tag has no name)"));
            }
            Event::Start(tag) => {
                self.depth += 1;
                self.weight += self.tree.push(tag, tag.name().0.len());
                return self.charge().map(|()| Step::Open);
            }
            Event::End(_) => {
                self.depth = self.depth.saturating_sub(1);
                return Ok(Step::Close);
            }
            Event::Eof if self.depth == 0 => return Ok(Step::End),
            Event::Eof => return Err(self.package.damaged("one of its parts is cut short")),
            Event::Text(text) => text.xml10_content(),
            Event::CData(text) => text.xml10_content(),
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(Some(character)) => character.to_string().into(),
                _ => resolve_xml_entity(name).unwrap_or(" ").into(),
            },
            _ => return Ok(Step::Other),
        };
        self.weight += self.tree.push(&text, 0) + text.len() * TEXT_COPIES;
        self.charge().map(|()| Step::Other)
    }

    fn charge(&mut self) -> Result<(), Error> {
        let growth = self.weight.saturating_sub(self.charged);
        self.charged += growth;
        self.package.budget.charge(growth)
    }
}
