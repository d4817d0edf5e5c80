//! A chat model's side of a research run: what it is told, and what its replies mean.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::{
    Excerpt, Mends, Names, ResearchBrief, Schema, Submitted, Task,
    ballot::{distinct, items},
    brief::{GuidedBrief, News, Page},
    object,
};
use crate::{
    evidence::{EvidenceManifest, STATEMENT_URL},
    juror::{
        Action, Citation, FailureStatus, Intent, Manifest, Opened, OpenedSlice, Origin, PageResult,
        ResearchInput, StepAction, StepResult, ToolResult, Transcript, answer::Rejection,
        output::MAX_QUOTE_CHARS, reply::Reply, tools::Tools,
    },
    text::head,
    vote::Outcome,
    web,
};

/// After this many votes that their quotes did not back, a third would void the attempt.
pub(crate) const MAX_UNBACKED_VOTES: u32 = 2;

pub(in crate::juror) struct Chat {
    brief: ResearchBrief,
    task: Task,
    is_guided: bool,
    names: Names,
    /// What may be opened though no search gave it.
    links: Vec<String>,
    unbacked_votes: u32,
    pub(in crate::juror) mends: Mends,
}

impl Chat {
    pub(in crate::juror) fn new(
        input: &ResearchInput,
        evidence: &EvidenceManifest,
        min_sites: u8,
        manifest: &Manifest,
    ) -> Self {
        let (is_guided, claim) = (manifest.is_guided(), &input.claim);
        let items = evidence.items.iter().zip(&input.evidence_manifest.items);
        let submitted =
            items.filter(|(item, _)| !is_guided && item.source.source_url != STATEMENT_URL);
        let submitted: Vec<_> = submitted
            .map(|(item, it)| Submitted {
                url: item.source.source_url.clone(),
                excerpt: it.excerpt.clone(),
            })
            .collect();
        let short = |id: [u8; 32]| format!("{:02x}{:02x}{:02x}", id[0], id[1], id[2]);
        Self {
            links: submitted.iter().map(|it| it.url.clone()).collect(),
            brief: ResearchBrief {
                submitted,
                min_sites,
                evidence_cutoff: input.claim.relevant_deadline.clone(),
                role: input.agent_role,
                jury: short(input.evidence_manifest.root.0),
                run: short(input.run_id.0),
            },
            task: Task::new("", &claim.statement, &claim.resolution_criteria, &claim.resolution),
            is_guided,
            names: Names::new(&claim.resolution.outcomes, &manifest.prompt_spec.system_prompt),
            unbacked_votes: 0,
            mends: Mends::default(),
        }
    }

    /// The first message of a seat that does its own research.
    pub(in crate::juror) fn opening(&self, tools: &Tools) -> String {
        self.task(tools).after(&self.brief)
    }

    /// The first message of a guided seat.
    pub(in crate::juror) fn reading(&mut self, excerpts: &[Excerpt], tools: &Tools) -> String {
        let mut pages = Vec::new();
        for id in distinct(excerpts.iter().map(|it| &it.evidence_id), usize::MAX) {
            let Some(page) = tools.transcript.page(id) else { continue };
            let own = excerpts.iter().filter(|it| it.evidence_id == *id);
            let passages = own.map(|it| (self.name(page, &it.quote), it.text.clone())).collect();
            pages.push(Page { site: site(page, tools), passages, ..Page::default() });
        }
        self.task(tools).after(&GuidedBrief { pages, brief: &self.brief })
    }

    pub(in crate::juror) fn telling(&mut self, result: &ToolResult, tools: &Tools) -> String {
        let news = match result {
            ToolResult::Search { query, results } => News::Search { query, results },
            ToolResult::Open(slice) => News::Open { pages: vec![self.page(slice, tools)] },
            ToolResult::OpenMany { pages } => {
                let page = |page: &PageResult| match page {
                    PageResult::Page(slice) => self.page(slice, tools),
                    PageResult::Error { url, error } => Page {
                        url: Some(url.clone()),
                        error: Some(error.clone()),
                        ..Page::default()
                    },
                };
                News::Open { pages: pages.iter().map(page).collect() }
            }
            ToolResult::Error { code, message, errors } => {
                News::Error { code: *code, message, errors }
            }
        };
        self.task(tools).after(&news)
    }

