//! The numbers of ordered lists, and the terms of description lists.

use scraper::node::Element;

use super::tree::ElementRef;
use crate::v1::html::attribute;
use crate::v1::html::style::Style;

#[derive(Clone, Copy)]
pub(super) struct Number {
    value: i32,
    step: i32,
}

/// None unless `node` is a list that counts in digits.
pub(super) fn first_number(node: ElementRef, style: &Style) -> Option<Number> {
    let element = node.value();
    if element.name() != "ol" || !counts_in_digits(element, style) {
        return None;
    }
    let start = attribute(element, "start").and_then(|it| it.parse().ok());
    Some(match attribute(element, "reversed") {
        Some(_) => {
            Number { value: start.unwrap_or(node.child_elements().count() as i32), step: -1 }
        }
        None => Number { value: start.unwrap_or(1), step: 1 },
    })
}

/// What stands before an item's text.
pub(super) fn take_number(item: &Element, style: &Style, next: &mut Option<Number>) -> String {
    let Some(next) = next else { return String::new() };
    let value = attribute(item, "value").and_then(|it| it.parse().ok()).unwrap_or(next.value);
    next.value = value.saturating_add(next.step);
    if counts_in_digits(item, style) { format!("{value}. ") } else { String::new() }
}

fn counts_in_digits(element: &Element, style: &Style) -> bool {
    attribute(element, "type").is_none_or(|it| it == "1")
        && style.get("list-style").is_none_or(|it| it.contains("decimal"))
}

pub(super) fn is_defined_term(node: ElementRef) -> bool {
    let next = || node.next_siblings().find_map(|it| Some(it.as_element()?.value()));
    node.value().name() == "dt" && next().is_some_and(|it| it.name() == "dd")
}
