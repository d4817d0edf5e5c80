//! Reviews of documents that came with a request. Each has a folder and a ledger of its own, so the
//! court's own records show nothing of it.
//!
//! The folder is named by the hash of the secret that its sender holds. That hash is its public id.

mod folder;

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::Duration,
};

use anyhow::Result;
use futures::future::BoxFuture;
use openverdict_api::{Review, ReviewProgress, ReviewState, ReviewStatus};
use openverdict_engine::Activity;
use openverdict_protocol::{Hash, Id};
use openverdict_server::{Documents, Published, ReviewError, Reviews, Sender};
use openverdict_service::Service;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinHandle,
};

use self::folder::{Folder, Kept};
use super::{Draft, Evidence, Observer, Pace, Step, Trials};
use crate::{CheckOptions, Court, error::is_bad_input};

/// Each holds a database open.
const MAX_RUNNING: usize = 32;
const MAX_JURIES: usize = 4;
const SWEEP_EVERY: Duration = Duration::from_hours(1);

pub(crate) struct Uploads {
    this: Weak<Self>,
    court: Arc<Court>,
    root: PathBuf,
    /// For a review that brings no sources.
    options: CheckOptions,
    /// It keeps the day's cap on tokens.
    service: Option<Service>,
    /// All reviews take turns for these, a claim at a time.
    juries: Arc<Semaphore>,
    running: Mutex<HashMap<Id, Running>>,
}

struct Running {
    kept: Kept,
    left: Option<Duration>,
    task: JoinHandle<()>,
}

/// One review's view of the whole.
struct Watcher<'a>(&'a Uploads, Id);

