//! The search and open tools: their budgets, their results and their steps in the transcript.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    Batch, ErrorCode, FeedError, Hit, Intent, Need, Opened, OpenedSlice, Origin, PageResult,
    SearchResult, Section, SliceRequest, Step, StepAction, StepResult, ToolPolicy, ToolResult,
    Transcript,
};
use crate::{
    Hash, Id, canonical,
    claim::Docket,
    evidence::{EvidenceManifest, Fetched, Item, OUTAGE, STATEMENT_URL, Source},
    resolution::Resolution,
    slice::{Location, Shown, Slice, Span},
    text::{MissingText, Text, Texts, head},
    versions::{Behaviour, Conversation},
    web,
};

const MAX_TITLE_CHARS: usize = 200;
const MAX_HEADINGS: usize = 6;
const MAX_ERROR_CHARS: usize = 300;

/// When the current turn's step ran, and which model call asked for it.
#[derive(Clone, Default)]
pub(super) struct Moment {
    pub(super) request_id: String,
    pub(super) started_at_ms: u64,
    pub(super) completed_at_ms: u64,
}

/// One URL of an open action.
#[derive(Clone)]
pub(super) struct Target {
    url: String,
    /// As a search gave it.
    link: String,
    from: u32,
    /// What to look for, if nobody has said where in the page to start.
    wanted: Option<String>,
    refusal: Option<(ErrorCode, String)>,
    slice: Option<Slice>,
}

impl Target {
    fn fail(&mut self, message: &str) {
        self.refusal = Some((ErrorCode::OpenFailed, head(message, MAX_ERROR_CHARS).into()));
    }
}

pub(super) struct Tools {
    pub(super) behaviour: Behaviour,
    pub(super) policy: ToolPolicy,
    pub(super) resolution: Resolution,
    pub(super) transcript: Transcript,
    pub(super) moment: Moment,
    attempt_id: Id,
    statement: String,
    frozen_ids: Vec<String>,
    /// By URL: the frozen evidence, which is never fetched again, and the pages opened since.
    held: BTreeMap<String, Item>,
    /// Of the pages that are held whole.
    texts: BTreeMap<Hash, Arc<Text>>,
    /// By URL, of the others.
    shown: BTreeMap<String, Shown>,
}

impl Tools {
    pub(super) fn new(
        run_id: Id,
        behaviour: Behaviour,
        policy: ToolPolicy,
        docket: &Docket,
        evidence: &EvidenceManifest,
        texts: &Texts,
    ) -> Result<Self, MissingText> {
        let mut tools = Self {
            transcript: Transcript {
                version: behaviour.record_version(),
                run_id,
                provider: docket.search_provider.clone(),
                policy_hash: canonical::hash(&policy),
                steps: Vec::new(),
                opened: Vec::new(),
                citations: Vec::new(),
                counts: Default::default(),
            },
            behaviour,
            policy,
            resolution: docket.resolution(0),
            moment: Moment::default(),
            attempt_id: docket.attempt_id,
            statement: docket.submission.statement.clone(),
            frozen_ids: evidence.items.iter().map(|item| item.evidence_id.clone()).collect(),
            held: BTreeMap::new(),
            texts: BTreeMap::new(),
            shown: BTreeMap::new(),
        };
        for item in evidence.items.iter().filter(|item| item.source.source_url != STATEMENT_URL) {
            tools.hold(item.clone(), texts)?;
        }
        Ok(tools)
    }

    pub(super) fn frozen_ids(&self) -> impl Iterator<Item = &String> {
        self.frozen_ids.iter()
    }

