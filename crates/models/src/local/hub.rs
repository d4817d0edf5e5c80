//! Pinned files from a Hugging Face hub, kept where its other clients keep them.

use std::{
    fs::{self, File},
    io::{self, BufReader, Write},
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use openverdict_net::root_cause;
use openverdict_protocol::juror::WeightsFile;
use reqwest::{StatusCode, header::RANGE, redirect::Policy};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;

use super::{Error, Progress};

/// A model hub and the local cache of its files.
#[derive(Clone, Debug)]
pub struct Hub {
    endpoint: String,
    cache: PathBuf,
}

impl Hub {
    /// The hub at `endpoint`, cached under the folder `cache`.
    pub fn new(endpoint: &str, cache: impl Into<PathBuf>) -> Self {
        Self { endpoint: endpoint.trim_end_matches('/').to_owned(), cache: cache.into() }
    }

    /// The hub and cache that `HF_ENDPOINT`, `HF_HUB_CACHE` and `HF_HOME` name, or their defaults.
    pub fn from_env() -> Result<Self, Error> {
        let folder = |name| std::env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        let cache = folder("HF_HUB_CACHE")
            .or_else(|| Some(folder("HF_HOME")?.join("hub")))
            .or_else(|| Some(dirs::home_dir()?.join(".cache/huggingface/hub")))
            .ok_or(Error::NoCacheFolder)?;
        let endpoint = std::env::var("HF_ENDPOINT").ok().filter(|url| !url.is_empty());
        Ok(Self::new(endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT), cache))
    }

    /// Refuses at once if the disk lacks room for those of `files` that the cache lacks.
    pub fn check_space(
        &self,
        files: impl IntoIterator<Item = (WeightsFile, u64)>,
    ) -> Result<(), Error> {
        let lacking = |(file, size): (WeightsFile, u64)| {
            size.saturating_sub(Entry::new(&self.cache, &file).held())
        };
        let needed = files.into_iter().map(lacking).sum();
        match self.cache.ancestors().find_map(|folder| fs4::available_space(folder).ok()) {
            Some(free) if free < needed => {
                Err(Error::Space { path: self.cache.clone(), needed, free })
            }
            _ => Ok(()),
        }
    }

    /// The path of a verified copy of `file`, downloaded if the cache has none. A download that
    /// broke off is carried on.
    ///
    /// The names in `file` become a path, so they must not come from an untrusted record.
    pub async fn fetch(
        &self,
        file: &WeightsFile,
        progress: Progress<'_>,
    ) -> Result<PathBuf, Error> {
        let entry = Entry::new(&self.cache, file);
        let Some(_lock) = self.claim(file, &entry).await? else { return Ok(entry.path) };
        let url =
            format!("{}/{}/resolve/{}/{}", self.endpoint, file.repo, file.revision, file.file);
        for retries in 0.. {
            let before = entry.held();
            match self.download(file, &url, &entry.partial, progress).await {
                Err(Error::Download { .. }) if entry.held() > before && retries < MAX_RETRIES => {}
                outcome => {
                    outcome?;
                    break;
                }
            }
        }
        let (model, expected) = (file.repo.clone(), file.sha256.clone());
        let installed = self.in_cache(file, &entry, Entry::install).await?;
        installed.map_err(|found| Error::Digest { model, url, expected, found })?;
        Ok(entry.path)
    }

    /// The same for a file of `size` bytes that `write` works out from others.
    pub(super) async fn make(
        &self,
        file: &WeightsFile,
        size: u64,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
        progress: Progress<'_>,
    ) -> Result<PathBuf, Error> {
        let entry = Entry::new(&self.cache, file);
        let Some(_lock) = self.claim(file, &entry).await? else { return Ok(entry.path) };
        let work = self.in_cache(file, &entry, |entry| {
            write(&mut File::create(&entry.partial)?)?;
            entry.install()
        });
        let mut work = std::pin::pin!(work);
        let installed = loop {
            progress(&label(file), entry.held(), size);
            if let Ok(installed) = tokio::time::timeout(REPORT_INTERVAL, &mut work).await {
                break installed?;
            }
        };
        let cause =
            |found| format!("its rounded weights have SHA-256 {found}, not {}", file.sha256);
        installed
            .map_err(|found| Error::Inference { model: file.repo.clone(), cause: cause(found) })?;
        progress(&label(file), size, size);
        Ok(entry.path.clone())
    }

    /// The right to make `file`, or nothing if the cache has it.
    async fn claim(&self, file: &WeightsFile, entry: &Entry) -> Result<Option<File>, Error> {
        if entry.is_stamped() { Ok(None) } else { self.in_cache(file, entry, Entry::claim).await }
    }

    async fn in_cache<T: Send + 'static>(
        &self,
        file: &WeightsFile,
        entry: &Entry,
        work: impl FnOnce(&Entry) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let entry = entry.clone();
        let done = tokio::task::spawn_blocking(move || work(&entry)).await;
        done.unwrap_or_else(|panic| Err(io::Error::other(panic)))
            .map_err(|cause| self.cache_error(file, cause))
    }

    /// Appends what `target` lacks.
    async fn download(
        &self,
        file: &WeightsFile,
        url: &str,
        target: &Path,
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        let failed = |cause| Error::Download { model: file.repo.clone(), url: url.into(), cause };
        let network = |error| failed(root_cause(&error));
        let disk = |cause| self.cache_error(file, cause);

        // Without gzip the response states its length, which the progress report needs.
        let client = openverdict_net::client()
            // The hub sends large files from another host, and each is checked against its digest.
            .redirect(Policy::default())
            .no_gzip()
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT)
            .build();
        let held = target.metadata().map_or(0, |it| it.len());
        let mut request = client.map_err(network)?.get(url);
        if held > 0 {
            request = request.header(RANGE, format!("bytes={held}-"));
        }
        let mut response = request.send().await.map_err(network)?;
        let mut done = match response.status() {
            StatusCode::PARTIAL_CONTENT => held,
            // Nothing is left to send.
            StatusCode::RANGE_NOT_SATISFIABLE if held > 0 => return Ok(()),
            status if status.is_success() => 0,
            status => return Err(failed(format!("the server answered {status}"))),
        };

        let total = response.content_length().map_or(0, |rest| done + rest);
        let output = File::options().create(true).append(true).open(target).map_err(disk)?;
        output.set_len(done).map_err(disk)?;
        let mut output = tokio::fs::File::from(output);
        let ended = loop {
            match response.chunk().await {
                Ok(Some(chunk)) if done < MAX_FILE_BYTES => {
                    output.write_all(&chunk).await.map_err(disk)?;
                    done += chunk.len() as u64;
                    progress(&label(file), done, total);
                }
                // One that is larger than any pinned file fails its digest.
                ended => break ended,
            }
        };
        output.flush().await.map_err(disk)?;
        ended.map(drop).map_err(network)
    }

    fn cache_error(&self, file: &WeightsFile, cause: io::Error) -> Error {
        Error::Cache { model: file.repo.clone(), path: self.cache.clone(), cause }
    }
}

