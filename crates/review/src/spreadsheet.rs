//! A review as CSV.

use openverdict_api::Review;

use crate::source_name;

/// How every such file starts.
pub const CSV_OPENING: &str = "\u{feff}\"claim_number\",\"result\",";
pub(crate) const COLUMNS: [&str; 13] = [
    "claim_number",
    "result",
    "statement",
    "as_written",
    "place",
    "reason",
    "quote",
    "source",
    "source_place",
    "explanation",
    "truth_score",
    "claim_id",
    "code",
];

/// A row for each claim, in the draft's order, with its first quote.
pub fn to_csv(review: &Review) -> Vec<u8> {
    // Without the mark, Excel reads the file in a legacy encoding.
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(Vec::from("\u{feff}"));
    let rows = (1..).zip(&review.claims).map(|(number, claim): (usize, _)| {
        let (quote, why) = (claim.quotes.first(), claim.why.as_ref());
        let cells: [Option<String>; COLUMNS.len()] = [
            Some(number.to_string()),
            Some(claim.result.map_or("NOT_CHECKED", |it| it.as_str()).into()),
            Some(claim.statement.clone()),
            Some(claim.place.text.clone()),
            Some(claim.place.location.to_string()),
            why.map(|it| {
                claim
                    .quotes
                    .iter()
                    .fold(it.text.clone(), |text, it| text.replace(&it.url, &source_name(&it.url)))
            })
            .or_else(|| claim.error.clone()),
            quote.map(|it| it.quote.clone()),
            quote.map(|it| source_name(&it.url)),
            quote.map(|it| it.location.to_string()),
            claim.explanation.clone(),
            claim.truth_score_bps.map(|bps| (f64::from(bps) / 100.0).to_string()),
            claim.claim_id.map(|id| id.to_string()),
            why.map(|it| it.code.clone()),
        ];
        cells.map(|cell| inert(&cell.unwrap_or_default()))
    });
    for row in [COLUMNS.map(String::from)].into_iter().chain(rows) {
        writer.write_record(row).expect("writing to memory cannot fail");
    }
    writer.into_inner().expect("writing to memory cannot fail")
}

/// A spreadsheet runs a cell that starts like a formula, and where semicolons part its cells, also
/// what follows one.
fn inert(text: &str) -> String {
    let (mut cell, mut is_start) = (String::new(), true);
    for character in text.chars().map(|it| if it.is_control() { ' ' } else { it }) {
        if is_start && "=+-@＝＋－＠".contains(character) {
            cell.push('\'');
        }
        is_start = character == ';' || is_start && (character.is_whitespace() || character == '"');
        cell.push(character);
    }
    cell
}
