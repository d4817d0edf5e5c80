//! What can be seen on one page, as pieces of lines and ruled tables.

use super::{
    annotations, bidi, boxes,
    canvas::Canvas,
    cells::Table,
    file::File,
    geometry::{Rect, matrix, upright},
    paint::Painter,
    pieces::{self, Piece},
    resources::Library,
    ruled, unreadable, visibility,
};
use crate::Error;

/// A scanner or a court stamps about this many characters on a scan.
const MAX_STAMP_GLYPHS: usize = 120;

#[derive(Default)]
pub(super) struct Page {
    pub(super) number: u32,
    pub(super) area: Rect,
    pub(super) pieces: Vec<Piece>,
    /// Each stands among the pieces as one without text.
    pub(super) tables: Vec<Table>,
    /// The level rules outside those tables, from the top down.
    pub(super) rules: Vec<Rect>,
    /// Running headers.
    pub(super) head: Vec<String>,
    /// Running footers, and text that runs in another direction than the page's.
    pub(super) foot: Vec<String>,
    /// Larger than a logo.
    pub(super) has_picture: bool,
    /// Why a reader sees more than this.
    pub(super) fault: Option<Error>,
}

impl Page {
    pub(super) fn read(file: &File, library: &mut Library, number: u32) -> Result<Self, Error> {
        let mut canvas = draw(file, library, number)?;
        let (fault, has_picture) = (fault(&canvas), pictured(&canvas) > 0.1);
        if fault.as_ref().is_some_and(|it| *it != Error::Scan) {
            canvas.glyphs.clear();
        }
        let from_right = bidi::leans_right(canvas.glyphs.iter().map(|it| &*it.text));
        let (mut floors, mut walls) = ruled::join(canvas.rules);
        let (pieces, turned) = pieces::gather(canvas.glyphs, &walls);
        let mut page =
            Self { number, area: canvas.page, pieces, has_picture, fault, ..Self::default() };
        for group in turned {
            let back = upright((group.direction.0, -group.direction.1));
            for mut piece in pieces::lines(group.pieces).into_iter().flatten() {
                (piece.area, piece.is_turned) = (piece.area.transformed(&back), true);
                page.pieces.push(piece);
            }
        }
        page.pieces.retain(|it| !it.text.is_empty());
        if from_right {
            // In a mirror, its columns and cells come in the order of any other page's.
            let mirror = matrix([-1.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
            let areas = page.pieces.iter_mut().map(|it| &mut it.area);
            areas.chain(&mut floors).chain(&mut walls).for_each(|it| *it = it.transformed(&mirror));
            (floors, walls) = ruled::join([floors, walls].concat());
        }
        page.rules = floors;
        ruled::take_tables(&mut page, &walls, file)?;
        let turned: Vec<Piece> = page.pieces.extract_if(.., |it| it.is_turned).collect();
        let is_next = |one: &Piece, next: &Piece| one.area.grown(one.size).meets(next.area);
        page.foot.extend(turned.chunk_by(is_next).map(super::letters::join_all));
        Ok(page)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let loose = self.pieces.iter().map(|it| &it.text).chain(&self.foot).map(String::as_str);
        loose.chain(self.tables.iter().flat_map(Table::texts))
    }

    /// How far down the page `y` is, from 0 to 1.
    pub(super) fn depth(&self, y: f32) -> f32 {
        (y - self.area.top) / self.area.height().max(1.0)
    }
}

fn draw(file: &File, library: &mut Library, number: u32) -> Result<Canvas, Error> {
    let page = file.document.get_page(number as usize - 1).map_err(unreadable)?;
    let mut painter = Painter::new(file, library, &page);
    painter.draw_page(&page)?;
    let fields = annotations::draw(&mut painter, &page)?;
    let mut canvas = painter.canvas;
    visibility::keep_legible(&mut canvas, file)?;
    boxes::settle(&mut canvas, fields, file)?;
    canvas.turn_upright();
    visibility::strike(&mut canvas, file)?;
    Ok(canvas)
}

fn fault(canvas: &Canvas) -> Option<Error> {
    let glyphs = || canvas.glyphs.iter().filter(|it| !it.is_space());
    let is_nameless = |it: char| matches!(it, '\u{fffd}' | '\u{e000}'..='\u{f8ff}');
    let (count, nameless) =
        (glyphs().count(), glyphs().filter(|it| it.text.starts_with(is_nameless)));
    let pictured = pictured(canvas);
    if 2 * nameless.count() > count {
        Some(unreadable("its fonts do not say which letters they draw; run it through OCR first"))
    } else if count == 0 && pictured > 0.02 || count < MAX_STAMP_GLYPHS && pictured > 0.7 {
        Some(Error::Scan)
    } else if count == 0 && canvas.curves > 100 {
        Some(unreadable("it is drawn as shapes, not as text; run it through OCR first"))
    } else {
        None
    }
}

/// The share of the page that its pictures take.
fn pictured(canvas: &Canvas) -> f32 {
    canvas.pictures.iter().map(Rect::area).sum::<f32>() / canvas.page.area()
}