    pub(in crate::juror) fn schema(&self, tools: &Tools) -> Schema {
        let passages = self.names.passages.iter().map(|(name, _)| name.clone()).collect();
        match self.is_guided {
            true => Schema::Object(Schema::ballot(
                passages,
                &self.guided_outcomes(tools),
                self.brief.min_sites,
            )),
            false => self.options(tools).schema(passages, self.brief.min_sites),
        }
    }

    pub(in crate::juror) fn refused(&mut self, rejection: &Rejection) {
        self.unbacked_votes += u32::from(rejection.status == FailureStatus::CitationInvalid);
    }

    pub(in crate::juror) fn action(
        &mut self,
        reply: &Reply,
        tools: &Tools,
    ) -> Result<Action, Rejection> {
        let invalid = |error: &str| match self.is_guided {
            true => Rejection::answer(FailureStatus::InvalidSchema, vec![error.into()]),
            false => Rejection::action(vec![error.into()]),
        };
        let reply =
            object(reply, if self.is_guided { "outcome" } else { "action" }).map_err(invalid)?;
        match reply["action"].as_str().filter(|_| !self.is_guided) {
            Some("search") => {
                let intent = Intent::deserialize(&reply["intent"]);
                let intent =
                    intent.map_err(|_| invalid("intent must be one of support, challenge"))?;
                let query = self.mends.text(&reply, "query", 200).filter(|it| head(it, 2) != it);
                let query = query
                    .ok_or_else(|| invalid("query must be a string of 3 to 200 characters"))?;
                Ok(Action::Search { query, intent })
            }
            Some("open") => {
                let given = || items(&reply["urls"]).iter().chain(items(&reply["url"]));
                let urls =
                    given().filter_map(|url| url.as_str().filter(|it| head(it, 4_096) == *it));
                let urls = distinct(urls.map(String::from), tools.policy.max_opens_per_turn.into());
                if urls.is_empty() {
                    return Err(invalid("urls must be a list of URLs"));
                } else if urls.len() < given().count() {
                    self.mends
                        .note("urls repeated a URL or had too many, and the rest were dropped");
                }
                let from = u32::deserialize(&reply["from"]).ok();
                Ok(Action::Open { url: None, urls: Some(urls), from })
            }
            action if action == Some("answer") || self.is_guided => {
                if tools.transcript.counts.searches == 0 && tools.policy.max_searches > 0 {
                    return Err(Rejection::unsearched());
                }
                let opened = tools.transcript.opened.iter();
                let opened = opened.map(|it| (it.reference.clone(), it.evidence_id.clone()));
                self.names.pages =
                    opened.chain(tools.frozen_ids().map(|id| (id.clone(), id.clone()))).collect();
                Ok(Action::Answer { output: self.names.ballot(&reply, true, &mut self.mends)? })
            }
            _ => Err(invalid("action must be one of search, open, answer")),
        }
    }

    fn task(&self, tools: &Tools) -> Task {
        let next = match self.is_guided {
            true if self.guided_outcomes(tools).len() > 1 => "vote on the statement".into(),
            true => {
                "say what the passages show, and vote UNSURE: too few sites back YES or NO".into()
            }
            false => self.options(tools).advice(),
        };
        Task { next, ..self.task.clone() }
    }

    fn options(&self, tools: &Tools) -> Options {
        Options::of(tools, &self.links, self.unbacked_votes < MAX_UNBACKED_VOTES)
    }

    fn guided_outcomes(&self, tools: &Tools) -> Vec<Outcome> {
        let shown: Vec<_> = self.names.passages.iter().map(|(_, it)| it.clone()).collect();
        let sites = tools.transcript.quoted_sites(&shown, &[], tools.behaviour.suffix_list);
        let mut outcomes = self.options(tools).outcomes;
        outcomes.retain(|it| {
            sites.len() >= self.brief.min_sites.into() || !tools.resolution.needs_quotes(*it)
        });
        if outcomes.is_empty() { vec![Outcome::Unsure] } else { outcomes }
    }

