//! The figures in words, for the terminal and the report alike.

use console::{Alignment, measure_text_width, pad_str};

use super::{
    figures::Figures,
    statistics::{Alone, ByMark, Estimate, Performance, Statistics, Turns},
};
use crate::{cli::terminal, text};

const NOTHING: &str = "-";

pub(super) struct Table {
    pub(super) title: &'static str,
    pub(super) note: String,
    pub(super) head: &'static [&'static str],
    /// The first cell names the row.
    pub(super) rows: Vec<Vec<String>>,
}

/// Tables that would have no rows are left out.
pub(super) fn all(figures: &Figures) -> Vec<Table> {
    let statistics = &figures.statistics;
    let model_note = "Round one only, beside the jury on the same claims. A model with two seats \
                      answers with the side that has more of their votes.";
    let mut tables = vec![
        verdicts(statistics),
        labels(statistics),
        debate(statistics),
        alone("Each model alone", model_note, &statistics.models),
        alone("Each seat alone", "The same, for each model in each role.", &statistics.seats),
        wrong_votes(statistics),
        pairs(statistics),
        voids(figures),
        costs(figures),
    ];
    tables.retain(|table| !table.rows.is_empty());
    tables
}

impl Table {
    pub(super) fn print(&self) {
        let head: Vec<String> = self.head.iter().map(ToString::to_string).collect();
        let rows = || [&head].into_iter().filter(|head| !head.is_empty()).chain(&self.rows);
        let width = |column: usize| rows().map(|row| measure_text_width(&row[column])).max();
        say!(Heading: "{}", self.title);
        for row in rows() {
            let cells = row.iter().enumerate().map(|(column, cell)| {
                let side = if column == 0 { Alignment::Left } else { Alignment::Right };
                pad_str(cell, width(column).unwrap_or_default(), side, None)
            });
            terminal::raw(&format!("  {}", cells.collect::<Vec<_>>().join("  ")));
        }
        say!(Faint: "  {}", self.note);
        say!();
    }
}

fn verdicts(statistics: &Statistics) -> Table {
    let row = |name: &str, it: &Performance| {
        let brier = it.brier.map(|it| format!("{:.3} ({:.3}-{:.3})", it.value, it.low, it.high));
        let counted = |count: usize, share| format!("{count}, {}", interval(share));
        let (decided, right) = (counted(it.decided, it.coverage), counted(it.correct, it.accuracy));
        vec![name.into(), it.claims.to_string(), decided, right, or_nothing(brier)]
    };
    let (jury, rounds) = (&statistics.jury, &statistics.rounds);
    let mut rows = vec![row("The jury", jury), row("Round one alone", &rounds.round_one)];
    rows.extend((rounds.round_two.claims > 0).then(|| row("Round two alone", &rounds.round_two)));
    let uninformed = statistics.uninformed_brier.map(|brier| {
        format!(" A Brier score of 0 is perfect; knowing only how many are true scores {brier:.3}.")
    });
    Table {
        title: "Verdicts",
        note: format!("The brackets are 95% intervals.{}", uninformed.unwrap_or_default()),
        head: &["", "Claims", "Decided", "Right, of those", "Brier score"],
        rows,
    }
}

fn labels(statistics: &Statistics) -> Table {
    let rows = statistics.by_label.iter();
    Table {
        title: "By label",
        note: "Undecided is UNRESOLVED, or no certificate.".into(),
        head: &["", "YES", "NO", "Undecided"],
        rows: rows
            .map(|it| counts(format!("Labelled {}", it.label), [it.yes, it.no, it.undecided]))
            .collect(),
    }
}

fn debate(statistics: &Statistics) -> Table {
    let rows = |noun: &str, turns: &Turns| {
        let ByMark { right, wrong, undecided } = turns;
        [("right", right), ("wrong", wrong), ("undecided", undecided)].map(|(mark, after)| {
            counts(format!("{noun} that were {mark}"), [after.right, after.wrong, after.undecided])
        })
    };
    let (rounds, debate) = (&statistics.rounds, &statistics.rounds.debate);
    let all = [rows("Votes", &debate.votes), rows("Majorities", &debate.verdicts)].concat();
    Table {
        title: "What the debate changed",
        note: "A majority is the side with more votes in round one, and ends as the verdict."
            .into(),
        head: &["", "Ended right", "Ended wrong", "Ended undecided"],
        rows: if rounds.round_two.claims > 0 { all } else { Vec::new() },
    }
}

