use super::{at, blocks, lines, pages, read, text};

#[test]
fn a_ruled_row_carries_its_headers_and_the_cells_that_span_it() {
    let expected = "Canal | Lock | Opened\n\n\
        Canal: Selwyth | Lock: Ashby Upper Gate | Opened: 1902\n\n\
        Canal: Selwyth | Opened: 1911";
    assert_eq!(text(&ruled()), expected);
}

#[test]
fn an_unruled_row_carries_its_headers_and_its_wrapped_label() {
    let expected = "Port | Ships | Tons\n\n\
        Port: Kessin and its outer quays | Ships: 12 | Tons: 3,400\n\n\
        Port: Norvane | Tons: 80\n\n\
        Port: Ombrey | Ships: 7 | Tons: 915";
    assert_eq!(text(&unruled(600)), expected);
}

#[test]
fn a_header_over_several_columns_names_each_of_them() {
    let row = |y, cells: [&str; 5]| -> String {
        (0..).zip(cells).map(|(number, it)| at(72 + 80 * number, y, it)).collect()
    };
    let page = at(192, 600, "2023")
        + &at(352, 600, "2024")
        + &row(586, ["", "Sold", "Kept", "Sold", "Kept"])
        + &row(572, ["Barley", "1,10", "2,20", "3,30", "4,40"])
        + &row(558, ["Oats", "5,50", "6,60", "7,70", "8,80"]);
    let oats = "Oats | 2023, Sold: 5,50 | 2023, Kept: 6,60 | 2024, Sold: 7,70 | 2024, Kept: 8,80";
    assert_eq!(text(&page).lines().last(), Some(oats));
}

#[test]
fn a_table_keeps_its_headers_on_the_next_page() {
    let more = lines(72, 700, &["Selwyth", "Ashby"])
        + &lines(200, 700, &["3", "4"])
        + &lines(300, 700, &["55", "66"]);
    let document = read(&pages(&[&unruled(200), &more])).unwrap();
    assert_eq!(blocks(&document).last().unwrap(), "Row 2: Port: Ashby | Ships: 4 | Tons: 66");
}

pub(super) fn ruled() -> String {
    "70 520 300 80 re S 170 520 m 170 600 l 270 520 m 270 600 l \
     70 580 m 370 580 l 170 545 m 370 545 l S\n"
        .to_owned()
        + &(at(75, 586, "Canal") + &at(175, 586, "Lock") + &at(275, 586, "Opened"))
        + &(at(75, 546, "Selwyth") + &lines(175, 566, &["Ashby Upper", "Gate"]))
        + &(at(275, 566, "1902") + &at(275, 530, "1911"))
}

pub(super) fn unruled(y: u32) -> String {
    lines(72, y, &["Port", "Kessin and its", "outer quays", "Norvane", "Ombrey"])
        + &lines(200, y, &["Ships", "12", "", "", " 7"])
        + &lines(300, y, &["Tons", "3,400", "", "   80", "  915"])
}
