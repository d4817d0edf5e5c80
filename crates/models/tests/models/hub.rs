use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use openverdict_models::local::{self, Error, Hub, Judge};
use openverdict_protocol::juror::{Backend, LocalPin, WeightsFile};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

const WEIGHTS: &str = "the pinned weights";

#[tokio::test]
async fn a_file_is_downloaded_once_into_the_hugging_face_layout() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    let reports = Mutex::new(Vec::new());
    let report =
        |label: &str, done, total| reports.lock().unwrap().push((label.to_owned(), done, total));

    for _ in 0..2 {
        assert_eq!(mirror.hub().fetch(&pinned(), &report).await.unwrap(), mirror.cached_path());
    }

    assert_eq!(std::fs::read_to_string(mirror.cached_path()).unwrap(), WEIGHTS);
    assert_eq!(mirror.requests(), ["GET /acme/tiny/resolve/abc123/model.safetensors HTTP/1.1"]);
    let size = WEIGHTS.len() as u64;
    let last = reports.lock().unwrap().pop().unwrap();
    assert_eq!(last, ("acme/tiny/model.safetensors".to_owned(), size, size));
}

#[tokio::test]
async fn clients_that_start_together_share_one_download() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    let paths = futures::future::try_join_all((0..4).map(|_| mirror.fetch())).await.unwrap();
    assert_eq!(paths, vec![mirror.cached_path(); 4]);
    assert_eq!(mirror.requests().len(), 1);
}

#[tokio::test]
async fn other_bytes_than_the_pinned_ones_are_discarded() {
    let mirror = Mirror::answering(ok("some other weights"));
    let error = mirror.fetch().await.unwrap_err();
    assert!(matches!(error, Error::Digest { .. }), "{error}");
    mirror.assert_kept_nothing();
}

#[tokio::test]
async fn a_download_that_breaks_off_is_carried_on_in_this_run_or_the_next() {
    let broken = ok(WEIGHTS).replace(" weights", "");
    let rest = ok(" weights").replace("200 OK", "206 Partial Content");
    let down = "HTTP/1.1 503 Service Unavailable\r\ncontent-length: 0\r\n\r\n".to_owned();

    let mirror = Mirror::answering_in_turn(vec![broken.clone(), rest.clone()]);
    assert_eq!(std::fs::read_to_string(mirror.fetch().await.unwrap()).unwrap(), WEIGHTS);

    let mirror = Mirror::answering_in_turn(vec![broken.clone(), down, rest]);
    assert!(matches!(mirror.fetch().await, Err(Error::Download { .. })));
    assert!(!mirror.cached_path().exists());
    mirror.fetch().await.unwrap();
    assert!(mirror.requests()[2].ends_with("range: bytes=10-"), "{:?}", mirror.requests());

    // This server ignores the range.
    let mirror = Mirror::answering_in_turn(vec![broken, ok(WEIGHTS)]);
    assert_eq!(std::fs::read_to_string(mirror.fetch().await.unwrap()).unwrap(), WEIGHTS);
}

#[tokio::test]
async fn a_disk_without_room_is_refused_and_what_is_cached_needs_none() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    let message = mirror.hub().check_space([(pinned(), 1 << 60)]).unwrap_err().to_string();
    assert!(message.contains("GB are free") && message.contains("HF_HUB_CACHE"), "{message}");
    mirror.fetch().await.unwrap();
    mirror.hub().check_space([(pinned(), WEIGHTS.len() as u64)]).unwrap();
}

#[tokio::test]
async fn a_refusal_names_the_model_the_cause_and_the_cure() {
    let mirror = Mirror::answering("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n".into());
    let message = mirror.fetch().await.unwrap_err().to_string();
    for part in ["acme/tiny", "403 Forbidden", "HF_ENDPOINT"] {
        assert!(message.contains(part), "{message}");
    }
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_names_the_cure() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    std::fs::write(mirror.cache.path().join("models--acme--tiny"), "not a folder").unwrap();
    let message = mirror.fetch().await.unwrap_err().to_string();
    assert!(message.contains("acme/tiny") && message.contains("HF_HUB_CACHE"), "{message}");
}

