//! Builds a [`Tree`] as the parser directs.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};
use std::collections::HashMap;
use std::num::NonZeroU32;
use std::rc::Rc;

use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, QualName};
use scraper::node::Element;

use super::{Content, DOCUMENT, Entry, NodeId, Tree};
use crate::Error;
use crate::v1::html::parse::{Counted, parse_into};

/// In nodes and attributes, of which each takes about 45 bytes.
const MAX_SIZE: usize = 6_500_000;
/// What an element costs beyond its node and attributes, unless it is shared.
const ELEMENT_SIZE: usize = 3;
const MAX_SHARED: usize = 4096;
const MAX_SHARED_BYTES: usize = 400;

pub(in crate::v2::html) fn parse(source: &str) -> Result<Tree, Error> {
    let sink = Sink {
        tree: RefCell::new(Tree(vec![Entry::default()])),
        shared: RefCell::default(),
        size: Cell::new(0),
        no_name: RefCell::new(QualName::new(None, "".into(), "".into())),
    };
    parse_into(source, sink, MAX_SIZE.min(2 * source.len() + 1024))
}

struct Sink {
    tree: RefCell<Tree>,
    /// Elements by their name and attributes.
    shared: RefCell<HashMap<(QualName, String), Rc<Element>>>,
    size: Cell<usize>,
    no_name: RefCell<QualName>,
}

impl Sink {
    fn add(&self, content: Content) -> NodeId {
        self.size.update(|size| size + 1);
        let entries = &mut self.tree.borrow_mut().0;
        // Doubling would ask for up to twice the limit.
        if entries.len() == entries.capacity() {
            entries.reserve_exact(entries.len() / 4 + 256);
        }
        let id = NodeId(NonZeroU32::MIN.saturating_add(entries.len() as u32));
        entries.push(Entry { content, ..Entry::default() });
        id
    }

    fn element(&self, name: QualName, mut attributes: Vec<Attribute>) -> Rc<Element> {
        self.size.update(|size| size + attributes.len());
        let bytes: usize = attributes.iter().map(|it| it.name.local.len() + it.value.len()).sum();
        // The parser lets no NUL into a name or a value.
        let key = (bytes <= MAX_SHARED_BYTES).then(|| {
            let parts = attributes.iter().flat_map(|it| [&it.name.local, "\0", &it.value, "\0"]);
            (name.clone(), parts.collect())
        });
        let mut shared = self.shared.borrow_mut();
        if let Some(alike) = key.as_ref().and_then(|key| shared.get(key)) {
            return Rc::clone(alike);
        } else if shared.len() == MAX_SHARED {
            shared.clear();
        }
        self.size.update(|size| size + ELEMENT_SIZE);
        attributes.shrink_to_fit();
        let element = Rc::new(Element::new(name, attributes));
        shared.extend(key.map(|key| (key, Rc::clone(&element))));
        element
    }

    /// Puts `child` before `next`, or last.
    fn insert(&self, parent: NodeId, next: Option<NodeId>, child: NodeOrText<NodeId>) {
        let id = match child {
            NodeOrText::AppendNode(UNSEEN) => return,
            NodeOrText::AppendNode(id) => id,
            NodeOrText::AppendText(text) => {
                if self.tree.borrow_mut().absorb(parent, next, &text) {
                    return;
                }
                self.add(Content::Text(text))
            }
        };
        let mut tree = self.tree.borrow_mut();
        tree.detach(id);
        let previous = tree.before(parent, next);
        tree.entry_mut(id).parent = Some(parent);
        tree.link(parent, previous, Some(id));
        tree.link(parent, Some(id), next);
    }
}

impl Tree {
    fn before(&self, parent: NodeId, next: Option<NodeId>) -> Option<NodeId> {
        next.map_or(self.entry(parent).last_child, |next| self.entry(next).previous)
    }

    /// Whether `text` needs no node: it joins the text before it, or is a gap between cells.
    fn absorb(&mut self, parent: NodeId, next: Option<NodeId>, text: &StrTendril) -> bool {
        if let Content::Element(element) = &self.entry(parent).content
            && matches!(element.name(), "table" | "tbody" | "tfoot" | "thead" | "tr")
            && text.trim_ascii().is_empty()
        {
            return true;
        }
        let Some(previous) = self.before(parent, next) else { return false };
        let Content::Text(before) = &mut self.entry_mut(previous).content else { return false };
        before.push_tendril(text);
        true
    }

