//! The page's own `<style>` rules, as far as they decide whether text can be seen.

use std::collections::HashMap;

use cssparser::{ParseError, Parser, Token};
use scraper::ElementRef;
use scraper::node::Element;
use scraper::selector::Simple;
use selectors::matching::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode,
    SelectorCaches, matches_selector,
};
use selectors::parser::{Component, ParseRelative, Selector, SelectorList};

use super::attribute;
use super::style::Style;
use crate::Error;

#[derive(Default)]
pub(crate) struct Sheet {
    /// The properties that are read beside those that hide text.
    extra: &'static [&'static str],
    /// As in browsers. The first extractor takes what follows the semicolon for a selector.
    semicolon_spoils_rule: bool,
    /// Selectors by a name that their subject must carry, so that few are tried on each element.
    by_name: HashMap<String, Vec<Rule>>,
    styles: Vec<Style>,
    has_unread_rules: bool,
    matching_cost: u64,
}

struct Rule {
    selector: Selector<Simple>,
    style: usize,
}

impl Sheet {
    pub(super) fn of(root: ElementRef) -> Self {
        let mut sheet = Self::default();
        for node in root.descendent_elements() {
            sheet
                .add(node.value(), node.children().filter_map(|it| Some(&**it.value().as_text()?)));
        }
        sheet
    }

    pub(crate) fn reading(extra: &'static [&'static str]) -> Self {
        Self { extra, semicolon_spoils_rule: true, ..Self::default() }
    }

    /// Takes each element of the page, with only its own text: inside SVG, one `<style>` can hold
    /// another.
    pub(crate) fn add<'a>(&mut self, element: &Element, texts: impl Iterator<Item = &'a str>) {
        match element.name() {
            "link" => {
                let relation = attribute(element, "rel").unwrap_or_default();
                self.has_unread_rules |= relation.to_ascii_lowercase().contains("stylesheet");
            }
            "style" if attribute(element, "media").is_none_or(applies_to_wide_screen) => {
                texts.for_each(|source| self.add_rules(&mut Parser::new(source)));
            }
            _ => {}
        }
    }

    /// Whether the page links to no rules outside itself.
    pub(crate) fn is_complete(&self) -> bool {
        !self.has_unread_rules
    }

    /// Cascades the rules that match `node`, then its `style` attribute.
    pub(crate) fn style_of(
        &mut self,
        node: &impl selectors::Element<Impl = Simple>,
        element: &Element,
        cost: u64,
    ) -> Result<Style, Error> {
        let mut style = Style::default();
        if !self.by_name.is_empty() {
            for (_, index) in self.matches(node, element, cost)? {
                style.overlay(&self.styles[index]);
            }
        }
        if let Some(inline) = attribute(element, "style") {
            style.overlay(&Style::parse(&mut Parser::new(inline), self.extra));
        }
        Ok(style)
    }

    /// The specificity and style of each matching rule, weakest first.
    fn matches(
        &mut self,
        node: &impl selectors::Element<Impl = Simple>,
        element: &Element,
        cost: u64,
    ) -> Result<Vec<(u32, usize)>, Error> {
        let classes = attribute(element, "class").unwrap_or_default().split_ascii_whitespace();
        let names = [ANY, element.name()].into_iter().chain(element.id()).chain(classes);
        let mut caches = SelectorCaches::default();
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut caches,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let mut found = Vec::new();
        for rule in names.filter_map(|name| self.by_name.get(name)).flatten() {
            self.matching_cost += cost * rule.selector.len() as u64;
            if self.matching_cost > MAX_MATCHING_COST {
                return Err(Error::TooComplex("too many style rules for its elements"));
            }
            if matches_selector(&rule.selector, 0, None, node, &mut context) {
                found.push((rule.selector.specificity(), rule.style));
            }
        }
        found.sort_unstable();
        Ok(found)
    }

    fn add_rules(&mut self, input: &mut Parser) {
        let mut prelude = String::new();
        loop {
            let (start, is_at_rule) = (input.position(), prelude.starts_with('@'));
            match input.next_including_whitespace_and_comments() {
                Err(_) => return,
                Ok(Token::Comment(_) | Token::CDO | Token::CDC) => {}
                Ok(Token::WhiteSpace(_)) if prelude.is_empty() => {}
                Ok(Token::Semicolon) if self.semicolon_spoils_rule && !is_at_rule => {
                    prelude.push(';')
                }
                Ok(Token::Semicolon) => {
                    self.has_unread_rules |= prelude.contains("@import");
                    prelude.clear();
                }
                Ok(Token::CurlyBracketBlock) => {
                    in_block(input, |block| self.add_block(prelude.trim_ascii(), block));
                    prelude.clear();
                }
                Ok(Token::Function(_) | Token::ParenthesisBlock | Token::SquareBracketBlock) => {
                    in_block(input, |_| {});
                    prelude.push_str(input.slice_from(start));
                }
                Ok(_) => prelude.push_str(input.slice_from(start)),
            }
        }
    }

    fn add_block(&mut self, prelude: &str, block: &mut Parser) {
        if let Some(at_rule) = prelude.strip_prefix('@') {
            let groups = ["media", "layer", "supports"];
            let at_rule = at_rule.to_ascii_lowercase();
            if groups.iter().any(|it| at_rule.starts_with(it)) && applies_to_wide_screen(&at_rule) {
                self.add_rules(block);
            }
            return;
        }
        let style = Style::parse(block, self.extra);
        if style.is_empty() {
            return;
        }
        let mut prelude = Parser::new(prelude);
        let parsed = prelude.parse_comma_separated_ignoring_errors(|input| {
            let start = input.position();
            let list = SelectorList::parse(&scraper::selector::Parser, input, ParseRelative::No);
            // Siblings and nested selectors can take more than linear time to match.
            Ok::<_, ParseError<()>>(list.ok().filter(|_| {
                let source = input.slice_from(start);
                source.len() <= MAX_SELECTOR_BYTES && !source.contains(['(', '~', '+', ':'])
            }))
        });
        for selector in parsed.iter().flatten().flat_map(SelectorList::slice) {
            let rule = Rule { selector: selector.clone(), style: self.styles.len() };
            self.by_name.entry(subject_name(selector).to_owned()).or_default().push(rule);
        }
        self.styles.push(style);
    }
}

/// Reads the block just opened, and moves past it however much of it `read` took.
pub(super) fn in_block<'i>(input: &mut Parser<'i>, read: impl FnOnce(&mut Parser<'i>)) {
    let _: Result<(), ParseError<()>> = input.parse_nested_block(|block| {
        read(block);
        Ok(())
    });
}

fn subject_name(selector: &Selector<Simple>) -> &str {
    let mut name = ANY;
    for component in selector.iter() {
        match component {
            Component::ID(id) | Component::Class(id) => return &id.0,
            Component::LocalName(tag) => name = &tag.lower_name.0,
            _ => {}
        }
    }
    name
}

fn applies_to_wide_screen(query: &str) -> bool {
    let query = query.to_ascii_lowercase();
    let excluding = ["print", "speech", "max-", "<", "not ", "prefers-", "portrait", "forced-"];
    query.split(',').any(|branch| !excluding.iter().any(|word| branch.contains(word)))
}

const ANY: &str = "*";
const MAX_MATCHING_COST: u64 = 500_000_000;
const MAX_SELECTOR_BYTES: usize = 256;
