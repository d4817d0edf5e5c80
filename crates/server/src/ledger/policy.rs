//! Which signed commands the server relays, and at whose expense.
//!
//! Each is first tried on a copy of the state. So one that would be refused costs no gas, uses up
//! no allowance and stores no blob, and a refused reveal goes no further than this process.

use std::time::Duration;

use axum::http::StatusCode;
use openverdict_database::{Error, params};
use openverdict_protocol::{
    Hash, Id,
    log::{Capabilities, Needs},
    rules::{
        Bank,
        BankAction::{self, Reclaim, Withdraw},
        ClaimAction, Command, Context, Event, MIST_PER_SUI, Refusal, Registry, RegistryChange,
        SeatAction, Signed, SigningDomain, Verification,
    },
};

use crate::{ApiError, App};

/// A seat sends its approval and its commit together.
const MAX_COMMANDS: usize = 2;
pub(crate) const FAUCET_PER_CALL: u64 = 10 * MIST_PER_SUI;
/// The rules bound the supply, so without this a stranger could mint all of it.
const FAUCET_CALLS_A_DAY: u32 = 500;
const DAY_MS: u64 = 86_400_000;
/// What a relayed transaction counts as against the day's subsidy.
pub(crate) const GAS_ESTIMATE: u64 = MIST_PER_SUI / 100;

#[derive(Clone, Copy)]
pub(super) enum RateClass {
    /// The steps of a drawn seat on this verification. The rules allow each only once, and the seat
    /// is slashed if one is held up, so no limit applies.
    Seat(Id),
    /// Takes a payout or a bond on the embedded ledger. Each goes only once, and a staker may have
    /// hundreds, so the rate limit does not apply. On Sui each try is charged to the day's subsidy.
    Owed,
    Public,
}

/// The rules' refusal, under its own name.
pub(super) fn refused(refusal: Refusal) -> ApiError {
    let status = match refusal {
        Refusal::BadSignature | Refusal::WrongSigner => StatusCode::FORBIDDEN,
        _ => StatusCode::CONFLICT,
    };
    ApiError::new(status, &refusal.name(), refusal)
}

pub(super) fn of_ledger(error: openverdict_ledger::Error) -> ApiError {
    match error {
        openverdict_ledger::Error::Refused(refusal) => refused(refusal),
        other => other.into(),
    }
}

impl App {
    /// Refuses `commands` unless the rules would take them all now.
    pub(super) async fn screen(&self, commands: &[Signed]) -> Result<RateClass, ApiError> {
        let ledger = self.service.ledger();
        let Some(first) = commands.first().filter(|_| commands.len() <= MAX_COMMANDS) else {
            return Err(ApiError::invalid("commands", "send one, or two of a seat"));
        };
        let is_seats = commands.iter().all(|it| is_seat_step(it) && it.signer == first.signer);
        if commands.len() > 1 && !is_seats {
            return Err(ApiError::invalid("commands", "only one seat's steps go together"));
        }
        let now_ms = match first.verification_id() {
            Some(id) => self.service.now_ms_of(id).await?,
            None => self.now_ms(),
        };
        let capabilities = ledger.capabilities();
        for signed in commands {
            signed.authenticate(ledger.id(), now_ms).map_err(refused)?;
            require_relayed(&signed.message.command, capabilities)?;
        }
        self.try_rules(commands, ledger.id().into()).await?;
        Ok(match (first.verification_id(), &first.message.command) {
            (Some(id), _) if is_seats => RateClass::Seat(id),
            (_, Command::Bank { action: Withdraw { .. } | Reclaim { .. }, .. })
                if !capabilities.charges_gas =>
            {
                RateClass::Owed
            }
            _ => RateClass::Public,
        })
    }

    /// What `commands` would do now. They are one command, or several on one claim.
    pub(super) async fn try_rules(
        &self,
        commands: &[Signed],
        domain: SigningDomain,
    ) -> Result<Vec<Event>, ApiError> {
        let Some(first) = commands.first() else { return Ok(Vec::new()) };
        match (first.verification_id(), &first.message.command) {
            (Some(id), _) => self.try_on_claim(id, commands, domain).await,
            (None, Command::Bank { action, .. }) => self.try_on_bank(first, action, domain).await,
            (None, _) => {
                let registry = self.service.ledger().registry().await?;
                let applied = Registry::apply(registry.as_ref(), first, domain, self.now_ms());
                Ok(applied.map_err(refused)?.1)
            }
        }
    }

