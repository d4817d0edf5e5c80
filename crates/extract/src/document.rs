//! What every extractor gives: a text, and the blocks that it is made of.

use std::sync::Arc;

/// A document as a juror sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    /// The title that the document gives itself, on one line.
    pub title: Option<String>,
    /// The date of publication that it states, as `YYYY-MM-DD`.
    pub published: Option<String>,
    /// The canonical text.
    pub text: String,
    /// In order, and together the whole of `text`. The first extractors give none.
    pub blocks: Vec<Block>,
    /// The parts that have no text though a reader sees some, such as `page 3 is a scan`.
    pub unread: Vec<String>,
    /// The versioned id that [`replay`](crate::replay) takes, such as `html-v2`.
    pub extractor: &'static str,
}

impl Document {
    pub(crate) fn unstructured(text: String, extractor: &'static str) -> Self {
        Self { title: None, published: None, text, blocks: vec![], unread: vec![], extractor }
    }

    /// Each block with its text, which ends in the white space before the next.
    pub fn texts(&self) -> impl Iterator<Item = (&Block, &str)> {
        let ends = self.blocks.iter().skip(1).map(|it| it.start as usize).chain([self.text.len()]);
        self.blocks
            .iter()
            .zip(ends)
            .map(|(block, end)| (block, &self.text[block.start as usize..end]))
    }
}

/// A heading, a paragraph, an item of a list or a row of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Where it starts in the text, in bytes.
    pub start: u32,
    pub kind: Kind,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With its level, from 1.
    Heading(u8),
    Paragraph,
    ListItem,
    /// Its cells, each after its column's header.
    Row,
    /// A footnote or an endnote, or what stands in a page's margin.
    Note,
    /// The rest of the block before, on another page.
    Continuation,
}

/// Where a reader finds a block in the file. Numbers count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub page: Option<u32>,
    pub slide: Option<u32>,
    pub sheet: Option<Arc<str>>,
    /// Of a sheet, or of a CSV file.
    pub row: Option<u32>,
}
