//! What a claim's bonds and payouts are counted in. On Sui, whoever opens a claim picks the coin.

use maud::{Markup, html};
use openverdict_protocol::rules::{Verification, in_sui};

use crate::{ApiError, App, pages::parts::grouped};

pub(super) enum Coin {
    Sui,
    Play,
    /// Its Move type. Its name and decimals would be its maker's word.
    Foreign(String),
}

impl Coin {
    pub(super) async fn of(app: &App, verification: &Verification) -> Result<Self, ApiError> {
        let ledger = app.service.ledger();
        let has_amounts =
            verification.terms.optimistic.is_some() || !verification.payouts.is_empty();
        if has_amounts && let Some(coin) = ledger.foreign_coin(verification.id).await? {
            return Ok(Self::Foreign(coin));
        }
        Ok(if ledger.capabilities().has_faucet { Self::Play } else { Self::Sui })
    }

    pub(super) fn amount(&self, units: u64) -> String {
        match self {
            Self::Sui | Self::Play => in_sui(units),
            Self::Foreign(_) => format!("{} units", grouped(units)),
        }
    }

    /// It goes beside any amount, since a bond is only as persuasive as its coin.
    pub(super) fn caveat(&self) -> Markup {
        html! {
            @match self {
                Self::Sui => {}
                Self::Play => p.coin.small.muted { "The coins of this court are play money." },
                Self::Foreign(coin) => p.coin.small {
                    "This claim is not in SUI. Whoever opened it chose the coin " code { (coin) }
                    ", which may be worth nothing."
                },
            }
        }
    }
}
