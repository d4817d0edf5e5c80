//! One published package's state, and what a command does to it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use openverdict_protocol::{
    Hash, Id,
    log::{Chain, Inputs, Needs, Origin, Place, Record},
    rules::{
        Bank, BankAction, Command, Event, MAX_FACT_CHECK_BUDGET, Message, Refusal, Registry, Rules,
        Signed, Terms, Verification,
    },
};
use openverdict_sui::layout::{
    BANK_CHAIN, E_MALFORMED, E_WRONG_COIN, E_WRONG_ENTRY, INDEX_STEP, REGISTRY_CHAIN, Recorded,
};
use sui_sdk_types::{Address, StructTag, TypeTag};

use super::{Abort, Call, Function, Packages, Question, Receipt, storage::Tables};

#[derive(Clone)]
pub struct Court {
    pub(crate) packages: Packages,
    pub(super) id: Address,
    pub(super) shared_at: u64,
    pub(super) tables: Tables,
    pub(super) size: u64,
    pub(super) registry: Chain<Registry>,
    pub(super) registry_log: Vec<Record>,
    /// For its nonces, tickets and seats. Coins are objects, so its balances mean nothing.
    pub(super) bank: Bank,
    bank_head: Hash,
    /// By verification.
    pub(super) claims: BTreeMap<Id, Claim>,
    pub(super) openings: Vec<Id>,
}

#[derive(Clone)]
pub(super) struct Claim {
    pub(super) id: Address,
    pub(super) shared_at: u64,
    pub(super) coin: TypeTag,
    pub(super) opened_at_index: u64,
    /// Those that the court has seen. An appeal or a rehearing begins one without it.
    pub(super) attempt_ids: BTreeSet<Id>,
    pub(super) chain: Arc<Chain<Verification>>,
    pub(super) last_transaction: Hash,
}

type Appended = Result<(Recorded, Vec<Event>), Abort>;

impl Court {
    pub fn new(packages: Packages, shared_at: u64, mut fresh_id: impl FnMut() -> Address) -> Self {
        Self {
            packages,
            id: fresh_id(),
            shared_at,
            tables: Tables::new(fresh_id),
            size: 0,
            registry: Chain::default(),
            registry_log: Vec::new(),
            bank: Bank::default(),
            bank_head: Hash::ZERO,
            claims: BTreeMap::new(),
            openings: Vec::new(),
        }
    }

    /// After an abort the court is half changed, and must be dropped with its transaction.
    pub fn relay(
        &mut self,
        call: &Call,
        mut fresh_id: impl FnMut() -> Address,
    ) -> Result<Receipt, Abort> {
        let signed = match call.function {
            Function::Ask => self.ask(call, fresh_id()),
            _ => Self::decode(&call.command).ok_or(Abort(E_MALFORMED))?,
        };
        if !call.function.takes(&signed.message.command) {
            return Err(Abort(E_WRONG_ENTRY));
        }
        if signed.message.version != Rules::V2.code() {
            return Err(Refusal::UnknownVersion.into());
        }
        if signed.is_by_sender() && signed.sui_address().0 != call.sender.into_inner() {
            // From any other sender, the marker is a signature like any other, and a bad one.
            signed.authenticate(self.origin().id(), call.now_ms)?;
        }
        let (recorded, events) = match &signed.message.command {
            Command::Registry { .. } => self.change(call, &signed)?,
            Command::Bank { action, .. } => self.collect(call, &signed, *action)?,
            Command::Open { terms, .. } => self.open(call, &signed, terms, fresh_id())?,
            Command::Ask { .. } => self.add_claim(call, &signed, fresh_id())?,
            _ => self.act(call, &signed)?,
        };

        let due = events.iter().filter_map(Event::deposit).fold(0, u64::saturating_add);
        let change = call.payment.checked_sub(due).ok_or(Refusal::InsufficientFunds)?;
        self.bank.accounts.entry(signed.signer).or_default().balance = due;
        self.bank.record(&signed, &events);
        let collected = self.bank.account(signed.signer).balance;
        self.size += u64::from(!call.function.is_local());
        let signer = Address::new(signed.sui_address().0);
        Ok(Receipt {
            events: self.emit(&events, &recorded),
            payments: vec![(call.sender, change), (signer, collected)],
        })
    }

    /// As Move reads it: in the latest layout, and never one that only a ledger itself writes.
    pub fn decode(bytes: &[u8]) -> Option<Signed> {
        let signed = bcs::from_bytes::<Signed>(bytes).ok();
        signed.filter(|it| {
            !matches!(it.message.command, Command::Ask { .. } | Command::StepClock { .. })
        })
    }

    fn ask(&self, call: &Call, id: Address) -> Signed {
        let Question { statement, criteria, not_before_ms, options, source, deadline_ms } =
            call.question.clone();
        let command = Command::Ask {
            verification_id: Id(id.into_inner()),
            statement,
            criteria,
            not_before_ms,
            budget: call.payment,
            options,
            source,
            deadline_ms,
        };
        Signed::by_sender(
            Id(call.sender.into_inner()),
            Message::new(self.origin().id(), call.now_ms, command),
        )
    }

