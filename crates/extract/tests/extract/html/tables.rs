use openverdict_extract::{Error, Kind, extract};

use super::{assert_reads, blocks};

#[test]
fn a_row_carries_its_headers() {
    let text = "Lock | Opened | Staff ¶ Lock: Ashby | Opened: 1902 | Staff: 14";
    assert_reads(&[
        ("<table><tr><th>Lock<th>Opened<th>Staff<tr><td>Ashby<td>1902<td>14", text),
        ("<table><tr><td>Lock<td>Opened<td>Staff<tr><td>Ashby<td>1902<td>14", text),
        (
            "<table><thead><tr><td>Lock<td>Opened<td>Staff<tbody><tr><td><p>Ashby<td><p>1902<td><div>14",
            text,
        ),
        (
            "<div role=table><div role=row><i role=columnheader>Lock</i><i role=columnheader>Staff</i></div>\
             <div role=row><i role=cell>Ashby</i><i role=cell>14</i>",
            "Lock | Staff ¶ Lock: Ashby | Staff: 14",
        ),
    ]);
    let rows = blocks("| Lock | Staff |\n|---|--:|\n| Ashby | 14 |", "text/markdown");
    assert_eq!(rows[1], (Kind::Row, "Lock: Ashby | Staff: 14".into()));
}

#[test]
fn spans_and_blanks_shift_no_cell() {
    assert_reads(&[
        (
            "<table><tr><th>Side<th>Wharf<th>Berths<tr><td rowspan=2>North<td>Pell<td>6<tr><td><td>11",
            "Side | Wharf | Berths ¶ Side: North | Wharf: Pell | Berths: 6 ¶ Side: North | Berths: 11",
        ),
        (
            "<table><tr><th><th colspan=2>Sales<tr><th>Line<th>2023<th>2024<tr><td>Tiles<td>41<td>48",
            "Sales ¶ Line | 2023 | 2024 ¶ Line: Tiles | Sales, 2023: 41 | Sales, 2024: 48",
        ),
        ("<table><tr><th>Was<th>Now<tr><td><s>14</s><td>19", "Was | Now ¶ Now: 19"),
    ]);
}

#[test]
fn a_row_of_data_is_no_header() {
    assert_reads(&[
        (
            "<table><tr><td>Ashby<td>1902<td>14<tr><td>Brindle<td>1899<td>22",
            "Ashby | 1902 | 14 ¶ Brindle | 1899 | 22",
        ),
        (
            "<table><tr><th>Capital<td>Wellington<tr><th>Anthem<td>None",
            "Capital: Wellington ¶ Anthem: None",
        ),
    ]);
}

#[test]
fn accounts_keep_their_signs_and_sections() {
    let page = "<table><tr><th>ASSETS<th colspan=3>2021<tr><td>Current:<tr><td>Cash<td>$<td>12<td>\
        <tr><td>Total<td><td>12<td><tr><td>LIABILITIES<tr><td>Loans<td><td>(7<td>)";
    let text = "ASSETS | 2021 ¶ Current: ¶ Current | ASSETS: Cash | 2021: $12 ¶ \
        ASSETS: Total | 2021: 12 ¶ LIABILITIES ¶ LIABILITIES: Loans | 2021: (7)";
    assert_reads(&[(page, text)]);
}

#[test]
fn a_section_ends_with_its_bullets() {
    let page = "<table><tr><th colspan=2>Area<tr><th>• Total<td>268<tr><th>GDP<td>2018\
        <tr><th>• Total<td>199<tr><th>Currency<td>Dollar";
    let text =
        "Area ¶ Area | • Total: 268 ¶ GDP: 2018 ¶ GDP: 2018 | • Total: 199 ¶ Currency: Dollar";
    assert_reads(&[(page, text)]);
}

#[test]
fn a_table_that_lays_out_a_page_gives_no_rows() {
    let page = "<table><tr><td>Since 1902<td><h1>Locks</h1><p>One.<p>Two.";
    let kinds: Vec<_> = blocks(page, "text/html").into_iter().map(|it| it.0).collect();
    assert_eq!(kinds, [Kind::Paragraph, Kind::Heading(1), Kind::Paragraph, Kind::Paragraph]);
}

#[test]
fn the_last_row_of_a_long_table_has_its_headers() {
    let rows: String =
        (0..500).map(|n| format!("<tr><td>Lock {n}</td>\n<td>{n}</td></tr>")).collect();
    let rows = blocks(&format!("<table><tr><th>Name<th>Staff{rows}"), "text/html");
    assert_eq!((rows.len(), &*rows[500].1), (501, "Name: Lock 499 | Staff: 499"));
}

#[test]
fn spans_cannot_make_a_small_table_huge() {
    let page = format!("<table><tr>{}{}", "<td rowspan=0>a".repeat(2000), "<tr>".repeat(1000));
    assert!(matches!(extract(page.as_bytes(), "text/html"), Err(Error::TooComplex(_))));
}
