//! Word's numbering. Lists that share a definition share its count, until one restarts it.

use std::collections::BTreeMap;

use crate::Error;
use crate::v2::office::Package;
use crate::v2::office::numbering::{Counter, LEVELS, Level, Levels};
use crate::v2::office::package::Links;
use crate::v2::office::style::{Style, Styles};
use crate::v2::office::xml::Element;

#[derive(Default)]
pub(super) struct Lists {
    lists: BTreeMap<u32, List>,
    /// By definition.
    counters: BTreeMap<u32, Counter>,
}

#[derive(Clone, Default)]
struct List {
    definition: u32,
    levels: Levels,
    /// Each is used once, by the first item of its level.
    restarts: [Option<u32>; LEVELS],
}

impl Lists {
    pub(super) fn read(package: &Package, links: &Links, styles: &Styles) -> Result<Self, Error> {
        let mut all = Self::default();
        let Some(mut part) = package.linked(links, "numbering")? else { return Ok(all) };
        let (root, mut definitions) = (part.root()?, BTreeMap::new());
        let mut borrowers = Vec::new();
        for element in root.children().filter(|it| !it.is_text()) {
            package.budget.charge(2048)?;
            if let Some(definition) = element.number("abstractNumId") {
                let mut list = List { definition, ..List::default() };
                element.named("lvl").for_each(|it| list.define(it));
                let lender =
                    element.value("numStyleLink").and_then(|it: String| styles.get(&it).list);
                definitions.insert(definition, (list, lender));
            } else if let Some(id) = element.number("numId")
                && let Some((list, lender)) =
                    element.value("abstractNumId").and_then(|it: u32| definitions.get(&it))
            {
                all.lists.insert(id, list.overridden(element));
                borrowers.extend(lender.map(|lender| (id, lender, element)));
            }
        }
        for (id, lender, element) in borrowers {
            if let Some(list) = all.lists.get(&lender) {
                all.lists.insert(id, list.overridden(element));
            }
        }
        Ok(all)
    }

    /// Counts a paragraph, if it is an item.
    pub(super) fn label(&mut self, style: Style) -> Option<String> {
        let list = self.lists.get_mut(&style.list.filter(|&it| it > 0)?)?;
        let level = usize::from(style.list_level.unwrap_or(0)).min(LEVELS - 1);
        let counter = self.counters.entry(list.definition).or_default();
        Some(counter.next(&list.levels, level, list.restarts[level].take()))
    }
}

impl List {
    fn overridden(&self, element: Element) -> Self {
        let mut list = self.clone();
        for change in element.named("lvlOverride") {
            change.named("lvl").for_each(|it| list.define(it));
            list.restarts[index(change)] = change.value("startOverride");
        }
        list
    }

    fn define(&mut self, level: Element) {
        let one = match level.value::<String>("numFmt").as_deref() {
            Some("bullet") => None,
            Some("lowerLetter") => Some('a'),
            Some("upperLetter") => Some('A'),
            Some("lowerRoman") => Some('i'),
            Some("upperRoman") => Some('I'),
            Some("decimalZero") => Some('0'),
            _ => Some('1'),
        };
        let pattern: String = level.value("lvlText").unwrap_or_default();
        let mut defined = Level::new(level.value("start").unwrap_or(0), one, &pattern);
        defined.is_legal = level.switch("isLgl") == Some(true);
        self.levels[index(level)] = defined;
    }
}

fn index(level: Element) -> usize {
    usize::from(level.number::<u8>("ilvl").unwrap_or(0)).min(LEVELS - 1)
}
