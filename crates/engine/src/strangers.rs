//! Claims that others open on a public ledger: the operator's price, and which of them get a jury.

use openverdict_archive::Archive;
use openverdict_database::Tx;
use openverdict_protocol::{
    canonical,
    claim::Submission,
    rules::{Registry, RegistryChange, Terms, Verification, in_sui},
};

use crate::{Engine, Error, Keys, Options, Queue, QueueItem, Stores};

/// The name of the search in a claim on the operator's own documents.
const CORPUS: &str = "corpus";

impl Stores {
    /// States the terms on which anyone may ask. The committee's budget in `options` is the price.
    /// With none, the operator takes no claims from the ledger.
    pub async fn state_terms(&self, stated: Option<(&Options, &str)>) -> Result<(), Error> {
        let terms = stated.map(|(options, search_provider)| {
            let terms = options.terms(
                self.ledger.capabilities(),
                &Submission::blank(),
                search_provider,
                None,
                0,
            );
            Terms { statement_hash: None, ..terms }
        });
        let operator =
            self.keys.of_role(Keys::OPERATOR, self.founded_registry().await?.operator)?;
        let plan = |registry: &Registry| {
            (registry.standard_terms != terms)
                .then(|| RegistryChange::SetStandardTerms { terms: terms.clone() })
        };
        self.change_registry(&operator, plan).await.map(drop)
    }

    /// Queues a claim that is on the ledger already for workers, as part of `tx`.
    pub fn adopt_in(&self, tx: &Tx, verification: &Verification) -> Result<QueueItem, Error> {
        Queue::push(tx, |position| QueueItem {
            verification_id: verification.id,
            position,
            queued_at_ms: self.clock.now_ms(),
            terms: verification.terms.clone(),
            note: String::new(),
            snapshot: None,
            nonce: verification.nonce,
            account: Keys::DEFAULT_ACCOUNT.into(),
            has_cutoff: true,
            is_served: true,
        })
    }
}

impl Engine {
    /// Keeps the submission of a stranger's claim, if the claim is to be heard. The inner error says
    /// why it is not. `walrus` holds the quilt that its terms cite.
    pub async fn take_on(
        &self,
        verification: &Verification,
        walrus: Option<&dyn Archive>,
    ) -> Result<Result<(), String>, Error> {
        let (stores, id) = (&self.stores, verification.id);
        let asked = stores.ledger.excerpt(id).await?.asked();
        if let Some(asked) = &asked {
            // Its page shows its words, whether or not it is heard.
            stores.store(asked).await?;
        }
        let standard = stores.ledger.registry().await?.and_then(|registry| registry.standard_terms);
        let objection = if verification.conclusion.is_some() {
            Some("it had ended when the operator saw it".into())
        } else if stores.keys.of_role(Keys::OPERATOR, verification.operator).is_err() {
            Some("it was opened under another operator's key".into())
        } else if let Some(coin) = stores.ledger.foreign_coin(id).await? {
            Some(format!("its budget is in {coin}, and not in SUI"))
        } else {
            objection(&verification.terms, standard.as_ref(), self.sources.provider())
        };
        if let Some(objection) = objection {
            return Ok(Err(objection));
        }
        let submission = match asked {
            Some(asked) => asked,
            None => match from_walrus(verification, walrus).await? {
                Ok(submission) => submission,
                Err(cause) => return Ok(Err(cause)),
            },
        };
        let Submission { statement, resolution_criteria, text, urls, options, source, .. } =
            &submission;
        let plain = Submission::new(statement, Some(resolution_criteria), text.as_deref(), urls)
            .and_then(|it| it.with_options(options)?.with_source(source.as_deref()))
            .and_then(|it| it.check_answerable().map(|()| it));
        Ok(Err(match plain {
            Err(cause) => cause.to_string(),
            Ok(plain) if plain != submission => {
                "its submission has space around a text, or lists a page twice".into()
            }
            Ok(_) if verification.terms.clone().about(&submission) != verification.terms => {
                "its content hash, or another of its terms, is not that of its submission".into()
            }
            Ok(_) if crate::check_criteria(&self.pins(), &submission).is_err() => {
                "it has criteria of its own, which no juror here can read".into()
            }
            Ok(_) => return stores.store(&submission).await.map(|_| Ok(())),
        }))
    }
}

/// Never from the operator's own archive, since a jury would publish whatever blob a stranger names.
async fn from_walrus(
    verification: &Verification,
    walrus: Option<&dyn Archive>,
) -> Result<Result<Submission, String>, Error> {
    Ok(match (verification.terms.quilt, walrus) {
        (None, _) => Err("its terms name no quilt that holds its submission".into()),
        (_, None) => {
            Err("its submission is on Walrus, and the operator reads from no aggregator".into())
        }
        (_, Some(walrus)) => {
            canonical::read(&walrus.get(verification.terms.submission_hash).await?)
                .map_err(|cause| format!("its submission cannot be read: {cause}"))
        }
    })
}

/// A claim chooses its own deadlines, and with short ones it could have honest seats slashed. So
/// they must be the operator's.
fn objection(terms: &Terms, standard: Option<&Terms>, search_provider: &str) -> Option<String> {
    let Some(standard) = standard else { return Some("the operator has stated no price".into()) };
    let (budget, price) = (terms.budget.committee, standard.budget.committee);
    Some(if budget < price {
        format!(
            "its jury's budget is {}, and the operator's price is {}",
            in_sui(budget),
            in_sui(price)
        )
    } else if (terms.ladder, terms.acceptance_ms) != (standard.ladder, standard.acceptance_ms) {
        "its deadlines are not those of the operator's standard terms".into()
    } else if (terms.beacon, terms.draws_from_beacon)
        != (standard.beacon, standard.draws_from_beacon)
    {
        "its beacon is not that of the operator's standard terms".into()
    } else if search_provider == CORPUS {
        "the operator's jurors search only its own documents".into()
    } else if terms.search_provider != search_provider {
        format!(
            "its terms name another search than {search_provider}, which the operator's jurors use"
        )
    } else {
        return None;
    })
}