    /// Makes neighbours of two children, where none stands for an end of the list.
    fn link(&mut self, parent: NodeId, previous: Option<NodeId>, next: Option<NodeId>) {
        match previous {
            Some(previous) => self.entry_mut(previous).next = next,
            None => self.entry_mut(parent).first_child = next,
        }
        match next {
            Some(next) => self.entry_mut(next).previous = previous,
            None => self.entry_mut(parent).last_child = previous,
        }
    }

    fn detach(&mut self, id: NodeId) {
        let entry = self.entry_mut(id);
        let (previous, next) = (entry.previous.take(), entry.next.take());
        if let Some(parent) = entry.parent.take() {
            self.link(parent, previous, next);
        }
    }
}

impl Counted for Sink {
    fn growth(&self, counted: &Cell<usize>) -> usize {
        self.size.get() - counted.replace(self.size.get())
    }
}

impl TreeSink for Sink {
    type Handle = NodeId;
    type Output = Tree;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Tree {
        self.tree.into_inner()
    }

    fn get_document(&self) -> NodeId {
        DOCUMENT
    }

    fn same_node(&self, one: &NodeId, other: &NodeId) -> bool {
        one == other
    }

    fn elem_name<'a>(&'a self, target: &'a NodeId) -> Ref<'a, QualName> {
        let name = Ref::filter_map(self.tree.borrow(), |tree| match &tree.entry(*target).content {
            Content::Element(element) => Some(&element.name),
            _ => None,
        });
        name.unwrap_or_else(|_| self.no_name.borrow())
    }

    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, flags: ElementFlags) -> NodeId {
        let id = self.add(Content::Element(self.element(name, attrs)));
        if flags.template {
            self.add(Content::Other);
        }
        id
    }

    /// The node made after the template's own. It has no parent, so nothing in it is read.
    fn get_template_contents(&self, target: &NodeId) -> NodeId {
        NodeId(target.0.saturating_add(1))
    }

    fn create_comment(&self, _: StrTendril) -> NodeId {
        UNSEEN
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> NodeId {
        UNSEEN
    }

    fn append(&self, parent: &NodeId, child: NodeOrText<NodeId>) {
        self.insert(*parent, None, child);
    }

    fn append_before_sibling(&self, sibling: &NodeId, child: NodeOrText<NodeId>) {
        let parent = self.tree.borrow().entry(*sibling).parent;
        if let Some(parent) = parent {
            self.insert(parent, Some(*sibling), child);
        }
    }

    fn append_based_on_parent_node(&self, table: &NodeId, or: &NodeId, child: NodeOrText<NodeId>) {
        let parent = self.tree.borrow().entry(*table).parent;
        self.insert(parent.unwrap_or(*or), parent.and(Some(*table)), child);
    }

    fn remove_from_parent(&self, target: &NodeId) {
        self.tree.borrow_mut().detach(*target);
    }

    fn reparent_children(&self, node: &NodeId, new_parent: &NodeId) {
        let first_child = || self.tree.borrow().entry(*node).first_child;
        while let Some(child) = first_child() {
            self.insert(*new_parent, None, NodeOrText::AppendNode(child));
        }
    }

    fn add_attrs_if_missing(&self, target: &NodeId, mut attributes: Vec<Attribute>) {
        let mut tree = self.tree.borrow_mut();
        let Content::Element(element) = &mut tree.entry_mut(*target).content else { return };
        attributes.retain(|new| element.attrs.iter().all(|(name, _)| *name != new.name));
        if !attributes.is_empty() {
            let own = element.attrs.iter().cloned();
            attributes.extend(own.map(|(name, value)| Attribute { name, value }));
            *element = Rc::new(Element::new(element.name.clone(), attributes));
        }
    }

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}
}

/// Stands for every comment. The parser only ever appends one.
const UNSEEN: NodeId = NodeId(NonZeroU32::MAX);
