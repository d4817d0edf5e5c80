//! A whole draft before the jury: each claim is tried as `check` tries one.

pub(crate) mod audit;
mod draft;
mod evidence;
mod pronouns;
mod trials;
pub(crate) mod uploads;

use std::{
    io::{self, BufWriter},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use openverdict_api::Review;
use openverdict_engine::DataFolder;
use openverdict_protocol::{Hash, SecretKey, time};
use openverdict_review::bundle;

pub use self::draft::Draft;
pub(crate) use self::trials::{Observer, Step};
use self::{evidence::Evidence, trials::Trials};
use crate::{CheckOptions, Court, Error, Progress, input};

/// The folder, in the data folder, of reports, bundles and the results that are kept for reuse.
pub(crate) const FOLDER: &str = "reviews";

/// A review, and where its bundle is.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reviewed {
    /// The draft with its verdicts.
    pub review: Review,
    /// The file that holds the review and all its cases, for `openverdict audit`.
    pub bundle: PathBuf,
}

impl Reviewed {
    /// The report: one page, which loads nothing.
    pub fn html(&self) -> String {
        openverdict_server::review_report(&self.review)
    }

    /// A row for each claim.
    pub fn csv(&self) -> Vec<u8> {
        openverdict_review::to_csv(&self.review)
    }
}

/// How a review is run, beside how each claim is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    /// Whether earlier results are left unused.
    pub(crate) is_fresh: bool,
    /// Claims at once.
    pub(crate) jobs: Option<usize>,
}

impl Court {
    /// Puts each claim of a draft to a jury. `options.out` names the bundle.
    ///
    /// A claim that this jury has decided on the same sources is not tried again. One that cannot be
    /// tried has an `error` and no result. A court on Sui refuses, since the draft would be public.
    pub async fn review(&self, draft: &Draft, options: &CheckOptions) -> Result<Reviewed, Error> {
        let observer = |step: Step| {
            self.reporter.0(Progress::Reviewed { done: step.done, total: step.total });
        };
        let review = async {
            self.require_private_ledger()?;
            self.review_observed(draft, options, Pace::default(), &observer).await
        };
        review.await.map_err(Error)
    }

    pub(crate) fn require_private_ledger(&self) -> Result<()> {
        match self.home.stores.ledger.capabilities().publishes_blobs {
            false => Ok(()),
            true => Err(bad_input!(
                "this court is on Sui, where each claim and all that its jurors read is public for \
                 good. `openverdict review --publish` goes ahead; another data folder keeps it private"
            )),
        }
    }

    pub(crate) async fn review_observed(
        &self,
        draft: &Draft,
        options: &CheckOptions,
        pace: Pace,
        observer: &dyn Observer,
    ) -> Result<Reviewed> {
        options.out.as_deref().map(check_destination).transpose()?;
        let evidence = Evidence::gather(self, draft, options).await?;
        let mut review = Trials::run(self, draft, evidence, options, pace, observer).await?;
        let (stores, own_key) = (&self.home.stores, self.ledger_key());
        review.ledger_key = Some(own_key);
        // A court on Sui has no key, so there its operator signs.
        let signer = if stores.ledger.log().is_some() {
            stores.keys.ledger()
        } else {
            // That of its cases, which may have been replaced since.
            match review.claims.iter().find_map(|claim| claim.claim_id) {
                Some(id) => stores.keys.of_role(
                    openverdict_engine::Keys::OPERATOR,
                    stores.ledger.verification(id).await?.operator,
                )?,
                None => stores.keys.operator(),
            }
        };
        let bundle = options
            .out
            .clone()
            .map_or_else(|| default_path(&self.home.folder.path, &review), Ok)?;
        self.write_bundle(&bundle, &review, &signer)?;
        Ok(Reviewed { review, bundle })
    }

    /// Of a review whose cases are this court's.
    fn write_bundle(&self, path: &Path, review: &Review, signer: &SecretKey) -> Result<()> {
        let write = || {
            let file = BufWriter::new(std::fs::File::create(path)?);
            let case_of = |id| std::fs::read(self.case_path(id));
            bundle::write(file, review, (signer, self.ledger_key()), case_of)
        };
        write().map_err(|cause: io::Error| {
            anyhow!(
                "cannot write {}: {cause}. The results are kept for the next run",
                path.display()
            )
        })
    }

    fn now(&self) -> String {
        time::iso(self.home.stores.clock.now_ms())
    }
}

/// A bundle's place in the data folder at `home`. It goes by the text and the cases, so that none
/// replaces another review's.
pub(crate) fn default_path(home: &Path, review: &Review) -> Result<PathBuf> {
    let words =
        review.title.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let title = words.take(5).collect::<Vec<_>>().join("-").to_ascii_lowercase();
    let texts = review.blocks.iter().map(|block| block.text.as_str());
    let cases: Vec<_> = review.claims.iter().map(|claim| claim.claim_id).collect();
    let hash = Hash::of(serde_json::to_vec(&(Vec::from_iter(texts), cases))?);
    let name = format!("{:.40}-{}.{}", title, hex::encode(&hash.0[..4]), bundle::EXTENSION);
    DataFolder::make_folder(&home.join(FOLDER))?;
    Ok(home.join(FOLDER).join(name.trim_start_matches('-')))
}

pub(crate) fn check_destination(path: &Path) -> Result<()> {
    input::check_kind(path, "a review's bundle", |path| Ok(bundle::is_start(&input::start(path)?)))
}
