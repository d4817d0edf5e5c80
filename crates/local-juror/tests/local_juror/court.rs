//! A claim, a few pages to search, and a scorer that follows a script instead of a model.

use std::sync::Arc;

use openverdict_local_juror::{Scorer, replay, reply};
use openverdict_protocol::claim::{Docket, Submission};
use openverdict_protocol::evidence::{EvidenceManifest, Fetched, Source, VERBATIM};
use openverdict_protocol::juror::{
    Answer, Assignment, Backend, Bundle, Ending, Hit, LocalPin, Manifest, ModelPin, Need,
    Observation, Request, Role, Run, Seen, ToolPolicy,
};
use openverdict_protocol::slice::Span;
use openverdict_protocol::text::{Texts, head};
use openverdict_protocol::vote::Phase;
use openverdict_protocol::{Hash, Id, PublicKey};

use crate::literal::LiteralScorer;

pub(crate) const STATEMENT: &str = "The Orlin lighthouse was built in 1902.";
pub(crate) const AGREES: &str = "Masons finished the Orlin lighthouse in 1902.";
pub(crate) const DISAGREES: &str = "Masons finished the Orlin lighthouse in 1911.";
pub(crate) const HINTS: &str = "The Orlin lighthouse is Edwardian.";
pub(crate) const SILENT: &str = "The Orlin lighthouse is painted white.";
pub(crate) const ELSEWHERE: &str = "The Tarn lighthouse was built in 1911.";

/// Finds passages about Orlin relevant, and judges them by the year that they give.
pub(crate) struct ScriptedScorer;

impl Scorer for ScriptedScorer {
    fn relevance(&mut self, _: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        Ok(passages.iter().map(|it| if it.contains("Orlin") { 8000 } else { -8000 }).collect())
    }

    fn stance(&mut self, _: &str, passages: &[&str]) -> Result<Vec<[i32; 3]>, String> {
        let judge = |passage: &&str| match (passage.contains("1902"), passage.contains("1911")) {
            (true, _) => [3000, -2000, -1000],
            (_, true) => [-2000, 3000, -1000],
            _ if passage.contains("Edwardian") => [500, -500, 1000],
            _ => [-1500, -1500, 3000],
        };
        Ok(passages.iter().map(judge).collect())
    }
}

pub(crate) fn pin() -> LocalPin {
    let parameters = [
        ("relevant", 0),
        ("leaning", -4000),
        ("firm", 0),
        ("weight", 500),
        ("bias", 0),
        ("margin", 0),
        ("persuasion", 1200),
        ("ground", 0),
    ];
    LocalPin {
        method: LocalPin::FIRST_METHOD.into(),
        weights: Vec::new(),
        parameters: parameters.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
    }
}

pub(crate) struct Court {
    pub(crate) docket: Docket,
    pub(crate) policy: ToolPolicy,
    pub(crate) texts: Texts,
    /// The links and texts that every search returns.
    pub(crate) pages: Vec<(String, String)>,
    /// The texts of the docket's submitted URLs.
    pub(crate) submitted: Vec<String>,
    /// The title of every page.
    pub(crate) title: &'static str,
    /// The id of the model in the next seat.
    pub(crate) model: &'static str,
    pub(crate) method: fn() -> LocalPin,
    /// What the pages are read with.
    pub(crate) extractor: &'static str,
    /// The parameters in which a model differs from [`pin`].
    pub(crate) tuning: fn(&str) -> &'static [(&'static str, i32)],
    /// Searches that contain this fail, and so do the pages whose URLs do.
    pub(crate) broken: Option<&'static str>,
    pub(crate) redirect_to: Option<&'static str>,
}

impl Court {
    /// Each of `texts` is a page on a site of its own.
    pub(crate) fn with_sites(texts: &[&str]) -> Self {
        let page =
            |(n, text): (usize, &&str)| (format!("https://site{n}.example/page"), text.to_string());
        Self {
            docket: Docket {
                deadline_ms: None,
                is_early: false,
                objection: None,
                attempt_id: Id::of_label("claim"),
                submission: Submission::new(STATEMENT, None, None, &[]).unwrap(),
                min_sites: 2,
                search_provider: "scripted".into(),
                evidence_cutoff_ms: u64::MAX,
            },
            policy: ToolPolicy::default(),
            texts: Texts::default(),
            pages: texts.iter().enumerate().map(page).collect(),
            submitted: Vec::new(),
            title: "A page",
            model: "scripted",
            method: pin,
            extractor: VERBATIM,
            tuning: |_| &[],
            broken: None,
            redirect_to: None,
        }
    }

    pub(crate) fn research(&mut self, role: Role) -> Bundle {
        voted(self.try_research(role))
    }

    pub(crate) fn try_research(&mut self, role: Role) -> Ending {
        let evidence = self.evidence();
        let seat = self.seat(role, Phase::One);
        let run = Run::research(
            seat,
            &self.docket,
            &evidence,
            &self.texts,
            openverdict_local_juror::guide,
        )
        .unwrap();
        self.end(run)
    }

