//! Cuts slices from a page without extracting it again, or holding a large one in memory.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Seek, Write},
    sync::{Arc, Mutex, PoisonError},
};

use openverdict_protocol::{
    corpus::PassageTree,
    slice::{Passage, Slice, Span},
};
use openverdict_sources::{Page, best_passage};

/// Slicing this many bytes takes about a millisecond.
const SMALL_TEXT: usize = 64 << 10;

pub(crate) struct Slicer {
    passages: Passages,
    total_chars: u32,
    /// Present for a document of a corpus.
    tree: Option<PassageTree>,
    /// The seats of a jury often ask for the same words.
    last_start: Mutex<Option<(String, u32, u32)>>,
}

enum Passages {
    Held(Box<[Passage]>),
    /// A [`Line`] of JSON for each.
    Spilled(Mutex<File>),
}

/// A passage, with its headings apart, and only where they change: they can be the larger part.
type Line = (Passage, Option<Arc<[String]>>);

pub(crate) fn is_small(page: &Page) -> bool {
    page.document.text.len() <= SMALL_TEXT
}

impl Slicer {
    /// Blocks.
    pub(crate) fn new(page: &Page) -> io::Result<Self> {
        Ok(Self {
            passages: match is_small(page) {
                true => Passages::Held(page.document.passages().collect()),
                false => Passages::Spilled(Mutex::new(spill(page)?)),
            },
            total_chars: page.document.text.chars().count() as u32,
            tree: page.commitment.as_ref().map(|_| page.document.passage_tree(&page.raw)),
            last_start: Mutex::default(),
        })
    }

    pub(crate) fn is_small(&self) -> bool {
        matches!(self.passages, Passages::Held(_))
    }

    /// Blocks. A long web page is cut where it best fits the `wanted` words, if there are any. A
    /// search of a corpus has already said where to start.
    pub(crate) fn cut(&self, mut span: Span, wanted: Option<&str>) -> io::Result<Slice> {
        if let Some(wanted) =
            wanted.filter(|_| self.tree.is_none() && self.total_chars > span.limit)
        {
            let mut last = self.last_start.lock().unwrap_or_else(PoisonError::into_inner);
            span.from = match &*last {
                Some((words, limit, from)) if words == wanted && *limit == span.limit => *from,
                _ => last.insert((wanted.into(), span.limit, self.start_of(wanted, span.limit)?)).2,
            };
        }
        let slice = self.read(|passages| Slice::cut(passages, self.total_chars, span))?;
        Ok(match &self.tree {
            Some(tree) => tree.prove(slice),
            None => slice,
        })
    }

    /// The start of a sentence a little before the best passage, or 0 if the first slice has that.
    fn start_of(&self, wanted: &str, limit: u32) -> io::Result<u32> {
        let (mut starts, mut next) = (Vec::new(), 0);
        let best = self.read(|passages| {
            let texts = passages.map(|passage| {
                starts.push((next, passage.continues));
                next += passage.text.chars().count() as u32;
                passage.text
            });
            best_passage(texts, wanted)
        })?;
        let at = best.map(|best| starts[best].0).filter(|at| *at > limit - limit / 4).unwrap_or(0);
        let mut near =
            starts.iter().filter(|(start, _)| (at.saturating_sub(limit / 4)..=at).contains(start));
        Ok(near.find(|(_, continues)| !continues).map_or(0, |(start, _)| *start))
    }

    fn read<T>(&self, work: impl FnOnce(&mut dyn Iterator<Item = Passage>) -> T) -> io::Result<T> {
        let mut file = match &self.passages {
            Passages::Held(passages) => return Ok(work(&mut passages.iter().cloned())),
            Passages::Spilled(file) => file.lock().unwrap_or_else(PoisonError::into_inner),
        };
        file.rewind()?;
        let (mut above, mut failure) = (Arc::default(), None);
        let read = |line: io::Result<String>| -> io::Result<Passage> {
            let (mut passage, changed): Line = serde_json::from_str(&line?)?;
            above = changed.unwrap_or_else(|| Arc::clone(&above));
            passage.location.headings = above.clone();
            Ok(passage)
        };
        let passages = BufReader::new(&mut *file).lines().map(read);
        let done = work(&mut passages.map_while(|read| read.map_err(|it| failure = Some(it)).ok()));
        failure.map_or(Ok(done), Err)
    }
}

fn spill(page: &Page) -> io::Result<File> {
    let (mut lines, mut above) = (BufWriter::new(tempfile::tempfile()?), Arc::default());
    for mut passage in page.document.passages() {
        let headings = std::mem::take(&mut passage.location.headings);
        let changed = (headings != above).then(|| headings.clone());
        serde_json::to_writer(&mut lines, &(passage, changed))?;
        lines.write_all(b"\n")?;
        above = headings;
    }
    Ok(lines.into_inner()?)
}
