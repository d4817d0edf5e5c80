use openverdict_extract::extract;

use super::texts;
use crate::text_of;

#[test]
fn separators_quotes_and_line_ends_do_not_change_the_text() {
    let sources = [
        "Lock,Note\nAshby,\"Deep, old\"\n",
        "\u{feff}Lock;Note\r\nAshby;Deep, old\r\n;\r\n",
        "sep=|\nLock|Note\nAshby|\"Deep,\nold\"",
        "Lock\tNote\rAshby\tDeep, old\r",
    ];
    for source in sources {
        assert_eq!(text_of(source, "text/csv"), "Lock | Note\n\nLock: Ashby | Note: Deep, old");
    }
    let stray = "Lock\tNote\n\"Old\" Ashby\tDeep\n";
    assert!(text_of(stray, "text/tab-separated-values").ends_with("\"Old\" Ashby | Note: Deep"));
}

#[test]
fn rows_are_numbered_as_in_a_spreadsheet_and_each_table_has_its_own_header() {
    let source = "Register\n\nLock,Opened\n\"Ash\nby\",1902\n\nKeeper,Wage,Age\nAnn,12,40\n";
    let document = extract(source.as_bytes(), "text/csv").unwrap();
    assert_eq!(texts(&document)[2], "Lock: Ash by | Opened: 1902");
    assert_eq!(texts(&document)[4], "Keeper: Ann | Wage: 12 | Age: 40");
    assert_eq!(
        document.blocks.iter().flat_map(|it| it.place.row).collect::<Vec<_>>(),
        [1, 3, 4, 6, 7]
    );
}

#[test]
fn a_group_named_over_one_of_its_columns_covers_them_all() {
    let text = text_of("Place,,Count\nLock,Town,Boats\nTop,Ashby,3\n", "text/csv");
    assert!(text.ends_with("Place, Lock: Top | Place, Town: Ashby | Count, Boats: 3"), "{text}");
    for groups in ["Zone,North,,South,", "Zone,,North,,South"] {
        let text = text_of(format!("{groups}\n,Sales,Cost,Sales,Cost\nA,1,2,3,4\n"), "text/csv");
        let row = "Zone: A | North, Sales: 1 | North, Cost: 2 | South, Sales: 3 | South, Cost: 4";
        assert!(text.ends_with(row), "{text}");
    }
}

#[test]
fn a_quotation_mark_that_is_never_closed_is_named() {
    let error = extract(b"a,b\n1,\"2\n3,4\n", "text/csv").unwrap_err();
    assert_eq!(error.to_string(), "unreadable CSV: a quotation mark in row 2 is never closed");
}

#[test]
fn each_part_of_a_wide_row_says_which_row_it_is() {
    let cells = |cell: fn(u32) -> String| Vec::from_iter((1990..2030).map(cell)).join(",");
    let (years, tolls) =
        (cells(|year| format!("Toll of {year}")), cells(|year| (year % 97).to_string()));
    let source = format!("Id,Lock,{years}\n7,Ashby,{tolls}\n");
    let document = extract(source.as_bytes(), "text/csv").unwrap();
    let parts: Vec<_> = document.passages().filter(|it| it.location.row == Some(2)).collect();
    assert!(
        parts.len() > 2
            && parts.iter().all(|it| it.text.starts_with("Id: 7 | Lock: Ashby | Toll of"))
    );
    assert!(
        (1990..2030).all(|year| document.text.contains(&format!("Toll of {year}: {}", year % 97)))
    );
}