    /// Counts a public command against the day's caps.
    pub(super) fn charge(&self, signed: &Signed) -> Result<(), ApiError> {
        if self.service.ledger().capabilities().charges_gas {
            return Ok(self.service.spend_subsidy(GAS_ESTIMATE)?);
        }
        match signed.message.command {
            Command::Bank { action: BankAction::Faucet { .. }, .. } => self.count_faucet_call(),
            _ => Ok(()),
        }
    }

    async fn try_on_claim(
        &self,
        id: Id,
        commands: &[Signed],
        domain: SigningDomain,
    ) -> Result<Vec<Event>, ApiError> {
        let ledger = self.service.ledger();
        let mut verification = ledger.verification(id).await.map_err(of_ledger)?;
        let context = Context {
            ledger: domain,
            now_ms: self.service.now_ms_of(id).await?,
            chain_head: Hash::ZERO,
            registry: None,
            seed: None,
            same_content_claims: Some(1),
        };
        let mut all = Vec::new();
        for signed in commands {
            let (next, events) =
                Verification::apply(Some(&verification), signed, &context).map_err(refused)?;
            verification = next;
            all.extend(events);
        }
        Ok(all)
    }

    async fn try_on_bank(
        &self,
        signed: &Signed,
        action: &BankAction,
        domain: SigningDomain,
    ) -> Result<Vec<Event>, ApiError> {
        let (ledger, mut bank) = (self.service.ledger(), Bank::default());
        bank.accounts.insert(signed.signer, ledger.account(signed.signer).await?);
        match action {
            Withdraw { .. } => {
                let tickets = ledger.tickets(signed.signer).await?;
                bank.tickets = tickets.into_iter().map(|it| (it.ticket_id, it)).collect();
            }
            _ if action.seat().is_some() => bank.seats = ledger.seats().await?,
            _ => {}
        }
        bank.decide(signed, domain, self.now_ms()).map_err(refused)
    }

    fn count_faucet_call(&self) -> Result<(), ApiError> {
        let (day, into_day_ms) = (self.now_ms() / DAY_MS, self.now_ms() % DAY_MS);
        let counted = self.service.database().write(|tx| {
            tx.lock("rate_limits")?;
            let sql = "INSERT INTO rate_limits VALUES (?1, ?2, 1) ON CONFLICT (name)
                       DO UPDATE SET used = rate_limits.used + 1 WHERE rate_limits.used < ?3";
            let name = format!("faucet {day}");
            Ok::<_, Error>(
                tx.execute(sql, params![name.as_str(), (day + 1) * DAY_MS, FAUCET_CALLS_A_DAY])?
                    > 0,
            )
        })?;
        if counted {
            return Ok(());
        }
        let message = "the faucet has given all that it gives in a day";
        let spent = ApiError::new(StatusCode::TOO_MANY_REQUESTS, "faucet_spent", message);
        Err(spent.retry_after(Duration::from_millis(DAY_MS - into_day_ms)))
    }
}

fn is_seat_step(signed: &Signed) -> bool {
    matches!(
        signed.message.command.action(),
        Some(ClaimAction::Seat { action, .. }) if !matches!(action, SeatAction::Replace | SeatAction::Reject)
    )
}

fn require_relayed(command: &Command, ledger: Capabilities) -> Result<(), ApiError> {
    use {ClaimAction::*, RegistryChange::*};

    let reason = match command {
        // One that bypassed the queue would bypass its caps, and could cite any blob as its own.
        Command::Open { .. } | Command::Ask { .. } => {
            "a claim is opened through the queue, as by /api/fact-checks"
        }
        Command::Registry { change: Stake { .. }, .. }
        | Command::Bank { action: BankAction::JoinPool { .. }, .. }
        | Command::Claim {
            action: Propose { .. } | Challenge { .. } | Appeal { .. } | Rehear { .. },
            ..
        } if ledger.checks_senders => {
            "on Sui its signer must send the transaction that takes the coins; see /api/sponsor"
        }
        Command::Registry {
            change: Stake { .. } | Unstake { .. } | UpdateManifest { .. }, ..
        } => {
            return Ok(());
        }
        // Whoever founds the registry becomes its admin.
        Command::Registry { .. } => "the admin's powers are not used through this route",
        Command::Bank { action: BankAction::Faucet { .. }, .. } if !ledger.has_faucet => {
            return Err(refused(Refusal::NoFaucet));
        }
        Command::Bank { action: BankAction::Faucet { amount }, .. }
            if *amount > FAUCET_PER_CALL =>
        {
            "this server's faucet gives at most 10 SUI at a time"
        }
        _ if Needs::of(command).registry => "the server draws its own juries",
        _ => return Ok(()),
    };
    Err(ApiError::new(StatusCode::FORBIDDEN, "not_relayed", reason))
}
