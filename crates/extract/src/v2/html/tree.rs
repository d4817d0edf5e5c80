//! A parsed page. A table is mostly the same few tags, so elements that are alike share their name
//! and attributes, and a node takes under half of what it does in `scraper`'s tree.

mod matching;
mod sink;

use std::iter::successors;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::rc::Rc;

use html5ever::tendril::StrTendril;
use scraper::node::Element;

pub(super) use sink::parse;

/// Its first node is the document.
pub(super) struct Tree(Vec<Entry>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(NonZeroU32);

#[derive(Default)]
struct Entry {
    content: Content,
    parent: Option<NodeId>,
    previous: Option<NodeId>,
    next: Option<NodeId>,
    first_child: Option<NodeId>,
    last_child: Option<NodeId>,
}

#[derive(Default)]
enum Content {
    Element(Rc<Element>),
    Text(StrTendril),
    #[default]
    Other,
}

impl Tree {
    pub(super) fn root(&self) -> Option<ElementRef<'_>> {
        Node { tree: self, id: DOCUMENT }.child_elements().next()
    }

    fn entry(&self, id: NodeId) -> &Entry {
        &self.0[id.0.get() as usize - 1]
    }

    fn entry_mut(&mut self, id: NodeId) -> &mut Entry {
        &mut self.0[id.0.get() as usize - 1]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    tree: &'a Tree,
    id: NodeId,
}

impl<'a> Node<'a> {
    pub(super) fn id(self) -> NodeId {
        self.id
    }

    pub(super) fn as_text(self) -> Option<&'a str> {
        let Content::Text(text) = &self.entry().content else { return None };
        Some(text)
    }

    pub(super) fn as_element(self) -> Option<ElementRef<'a>> {
        let Content::Element(element) = &self.entry().content else { return None };
        Some(ElementRef { node: self, element })
    }

    pub(super) fn parent(self) -> Option<ElementRef<'a>> {
        self.at(self.entry().parent)?.as_element()
    }

    /// The nearest first.
    pub(super) fn ancestors(self) -> impl Iterator<Item = ElementRef<'a>> {
        successors(self.parent(), |it| it.parent())
    }

    pub(super) fn next_siblings(self) -> impl Iterator<Item = Self> {
        successors(self.at(self.entry().next), |it| it.at(it.entry().next))
    }

    /// The nearest first.
    pub(super) fn previous_siblings(self) -> impl Iterator<Item = Self> {
        successors(self.at(self.entry().previous), |it| it.at(it.entry().previous))
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        successors(self.at(self.entry().first_child), |it| it.at(it.entry().next))
    }

    pub(super) fn child_elements(self) -> impl Iterator<Item = ElementRef<'a>> {
        self.children().filter_map(Self::as_element)
    }

    /// Itself and all that it holds, in the order of the page.
    pub(super) fn descendants(self) -> impl Iterator<Item = Self> {
        successors(Some(self), move |last| {
            let around = successors(Some(*last), |it| it.at(it.entry().parent));
            let next = || around.take_while(|it| it.id != self.id).find_map(|it| it.entry().next);
            self.at(last.entry().first_child.or_else(next))
        })
    }

    fn at(self, id: Option<NodeId>) -> Option<Self> {
        Some(Self { id: id?, ..self })
    }

    fn entry(self) -> &'a Entry {
        self.tree.entry(self.id)
    }
}

/// A node that is known to be an element.
#[derive(Clone, Copy)]
pub(super) struct ElementRef<'a> {
    node: Node<'a>,
    element: &'a Element,
}

impl<'a> ElementRef<'a> {
    pub(super) fn value(self) -> &'a Element {
        self.element
    }
}

impl<'a> Deref for ElementRef<'a> {
    type Target = Node<'a>;

    fn deref(&self) -> &Node<'a> {
        &self.node
    }
}

const DOCUMENT: NodeId = NodeId(NonZeroU32::MIN);