impl Uploads {
    /// Keeps its reviews in the folder `name` of the data folder, and carries on with any that were interrupted.
    pub(crate) fn open(
        court: Arc<Court>,
        name: &str,
        options: CheckOptions,
        service: Option<Service>,
    ) -> Arc<Self> {
        // The other half is for the court's own claims.
        let juries = court.jury.capacity().min(court.config.server.max_juries) / 2;
        let uploads = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            root: court.home.folder.path.join(name),
            juries: Arc::new(Semaphore::new(juries.clamp(1, MAX_JURIES))),
            running: Mutex::default(),
            court,
            options,
            service,
        });
        let sweeper = Arc::downgrade(&uploads);
        tokio::spawn(async move {
            while let Some(uploads) = sweeper.upgrade() {
                drop(tokio::task::spawn_blocking(move || uploads.sweep()).await);
                tokio::time::sleep(SWEEP_EVERY).await;
            }
        });
        uploads
    }

    /// Removes what has expired, and on a server starts what was interrupted.
    fn sweep(&self) {
        let lifetime =
            Duration::from_hours(24 * u64::from(self.court.config.server.review_days.get()));
        for (id, folder) in Folder::all(&self.root) {
            if folder.has_expired(lifetime) && !self.running().contains_key(&id) {
                drop(folder.remove());
            } else if self.service.is_some() && folder.may_be_unfinished() {
                drop(self.read(id, &folder));
            }
        }
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Id, Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The review whose secret is `id`, or the published one that has it. The flag says which.
    fn find(&self, id: Id) -> Result<(Id, Folder, bool), ReviewError> {
        let (hashed, public) = (public_id(id), Folder::of(&self.root, id));
        match Folder::of(&self.root, hashed) {
            own if own.exists() => Ok((hashed, own, true)),
            _ if public.published().is_some() => Ok((id, public, false)),
            _ => Err(ReviewError::NotFound),
        }
    }

    fn find_own(&self, secret: Id) -> Result<(Id, Folder), ReviewError> {
        let (id, folder, is_own) = self.find(secret)?;
        is_own.then_some((id, folder)).ok_or(ReviewError::NotSender)
    }

    /// As it stands. One that was interrupted is started again.
    fn read(&self, id: Id, folder: &Folder) -> Result<Kept, ReviewError> {
        let mut running = self.running();
        if let Some(running) = running.get(&id) {
            return Ok(running.kept.clone());
        }
        let kept = folder.read()?;
        if kept.state == ReviewState::Running {
            self.launch(&mut running, id, kept.clone(), None)?;
        }
        Ok(kept)
    }

    fn launch(
        &self,
        running: &mut HashMap<Id, Running>,
        id: Id,
        kept: Kept,
        sender: Option<Sender>,
    ) -> Result<(), ReviewError> {
        let folder = Folder::of(&self.root, id);
        // Without the lock, another process on this data folder has it.
        let (Some(this), Some(lock)) = (self.this.upgrade(), folder.lock()?) else { return Ok(()) };
        folder.write(&kept)?;
        let mut ended = kept.clone();
        let task = tokio::spawn(async move {
            let _held = (lock, sender);
            match this.run(id, &folder, &ended).await {
                Ok(review) => ended.end(review),
                Err(error) if is_bad_input(&error) => {
                    ended.stop(this.without_paths(&folder, &error.to_string()))
                }
                Err(error) => {
                    tracing::error!(%error, "a review failed");
                    ended.stop("the review failed, and the server's log has the cause".into());
                }
            }
            if let Err(error) = folder.write(&ended) {
                tracing::error!(%error, "a review cannot be kept");
            } else if ended.state == ReviewState::Finished {
                folder.drop_sources_and_ledger();
            }
            this.running().remove(&id);
        });
        running.insert(id, Running { kept, left: None, task });
        Ok(())
    }

    async fn run(&self, id: Id, folder: &Folder, kept: &Kept) -> Result<Review> {
        let (court, draft) = (self.court.private(&folder.ledger()).await?, kept.draft());
        // The court's own corpus is indexed already.
        let (searcher, options) = match folder.sources() {
            sources if sources.exists() => (&court, CheckOptions::corpus([sources])),
            _ => (&*self.court, self.options.clone()),
        };
        // Reading the sources may take as long as a jury.
        let turn = self.juries.acquire().await?;
        let evidence = Evidence::gather(searcher, &draft, &options).await?;
        drop(turn);
        let watcher = Watcher(self, id);
        let mut review =
            Trials::run(&court, &draft, evidence, &options, Pace::default(), &watcher).await?;
        for error in review.claims.iter_mut().filter_map(|claim| claim.error.as_mut()) {
            *error = self.without_paths(folder, error);
        }
        let signer = self.court.home.stores.keys.ledger();
        review.ledger_key = Some(signer.public());
        court.write_bundle(&folder.bundle(), &review, &signer)?;
        Ok(review)
    }

    fn without_paths(&self, folder: &Folder, text: &str) -> String {
        let sources = folder.sources().display().to_string();
        // That advice is for a corpus on the command line.
        let text = text.split("; give it web pages").next().unwrap_or(text);
        let text = text.replace(&format!("{sources}{}", std::path::MAIN_SEPARATOR), "");
        let own = self
            .options
            .corpus
            .iter()
            .chain([&self.court.home.folder.path])
            .filter(|it| it.is_absolute());
        own.fold(text.replace(&sources, "that was sent"), |text, path| {
            text.replace(&*path.to_string_lossy(), "…")
        })
    }

    fn admit(&self, running: usize, sender: &Sender) -> Result<(), ReviewError> {
        self.service.iter().try_for_each(|service| service.spend_tokens(0))?;
        let is_full = running >= MAX_RUNNING / if sender.is_stranger() { 2 } else { 1 };
        if is_full { Err(ReviewError::Busy("too many reviews are under way")) } else { Ok(()) }
    }

    fn create(&self, documents: Documents, sender: Sender) -> Result<Id, ReviewError> {
        let settings = &self.court.config.server;
        self.admit(self.running().len(), &sender)?;
        let (name, bytes) = (documents.draft.name, documents.draft.bytes);
        let draft = Draft::parse(&name, bytes, documents.is_list);
        let draft = draft.map_err(|cause| {
            ReviewError::Invalid("draft", cause.to_string().replacen(&name, "it", 1))
        })?;
        let (claims, most) = (draft.claims().len(), settings.max_review_claims);
        if sender.is_stranger() && claims > most {
            return Err(ReviewError::Invalid(
                "draft",
                format!("it has {claims} claims, and this server takes {most}; review it in parts"),
            ));
        } else if sender.is_stranger() && Folder::all(&self.root).count() >= settings.max_reviews {
            return Err(ReviewError::Busy("this server keeps as many reviews as it may"));
        }
        let mut secret = Id([0; 32]);
        getrandom::fill(&mut secret.0).map_err(std::io::Error::other)?;
        let (id, kept) = (public_id(secret), Kept::new(draft, self.court.now()));
        let folder = Folder::of(&self.root, id);
        let started = folder.create(&documents.sources).map_err(ReviewError::from);
        let started =
            started.and_then(|()| self.launch(&mut self.running(), id, kept, Some(sender)));
        started.inspect_err(|_| drop(folder.remove())).map(|()| secret)
    }

    fn describe(
        &self,
        asked: Id,
        id: Id,
        folder: &Folder,
        kept: &Kept,
        left: Option<Duration>,
    ) -> ReviewProgress {
        ReviewProgress {
            review_id: asked,
            public_id: folder.published().map(|_| id),
            state: kept.state,
            done: kept.review.claims.len() - kept.review.count(None),
            total: kept.review.claims.len(),
            seconds_left: left.map(|left| left.as_secs()),
            error: kept.error.clone(),
        }
    }
}

