//! What a researching juror is offered at a turn.
//!
//! Each offer is legal, and leaves enough of the budgets for both sides. An answer is offered only
//! once it can be YES or NO, or no more can be read: otherwise a model that meant YES would be
//! pushed into UNSURE.

use std::collections::BTreeSet;

use super::Schema;
use crate::{
    juror::{Intent, StepAction, StepResult, Transcript, tools::Tools},
    vote::Outcome,
    web,
};

pub(super) struct Options {
    intents: Vec<Intent>,
    urls: Vec<String>,
    max_urls: usize,
    /// Empty if it is too early to answer.
    pub(super) outcomes: &'static [Outcome],
}

impl Options {
    /// `links` are those that no search gave: submitted pages, and the rest of opened ones.
    pub(super) fn of(tools: &Tools, links: &[String], may_decide: bool) -> Self {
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
            () if may_decide && tools.could_decide() => Outcome::ALL,
            () if has_tried || !may_decide => &[Outcome::Unsure],
            () => &[],
        };
        let max_urls = opens.min(policy.max_opens_per_turn.into()) as usize;
        Self { intents, urls, max_urls, outcomes }
    }

    /// The same in words, since few hosts show a model its schema.
    pub(super) fn advice(&self) -> String {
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
    pub(super) fn schema(self, passages: Vec<String>, min_sites: u8) -> Schema {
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
            .then(|| action("answer", Schema::ballot(passages, self.outcomes, min_sites)));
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