    fn change(&mut self, call: &Call, signed: &Signed) -> Appended {
        let (chain, entry) =
            self.registry.append(self.origin(), self.place(call), signed.clone())?;
        let record = Record::of(&entry);
        self.registry = chain;
        self.registry_log.push(record.clone());
        Ok((off_claim(REGISTRY_CHAIN, record, self.registry.head), entry.events))
    }

    fn collect(&mut self, call: &Call, signed: &Signed, action: BankAction) -> Appended {
        // The simulator has no other coin that a ticket could be in.
        let is_in_sui = call.coin == StructTag::sui().into();
        let events = match (action, self.bank.decide(signed, self.origin(), call.now_ms)) {
            (
                BankAction::Faucet { .. },
                Ok(_) | Err(Refusal::ZeroAmount | Refusal::AmountTooLarge),
            ) => Err(Refusal::NoFaucet),
            // Move cannot read a ticket's recipient without its coin.
            (BankAction::Withdraw { .. }, Err(Refusal::WrongSigner)) if !is_in_sui => {
                return Err(Abort(E_WRONG_COIN));
            }
            (_, decided) => decided,
        }?;
        if !is_in_sui {
            return Err(Abort(E_WRONG_COIN));
        }
        let record = Record {
            index: self.place(call).index,
            time_ms: call.now_ms,
            command: signed.to_bcs(),
            registry_head: None,
            seed: None,
            same_content_claims: None,
            quilt: None,
        };
        self.bank_head = record.head(self.bank_head, &events);
        Ok((off_claim(BANK_CHAIN, record, self.bank_head), events))
    }

    fn open(&mut self, call: &Call, signed: &Signed, terms: &Terms, id: Address) -> Appended {
        signed.authenticate(self.origin().id(), call.now_ms)?;
        if call.sender != Address::new(signed.signer.sui_address().0) {
            return Err(Refusal::WrongSigner.into());
        }
        if call.function == Function::StartFactCheck {
            if terms.optimistic.is_some() {
                return Err(Refusal::InvalidTerms.into());
            } else if terms.budget.total()? > MAX_FACT_CHECK_BUDGET {
                return Err(Refusal::AmountTooLarge.into());
            }
        }
        self.add_claim(call, signed, id)
    }

    fn add_claim(&mut self, call: &Call, signed: &Signed, id: Address) -> Appended {
        let verification_id = signed.verification_id().ok_or(Refusal::UnknownClaim)?;
        let claim = self.claims.get(&verification_id).cloned().unwrap_or_else(|| Claim {
            id,
            shared_at: call.version,
            coin: call.coin.clone(),
            opened_at_index: self.place(call).index,
            chain: Arc::default(),
            last_transaction: Hash::ZERO,
            attempt_ids: BTreeSet::new(),
        });
        self.openings.push(verification_id);
        self.append(call, signed, verification_id, claim)
    }

    fn act(&mut self, call: &Call, signed: &Signed) -> Appended {
        let passed = self.claims.iter().find(|(_, claim)| Some(claim.id) == call.claim);
        let (verification_id, claim) = passed.ok_or(Refusal::UnknownClaim)?;
        self.append(call, signed, *verification_id, claim.clone())
    }

    fn append(&mut self, call: &Call, signed: &Signed, id: Id, mut claim: Claim) -> Appended {
        let needs = Needs::of(&signed.message.command);
        let inputs = Inputs {
            registry_head: needs.registry.then_some(self.registry.head),
            seed_proof: None,
            seed: call.seed,
            same_content_claims: needs.count.then(|| self.count_like(&claim)),
            quilt: None,
        };
        let (origin, mut place, registry) = (self.origin(), self.place(call), &self.registry.state);
        if let Some(last) = claim.chain.last.filter(|_| call.function.is_local()) {
            place.index = last.index + 1;
        }
        let (chain, entry) =
            claim.chain.append(origin, place, signed.clone(), inputs, registry.as_ref())?;
        let recorded = Recorded {
            chain: id,
            record: Record::of(&entry),
            head: chain.head,
            previous_transaction: claim.last_transaction,
        };
        if !call.function.is_local() {
            claim.attempt_ids.extend(chain.state.as_ref().map(|it| it.attempt().attempt_id));
        }
        (claim.chain, claim.last_transaction) = (Arc::new(chain), call.transaction);
        self.claims.insert(id, claim);
        Ok((recorded, entry.events))
    }

    fn count_like(&self, claim: &Claim) -> u32 {
        let content = |claim: &Claim| claim.chain.state.as_ref().map(|it| it.terms.asking_hash());
        self.claims.values().filter(|other| content(other) == content(claim)).count() as u32
    }

    fn origin(&self) -> Origin {
        Origin::Sui {
            court: Id(self.id.into_inner()),
            package: Id(self.packages.court.into_inner()),
        }
    }

    fn place(&self, call: &Call) -> Place {
        Place { index: self.size * INDEX_STEP, time_ms: call.now_ms }
    }
}

fn off_claim(chain: Id, record: Record, head: Hash) -> Recorded {
    Recorded { chain, record, head, previous_transaction: Hash::ZERO }
}
