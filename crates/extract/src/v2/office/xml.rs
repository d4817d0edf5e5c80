//! One element of XML, held as a tree.
//!
//! Names are matched without their prefixes, which differ between programs.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::escape::unescape;
use quick_xml::events::attributes::Attributes;

#[derive(Default)]
pub(super) struct Tree {
    source: String,
    /// In the order of the document.
    nodes: Vec<Node>,
}

struct Node {
    /// Of a tag's content or a text, in `source`.
    start: u32,
    end: u32,
    /// Zero for a text.
    name_length: u32,
    /// The first node that is not inside this one.
    next: u32,
}

impl Tree {
    /// Gives the bytes that the node takes.
    pub(super) fn push(&mut self, content: &str, name_length: usize) -> usize {
        let start = self.source.len() as u32;
        self.source.push_str(content);
        let (end, next) = (self.source.len() as u32, self.nodes.len() as u32 + 1);
        self.nodes.push(Node { start, end, name_length: name_length as u32, next });
        16 + content.len()
    }

    pub(super) fn last(&self) -> usize {
        self.nodes.len() - 1
    }

    /// Puts every node that came after `index` inside it.
    pub(super) fn close(&mut self, index: usize) {
        self.nodes[index].next = self.nodes.len() as u32;
    }

    pub(super) fn root(&self) -> Element<'_> {
        Element { tree: self, index: 0 }
    }

    pub(super) fn clear(&mut self) {
        self.source.clear();
        self.nodes.clear();
    }
}

/// An element, or a text, whose name is empty.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    tree: &'a Tree,
    index: usize,
}

impl<'a> Element<'a> {
    pub(super) fn name(self) -> &'a str {
        without_prefix(&self.content()[..self.node().name_length as usize])
    }

    /// The length of the opening tag.
    pub(super) fn size(self) -> usize {
        self.content().len()
    }

    pub(super) fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        self.find_attribute(|key| without_prefix(key) == name)
    }

    /// An attribute such as `r:id`, which may stand beside a plain `id`.
    pub(super) fn prefixed_attribute(self, name: &str) -> Option<Cow<'a, str>> {
        self.find_attribute(|key| key != name && without_prefix(key) == name)
    }

    pub(super) fn has(self, name: &str, value: &str) -> bool {
        self.attribute(name).is_some_and(|it| it == value)
    }

    pub(super) fn number<T: FromStr>(self, name: &str) -> Option<T> {
        self.attribute(name)?.trim_ascii().parse().ok()
    }

    pub(super) fn flag(self, name: &str) -> Option<bool> {
        self.attribute(name).map(|it| !matches!(&*it, "0" | "false" | "off"))
    }

    /// Whether a child such as `<b/>` or `<b val="0"/>` turns something on or off.
    pub(super) fn switch(self, child: &str) -> Option<bool> {
        self.child(child).map(|it| it.flag("val").unwrap_or(true))
    }

    /// The `val` of a child.
    pub(super) fn value<T: FromStr>(self, child: &str) -> Option<T> {
        self.child(child)?.attribute("val")?.parse().ok()
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let (tree, end) = (self.tree, self.node().next as usize);
        let inside = move |index| (index < end).then_some(Self { tree, index });
        std::iter::successors(inside(self.index + 1), move |it| inside(it.node().next as usize))
    }

    pub(super) fn named(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |it| it.name() == name)
    }

    pub(super) fn child(self, name: &str) -> Option<Self> {
        self.named(name).next()
    }

    pub(super) fn at(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |element, name| element.child(name))
    }

    /// This element and all that is inside it.
    pub(super) fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.node().next as usize).map(move |index| Self { tree: self.tree, index })
    }

    pub(super) fn find(self, name: &str) -> Option<Self> {
        self.descendants().find(|it| it.name() == name)
    }

    pub(super) fn is_text(self) -> bool {
        self.node().name_length == 0
    }

    pub(super) fn text(self) -> String {
        self.descendants().filter(|it| it.is_text()).map(Self::content).collect()
    }

    fn find_attribute(self, is_wanted: impl Fn(&str) -> bool) -> Option<Cow<'a, str>> {
        let name_length = Some(self.node().name_length as usize).filter(|&it| it > 0)?;
        let mut attributes = Attributes::new(self.content(), name_length);
        // The check for duplicates takes quadratic time.
        attributes.with_checks(false);
        match attributes.map_while(Result::ok).find(|it| is_wanted(it.key.0))?.value {
            Cow::Borrowed(value) => unescape(value).ok(),
            owned => Some(owned),
        }
    }

    fn node(self) -> &'a Node {
        &self.tree.nodes[self.index]
    }

    fn content(self) -> &'a str {
        &self.tree.source[self.node().start as usize..self.node().end as usize]
    }
}

fn without_prefix(name: &str) -> &str {
    name.bytes().position(|it| it == b':').map_or(name, |colon| &name[colon + 1..])
}
