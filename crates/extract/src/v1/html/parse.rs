//! Parses HTML within limits.
//!
//! The standard's algorithm is quadratic in nesting depth and in a tag's attributes, and can make
//! many elements out of one tag. Bounding each keeps time and memory linear in the input.

use std::cell::Cell;
use std::marker::PhantomData;

use encoding_rs::Encoding;
use html5ever::TokenizerResult;
use html5ever::tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeSink};
use scraper::{Html, HtmlTreeSink};

use crate::Error;

/// The encoding that a `<meta>` near the top of the page declares.
pub(crate) fn charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(CHARSET_WINDOW)]);
    let parser = html5ever::parse_document(new_tree(), Default::default());
    parser.input_buffer.push_back(head.as_ref().into());
    loop {
        match parser.tokenizer.feed(&parser.input_buffer) {
            TokenizerResult::Done => return None,
            TokenizerResult::Script(_) => {}
            TokenizerResult::EncodingIndicator(label) => {
                // A page whose `<meta>` could be read as ASCII is not UTF-16, whatever it says.
                return Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding);
            }
        }
    }
}

pub(super) fn parse(source: &str) -> Result<Html, Error> {
    // Markup that spells out its elements cannot reach a node for each byte.
    parse_into(source, new_tree(), MAX_SIZE.min(source.len() + 1024))
}

/// A tree whose size is known, in nodes and attributes.
pub(crate) trait Counted: TreeSink {
    /// What was added since the last call. `counted` starts at zero and is the tree's to keep.
    fn growth(&self, counted: &Cell<usize>) -> usize;
}

impl Counted for HtmlTreeSink {
    fn growth(&self, counted: &Cell<usize>) -> usize {
        let page = self.0.borrow();
        let nodes = page.tree.values();
        let added = nodes.len() - counted.replace(nodes.len());
        let sizes = nodes
            .rev()
            .take(added)
            .map(|node| 1 + node.as_element().map_or(0, |element| element.attrs.len()));
        sizes.sum()
    }
}

pub(crate) fn parse_into<T: Counted>(
    mut source: &str,
    tree: T,
    max_size: usize,
) -> Result<T::Output, Error> {
    let limited = Limited {
        builder: TreeBuilder::new(tree, Default::default()),
        broken_limit: Cell::new(None),
        pieces_of_token: Cell::new(0),
        root_attributes: Cell::new(0),
        counted: Cell::new(0),
        size: Cell::new(0),
        max_size,
    };
    let tokenizer = Tokenizer::new(limited, Default::default());
    let input = BufferQueue::default();
    while !source.is_empty() {
        let (chunk, rest) = source.split_at(source.floor_char_boundary(CHUNK_BYTES));
        source = rest;
        tokenizer.sink.expect(chunk);
        input.push_back(chunk.into());
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
        tokenizer.sink.outcome()?;
    }
    tokenizer.end();
    tokenizer.sink.outcome()?;
    Ok(tokenizer.sink.builder.sink.finish())
}

fn new_tree() -> HtmlTreeSink {
    HtmlTreeSink::new(Html::new_document())
}

/// Passes tokens on to the tree builder until a limit is broken.
struct Limited<T: Counted> {
    builder: TreeBuilder<T::Handle, T>,
    broken_limit: Cell<Option<&'static str>>,
    pieces_of_token: Cell<usize>,
    root_attributes: Cell<usize>,
    counted: Cell<usize>,
    size: Cell<usize>,
    max_size: usize,
}

impl<T: Counted> Limited<T> {
    /// The tokenizer shows a tag only once it is whole, so until then its attributes are bounded
    /// by the characters that could start one.
    fn expect(&self, chunk: &str) {
        let pieces =
            chunk.bytes().filter(|it| matches!(it, 0..=b' ' | b'/' | b'"' | b'\'')).count();
        self.pieces_of_token.update(|sum| sum + pieces);
        self.require(self.pieces_of_token.get() <= MAX_PIECES, "an enormous tag or comment");
    }

    fn check_tree(&self) {
        let added = self.builder.sink.growth(&self.counted);
        if added == 0 {
            return;
        }
        self.size.set(self.size.get() + added);
        self.require(self.size.get() <= self.max_size, "too many elements and attributes");

        let open = Count(Cell::new(0), PhantomData);
        self.builder.trace_handles(&open);
        self.require(open.0.get() <= MAX_OPEN, "more than 1,024 elements open at once");
    }

    fn require(&self, condition: bool, limit: &'static str) {
        if !condition {
            self.broken_limit.update(|first| first.or(Some(limit)));
        }
    }

    fn outcome(&self) -> Result<(), Error> {
        self.broken_limit.get().map_or(Ok(()), |limit| Err(Error::TooComplex(limit)))
    }
}

impl<T: Counted> TokenSink for Limited<T> {
    type Handle = T::Handle;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<T::Handle> {
        if matches!(token, Token::ParseError(_)) {
            return TokenSinkResult::Continue;
        }
        self.pieces_of_token.set(0);
        if let Token::TagToken(tag) = &token {
            let mut attributes = tag.attrs.len();
            // A repeated `<html>` or `<body>` adds its attributes to the first.
            if matches!(&*tag.name, "html" | "body") {
                self.root_attributes.update(|sum| sum + attributes);
                attributes = self.root_attributes.get();
            }
            self.require(attributes <= MAX_ATTRIBUTES, "more than 1,024 attributes on an element");
        }
        if self.broken_limit.get().is_some() {
            return TokenSinkResult::Continue;
        }
        let ends_cell = matches!(&token, Token::TagToken(tag)
            if tag.kind == TagKind::EndTag && matches!(&*tag.name, "td" | "th"));
        let result = self.builder.process_token(token, line);
        if ends_cell {
            // Outside a table the tag is ignored, and two cells would read as one word.
            let _ = self.builder.process_token(Token::CharacterTokens(" ".into()), line);
        }
        self.check_tree();
        result
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

struct Count<Handle>(Cell<usize>, PhantomData<Handle>);

impl<Handle> Tracer for Count<Handle> {
    type Handle = Handle;

    fn trace_handle(&self, _: &Handle) {
        self.0.update(|count| count + 1);
    }
}

const CHARSET_WINDOW: usize = 4096;
const CHUNK_BYTES: usize = 4096;
const MAX_ATTRIBUTES: usize = 1024;
const MAX_OPEN: usize = 1024;
const MAX_PIECES: usize = 100_000;
const MAX_SIZE: usize = 3_000_000;