    fn page(&mut self, slice: &OpenedSlice, tools: &Tools) -> Page {
        let page = tools.transcript.page(&slice.evidence_id).expect("what is shown was opened");
        let named = |text: &str| (self.name(page, text), text.into());
        let passages = cut(&slice.text).into_iter().map(named).collect();
        let more =
            slice.truncated.then(|| format!("{}#char={}", slice.url, slice.from + slice.chars));
        self.links.extend(more.clone());
        Page {
            url: Some(slice.url.clone()),
            site: site(page, tools),
            title: slice.title.clone(),
            published_at: slice.published_at.clone(),
            location: (!slice.location.is_empty()).then(|| slice.location.to_string()),
            passages,
            more,
            error: None,
        }
    }

    /// Gives the next passage of `page` its name, such as `p2.3`.
    fn name(&mut self, page: &Opened, quote: &str) -> String {
        let passages = &mut self.names.passages;
        let before = passages.iter().filter(|(_, it)| it.evidence_id == page.evidence_id).count();
        let name = format!("{}.{}", page.reference, before + 1);
        let (evidence_id, url) = (page.evidence_id.clone(), page.url.clone());
        passages.push((name.clone(), Citation { evidence_id, url, quote: quote.into() }));
        name
    }
}

fn site(page: &Opened, tools: &Tools) -> Option<String> {
    match page.origin {
        Origin::Search => tools.behaviour.suffix_list.site(&page.final_url),
        Origin::Submitted => Some("submitted".into()),
    }
}

/// What a researching juror is offered at a turn.
///
/// Each offer is legal, and leaves enough of the budgets for both sides. An answer is offered only
/// once it can be YES or NO, or no more can be read: otherwise a model that meant YES would be
/// pushed into UNSURE.
struct Options {
    intents: Vec<Intent>,
    urls: Vec<String>,
    max_urls: usize,
    /// Empty if it is too early to answer.
    outcomes: Vec<Outcome>,
}

impl Options {
    /// `links` are those that no search gave: submitted pages, and the rest of opened ones.
    fn of(tools: &Tools, links: &[String], may_decide: bool) -> Self {
        let Tools { transcript, policy, .. } = tools;
        let searched = |side| transcript.searches(side).next().is_some();
        let is_read = |side| searched(side) && transcript.has_read_side(side, policy);
        let results = |side| transcript.searches(side).flatten().map(|result| &result.url);
        let untried = |links: &mut dyn Iterator<Item = &String>| {
            let mut seen = BTreeSet::new();
            let links = links.filter(|link| !was_tried(transcript, link) && seen.insert(*link));
            links.cloned().collect::<Vec<_>>()
        };
        let unread = Intent::ALL.iter().copied().find(|&side| !is_read(side));
        let lacking = unread.map(|side| untried(&mut results(side))).filter(|it| !it.is_empty());
        let mut urls = lacking.unwrap_or_else(|| {
            untried(&mut Intent::ALL.iter().flat_map(|&it| results(it)).chain(links))
        });

        let left = |budget: u8, used: u32| u32::from(budget).saturating_sub(used);
        let is_challenging = unread == Some(Intent::Challenge) && searched(Intent::Challenge);
        let opens = left(policy.max_opens, transcript.counts.opens)
            .saturating_sub(u32::from(unread.is_some() && !is_challenging));
        let mut intents = match left(policy.max_searches, transcript.counts.searches) {
            0 => Vec::new(),
            1 if !searched(Intent::Challenge) => vec![Intent::Challenge],
            _ => unread.map_or(Intent::ALL.into(), |side| vec![side]),
        };
        // No result of a further search could be opened.
        if left(policy.max_opens, transcript.counts.opens) == 0 && unread.is_none() {
            intents.clear();
        }
        if opens == 0 {
            urls.clear();
        }
        if left(policy.max_turns, transcript.counts.turns) <= 1 {
            (intents, urls) = Default::default();
        }

        let has_tried = urls.is_empty() && (intents.is_empty() || searched(Intent::Challenge));
        let outcomes = match () {
            () if may_decide && tools.could_decide() => tools.resolution.outcomes.clone(),
            () if has_tried || !may_decide => {
                let by_default =
                    tools.resolution.otherwise.filter(|_| may_decide && tools.has_looked());
                by_default.into_iter().chain([Outcome::Unsure]).collect()
            }
            () => Vec::new(),
        };
        let max_urls = opens.min(policy.max_opens_per_turn.into()) as usize;
        Self { intents, urls, max_urls, outcomes }
    }

