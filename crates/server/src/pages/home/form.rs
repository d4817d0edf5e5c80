//! The form, with what was typed and what is wrong with it. `ask.js` takes each `data-slot` from a
//! fresh copy, so this is the one place that shows the server's answers.

use maud::{Markup, html};
use openverdict_protocol::{
    Hash,
    claim::{
        DEFAULT_CRITERIA, MAX_CRITERIA_CHARS, MAX_TEXT_CHARS, MAX_URLS, STATEMENT_CHARS, Submission,
    },
};

use crate::{
    ApiError, App,
    pages::parts::{grouped, outside_link},
    routes::extraction::{Extraction, TEXT_CHARS},
};

#[derive(Default)]
pub(super) struct Form {
    pub(super) statement: String,
    pub(super) text: String,
    /// One on each line.
    pub(super) urls: String,
    pub(super) criteria: String,
    /// Its text, or its address.
    pub(super) article: String,
    /// Random for each copy of the form, so that sending one twice opens one claim.
    pub(super) nonce: String,
    pub(super) picks: Option<Extraction>,
    pub(super) fault: Option<Fault>,
}

pub(super) struct Fault {
    /// None if no field is to blame.
    pub(super) field: Option<&'static str>,
    pub(super) words: String,
}

struct Field {
    name: &'static str,
    label: &'static str,
    hint: &'static str,
    rows: u8,
    least: usize,
    most: usize,
    /// What `ask.js` counts: `characters`, `links`, or an `article`'s characters unless it is an address.
    counts: &'static str,
}

const STATEMENT: Field = Field {
    name: "statement",
    label: "Statement",
    hint: "One checkable fact, with names and dates.",
    rows: 3,
    least: *STATEMENT_CHARS.start(),
    most: *STATEMENT_CHARS.end(),
    counts: "characters",
};
const CONTEXT: Field = Field {
    name: "text",
    label: "Context",
    hint: "Background. The jurors still do their research.",
    rows: 4,
    least: 0,
    most: MAX_TEXT_CHARS,
    counts: "characters",
};
const LINKS: Field = Field {
    name: "urls",
    label: "Links",
    hint: "Pages to put in evidence, one on each line.",
    rows: 2,
    least: 0,
    most: MAX_URLS,
    counts: "links",
};
const CRITERIA: Field = Field {
    name: "criteria",
    label: "Criteria",
    hint: "What counts as true, in place of the usual.",
    rows: 3,
    least: 0,
    most: MAX_CRITERIA_CHARS,
    counts: "characters",
};
const ARTICLE: Field = Field {
    name: "article",
    label: "Article",
    hint: "Paste its text, or its web address alone.",
    rows: 5,
    least: *TEXT_CHARS.start(),
    most: *TEXT_CHARS.end(),
    counts: "article",
};

impl Form {
    pub(super) fn starting_with(statement: String) -> Result<Self, ApiError> {
        let mut nonce = [0; 32];
        getrandom::fill(&mut nonce).map_err(ApiError::internal)?;
        Ok(Self { statement, nonce: Hash(nonce).to_string(), ..Self::default() })
    }

    /// With all that was submitted before.
    pub(super) fn repeating(asked: Submission) -> Result<Self, ApiError> {
        let criteria = Some(asked.resolution_criteria).filter(|it| it != DEFAULT_CRITERIA);
        Ok(Self {
            text: asked.text.unwrap_or_default(),
            urls: asked.urls.join("\n"),
            criteria: criteria.unwrap_or_default(),
            ..Self::starting_with(asked.statement)?
        })
    }

    pub(super) fn render(&self, app: &App, earlier: Markup) -> Markup {
        let extras = [(&CONTEXT, &self.text), (&LINKS, &self.urls), (&CRITERIA, &self.criteria)];
        let general = self.fault.as_ref().filter(|fault| fault.field.is_none());
        html! {
            form #ask method="post" action="/" {
                @if !app.has_public_writes() {
                    p.notice { "This court takes claims only from its operator. Its verdicts are open to all." }
                }
                input type="hidden" name="nonce" value=(self.nonce);
                (self.field(&STATEMENT, &self.statement))
                details.more open[extras.iter().any(|(_, value)| !value.is_empty())] {
                    summary { "Add context, links or criteria" }
                    @for (field, value) in extras { (self.field(field, value)) }
                    details.small {
                        summary { "The usual criteria" }
                        blockquote { (DEFAULT_CRITERIA) }
                    }
                }
                #refusal data-slot role="alert" {
                    @if let Some(fault) = general { p.notice.no { (fault.words) } }
                }
                .row.send {
                    button.primary { "Ask the jury" }
                    span.small.muted { "No sign-in. What you submit is public, for good." }
                }
                p.small.elsewhere { "To check a whole draft, or to use your own files in private, " a href="/reviews" { "review it" } "." }
                // Below the button, which it would otherwise push from under the pointer.
                #earlier aria-live="polite" { (earlier) }
                details.more.from-article open[!self.article.is_empty() || self.fault_of(&ARTICLE).is_some()] {
                    summary { "Or pick a claim from an article" }
                    (self.field(&ARTICLE, &self.article))
                    button name="pick" value="1" formaction="/#picks" { "Find its claims" }
                    #picks data-slot tabindex="-1" {
                        @if let Some(found) = &self.picks { (picks(found)) }
                    }
                }
            }
        }
    }

    fn fault_of(&self, field: &Field) -> Option<&Fault> {
        self.fault.as_ref().filter(|fault| fault.field == Some(field.name))
    }

    /// It has no `maxlength`, which counts UTF-16 units and cuts a paste short in silence.
    fn field(&self, field: &Field, value: &str) -> Markup {
        let (Field { name, label, hint, rows, least, most, counts }, fault) =
            (field, self.fault_of(field));
        html! {
            .field {
                label for=(name) { (label) }
                textarea id=(name) name=(name) rows=(rows) dir="auto"
                    data-counts=(counts) data-least=(least) data-most=(most)
                    aria-describedby={ (name) "-error " (name) "-hint " (name) "-count" }
                    aria-invalid=[fault.map(|_| "true")] autofocus[fault.is_some()]
                // A parser drops the first line break, which would otherwise be the writer's own.
                { "\n" (value) }
                div id={ (name) "-error" } data-slot role="alert" {
                    @if let Some(fault) = fault { p.error { (fault.words) } }
                }
                .under {
                    p.hint id={ (name) "-hint" } { (hint) }
                    p.hint.count id={ (name) "-count" } {
                        "Up to " (grouped(*most)) @if *counts == "links" { " links" } @else { " characters" }
                    }
                }
            }
        }
    }
}

fn picks(found: &Extraction) -> Markup {
    html! {
        h2.eyebrow { "Claims worth checking" }
        ul.ruled {
            @for (number, pick) in found.claims.iter().enumerate() {
                li {
                    p.serif id={ "pick-" (number) } dir="auto" { (pick.claim) }
                    @if pick.quote != pick.claim { blockquote.muted dir="auto" { (pick.quote) } }
                    @if found.model_id.is_some() { p.small.muted dir="auto" { (pick.reason) } }
                    button name="chosen" value=(pick.claim) aria-describedby={ "pick-" (number) } { "Use this claim" }
                }
            }
        }
        p.hint {
            @match &found.model_id {
                Some(model) => { "Worded by " (model) ". Read each against its quote." }
                None => "Rules picked these for their numbers and names. Read each against its quote.",
            }
            @if let Some(url) = &found.source_url { " From " (outside_link(url, url)) "." }
        }
    }
}