#[async_trait::async_trait]
impl Reviews for Uploads {
    fn start(&self, documents: Documents, sender: Sender) -> Result<ReviewProgress, ReviewError> {
        self.progress(self.create(documents, sender)?)
    }

    fn progress(&self, asked: Id) -> Result<ReviewProgress, ReviewError> {
        let (id, folder, _) = self.find(asked)?;
        let live =
            self.running().get(&id).map(|it| self.describe(asked, id, &folder, &it.kept, it.left));
        live.map_or_else(
            || Ok(self.describe(asked, id, &folder, &self.read(id, &folder)?, None)),
            Ok,
        )
    }

    fn status(&self, asked: Id) -> Result<ReviewStatus, ReviewError> {
        let (id, folder, _) = self.find(asked)?;
        let kept = self.read(id, &folder)?;
        let left = self.running().get(&id).and_then(|it| it.left);
        Ok(ReviewStatus {
            progress: self.describe(asked, id, &folder, &kept, left),
            review: kept.review,
        })
    }

    fn bundle(&self, asked: Id) -> Result<PathBuf, ReviewError> {
        let bundle = self.find(asked)?.1.bundle();
        let is_ready = self.progress(asked)?.state != ReviewState::Running && bundle.exists();
        is_ready.then_some(bundle).ok_or(ReviewError::Unfinished)
    }

    fn retry(&self, secret: Id, sender: Sender) -> Result<ReviewProgress, ReviewError> {
        let (id, folder) = self.find_own(secret)?;
        let kept = self.read(id, &folder)?;
        let mut running = self.running();
        if kept.state == ReviewState::Stopped && !running.contains_key(&id) {
            self.admit(running.len(), &sender)?;
            self.launch(&mut running, id, kept.again(), Some(sender))?;
        }
        drop(running);
        self.progress(secret)
    }

    fn publish(&self, secret: Id) -> Result<ReviewProgress, ReviewError> {
        let (id, folder) = self.find_own(secret)?;
        let Kept { state: ReviewState::Finished, review, .. } = self.read(id, &folder)? else {
            return Err(ReviewError::Unfinished);
        };
        folder.publish(&Published {
            id,
            title: review.title,
            claims: review.claims.len(),
            published_at: self.court.now(),
        })?;
        self.progress(secret)
    }

    fn published(&self) -> Vec<Published> {
        let mut published: Vec<_> = Folder::all_published(&self.root).collect();
        published.sort_by(|a, b| b.published_at.cmp(&a.published_at));
        published
    }

    async fn delete(&self, asked: Id, is_operator: bool) -> Result<(), ReviewError> {
        let (id, folder, is_own) = self.find(asked)?;
        if !is_own && !is_operator {
            return Err(ReviewError::NotSender);
        }
        // Its state goes first, so that no reader starts it again.
        let running = {
            let mut running = self.running();
            fs::remove_file(folder.state())?;
            running.remove(&id)
        };
        if let Some(Running { task, .. }) = running {
            task.abort();
            drop(task.await);
        }
        Ok(folder.remove()?)
    }
}

impl Observer for Watcher<'_> {
    fn step(&self, step: Step) {
        if let Some(running) =
            self.0.running().get_mut(&self.1).filter(|_| step.claim.result.is_some())
        {
            running.kept.review.claims[step.index] = step.claim.clone();
            running.left = step.left;
        }
    }

    fn admit(&self) -> BoxFuture<'_, Result<Option<OwnedSemaphorePermit>>> {
        Box::pin(async {
            let permit = self.0.juries.clone().acquire_owned().await?;
            self.0.service.iter().try_for_each(|service| service.spend_tokens(0))?;
            Ok(Some(permit))
        })
    }

    fn jury(&self) -> Box<dyn Fn(Activity) + Send + Sync> {
        let service = self.0.service.clone();
        Box::new(move |activity| {
            if let (Some(service), Activity::Consumed { tokens }) = (&service, activity) {
                service.count_tokens(tokens);
            }
        })
    }
}

fn public_id(secret: Id) -> Id {
    Id(Hash::of(secret.0).0)
}
