//! What a form's controls show.

use std::collections::BTreeMap;

use scraper::node::Element;

use super::survey::Role;
use super::tree::{ElementRef, NodeId};
use crate::v1::html::attribute;
use crate::v2::text::ticks;

pub(super) fn is_shown_list(element: &Element) -> bool {
    element.name() == "select" && attribute(element, "hidden").is_none()
}

/// The text of an `input` or a `select`. A box is a character, which [`ticks`] pairs with a label.
pub(super) fn value(node: ElementRef) -> String {
    let element = node.value();
    if element.name() == "select" {
        return chosen_options(node);
    }
    let kind = attribute(element, "type").unwrap_or_default().to_ascii_lowercase();
    let shows_none =
        ["button", "color", "file", "hidden", "image", "password", "range", "reset", "submit"];
    match is_ticked(element) {
        Some(true) => ticks::TICKED.into(),
        Some(false) => ticks::EMPTY.into(),
        None if shows_none.contains(&&*kind) || matches!(&*kind, "checkbox" | "radio") => {
            String::new()
        }
        None => attribute(element, "value").unwrap_or_default().into(),
    }
}

/// A list's first option shows where none is chosen, but is nobody's answer.
fn chosen_options(list: ElementRef) -> String {
    let is_chosen = |it: &ElementRef| {
        it.value().name() == "option" && attribute(it.value(), "selected").is_some()
    };
    let options =
        list.child_elements().flat_map(|it| std::iter::once(it).chain(it.child_elements()));
    let own_text = |it: ElementRef| it.children().filter_map(|it| it.as_text()).collect();
    let mut chosen: Vec<String> = options.filter(is_chosen).map(own_text).collect();
    if attribute(list.value(), "multiple").is_none() {
        return chosen.pop().unwrap_or_default();
    }
    chosen.join(", ")
}

/// None if it is no box, or one that only opens a part of the page.
fn is_ticked(element: &Element) -> Option<bool> {
    if element.name() != "input" {
        return drawn_state(element);
    }
    let kind = attribute(element, "type")?;
    let is_box = kind.eq_ignore_ascii_case("checkbox") || kind.eq_ignore_ascii_case("radio");
    let is_toggle = attribute(element, "class").is_some_and(|it| it.contains("-toggle"));
    (is_box && !is_toggle).then(|| attribute(element, "checked").is_some())
}

/// Whether it is ticked, if it is a box that the page draws itself.
pub(super) fn drawn_state(element: &Element) -> Option<bool> {
    let is_box = matches!(attribute(element, "role")?, "checkbox" | "radio" | "switch")
        && !matches!(element.name(), "input" | "td" | "th");
    is_box.then(|| attribute(element, "aria-checked") == Some("true"))
}

/// Pairs boxes with their `label` elements.
#[derive(Default)]
pub(super) struct Labels {
    boxes: BTreeMap<String, (NodeId, bool)>,
    pointing: Vec<(NodeId, String)>,
    pairs: Vec<(NodeId, (NodeId, bool))>,
    drawn: Vec<(NodeId, Role)>,
}

impl Labels {
    pub(super) fn add_box(&mut self, node: ElementRef) {
        if let Some(ticked) = is_ticked(node.value())
            && let Some(id) = attribute(node.value(), "id")
        {
            self.boxes.entry(id.to_owned()).or_insert((node.id(), ticked));
        }
    }

    /// One that holds text is its own label.
    pub(super) fn add_drawn(&mut self, node: NodeId, is_ticked: bool, has_text: bool) {
        self.drawn.push((node, if has_text { label_role(is_ticked) } else { Role::DrawnBox }));
    }

    pub(super) fn add_label(&mut self, label: ElementRef) {
        let inside = label.descendants().take(32);
        let mut boxes =
            inside.filter_map(|it| Some((it.id(), is_ticked(it.as_element()?.value())?)));
        match (boxes.next(), boxes.next(), attribute(label.value(), "for")) {
            (Some(only), None, _) => self.pairs.push((label.id(), only)),
            (None, _, Some(id)) => self.pointing.push((label.id(), id.to_owned())),
            _ => {}
        }
    }

    /// A node's first role stands.
    pub(super) fn roles(self) -> impl Iterator<Item = (NodeId, Role)> {
        let Self { boxes, pointing, pairs, drawn } = self;
        let found =
            pointing.into_iter().filter_map(move |(label, id)| Some((label, *boxes.get(&id)?)));
        let roles =
            |(label, (input, ticked))| [(label, label_role(ticked)), (input, Role::Labelled)];
        pairs.into_iter().chain(found).flat_map(roles).chain(drawn)
    }
}

fn label_role(is_ticked: bool) -> Role {
    if is_ticked { Role::TickedLabel } else { Role::LeftOut }
}
