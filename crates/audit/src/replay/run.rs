//! One sealed run: whether it opens, and whether its hashes tie it to the ledger and the manifest.

use openverdict_protocol::{
    beacon::Escrow,
    canonical,
    juror::{Assignment, Bundle, RunHash, Speaker},
    rules::{Approval, Revealed, Seat},
    seal::{Identity, SealEscrow, Sealed},
    vote::Phase,
};
use openverdict_seal::Header;

use super::{Auditor, attempt::Setting};
use crate::{
    CheckId::{R14, *},
    receipt,
};

impl Auditor<'_> {
    pub(super) fn sealed(&mut self, seat: &Seat, assignment: &Assignment) -> Option<Sealed> {
        let Some(approval) = seat.approval else {
            self.checks.skip(C1, "the seat never committed");
            return None;
        };
        let sealed: Sealed = self.record(R15, "the sealed bundle", approval.sealed_hash)?;
        self.checks.same(P7, "the sealed bundle's run id", &assignment.run_id(), &sealed.run_id);
        Some(sealed)
    }

    pub(super) fn run(
        &mut self,
        seat: &Seat,
        sealed: &Sealed,
        assignment: &Assignment,
        index: usize,
        setting: &Setting,
    ) -> Option<Bundle> {
        let Some((approval, revealed)) = seat.approval.zip(seat.revealed) else {
            self.checks.skip(R15, "the vote was never revealed, so its run stays sealed");
            return None;
        };
        let core = sealed
            .open(&revealed.run_key)
            .map_err(|error| self.checks.fail(R15, error.to_string()))
            .ok()?;
        let bundle: Bundle = self.parse(R15, "the run bundle", &core)?;
        self.checks.pass(R15);
        let last_call = bundle.observations.last().and_then(receipt::receipted);
        self.checks.skip(
            R17,
            match (receipt::at_gonka(&assignment.manifest.model), last_call) {
                (None, _) => "this model's provider has no receipts",
                (_, None) => "the record has no request id, so no receipt can be fetched",
                _ => "receipts are corroboration, fetched only when online",
            },
        );
        if bundle.attestation.is_some() {
            self.checks.unavailable(V1, "this build cannot check the run's attestation");
        }

        self.bound_to_ledger(&bundle, assignment, &approval, &revealed);
        self.bound_to_manifest(&bundle, assignment, setting);
        if let Some(behaviour) = self.behaviour(&bundle.versions) {
            self.rerun(&bundle, assignment, index, setting);
            self.conduct(&bundle, behaviour, &assignment.manifest, setting);
        }
        Some(bundle)
    }

    fn bound_to_ledger(
        &mut self,
        bundle: &Bundle,
        assignment: &Assignment,
        approval: &Approval,
        revealed: &Revealed,
    ) {
        let has_own_clock = self.has_own_clock(&assignment.manifest);
        let Bundle { audit: record, validated_output: output, .. } = bundle;
        let checks = &mut *self.checks;
        checks.same(P7, "the run id", &assignment.run_id(), &record.run_id);
        checks.same(P7, "the claim", &assignment.attempt_id, &record.claim_object_id);
        checks.same(P7, "the seat", &assignment.jury_seat_id, &record.jury_seat_id);
        checks.same(P7, "the profile", &assignment.agent_profile_id, &record.agent_profile_id);
        checks.same(P7, "the round", &assignment.phase, &record.phase);
        checks.same(
            S4Root,
            "the run's evidence root",
            &assignment.evidence_root,
            &record.evidence_root,
        );

        checks.same(C3, "the revealed vote", &output.vote(), &revealed.vote);
        for (hash, computed, recorded) in bundle.hashes(approval, revealed) {
            let (id, name) = match hash {
                RunHash::Input => (R4, "the input hash"),
                RunHash::Output => (R5, "the output hash"),
                RunHash::RevealedOutput => (R5, "the revealed output hash"),
                RunHash::Transcript => (R6, "the transcript hash"),
                RunHash::Run => (R13, "the run hash"),
                RunHash::ApprovedRun => (R16, "the approved run hash"),
            };
            checks.same(id, name, &computed, &recorded);
        }
        checks.require(
            P9,
            has_own_clock || record.completed_at_ms <= approval.at_ms,
            "the run is dated after its approval",
        );
    }

    fn bound_to_manifest(&mut self, bundle: &Bundle, assignment: &Assignment, setting: &Setting) {
        let manifest = &assignment.manifest;
        let checks = &mut *self.checks;
        let (spec, system) = match assignment.phase {
            Phase::One => {
                let policy = manifest.tool_policy.with_min_sites(setting.docket.min_sites);
                checks.same(R2, "the tool policy", &Some(&policy), &bundle.tool_policy.as_ref());
                let recorded = bundle.transcript.as_ref().map(|transcript| transcript.policy_hash);
                checks.same(R2, "the policy hash", &Some(canonical::hash(&policy)), &recorded);
                (&manifest.prompt_spec, manifest.system_message(&policy))
            }
            Phase::Two => {
                let spec = &manifest.table_vote_prompt_spec;
                checks.same(
                    D3,
                    "the prompt hash",
                    &canonical::hash(spec),
                    &bundle.audit.prompt_hash,
                );
                checks.skip(R2, "a table vote has no tools");
                (spec, spec.system_prompt.clone())
            }
        };
        checks.same(R1, "the prompt", spec, &bundle.prompt_spec);
        checks.same(
            R1,
            "the prompt hash",
            &canonical::hash(&bundle.prompt_spec),
            &bundle.audit.prompt_hash,
        );
        let first =
            bundle.request.messages.first().filter(|message| message.role == Speaker::System);
        checks.same(
            R3,
            "the first message",
            &Some(&system),
            &first.map(|message| &message.content),
        );
        checks.same(P1, "the recorded model", &manifest.model.id, &bundle.audit.model_id);
    }
}

/// R14: to what a seat locked its run's key. Only opening a lock shows that it holds the key.
impl Auditor<'_> {
    /// Returns what the seat's Seal escrow says of itself, if it has a sound one.
    pub(super) fn escrow(
        &mut self,
        seat: &Seat,
        identity: Identity,
        sealed: Option<&Sealed>,
    ) -> Option<Header> {
        seat.commitment?;
        let in_seal = sealed.and_then(|sealed| sealed.escrow.as_ref());
        match (seat.escrow, in_seal) {
            // The rules accepted the commit, so the lock names the right round of the claim's beacon.
            (Some(Escrow::Locked { .. }), _) => self.checks.pass(R14),
            (None, None) => self.checks.skip(R14, "no time lock was used"),
            _ => self.checks.skip(R14, "the seat recorded that it could not lock its key"),
        }
        let in_seal = in_seal.filter(|escrow| **escrow != SealEscrow::Failed)?;
        let Some(package) = self.origin.package() else {
            self.checks.fail(R14, "a Seal escrow needs a package on Sui");
            return None;
        };
        let Some(header) = in_seal.bytes().and_then(|bytes| Header::read(&bytes).ok()) else {
            self.checks.fail(R14, "the escrow is not an encrypted object of Seal");
            return None;
        };
        let is_its_own = header.package == package.0
            && header.identity == identity.to_bytes()
            && header.aad == sealed?.run_id.to_string().as_bytes();
        let otherwise = "the Seal escrow is for another package, seat, deadline or run";
        self.checks.require(R14, is_its_own, otherwise).then_some(header)
    }
}