fn alone(title: &'static str, note: &str, members: &[Alone]) -> Table {
    let row = |Alone { model, role, own, jury, .. }: &Alone| {
        vec![
            role.map_or_else(|| model.clone(), |role| text::juror(model, role, false)),
            own.claims.to_string(),
            percent(own.coverage),
            interval(own.accuracy),
            or_nothing(own.brier.map(|brier| format!("{:.3}", brier.value))),
            percent(jury.coverage),
            percent(jury.accuracy),
        ]
    };
    Table {
        title,
        note: note.into(),
        head: &["", "Claims", "Decided", "Right, of those", "Brier", "Jury decided", "Jury right"],
        rows: members.iter().map(row).collect(),
    }
}

fn wrong_votes(statistics: &Statistics) -> Table {
    let errors = &statistics.errors;
    let expected = errors.wrong_votes_if_independent.map(|claims| format!("{claims:.1}"));
    let rows = vec![
        counts("Claims".into(), errors.wrong_votes),
        counts("If independent".into(), expected),
    ];
    Table {
        title: "Wrong votes on one claim",
        note: "In round one. Four wrong votes make a wrong verdict, so seats that err together \
               undo the quorum."
            .into(),
        head: &["", "None", "One", "Two", "Three", "Four", "Five"],
        rows: if statistics.seats.is_empty() { Vec::new() } else { rows },
    }
}

fn pairs(statistics: &Statistics) -> Table {
    let rows = statistics.errors.pairs.iter().map(|pair| {
        let [first, second] = &pair.models;
        vec![
            if first == second {
                format!("{first}, two seats")
            } else {
                format!("{first} and {second}")
            },
            pair.claims.to_string(),
            pair.both_wrong.to_string(),
            format!("{:.1}", pair.both_wrong_if_independent),
            or_nothing(pair.correlation.map(|phi| format!("{phi:.2}"))),
        ]
    });
    Table {
        title: "Errors in common",
        note: "A correlation of 0 is independence, and 1 is the very same errors.".into(),
        head: &["", "Both decided", "Both wrong", "If independent", "Correlation"],
        rows: rows.collect(),
    }
}

fn voids(figures: &Figures) -> Table {
    let rows = figures.voids.iter().map(|it| {
        let model = it.cause.model.as_ref().map(|model| format!(", {model}"));
        counts(text::words(&it.cause.reason) + &model.unwrap_or_default(), [it.attempts])
    });
    Table {
        title: "Voids",
        note: "A voided attempt is tried again by a new jury.".into(),
        head: &[],
        rows: rows.collect(),
    }
}

fn costs(figures: &Figures) -> Table {
    let seconds = |seconds: Option<f64>| seconds.map(|seconds| format!("{seconds:.2} s"));
    let (usage, preparation) = (figures.usage, &figures.preparation);
    let rows = [
        ("Voided attempts", Some(figures.voided_attempts.to_string())),
        ("Claims with no certificate", Some(figures.gave_up.to_string())),
        ("Prompt tokens", usage.map(|usage| usage.prompt_tokens.to_string())),
        ("Completion tokens", usage.map(|usage| usage.completion_tokens.to_string())),
        ("Cost", usage.and_then(|usage| usage.cost).map(|cost| format!("{cost:.4}"))),
        ("A claim, on average", seconds(figures.seconds_per_claim)),
        ("The slowest claim", seconds(figures.slowest_seconds)),
        ("Waiting to launch", seconds(Some(figures.waiting_seconds).filter(|it| *it > 0.0))),
        ("Opening the sources", seconds(Some(preparation.indexing_seconds))),
        ("Loading the models", seconds(preparation.loading_seconds)),
    ];
    Table {
        title: "Cost and time",
        note: "A claim's time runs from its submission to the end of its audit, less any waiting."
            .into(),
        head: &[],
        rows: rows.into_iter().filter_map(|(name, it)| Some(vec![name.into(), it?])).collect(),
    }
}

fn counts(name: String, counts: impl IntoIterator<Item: ToString>) -> Vec<String> {
    [name].into_iter().chain(counts.into_iter().map(|count| count.to_string())).collect()
}

pub(super) fn percent(share: Option<Estimate>) -> String {
    or_nothing(share.map(|share| format!("{:.1}%", 100.0 * share.value)))
}

pub(super) fn interval(share: Option<Estimate>) -> String {
    let bounds = share.map(|it| format!(" ({:.0}-{:.0})", 100.0 * it.low, 100.0 * it.high));
    percent(share) + &bounds.unwrap_or_default()
}

fn or_nothing(text: Option<String>) -> String {
    text.unwrap_or_else(|| NOTHING.into())
}
