//! When two URLs are one page, and when two pages are one site.

use url::{Host, Url};

/// The WHATWG form, without a fragment or one trailing slash of the path.
pub fn normal_url(text: &str) -> Option<String> {
    let mut url = Url::parse(text).ok()?;
    url.set_fragment(None);
    if let Some(path) = url.path().strip_suffix('/').map(str::to_owned) {
        url.set_path(&path);
    }
    Some(url.into())
}

/// The same with its trailing slash, which a server may tell apart. This is what is fetched.
pub fn link(text: &str) -> Option<String> {
    let mut url = Url::parse(text).ok()?;
    url.set_fragment(None);
    Some(url.into())
}

/// The registrable domain. In a `corpus://` folder, each top-level entry is a site.
pub fn site(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let host = url.host_str()?.trim_end_matches('.').to_lowercase();
    if url.scheme() == "corpus" {
        let entry = url.path_segments().and_then(|mut segments| segments.next());
        return Some(format!("{host}/{}", entry.unwrap_or_default()));
    }
    let domain = matches!(url.host()?, Host::Domain(_)).then(|| psl::domain_str(&host)).flatten();
    Some(domain.unwrap_or(&host).to_owned())
}

/// Where a search result says that its passage starts: an RFC 5147 `#char=N` fragment.
pub fn start_char(url: &str) -> Option<u32> {
    url.rsplit_once("#char=")?.1.parse().ok()
}
