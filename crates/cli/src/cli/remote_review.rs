//! A review on a server. Its verdicts are shown only from its bundle, once that is audited here.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, anyhow, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use openverdict_api::{ReviewProgress, ReviewRequest, ReviewState, Upload};
use openverdict_audit::{Status, case_file::MAX_FILE_BYTES};
use openverdict_client::{Client, Error::Refused};
use openverdict_engine::DataFolder;
use openverdict_ledger::Ledger;
use openverdict_protocol::{Hash, Id};
use openverdict_review::bundle::Bundle;
use openverdict_sources::Corpus;

use super::{
    args::{self, Trust},
    cases::Confirming,
    context::Context,
    interrupt,
    remote::Server,
    show::review::Bar,
};
use crate::{
    Draft, Reviewed, input,
    review::{FOLDER, audit::audit, default_path},
    sources,
    text::count,
};

pub(crate) const POLL_EVERY: Duration = Duration::from_millis(500);

pub(crate) async fn run(
    cx: &Context,
    client: &Client,
    draft: &Draft,
    bytes: Vec<u8>,
    args: &args::Review,
) -> Result<Reviewed> {
    if !args.trial.has_default_terms() || args.jobs.is_some() || args.publish || args.wait.wait {
        return Err(bad_input!(
            "with --server, `review` takes no --min-sites, --jobs, --publish, --wait or budget"
        ));
    }
    let has_format = openverdict_extract::media_type_of(draft.name.as_ref()).is_some();
    let name = if has_format { draft.name.clone() } else { format!("{}.md", draft.name) };
    let request = ReviewRequest {
        sources: read_sources(&args.trial.corpus.paths, bytes.len())?,
        draft: Some(upload(name, &bytes)),
        list: args.list,
        claims: Vec::new(),
    };
    let server = Server::connect(cx, client, &args.trust.keys).await?;
    let (mut progress, note) = start_or_resume(cx, client, &request, args.fresh).await?;
    interrupt::advise(cx, "The server goes on, and the same command follows it again.");
    note!(
        "Sent {}. Its private page is {}/reviews/{}",
        count(progress.total, "claim"),
        client.url(),
        progress.review_id
    );
    let bar = Bar::new(progress.total);
    while progress.state == ReviewState::Running {
        tokio::time::sleep(POLL_EVERY).await;
        progress = client.review_progress(progress.review_id).await?;
        bar.advance(progress.done, progress.total, progress.seconds_left.map(Duration::from_secs));
    }
    drop(bar);
    let reviewed = fetch(cx, &server, &progress, &args.trust, args.out.as_deref()).await?;
    if progress.state == ReviewState::Finished {
        drop(fs::remove_file(note));
    }
    reviewed.review.warnings.iter().for_each(|warning| note!("warning: {warning}"));
    if !reviewed
        .review
        .claims
        .iter()
        .map(|it| &it.place)
        .eq(draft.claims().iter().map(|it| &it.place))
    {
        bail!(
            "the server checked other claims than this build finds in the draft; use the same release as it does"
        );
    }
    Ok(reviewed)
}

/// The same request is sent once, until its review has finished. Also gives the file that notes it.
async fn start_or_resume(
    cx: &Context,
    client: &Client,
    request: &ReviewRequest,
    is_fresh: bool,
) -> Result<(ReviewProgress, PathBuf)> {
    let folder = cx.setup.home_path.join(FOLDER).join("sent");
    let note = folder.join(Hash::of(serde_json::to_vec(&(client.url(), request))?).to_string());
    let sent = fs::read_to_string(&note).ok().and_then(|id| id.parse::<Id>().ok());
    if let Some(id) = sent.filter(|_| !is_fresh) {
        match client.review_progress(id).await {
            Ok(ReviewProgress { state: ReviewState::Stopped, .. }) => {
                return Ok((client.retry_review(id).await?, note));
            }
            Err(Refused { status: 404, .. }) => {}
            known => return Ok((known?, note)),
        }
    }
    DataFolder::make_folder(&folder)?;
    let progress = client.start_review(request).await?;
    input::write(&note, progress.review_id.to_string().as_bytes())?;
    Ok((progress, note))
}

/// A review that is no longer running, from its audited bundle.
pub(crate) async fn fetch(
    cx: &Context,
    server: &Server,
    progress: &ReviewProgress,
    trust: &Trust,
    out: Option<&Path>,
) -> Result<Reviewed> {
    let bytes = server.client.review_bundle(progress.review_id, MAX_FILE_BYTES as usize).await;
    let bytes = bytes.map_err(|error| match (&error, &progress.error) {
        (Refused { status: 409, .. }, Some(cause)) => {
            anyhow!("the server could not review it: {cause}")
        }
        _ => error.into(),
    })?;
    let file = tempfile::NamedTempFile::new()?;
    input::write(file.path(), &bytes)?;
    let mut trusted = vec![server.key()];
    if !server.court.capabilities().has_log {
        note!("warning: a court on Sui has no key, so who signed this review is the server's word");
        trusted.extend(Bundle::open(file.reopen()?)?.signer);
    }
    let found = audit(file.path(), &trusted, &Confirming(cx, trust)).await?;
    let is_empty = found.status == Status::Incomplete && found.cases.iter().all(Option::is_none);
    if let Some(problem) = found.problems.last().filter(|_| !is_empty) {
        bail!(
            "the review's audit is {}, so it is not shown: {}",
            found.status.as_str(),
            problem.detail
        );
    }
    let bundle =
        out.map_or_else(|| default_path(&cx.setup.home_path, &found.review), |it| Ok(it.into()))?;
    input::write(&bundle, &bytes)?;
    Ok(Reviewed { review: found.review, bundle })
}

fn read_sources(paths: &[PathBuf], mut total: usize) -> Result<Vec<Upload>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    } else if Corpus::has_json_lines(paths) {
        return Err(bad_input!("a server takes files as sources, and no JSON Lines"));
    }
    let files =
        Corpus::files(paths, |warning| note!("warning: {warning}")).map_err(sources::explain)?;
    if !(1..=ReviewRequest::MAX_SOURCES).contains(&files.len()) {
        let (found, most) = (count(files.len(), "document"), ReviewRequest::MAX_SOURCES);
        return Err(bad_input!("the corpus has {found}, and a server takes 1 to {most}"));
    }
    let is_shared =
        |path: &Path| files.iter().filter(|it| it.file_name() == path.file_name()).count() > 1;
    let read = |path: &PathBuf| {
        let bytes = input::bytes(path, ReviewRequest::MAX_BYTES as u64)?;
        total += bytes.len();
        if total > ReviewRequest::MAX_BYTES {
            return Err(bad_input!(
                "a server takes {} MiB of files in all",
                ReviewRequest::MAX_BYTES >> 20
            ));
        }
        // A server keeps no folders, so a name takes its folder's if it needs that.
        let parts: Vec<_> = path.iter().map(|it| it.to_string_lossy()).collect();
        Ok(upload(
            parts[parts.len().saturating_sub(1 + usize::from(is_shared(path)))..].join(" - "),
            &bytes,
        ))
    };
    files.iter().map(read).collect()
}

fn upload(name: String, bytes: &[u8]) -> Upload {
    Upload { name: Some(name), text: None, base64: Some(BASE64_STANDARD.encode(bytes)) }
}