    /// What the juror may quote of `page`.
    pub(super) fn text_of(&self, page: &Opened) -> Cow<'_, str> {
        match self.shown.get(&page.url) {
            Some(shown) => shown.text().into(),
            None => self.texts[&page.canonical_hash].as_str().into(),
        }
    }

    /// Where `quote` is, if it is on `page`.
    pub(super) fn locate(&self, page: &Opened, quote: &str) -> Option<Location> {
        let fold = self.behaviour.quote_fold;
        match self.shown.get(&page.url) {
            Some(shown) => shown.locate(fold, quote),
            None => {
                fold.has_quote(&self.texts[&page.canonical_hash], quote).then(Location::default)
            }
        }
    }

    pub(super) fn step(&mut self, action: StepAction, result: StepResult, batch: Option<Batch>) {
        self.transcript.steps.push(Step {
            index: self.transcript.steps.len() as u32,
            turn: self.transcript.counts.turns,
            started_at_ms: self.moment.started_at_ms,
            completed_at_ms: self.moment.completed_at_ms,
            model_request_id: self.moment.request_id.clone(),
            batch,
            action,
            result,
        });
    }

    /// Records a step that failed, and returns what the model is told.
    pub(super) fn error(
        &mut self,
        action: StepAction,
        code: ErrorCode,
        message: &str,
    ) -> ToolResult {
        let message = head(message, MAX_ERROR_CHARS).to_owned();
        self.step(
            action,
            StepResult::Error { code, message: message.clone(), errors: Vec::new() },
            None,
        );
        ToolResult::Error { code, message, errors: Vec::new() }
    }

    pub(super) fn searched(
        &mut self,
        query: String,
        intent: Intent,
        found: &Fetched<Vec<Hit>>,
    ) -> ToolResult {
        let action = StepAction::Search { query: query.clone(), intent };
        let hits = match found {
            Fetched::Found(hits) => hits,
            Fetched::Error(message) => return self.error(action, ErrorCode::SearchFailed, message),
        };
        let results: Vec<_> = (1..=self.policy.results_per_search.into())
            .zip(hits.iter().filter(|hit| web::normal_url(&hit.url).is_some()))
            .map(|(n, hit)| SearchResult {
                n,
                title: head(&hit.title, MAX_TITLE_CHARS).into(),
                url: hit.url.clone(),
                snippet: head(&hit.snippet, self.policy.snippet_chars.into()).into(),
                published_at: hit.published_at.as_ref().map(|date| head(date, 40).into()),
                headings: (hit.headings.iter().take(MAX_HEADINGS))
                    .map(|heading| head(heading, MAX_TITLE_CHARS).into())
                    .collect(),
            })
            .collect();
        self.transcript.counts.searches += 1;
        self.transcript.counts.challenge_searches += u32::from(intent == Intent::Challenge);
        self.step(action, StepResult::Search { results: results.clone() }, None);
        self.update_sides();
        ToolResult::Search { query, results }
    }

    /// Decides which of `urls` may be opened.
    pub(super) fn targets(&self, urls: &[String], from: Option<u32>) -> Vec<Target> {
        let mut budget =
            u32::from(self.policy.max_opens).saturating_sub(self.transcript.counts.opens);
        let target = |given: &String| {
            let url = web::normal_url(given).unwrap_or_else(|| given.clone());
            let refusal =
                if !self.held.contains_key(&url) && self.transcript.sides_of(&url).is_empty() {
                    Some((
                        ErrorCode::UrlNotSeen,
                        "Open only search results and submitted URLs that were retrieved.",
                    ))
                } else if budget == 0 {
                    Some((ErrorCode::BudgetOpens, "No opens are left."))
                } else {
                    budget -= 1;
                    None
                };
            let (from, found) = (from.or_else(|| web::start_char(given)), self.found(&url));
            let query = found.map_or("", |(query, _)| query);
            Target {
                link: found.and_then(|(_, it)| web::link(&it.url)).unwrap_or_else(|| url.clone()),
                url,
                from: from.unwrap_or(0),
                wanted: from.is_none().then(|| format!("{} {query}", self.statement)),
                refusal: refusal.map(|(code, message)| (code, message.into())),
                slice: None,
            }
        };
        urls.iter().map(target).collect()
    }

    /// The latest search that returned `url`, and that result.
    fn found(&self, url: &str) -> Option<(&str, &SearchResult)> {
        self.transcript.steps.iter().rev().find_map(|step| match (&step.action, &step.result) {
            (StepAction::Search { query, .. }, StepResult::Search { results }) => {
                let is_it = |it: &&SearchResult| web::normal_url(&it.url).as_deref() == Some(url);
                Some((query.as_str(), results.iter().find(is_it)?))
            }
            _ => None,
        })
    }

    /// Whether enough was searched and opened for a YES or a NO.
    pub(super) fn could_decide(&self) -> bool {
        let Self { transcript, policy, behaviour, .. } = self;
        let is_read = |&side: &Intent| {
            transcript.searches(side).next().is_some() && transcript.has_read_side(side, policy)
        };
        let found = transcript.opened.iter().filter(|page| page.origin == Origin::Search);
        let sites: BTreeSet<_> =
            found.filter_map(|it| behaviour.suffix_list.site(&it.final_url)).collect();
        Intent::ALL.iter().all(is_read) && sites.len() >= policy.min_citation_domains.into()
    }

    /// Whether both sides were searched and read as far as they went, as the rules' default needs.
    pub(super) fn has_looked(&self) -> bool {
        let Self { transcript, policy, .. } = self;
        Intent::ALL.iter().all(|&side| {
            transcript.searches(side).next().is_some()
                && (transcript.searches(side).all(<[_]>::is_empty)
                    || transcript.has_read_side(side, policy))
        })
    }

    /// Why the binding source could not be read, if that is so.
    pub(super) fn unread_source(&self) -> Option<&str> {
        self.resolution.source.as_ref()?;
        let is_source = |url: &String| self.resolution.admits(url);
        let failure =
            self.transcript.steps.iter().find_map(|step| match (&step.action, &step.result) {
                (
                    StepAction::Open { url, .. },
                    StepResult::Error { code: ErrorCode::OpenFailed, message, .. },
                ) if is_source(url) => Some(message.as_str()),
                _ => None,
            });
        failure.filter(|_| !self.transcript.opened.iter().any(|page| is_source(&page.url)))
    }

    /// The last page that was out of reach for the time being, and why.
    pub(super) fn outage(&self) -> Option<(&str, &str)> {
        self.transcript.steps.iter().rev().find_map(|step| match (&step.action, &step.result) {
            (StepAction::Open { url, .. }, StepResult::Error { message, .. }) => {
                Some((url.as_str(), message.strip_prefix(OUTAGE)?))
            }
            _ => None,
        })
    }

    /// What must be fetched before `targets` can be shown, if anything.
    pub(super) fn need(&self, targets: &[Target]) -> Option<Need<'static>> {
        match self.behaviour.conversation {
            Conversation::V1 => {
                Some(self.to_fetch(targets)).filter(|it| !it.is_empty()).map(Need::Pages)
            }
            Conversation::V2 => {
                let request = |target: &Target| SliceRequest {
                    url: target.url.clone(),
                    link: target.link.clone(),
                    span: self.span(target),
                    wanted: target.wanted.clone(),
                    held: self.held.get(&target.url).map(|it| it.source.without_slice()),
                };
                let requests = targets.iter().filter(|it| self.needs_slice(it)).map(request);
                Some(requests.collect::<Vec<_>>()).filter(|it| !it.is_empty()).map(Need::Slices)
            }
        }
    }

    fn needs_slice(&self, target: &Target) -> bool {
        target.refusal.is_none()
            && self.held.get(&target.url).is_none_or(|it| it.source.slice.is_some())
    }

    fn span(&self, target: &Target) -> Span {
        Span { from: target.from, limit: self.policy.page_slice_chars.into() }
    }

    fn to_fetch(&self, targets: &[Target]) -> Vec<String> {
        let mut urls = Vec::new();
        for Target { url, refusal, .. } in targets {
            if refusal.is_none() && !self.held.contains_key(url) && !urls.contains(url) {
                urls.push(url.clone());
            }
        }
        urls
    }

    /// Takes in the pages fetched for `targets`, and marks those that failed.
    pub(super) fn fetched(
        &mut self,
        targets: &mut [Target],
        pages: &[Fetched<Source>],
        texts: &Texts,
    ) -> Result<(), FeedError> {
        match self.behaviour.conversation {
            Conversation::V1 => self.take_pages(targets, pages, texts),
            Conversation::V2 => self.take_slices(targets, pages, texts),
        }
    }

    fn take_slices(
        &mut self,
        targets: &mut [Target],
        pages: &[Fetched<Source>],
        texts: &Texts,
    ) -> Result<(), FeedError> {
        let targets: Vec<_> = targets.iter_mut().filter(|it| self.needs_slice(it)).collect();
        if targets.len() != pages.len() {
            return Err(FeedError::Unexpected);
        }
        for (target, page) in targets.into_iter().zip(pages) {
            let source = match page {
                Fetched::Found(source) => source,
                Fetched::Error(message) => {
                    target.fail(message);
                    continue;
                }
            };
            // Which passage of a web page matters is the fetcher's word, as a search result is.
            if let (Some(_), None, Some(slice)) =
                (&target.wanted, &source.commitment, &source.slice)
            {
                target.from = slice.from;
            }
            target.slice = source.slice.clone().filter(|it| it.answers(self.span(target)));
            let held = self.held.get(&target.url).map(|it| it.source.without_slice());
            match held {
                _ if target.slice.is_none() || source.source_url != target.url => {
                    return Err(FeedError::Unexpected);
                }
                Some(held) if held != source.without_slice() => return Err(FeedError::Unexpected),
                Some(_) => {}
                None => self.hold(Item::discovered(self.attempt_id, source.clone()), texts)?,
            }
        }
        Ok(())
    }

    fn take_pages(
        &mut self,
        targets: &mut [Target],
        pages: &[Fetched<Source>],
        texts: &Texts,
    ) -> Result<(), FeedError> {
        let urls = self.to_fetch(targets);
        if urls.len() != pages.len() {
            return Err(FeedError::Unexpected);
        }
        for (url, page) in urls.iter().zip(pages) {
            match page {
                Fetched::Found(source) if source.source_url != *url || source.slice.is_some() => {
                    return Err(FeedError::Unexpected);
                }
                Fetched::Found(source) => {
                    self.hold(Item::discovered(self.attempt_id, source.clone()), texts)?
                }
                Fetched::Error(message) => {
                    for target in targets.iter_mut().filter(|target| target.url == *url) {
                        target.fail(message);
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn opened(&mut self, targets: Vec<Target>, as_batch: bool) -> ToolResult {
        let size = targets.len() as u32;
        let mut pages = Vec::new();
        for (position, Target { url, from, refusal, slice, .. }) in (1..).zip(targets) {
            let action = StepAction::Open { url: url.clone(), from };
            let batch = as_batch.then_some(Batch { size, position });
            match refusal {
                Some((code, message)) if !as_batch => return self.error(action, code, &message),
                Some((code, message)) => {
                    pages.push(PageResult::Error { url, error: format!("{code}: {message}") });
                    self.step(
                        action,
                        StepResult::Error { code, message, errors: Vec::new() },
                        batch,
                    );
                }
                None => {
                    let slice = Box::new(self.show(url, from, slice));
                    let evidence_id = slice.evidence_id.clone();
                    self.step(
                        action,
                        StepResult::Open { evidence_id, from: slice.from, chars: slice.chars },
                        batch,
                    );
                    if !as_batch {
                        return ToolResult::Open(slice);
                    }
                    pages.push(PageResult::Page(slice));
                }
            }
        }
        ToolResult::OpenMany { pages }
    }

    /// `slice` is absent for a page that is held whole.
    fn show(&mut self, url: String, from: u32, slice: Option<Slice>) -> OpenedSlice {
        let Item { evidence_id, source, .. } = self.held[&url].clone();
        let (from, total_chars, text) = match &slice {
            Some(slice) => {
                self.shown.entry(url.clone()).or_default().add(slice);
                (slice.from, slice.total_chars, slice.text())
            }
            None => {
                let text = &self.texts[&source.canonical_hash];
                let total_chars = u32::try_from(text.chars()).unwrap_or(u32::MAX);
                let shown = text.slice(from as usize, self.policy.page_slice_chars.into());
                (from.min(total_chars), total_chars, shown.to_owned())
            }
        };
        let start = slice.as_ref().and_then(|slice| slice.passages.first());
        let title = start.and(source.title.as_deref()).map(|it| head(it, MAX_TITLE_CHARS).into());
        let known = self.transcript.opened.iter().position(|page| page.url == url);
        let reference = format!("p{}", known.unwrap_or(self.transcript.opened.len()) + 1);
        if known.is_none() {
            self.transcript.opened.push(Opened {
                evidence_id: evidence_id.clone(),
                reference: reference.clone(),
                url: url.clone(),
                final_url: source.final_url,
                origin: Origin::Submitted,
                title: source.title,
                content_hash: source.content_hash,
                canonical_hash: source.canonical_hash,
                total_chars,
                sides: Vec::new(),
            });
            self.update_sides();
        }
        self.transcript.counts.opens += 1;
        let chars = text.chars().count() as u32;
        OpenedSlice {
            url,
            evidence_id,
            reference,
            from,
            chars,
            total_chars,
            truncated: from + chars < total_chars,
            text,
            title,
            published_at: start.and(source.published_at),
            location: start.map(|it| it.location.clone()).unwrap_or_default(),
            sections: slice.as_ref().map(Section::all_in).unwrap_or_default(),
        }
    }

    /// A later search can return a page that is already open.
    fn update_sides(&mut self) {
        for index in 0..self.transcript.opened.len() {
            let sides = self.transcript.sides_of(&self.transcript.opened[index].url);
            let page = &mut self.transcript.opened[index];
            page.origin = if sides.is_empty() { Origin::Submitted } else { Origin::Search };
            page.sides = sides;
        }
    }

    fn hold(&mut self, item: Item, texts: &Texts) -> Result<(), MissingText> {
        if item.source.slice.is_none() || self.behaviour.conversation == Conversation::V1 {
            let hash = item.source.canonical_hash;
            self.texts.insert(hash, texts.get(hash)?.clone());
        }
        self.held.insert(item.source.source_url.clone(), item);
        Ok(())
    }
}
