//! The report's two plots, as inline SVG. Both axes of each run over shares.

use maud::{Markup, html};

use super::{
    statistics::{
        Statistics,
        estimate::Estimate,
        opinion::{Bin, Cut},
    },
    tables::interval,
};
use crate::text::count;

const WIDTH: f64 = 440.0;
const HEIGHT: f64 = 360.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = HEIGHT - 50.0;
/// As many as the stylesheet can tell apart.
const MODEL_STYLES: usize = 6;

/// A plot whose vertical axis starts at `floor`.
struct Frame {
    floor: f64,
}

pub(super) fn reliability(bins: &[Bin]) -> Markup {
    let frame = Frame { floor: 0.0 };
    let most = bins.iter().map(|bin| bin.claims).max().unwrap_or(1) as f64;
    let marks = html! {
        polyline.ideal points=(frame.points([(0.0, 0.0), (1.0, 1.0)])) {}
        @for Bin { claims, mean_score, labelled_yes: share } in bins {
            polyline.whisker points=(frame.points([share.low, share.high].map(|y| (*mean_score, y)))) {}
            circle.dot cx=(frame.x(*mean_score)) cy=(frame.y(share.value))
                r=(format!("{:.1}", 3.0 + 6.0 * (*claims as f64 / most).sqrt())) {
                title {
                    (count(*claims, "claim")) " scored about " (format!("{:.0}", 100.0 * mean_score))
                    ": " (interval(Some(*share))) " labelled YES"
                }
            }
        }
    };
    html! {
        figure {
            h2 { "Reliability" }
            (frame.draw("Truth Score", "Labelled YES", marks))
            figcaption.small.muted {
                "Claims are grouped by Truth Score, in tenths; a larger dot holds more. If the score \
                 can be read as a probability, nearly every 95% interval crosses the diagonal."
            }
        }
    }
}

pub(super) fn accuracy_by_coverage(statistics: &Statistics) -> Markup {
    let cuts = &statistics.accuracy_by_coverage;
    let verdicts = statistics.jury.coverage.zip(statistics.jury.accuracy);
    let models = || (0..MODEL_STYLES).cycle().zip(&statistics.models);
    let shown = cuts.iter().chain(models().flat_map(|(_, model)| &model.accuracy_by_coverage));
    let accuracies = shown.map(|cut| cut.accuracy).chain(statistics.jury.accuracy);
    let is_above_chance = accuracies.map(|accuracy| accuracy.value).all(|value| value >= 0.5);
    let frame = Frame { floor: if is_above_chance { 0.5 } else { 0.0 } };

    let edge = |of: fn(Estimate) -> f64| cuts.iter().map(move |it| (it.coverage, of(it.accuracy)));
    let marks = html! {
        polygon.band points=(frame.points(edge(|it| it.high).chain(edge(|it| it.low).rev()))) {}
        @for (style, model) in models() {
            (frame.curve(&format!("model-{style}"), &model.accuracy_by_coverage))
        }
        (frame.curve("jury", cuts))
        @if let Some((coverage, accuracy)) = verdicts {
            polyline.whisker points=(frame.points([accuracy.low, accuracy.high].map(|y| (coverage.value, y)))) {}
            circle.dot cx=(frame.x(coverage.value)) cy=(frame.y(accuracy.value)) r="6" {
                title { "The verdicts: " (interval(Some(accuracy))) " right" }
            }
        }
    };
    let key = |class: &str, name: &str| {
        html! {
            li { svg width="28" height="8" aria-hidden="true" { path class={ "curve " (class) } d="M0 4h28" {} } " " (name) }
        }
    };
    html! {
        figure {
            h2 { "Accuracy against coverage" }
            (frame.draw("Claims answered, surest first", "Right", marks))
            figcaption.small.muted {
                ul.legend.row {
                    (key("jury", "The jury"))
                    @for (style, model) in models() { (key(&format!("model-{style}"), &model.model)) }
                }
                "Each line answers by the side of its score, and the band is the jury's 95% \
                 interval. The dot is the verdicts, which need four votes."
            }
        }
    }
}

impl Frame {
    fn draw(&self, across: &str, up: &str, marks: Markup) -> Markup {
        let fifths = (0..=5).map(|fifth| f64::from(fifth) / 5.0);
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        html! {
            svg.plot viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label={ (up) " against " (across) } {
                @for fifth in fifths {
                    @let level = self.floor + fifth * (1.0 - self.floor);
                    polyline.grid points=(self.points([(0.0, level), (1.0, level)])) {}
                    polyline.grid points=(self.points([(fifth, self.floor), (fifth, 1.0)])) {}
                    text x=(LEFT - 8.0) y=(self.y(level)) dy="4" text-anchor="end" { (percent(level)) }
                    text x=(self.x(fifth)) y=(BOTTOM + 20.0) text-anchor="middle" { (percent(fifth)) }
                }
                text x=(self.x(0.5)) y=(HEIGHT - 6.0) text-anchor="middle" { (across) }
                text transform="rotate(-90)" x=(-(TOP + BOTTOM) / 2.0) y="12" text-anchor="middle" { (up) }
                (marks)
            }
        }
    }

    /// Its last point is marked, since a line of one point would not show.
    fn curve(&self, class: &str, cuts: &[Cut]) -> Markup {
        html! {
            polyline class={ "curve " (class) }
                points=(self.points(cuts.iter().map(|cut| (cut.coverage, cut.accuracy.value)))) {}
            @if let Some(last) = cuts.last() {
                circle class={ "end " (class) } cx=(self.x(last.coverage)) cy=(self.y(last.accuracy.value)) r="2.5" {}
            }
        }
    }

    fn points(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        let points = points.into_iter().map(|(x, y)| format!("{},{}", self.x(x), self.y(y)));
        points.collect::<Vec<_>>().join(" ")
    }

    fn x(&self, share: f64) -> String {
        format!("{:.1}", LEFT + share * (RIGHT - LEFT))
    }

    fn y(&self, share: f64) -> String {
        let height = (share - self.floor).max(0.0) / (1.0 - self.floor);
        format!("{:.1}", BOTTOM - height * (BOTTOM - TOP))
    }
}
