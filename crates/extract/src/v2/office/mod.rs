//! Word processors' documents, spreadsheets and slides.
//!
//! Their XML is read here, on `rawzip` and `quick-xml`, because the crates that read whole files
//! drop what decides whether a reader sees a text. `office_oxide` 0.1 does not tell hidden rows,
//! hidden columns, hidden shapes or a form's placeholders from the rest, writes no date in its
//! cell's format, and reads no OpenDocument. `calamine` gives values without their formats.

mod budget;
mod chart;
pub(super) mod csv;
pub(super) mod docx;
mod drawing;
mod flow;
mod grid;
mod line;
mod math;
mod number_format;
mod numbering;
pub(super) mod odf;
mod package;
mod part;
pub(super) mod pptx;
mod sheet;
mod style;
mod symbols;
mod ticks;
pub(super) mod xlsx;
mod xml;

use budget::Budget;
pub(super) use package::{Package, compound_file_error};
