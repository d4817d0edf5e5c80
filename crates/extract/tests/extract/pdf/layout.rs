use super::{PROSE, at, blocks, lines, pages, read, set, text};

#[test]
fn headings_paragraphs_and_items_are_told_apart() {
    let page = set("B 18", 72, 700, "Minutes")
        + &set("B 10", 72, 670, "1 The bridge")
        + &lines(
            72,
            650,
            &["The bridge is a well-kept one, and a well-", "kept bridge opened in 1931."],
        )
        + &lines(
            72,
            614,
            &["Traffic is light, and all of that traf-", "fic is local:", "1. Carts", "2. Vans"],
        );
    let expected = [
        "Heading(1) 1: Minutes",
        "Heading(2) 1: 1 The bridge",
        "Paragraph 1: The bridge is a well-kept one, and a well-kept bridge opened in 1931.",
        "Paragraph 1: Traffic is light, and all of that traffic is local:",
        "ListItem 1: 1. Carts",
        "ListItem 1: 2. Vans",
    ];
    assert_eq!(blocks(&read(&pages(&[&page])).unwrap()), expected);
}

#[test]
fn a_sentence_runs_past_footnotes_footers_and_headers() {
    let margins = |number| at(72, 750, "Report of Inquiry") + &at(300, 40, number);
    let first = margins("1")
        + &lines(72, 160, &[PROSE, "Having weighed it all, the panel could not be certain Mate"])
        + &set("C 6", 420, 164, "1")
        + &set("C 8", 72, 90, "1 Two of them wrote.");
    let second = margins("2") + &at(72, 700, "Dresk altered the log.");
    let expected = [
        "Note 1: Report of Inquiry",
        &format!("Paragraph 1: {PROSE} Having weighed it all, the panel could not be certain Mate"),
        "Continuation 2: Dresk altered the log.",
        "Note 1: 1 Two of them wrote.",
    ];
    assert_eq!(blocks(&read(&pages(&[&first, &second])).unwrap()), expected);
}

#[test]
fn margins_that_appear_only_once_stay_out_of_a_sentence() {
    let first = lines(72, 100, &[PROSE, "It would be wrong to say"]) + &at(72, 30, "Do not copy.");
    let second = at(72, 765, "Audit of the Trust.") + &at(72, 720, "Mara Quill took it.");
    let text = read(&pages(&[&first, &second])).unwrap().text;
    assert!(text.contains("wrong to say Mara Quill took it.\n\nDo not copy."), "{text}");
}

#[test]
fn a_heading_does_not_finish_the_page_before() {
    let first = at(72, 120, "With thanks to the clerk and to all of the harbour staff");
    let second = set("B 14", 72, 700, "Accounts") + &at(72, 670, PROSE);
    assert!(read(&pages(&[&first, &second])).unwrap().text.contains("staff\n\nAccounts\n\nThe"));
}

#[test]
fn a_footnotes_mark_is_dropped_and_an_exponent_is_kept() {
    let raised = |y, before: &str, mark, after| {
        let x = 72 + 6 * before.len() as u32;
        at(72, y, before) + &set("C 6", x, y + 4, mark) + &at(x + 4, y, after)
    };
    let page = raised(700, "The hospital has 48", "2", " beds.")
        + &raised(660, "Its ward covers 90 m", "2", " in all.")
        + &raised(620, "Its water held 10", "4", " germs.")
        + &set("C 8", 72, 90, "2 In March.");
    let expected = "The hospital has 48 beds.\n\nIts ward covers 90 m^2 in all.\n\n\
        Its water held 10^4 germs.\n\n2 In March.";
    assert_eq!(text(&page), expected);
}

#[test]
fn columns_drawn_row_by_row_are_read_one_after_the_other() {
    let expected = "The tunnel was opened in the spring of 1924 after six years, and is in use.\n\n\
        The viaduct was pulled down in the year when the line closed, and is no more.";
    assert_eq!(text(&columns()), expected);
}

#[test]
fn the_numbers_of_a_transcripts_lines_stay_out_of_its_sentences() {
    let line = |number: u32| {
        let y = 700 - 24 * number;
        at(72, y, &number.to_string()) + &at(110, y, "and so the witness went on talking")
    };
    assert_eq!(
        text(&(1..=10).map(line).collect::<String>()),
        ["and so the witness went on talking"; 10].join(" ")
    );
}

pub(super) fn columns() -> String {
    let rows = [
        ("The tunnel was opened in the", "The viaduct was pulled down in"),
        ("spring of 1924 after six years,", "the year when the line closed,"),
        ("and is in use.", "and is no more."),
    ];
    let row = |(number, (left, right)): (u32, _)| {
        at(72, 700 - 12 * number, left) + &at(320, 700 - 12 * number, right)
    };
    (0..).zip(rows).map(row).collect()
}
