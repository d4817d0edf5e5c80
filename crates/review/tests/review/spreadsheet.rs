use openverdict_review::{CSV_OPENING, list_claims, to_csv};

#[test]
fn no_cell_is_a_formula_whatever_parts_the_cells() {
    let list =
        "=SUM(A1) is 4\n@mill shut in 1960\n-5 degrees were measured\nThe mill; =2+2 \"shut\"";
    let bytes = to_csv(&list_claims("", list).unwrap().review);
    assert!(bytes.starts_with(CSV_OPENING.as_bytes()));
    let rows: Vec<_> =
        csv::Reader::from_reader(&bytes[..]).into_records().map(Result::unwrap).collect();
    let expected = [
        "'=SUM(A1) is 4",
        "'@mill shut in 1960",
        "'-5 degrees were measured",
        "The mill; '=2+2 \"shut\"",
    ];
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[2])), expected);
    assert_eq!((&rows[0][0], &rows[0][1]), ("1", "NOT_CHECKED"));
}