fn label(file: &WeightsFile) -> String {
    format!("{}/{}", file.repo, file.file)
}

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A mirror may fetch a whole file before it sends the first byte.
const READ_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_FILE_BYTES: u64 = 5 << 30;
/// Of a download that keeps breaking off, and gets further each time.
const MAX_RETRIES: u32 = 8;
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// One file's place in the cache.
///
/// Its stamp holds the size and modification time that the file had when its digest was checked,
/// so that a start does not hash gigabytes again.
#[derive(Clone)]
struct Entry {
    path: PathBuf,
    partial: PathBuf,
    lock: PathBuf,
    stamp: PathBuf,
    sha256: String,
}

impl Entry {
    fn new(cache: &Path, file: &WeightsFile) -> Self {
        let repo = format!("models--{}", file.repo.replace('/', "--"));
        let private =
            |kind| cache.join(".locks").join(&repo).join(format!("{}.{kind}", file.sha256));
        Self {
            path: cache.join(&repo).join("snapshots").join(&file.revision).join(&file.file),
            partial: cache.join(&repo).join("blobs").join(format!("{}.partial", file.sha256)),
            lock: private("lock"),
            stamp: private("verified"),
            sha256: file.sha256.clone(),
        }
    }

    /// Takes the lock that allows making the file, or gives `None` if it turns out to be there.
    fn claim(&self) -> io::Result<Option<File>> {
        if digest(&self.path).is_ok_and(|found| found == self.sha256) {
            // A read-only cache still serves, at the price of hashing on each start.
            let _ = self.write_stamp();
            return Ok(None);
        }
        [&self.path, &self.partial, &self.lock].into_iter().try_for_each(|p| create_parent(p))?;
        let lock = File::create(&self.lock)?;
        lock.lock()?;
        Ok((!self.is_stamped()).then_some(lock))
    }

    /// Puts the finished `partial` in place. If it has another digest, discards it and gives that.
    fn install(&self) -> io::Result<Result<(), String>> {
        let found = digest(&self.partial)?;
        if found != self.sha256 {
            fs::remove_file(&self.partial)?;
            return Ok(Err(found));
        }
        File::options().append(true).open(&self.partial)?.sync_all()?;
        fs::rename(&self.partial, &self.path)?;
        self.write_stamp().map(Ok)
    }

    /// How many bytes of it are on disk, whole or not.
    fn held(&self) -> u64 {
        let sizes =
            [&self.path, &self.partial].map(|path| fs::metadata(path).map_or(0, |it| it.len()));
        sizes[0].max(sizes[1])
    }

    fn is_stamped(&self) -> bool {
        matches!((fs::read_to_string(&self.stamp), self.fingerprint()), (Ok(a), Ok(b)) if a == b)
    }

    fn write_stamp(&self) -> io::Result<()> {
        create_parent(&self.stamp)?;
        fs::write(&self.stamp, self.fingerprint()?)
    }

    fn fingerprint(&self) -> io::Result<String> {
        let metadata = fs::metadata(&self.path)?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(format!("{} {}\n", metadata.len(), modified.as_nanos()))
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn digest(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut BufReader::with_capacity(1 << 20, File::open(path)?), &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}
