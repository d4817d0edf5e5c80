use super::assert_reads;
use crate::text_of;

#[test]
fn only_the_label_of_a_ticked_box_can_be_quoted() {
    let pages = [
        "<label><input type=checkbox checked>Safe</label><label><input type=checkbox>Insured</label>",
        "<label for=a>Insured</label><input id=a type=radio><label for=b>Safe</label><input id=b type=radio checked>",
        "<input type=checkbox> Insured <input type=checkbox checked> Safe",
        "<div role=checkbox aria-checked=true>Safe</div><div role=checkbox>Insured</div>",
        "<p><i role=checkbox aria-checked=true></i> Safe<p><i role=checkbox></i> Insured",
        "<p>☐ Insured against<br>fire<p>☒ Safe",
        "<p>[ ] Insured<p>[X] Safe",
        "<p>Insured ☐ Safe ☑.",
        "<p><font face=Wingdings>o</font> Insured<p><i style='font-family:Wingdings'>x</i> Safe",
        "<table><tr><td><b>☐</b><td><b>Insured</b><tr><td>☒<td>Safe",
        "<div>☐</div><div>Insured</div><div>☒</div><div>Safe</div>",
    ];
    assert_reads(&pages.map(|page| (page, "[x] Safe")));
    for media_type in ["text/plain", "text/markdown"] {
        assert_eq!(text_of("- [ ] Insured\n- [x] Safe", media_type), "[x] Safe");
    }
}

#[test]
fn a_question_keeps_its_answer() {
    assert_reads(&[
        ("Is it a shell? Yes ☐ No ☒", "Is it a shell? [x] No"),
        ("Is it a shell? Yes ☐ No ☒ If so, say why.", "Is it a shell? [x] No If so, say why."),
        ("Approved: ☐ Yes ☒ No", "Approved: [x] No"),
        (
            "<table><tr><th>Task<th>Done<tr><td>Paint<td><input type=checkbox>",
            "Task | Done ¶ Task: Paint | Done: [ ]",
        ),
    ]);
}

#[test]
fn a_gap_in_a_quotation_is_no_box() {
    let text = "The court \"conclude[ ] that the [ ] claim fails\" in full.";
    assert_reads(&[(text, text)]);
}

#[test]
fn fields_show_their_values() {
    assert_reads(&[
        (
            "Name: <input value=Ada><input type=password value=no><input placeholder=no>",
            "Name: Ada",
        ),
        ("Use: <select><option>Shop<option selected>Home</select>", "Use: Home"),
        ("Use: <select><option>Shop<option>Home</select>", "Use:"),
    ]);
}
