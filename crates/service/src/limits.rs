//! What an operator sets, and what may be spent in a UTC day. Processes that share a database
//! should share these too.

use std::{sync::atomic::Ordering, time::Duration};

use openverdict_database::{Tx, params};

use crate::{Denied, Error, Service, Webhook};

#[derive(Clone, Debug)]
pub struct Limits {
    /// How many accepted submissions may be waiting to reach the ledger. As many again may be
    /// strangers' claims with a later start or a bond that have not ended.
    pub queue: u64,
    /// How many claims one worker runs at once.
    pub juries: usize,
    /// Per UTC day. Claims that were accepted go on past it.
    pub daily_tokens: Option<u64>,
    /// MIST per UTC day, for claims' budgets and sponsored gas.
    pub daily_subsidy: Option<u64>,
    /// Whether a submission is refused in bad weather, instead of waiting in the queue.
    pub refuse_in_bad_weather: bool,
    /// How long a silent worker keeps its claims.
    pub lease: Duration,
    /// These hear of every claim.
    pub webhooks: Vec<Webhook>,
    /// The private hosts, addresses and ranges that the operator's webhooks may reach.
    pub webhook_allow: Vec<String>,
    /// The wait after each failed delivery. When they run out, the message is dropped.
    pub webhook_retries: Vec<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        let minutes = [1, 5, 30, 120, 300, 600, 840, 1_200, 1_440].map(Duration::from_mins);
        Self {
            queue: 10_000,
            juries: 64,
            daily_tokens: None,
            daily_subsidy: None,
            refuse_in_bad_weather: false,
            lease: Duration::from_secs(10),
            webhooks: Vec::new(),
            webhook_allow: Vec::new(),
            webhook_retries: [Duration::from_secs(5)].into_iter().chain(minutes).collect(),
        }
    }
}

impl Limits {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if !(1..=100_000).contains(&self.juries) {
            return Err(Error::invalid("juries", "give a number from 1 to 100,000"));
        }
        if !(Duration::from_secs(1)..=Duration::from_mins(10)).contains(&self.lease) {
            return Err(Error::invalid("lease", "give 1 to 600 seconds"));
        }
        Ok(())
    }
}

const DAY_MS: u64 = 86_400_000;
/// Far above any real day, and far below what the database can hold.
const MOST: u64 = 1 << 62;

#[derive(Clone, Copy)]
pub(crate) enum Cap {
    Tokens,
    Subsidy,
}

impl Cap {
    fn name(self) -> &'static str {
        match self {
            Self::Tokens => "tokens",
            Self::Subsidy => "subsidy",
        }
    }
}

impl Service {
    /// Counts tokens that are about to be used, unless they would pass the day's cap. With 0, it
    /// only asks whether any are left.
    pub fn spend_tokens(&self, tokens: u64) -> Result<(), Error> {
        self.database.write(|tx| self.spend(tx, Cap::Tokens, tokens))
    }

    /// Counts tokens that a jury has used already.
    pub fn count_tokens(&self, tokens: u64) {
        self.shared.uncounted_tokens.fetch_add(tokens, Ordering::Relaxed);
        self.metrics.tokens.inc_by(tokens);
    }

    /// As [`Self::spend_tokens`], for MIST.
    pub fn spend_subsidy(&self, mist: u64) -> Result<(), Error> {
        self.database.write(|tx| self.spend(tx, Cap::Subsidy, mist))
    }

    pub(crate) fn spend(&self, tx: &Tx, cap: Cap, amount: u64) -> Result<(), Error> {
        tx.lock(cap.name())?;
        self.afford(tx, cap, amount)?;
        self.count(tx, cap, amount)
    }

    pub(crate) fn afford(&self, tx: &Tx, cap: Cap, amount: u64) -> Result<(), Error> {
        let retry_after = Duration::from_secs((DAY_MS - self.now_ms() % DAY_MS).div_ceil(1_000));
        let (limit, denied) = match cap {
            Cap::Tokens => (self.limits.daily_tokens, Denied::TokenCap { retry_after }),
            Cap::Subsidy => (self.limits.daily_subsidy, Denied::SubsidyCap { retry_after }),
        };
        match limit {
            Some(limit) if self.spent(tx, cap)?.saturating_add(amount.max(1)) > limit => {
                Err(denied.into())
            }
            _ => Ok(()),
        }
    }

    /// Once a second: writes down what juries used, and drops keys that have expired.
    pub(crate) async fn keep_counting(self) {
        let mut pace = self.pace("counting", Duration::from_secs(1));
        loop {
            pace.after(self.count_jury_tokens().and_then(|()| self.tidy_queue())).await;
        }
    }

    pub(crate) fn count_jury_tokens(&self) -> Result<(), Error> {
        let uncounted = &self.shared.uncounted_tokens;
        let tokens @ 1.. = uncounted.swap(0, Ordering::Relaxed) else { return Ok(()) };
        let counted = self.database.write(|tx| {
            tx.lock(Cap::Tokens.name())?;
            self.count(tx, Cap::Tokens, tokens)
        });
        counted.inspect_err(|_| _ = uncounted.fetch_add(tokens, Ordering::Relaxed))
    }

    fn spent(&self, tx: &Tx, cap: Cap) -> Result<u64, Error> {
        let query = "SELECT amount FROM daily_spending WHERE kind = ?1 AND day = ?2";
        let found = tx.optional(query, params![cap.name(), self.now_ms() / DAY_MS])?;
        Ok(found.map_or(0, |(amount,)| amount))
    }

    fn count(&self, tx: &Tx, cap: Cap, amount: u64) -> Result<(), Error> {
        let total = self.spent(tx, cap)?.saturating_add(amount).min(MOST);
        tx.execute(
            "INSERT INTO daily_spending VALUES (?1, ?2, ?3)
             ON CONFLICT (kind, day) DO UPDATE SET amount = ?3",
            params![cap.name(), self.now_ms() / DAY_MS, total],
        )?;
        Ok(())
    }
}
