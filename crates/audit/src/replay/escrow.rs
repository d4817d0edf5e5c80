//! R14: to what a seat locked its run's key. Only opening a lock shows that it holds the key.

use openverdict_protocol::{
    beacon::Escrow,
    rules::Seat,
    seal::{Identity, SealEscrow, Sealed},
};
use openverdict_seal::Header;

use super::Auditor;
use crate::CheckId::R14;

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