    /// The same in words, since few hosts show a model its schema.
    fn advice(&self) -> String {
        let intents: Vec<_> = self.intents.iter().map(|it| it.as_str()).collect();
        let offers = [
            match self.outcomes.len() {
                0 => None,
                1 => Some("answer UNSURE".into()),
                _ => Some("answer now if the passages settle it".into()),
            },
            (!self.urls.is_empty()).then(|| format!("open up to {} new URLs", self.max_urls)),
            (!intents.is_empty()).then(|| format!("search with intent {}", intents.join(" or "))),
        ];
        offers.into_iter().flatten().collect::<Vec<_>>().join(", or ")
    }

    /// Hosts want an object at the top, so the choice of actions stands under `step`.
    fn schema(self, passages: Vec<String>, min_sites: u8) -> Schema {
        let action = |name, fields: Vec<_>| {
            Schema::Object([("action", Schema::words([name]))].into_iter().chain(fields).collect())
        };
        let search = (!self.intents.is_empty()).then(|| {
            let intent = Schema::words(&self.intents);
            action("search", vec![("query", Schema::Text(3, 200)), ("intent", intent)])
        });
        let open = (!self.urls.is_empty()).then(|| {
            let urls = Schema::List(Schema::Words(self.urls).into(), 1, self.max_urls);
            action("open", vec![("urls", urls)])
        });
        let answer = (!self.outcomes.is_empty())
            .then(|| action("answer", Schema::ballot(passages, &self.outcomes, min_sites)));
        let step = Schema::AnyOf([search, open, answer].into_iter().flatten().collect());
        Schema::Object(vec![("step", step)])
    }
}

/// Whether its page failed to open, or what it points to was shown.
fn was_tried(transcript: &Transcript, link: &str) -> bool {
    let (page, start) = (web::normal_url(link), web::start_char(link));
    transcript.steps.iter().any(|step| match (&step.action, &step.result) {
        (StepAction::Open { url, .. }, _) if Some(url) != page.as_ref() => false,
        (StepAction::Open { from: asked, .. }, StepResult::Open { from, chars, .. }) => start
            .is_none_or(|at| at == *asked || (*from..from.saturating_add(*chars)).contains(&at)),
        (action, _) => matches!(action, StepAction::Open { .. }),
    })
}

/// Each paragraph, or of a long one as many whole sentences as fit.
pub(super) fn cut(text: &str) -> Vec<&str> {
    let mut passages = Vec::new();
    for mut rest in text.split("\n\n").map(str::trim) {
        while !rest.is_empty() {
            let length = first_length(rest);
            passages.push(rest[..length].trim_end());
            rest = rest[length..].trim_start();
        }
    }
    passages
}

fn first_length(text: &str) -> usize {
    let fitting = head(text, MAX_QUOTE_CHARS);
    if fitting.len() == text.len() {
        return text.len();
    }
    let after = |marks: &[&str]| {
        let ends = marks.iter().filter_map(|mark| Some(fitting.rfind(mark)? + mark.len()));
        ends.max().filter(|&end| end > fitting.len() / 4)
    };
    let breaks: [&[&str]; 4] =
        [&[". ", ".\n", "! ", "? ", ".\" ", ".” ", "。"], &["\n"], &["; ", ", "], &[" "]];
    breaks.into_iter().find_map(after).unwrap_or(fitting.len())
}