#[tokio::test]
async fn a_file_that_another_client_cached_is_not_downloaded() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    write_with_parents(&mirror.cached_path(), WEIGHTS);
    assert_eq!(mirror.fetch().await.unwrap(), mirror.cached_path());
    assert!(mirror.requests().is_empty());
}

#[tokio::test]
async fn a_cached_file_that_has_changed_is_replaced() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    let path = mirror.fetch().await.unwrap();
    std::fs::write(&path, "damaged").unwrap();
    mirror.fetch().await.unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), WEIGHTS);
}

#[tokio::test]
async fn a_verified_file_is_not_hashed_again() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    let path = mirror.fetch().await.unwrap();
    let modified = path.metadata().unwrap().modified().unwrap();
    std::fs::write(&path, WEIGHTS.to_uppercase()).unwrap();
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();

    mirror.fetch().await.unwrap();
    assert_eq!(mirror.requests().len(), 1, "only hashing could have noticed this change");
}

#[tokio::test]
async fn weights_that_this_build_lacks_are_never_fetched() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    let mut pin = local::pins().remove(0);
    let Backend::Local(method) = &mut pin.backend else { panic!("the pin is not local") };
    method.weights[0] = pinned();

    let loaded = Judge::load(&mirror.hub(), &[pin], &|_, _, _| {}).await;
    assert!(matches!(loaded, Err(Error::UnknownWeights { .. })));
    assert!(mirror.requests().is_empty());
}

#[test]
fn only_a_pin_of_the_first_method_has_an_earlier_model() {
    let mut pin = local::pins().remove(1);
    assert!(local::earlier(&pin).is_none());
    let Backend::Local(method) = &mut pin.backend else { panic!("the pin is not local") };
    method.method = LocalPin::FIRST_METHOD.into();
    method.parameters.insert("arithmetic".into(), 1);
    assert_eq!(local::earlier(&pin).unwrap().pin(), &pin);
}

#[tokio::test]
async fn a_pin_of_other_arithmetic_is_refused_before_any_download() {
    let mirror = Mirror::answering(ok(WEIGHTS));
    let mut pin = local::pins().remove(0);
    let Backend::Local(method) = &mut pin.backend else { panic!("the pin is not local") };
    *method.parameters.get_mut("arithmetic").unwrap() += 1;

    let loaded = Judge::load(&mirror.hub(), &[pin], &|_, _, _| {}).await;
    assert!(matches!(loaded, Err(Error::UnknownArithmetic { .. })));
    assert!(mirror.requests().is_empty());
}

/// A loopback server that gives scripted responses, and an empty cache.
struct Mirror {
    endpoint: String,
    requests: Arc<Mutex<Vec<String>>>,
    cache: TempDir,
}

impl Mirror {
    fn answering(response: String) -> Self {
        Self::answering_in_turn(vec![response])
    }

    fn answering_in_turn(responses: Vec<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        std::thread::spawn(move || {
            for (mut stream, response) in
                listener.incoming().map(Result::unwrap).zip(responses.iter().cycle())
            {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let range = head.iter().find(|line| line.starts_with("range:"));
                log.lock().unwrap().push(head[0].clone() + range.map_or("", String::as_str));
                stream.write_all(response.as_bytes()).unwrap();
            }
        });
        Self { endpoint, requests, cache: TempDir::new().unwrap() }
    }

    fn hub(&self) -> Hub {
        Hub::new(&self.endpoint, self.cache.path())
    }

    async fn fetch(&self) -> Result<PathBuf, Error> {
        self.hub().fetch(&pinned(), &|_, _, _| {}).await
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn cached_path(&self) -> PathBuf {
        self.cache.path().join("models--acme--tiny/snapshots/abc123/model.safetensors")
    }

    fn assert_kept_nothing(&self) {
        assert!(!self.cached_path().exists());
        let partial_files = self.cache.path().join("models--acme--tiny/blobs").read_dir().unwrap();
        assert_eq!(partial_files.count(), 0);
    }
}

fn pinned() -> WeightsFile {
    WeightsFile {
        repo: "acme/tiny".into(),
        revision: "abc123".into(),
        file: "model.safetensors".into(),
        sha256: hex::encode(Sha256::digest(WEIGHTS)),
    }
}

fn ok(body: &str) -> String {
    format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn write_with_parents(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}
