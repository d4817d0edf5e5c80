//! A chart, as its titles and a table of the values that it plots.

use std::collections::BTreeMap;

use super::Budget;
use super::flow::{Flow, FlowTable};
use super::grid::Emphasis;
use super::number_format::NumberFormat;
use super::xml::Element;
use crate::{Error, Kind};

pub(super) fn read<'a>(
    space: Element,
    budget: &'a Budget,
    flow: &mut Flow<'a>,
) -> Result<(), Error> {
    let Some(chart) = space.child("chart") else { return Ok(()) };
    let counts_from_1904 = space.switch("date1904") == Some(true);
    let points = |series: Element, names: &[&str]| {
        let data = names.iter().find_map(|name| series.child(name));
        data.map_or(Ok(BTreeMap::new()), |it| points(it, counts_from_1904, budget))
    };
    let plots = || chart.child("plotArea").into_iter().flat_map(Element::children);
    // The axes' titles give the units.
    let titles = [chart].into_iter().chain(plots()).filter_map(|it| it.at(&["title", "tx"]));
    flow.push(Kind::Paragraph, titles.map(words).collect::<Vec<_>>().join("\n"))?;
    // Series share a table as long as they share their categories.
    let mut tables: Vec<(Points, Vec<(String, Points)>)> = Vec::new();
    for series in plots().flat_map(|plot| plot.named("ser")) {
        let categories = points(series, &["cat", "xVal"])?;
        let name = series.child("tx").map(words).unwrap_or_default();
        let column = (name, points(series, &["val", "yVal"])?);
        match tables.last_mut().filter(|it| it.0 == categories && it.1.len() < MAX_SERIES) {
            Some((_, columns)) => columns.push(column),
            None => tables.push((categories, vec![column])),
        }
    }
    for (categories, columns) in tables {
        let mut table = FlowTable::new(budget);
        table.grid.start_row(0, false)?;
        for (column, (name, _)) in (1..).zip(&columns) {
            table.grid.add(column, name, Emphasis::Header)?;
        }
        for (row, (index, category)) in (1..).zip(&categories) {
            table.grid.start_row(row, false)?;
            table.grid.add(0, category, Emphasis::None)?;
            for (column, (_, values)) in (1..).zip(&columns) {
                table.grid.add(column, values.get(index).map_or("", |it| it), Emphasis::None)?;
            }
        }
        if categories.is_empty() {
            flow.note_unread("a chart whose values have no labels");
        }
        table.finish(flow)?;
    }
    Ok(())
}

const MAX_SERIES: usize = 64;

/// By their index.
type Points = BTreeMap<u32, String>;

fn points(data: Element, counts_from_1904: bool, budget: &Budget) -> Result<Points, Error> {
    let format = data.find("formatCode").map(|it| NumberFormat::parse(&it.text()));
    let mut points = Points::new();
    let levels = data.descendants().filter(|it| it.child("pt").is_some());
    for (depth, level) in levels.take(4).enumerate() {
        let texts = level.named("pt").filter_map(|point| {
            let text = point.child("v")?.text();
            let number = format.as_ref().zip(text.parse().ok());
            let text = number.map_or(text, |(format, it)| format.show(it, counts_from_1904));
            Some((point.number("idx")?, text))
        });
        let texts: Points = texts.collect();
        budget.charge(texts.values().map(|it| 64 + it.len()).sum())?;
        if depth == 0 {
            points = texts;
            continue;
        }
        // A group, such as the year over its quarters, is named at its first point only.
        for (index, text) in &mut points {
            if let Some((_, group)) = texts.range(..=index).next_back() {
                budget.charge(group.len())?;
                *text = format!("{group} {text}");
            }
        }
    }
    Ok(points)
}

fn words(element: Element) -> String {
    let word = |it: Element| match it.name() {
        "t" => it.text(),
        "v" => format!(" {}", it.text()),
        "p" | "br" => " ".into(),
        _ => String::new(),
    };
    element.descendants().map(word).collect::<String>().trim_ascii().into()
}
