//! Reads the juror's rules straight off its transcript and output. The replay enforces them too;
//! this says which one was broken.

use openverdict_protocol::{
    evidence::EvidenceManifest,
    juror::{
        Bundle, Citation, Intent, Manifest, Observation, Origin, Output, StepAction, StepResult,
        ToolPolicy, Transcript,
    },
    slice::Shown,
    versions::Behaviour,
};

use super::{Auditor, attempt::Setting};
use crate::CheckId::*;

/// A run may take this many turns past its budget, to mend an answer.
const REPAIR_TURNS: u32 = 2;
/// More than any run within the protocol's limits can make.
const MAX_STEPS: usize = 1_024;

impl Auditor<'_> {
    pub(super) fn conduct(
        &mut self,
        bundle: &Bundle,
        behaviour: Behaviour,
        manifest: &Manifest,
        setting: &Setting,
    ) {
        let output = &bundle.validated_output;
        let transcript = bundle.transcript.as_ref();
        let sizes =
            transcript.map_or(0, |transcript| transcript.steps.len() + transcript.opened.len());
        if sizes.max(output.citations().len() * 64) > MAX_STEPS {
            return self
                .checks
                .fail(P5, "the transcript or the citations are longer than any run's");
        }
        let needs_quotes = setting.docket.resolution(0).needs_quotes(output.outcome);
        if let Some(evidence) = setting.evidence {
            self.cites_what_it_had(output, transcript, evidence, needs_quotes);
        }
        if output.is_decisive() {
            self.checks.require(
                R11,
                output.has_counter_evidence(),
                "the counter-evidence summary is blank",
            );
        } else {
            self.checks.skip(R11, "the vote is UNSURE");
        }
        match transcript {
            Some(transcript) => {
                let policy = &manifest.tool_policy.with_min_sites(setting.docket.min_sites);
                self.budgets(transcript, policy);
                self.quotes(bundle, transcript, behaviour);
                if output.is_decisive() && !needs_quotes {
                    [R8, R9, R10].into_iter().for_each(|id| {
                        self.checks.skip(id, "the vote is the claim's own \"otherwise\"")
                    });
                } else {
                    self.two_sides(output, transcript, policy, behaviour);
                }
            }
            None => [R8, R9, R10, R12, P5, P6]
                .into_iter()
                .for_each(|id| self.checks.skip(id, "a table vote has no tools")),
        }
    }

    fn cites_what_it_had(
        &mut self,
        output: &Output,
        transcript: Option<&Transcript>,
        evidence: &EvidenceManifest,
        needs_quotes: bool,
    ) {
        let page = |id: &str| transcript.and_then(|transcript| transcript.page(id));
        let is_frozen = |id: &str| evidence.items.iter().any(|item| item.evidence_id == id);
        let cited = || output.citations().iter().map(|citation| &citation.evidence_id);
        let unknown = output.evidence_ids().find(|id| page(id).is_none() && !is_frozen(id));
        match unknown.or_else(|| cited().find(|id| page(id).is_none())) {
            Some(id) => self.checks.fail(R7, format!("it cites {id}, which is not in its record")),
            None => self.checks.pass(R7),
        }
        if needs_quotes && transcript.is_some() {
            let searched =
                cited().filter_map(|id| page(id)).any(|page| page.origin == Origin::Search);
            self.checks.require(R7, searched, "it cites no page from its own searches");
        }
    }

    fn budgets(&mut self, transcript: &Transcript, policy: &ToolPolicy) {
        let Transcript { steps, counts, .. } = transcript;
        let searches =
            Intent::ALL.iter().map(|intent| transcript.searches(*intent).count()).sum::<usize>()
                as u32;
        let opens =
            steps.iter().filter(|step| matches!(step.result, StepResult::Open { .. })).count()
                as u32;
        self.checks.same(
            R6,
            "the count of searches and opens",
            &(searches, opens),
            &(counts.searches, counts.opens),
        );
        for (what, used, budget) in [
            ("searches", searches, policy.max_searches.into()),
            ("opens", opens, policy.max_opens.into()),
            ("turns", counts.turns, u32::from(policy.max_turns) + REPAIR_TURNS),
        ] {
            self.checks.require(
                P5,
                used <= budget,
                &format!("it took {used} {what}, and had {budget}"),
            );
        }
        let turns = steps.chunk_by(|a, b| a.turn == b.turn);
        let most = turns
            .map(|turn| {
                turn.iter().filter(|step| matches!(step.action, StepAction::Open { .. })).count()
            })
            .max();
        let (most, limit) = (most.unwrap_or(0), policy.max_opens_per_turn);
        self.checks.require(
            R12,
            most <= limit.into(),
            &format!("one turn opens {most} pages, and may open {limit}"),
        );
    }

    fn quotes(&mut self, bundle: &Bundle, transcript: &Transcript, behaviour: Behaviour) {
        self.checks.skip(P6, "it quotes nothing");
        let fold = behaviour.quote_fold;
        for Citation { evidence_id, quote, .. } in bundle.validated_output.citations() {
            let Some(page) = transcript.page(evidence_id).filter(|_| !quote.is_empty()) else {
                continue;
            };
            let sources = bundle.observations.iter().flat_map(Observation::sources);
            let sources = sources.filter(|source| source.source_url == page.url);
            let slices: Vec<_> = sources.filter_map(|source| source.slice.as_ref()).collect();
            let is_there = match slices.is_empty() {
                true => self.texts.get(page.canonical_hash).map(|text| fold.has_quote(text, quote)),
                false => Ok(Shown::from_iter(slices).locate(fold, quote).is_some()),
            };
            match is_there {
                Ok(true) => self.checks.pass(P6),
                Ok(false) => self.checks.fail(P6, format!("{quote:?} is not on {}", page.url)),
                Err(missing) => self.checks.unavailable(P6, missing.to_string()),
            }
        }
    }

    fn two_sides(
        &mut self,
        output: &Output,
        transcript: &Transcript,
        policy: &ToolPolicy,
        behaviour: Behaviour,
    ) {
        if !output.is_decisive() {
            return [R8, R9, R10]
                .into_iter()
                .for_each(|id| self.checks.skip(id, "the vote is UNSURE"));
        }
        let challenged = transcript.searches(Intent::Challenge).next().is_some();
        self.checks.require(R8, challenged, "it made no challenge search");
        for side in Intent::ALL {
            self.checks.require(
                R9,
                transcript.has_read_side(*side, policy),
                &format!("it opened too few {side} results"),
            );
        }
        let sites = transcript.quoted_sites(
            output.citations(),
            &transcript.citations,
            behaviour.suffix_list,
        );
        let (sites, needed) = (sites.len(), policy.min_citation_domains);
        self.checks.require(
            R10,
            sites >= needed.into(),
            &format!("it quotes {sites} of the {needed} sites needed"),
        );
    }
}