    pub(crate) fn evidence(&mut self) -> EvidenceManifest {
        self.texts.insert(self.docket.submission.statement.clone());
        self.docket.submission.text.iter().for_each(|text| _ = self.texts.insert(text.clone()));
        let submitted = self.docket.submission.urls.clone().into_iter().zip(self.submitted.clone());
        let pages = submitted
            .map(|(url, text)| Fetched::Found(self.source(url, text, Span::OPENING)))
            .collect();
        EvidenceManifest::first(&self.docket, pages, 0)
    }

    pub(crate) fn seat(&self, role: Role, phase: Phase) -> Assignment {
        let model = ModelPin {
            id: self.model.into(),
            family: "scripted".into(),
            backend: Backend::Local(self.pin_of(self.model)),
        };
        let standard = Manifest::standard(PublicKey([0; 32]), role, model);
        Assignment {
            position: 0,
            attempt_id: self.docket.attempt_id,
            jury_seat_id: Id::of_label("seat"),
            agent_profile_id: Id::of_label("profile"),
            phase,
            evidence_root: Hash::ZERO,
            commit_deadline_ms: 1_900_000_000_000,
            multiplier: 1,
            manifest: Arc::new(Manifest { tool_policy: self.policy.clone(), ..standard }),
        }
    }

    pub(crate) fn pin_of(&self, model: &str) -> LocalPin {
        let mut pin = (self.method)();
        pin.parameters
            .extend((self.tuning)(model).iter().map(|&(name, value)| (name.into(), value)));
        pin
    }

    /// Panics if the run fails.
    pub(crate) fn finish(&mut self, run: Run) -> Bundle {
        voted(self.end(run))
    }

    fn end(&mut self, mut run: Run) -> Ending {
        while let Some(need) = run.need() {
            let seen = match need {
                Need::Reply(request) => answer(&self.pin_of(self.model), request),
                Need::Search { query, .. } => Seen::Search(self.search(query)),
                Need::Slices(asked) => {
                    Seen::Pages(asked.into_iter().map(|it| self.open(it.url, it.span)).collect())
                }
                Need::Pages(_) => unreachable!("a new run asks for slices"),
            };
            run.feed(instantly(seen), &self.texts).unwrap();
        }
        run.ending().unwrap().clone()
    }

    fn search(&self, query: &str) -> Fetched<Vec<Hit>> {
        if self.broken.is_some_and(|broken| query.contains(broken)) {
            return Fetched::Error("the search is down".into());
        }
        let hit = |(url, text): &(String, String)| Hit {
            title: self.title.into(),
            url: url.clone(),
            snippet: head(text, 300).into(),
            published_at: None,
            headings: Vec::new(),
        };
        Fetched::Found(self.pages.iter().map(hit).collect())
    }

    fn open(&mut self, url: String, span: Span) -> Fetched<Source> {
        if self.broken.is_some_and(|broken| url.contains(broken)) {
            return Fetched::Error("the page is down".into());
        }
        let submitted = self.docket.submission.urls.iter().zip(&self.submitted);
        let mut pages = self.pages.iter().map(|(link, text)| (link, text)).chain(submitted);
        let (_, text) = pages.find(|(link, _)| link.starts_with(&url)).unwrap();
        if text.is_empty() {
            return Fetched::Error("no text".into());
        }
        Fetched::Found(self.source(url, text.clone(), span))
    }

    fn source(&mut self, url: String, text: String, span: Span) -> Source {
        let document =
            openverdict_extract::replay(self.extractor, text.as_bytes(), "text/markdown").unwrap();
        Source {
            published_at: document.published.clone(),
            commitment: None,
            slice: Some(document.slice(span)),
            final_url: self.redirect_to.map_or_else(|| url.clone(), Into::into),
            source_url: url,
            redirects: Vec::new(),
            title: document.title,
            mime_type: "text/plain".into(),
            parser_version: "scripted".into(),
            byte_length: text.len() as u64,
            content_hash: Hash::of(&text),
            canonical_hash: self.texts.insert(text),
            retrieved_at: 0,
        }
    }
}

/// The seat's reply, after checking that it replays from its readings.
pub(crate) fn answer(pin: &LocalPin, request: &Request) -> Seen {
    let is_first = pin.method == LocalPin::FIRST_METHOD;
    let scorer: &mut dyn Scorer = if is_first { &mut ScriptedScorer } else { &mut LiteralScorer };
    let (content, readings) = reply(pin, &request.messages, scorer).unwrap();
    assert_eq!(replay(pin, &request.messages, &readings).unwrap(), content);
    Seen::Reply(Answer::Local { content, readings }.into())
}

pub(crate) fn instantly(seen: Seen) -> Observation {
    Observation { started_at_ms: 0, completed_at_ms: 0, seen }
}

fn voted(ending: Ending) -> Bundle {
    match ending {
        Ending::Voted(bundle) => *bundle,
        Ending::Failed(record) => panic!("the run failed: {:?}", record.failure),
    }
}
