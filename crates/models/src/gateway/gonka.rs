//! What is particular to GonkaRouter: its families, its headers and its receipts.

use std::time::Duration;

use super::{Endpoint, Error, Http, HttpRequest, Listed, Transport, choose_jury};

pub const GONKA_BASE_URL: &str = "https://api.gonkarouter.io/v1";

/// The families of the specification's jury, which are seated if the gateway still has them.
pub const GONKA_FAMILIES: [&str; 3] = ["deepseek", "kimi", "minimax"];

/// What Gonka's network served in October 2026.
const LAST_KNOWN: [&str; 3] =
    ["deepseek-ai/DeepSeek-V4-Flash-0731", "MiniMaxAI/MiniMax-M2.7", "zai-org/GLM-5.3-Flash"];

pub(super) const PROVIDER_ID: &str = "gonkarouter";
pub(super) const DOMAIN: &str = "gonkarouter.io";
pub(super) const NO_FALLBACK_HEADER: &str = "x-gonka-no-fallback";
pub(super) const FALLBACK_HEADER: &str = "x-gonka-fallback";
pub(super) const RECORDED_HEADERS: [&str; 2] = ["x-request-id", "x-devshard-id"];
pub(super) const MAX_ID_CHARS: usize = 128;

const RECEIPT_LIMIT: Duration = Duration::from_secs(20);

/// The ids of the default jury. The one `before` stays for as long as the gateway has its models,
/// or has no better.
pub fn gonka_jury<'a>(listed: &'a [Listed], before: &[&'a str]) -> Vec<&'a str> {
    let chosen: Vec<_> =
        choose_jury(listed, &GONKA_FAMILIES).iter().map(|(it, _)| &*it.id).collect();
    let is_listed = before.iter().all(|id| listed.iter().any(|it| it.id == *id));
    match (before.len(), chosen.len()) {
        (3, 3) if is_listed => before.into(),
        (_, 3) => chosen,
        (3, _) => before.into(),
        _ => LAST_KNOWN.into(),
    }
}

/// The body of GonkaRouter's public receipt for a request, or nothing if it knows no such request.
///
/// Both arguments may come from a stranger's case file, so any other host is refused, as is an id
/// that could change the path.
pub async fn receipt(base_url: &str, request_id: &str) -> Result<Option<String>, Error> {
    let transport = Http::to(&Endpoint::of_gonka(base_url)?)?;
    receipt_with_transport(base_url, request_id, &transport).await
}

/// [`receipt`], through a transport of the caller's.
pub async fn receipt_with_transport(
    base_url: &str,
    request_id: &str,
    transport: &dyn Transport,
) -> Result<Option<String>, Error> {
    let endpoint = Endpoint::of_gonka(base_url)?;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if !(1..=MAX_ID_CHARS).contains(&request_id.len()) || !request_id.bytes().all(is_plain) {
        return Err(Error::RequestId);
    }
    let url = endpoint.url(&format!("receipts/{request_id}"));
    let request = HttpRequest::get(url, None);
    let response = tokio::time::timeout(RECEIPT_LIMIT, transport.exchange(&request))
        .await
        .map_err(|_| Error::Receipt(format!("no answer in {} s", RECEIPT_LIMIT.as_secs())))?
        .map_err(|cause| Error::Receipt(cause.to_string()))?;
    match response.status {
        200 => String::from_utf8(response.body)
            .map(Some)
            .map_err(|_| Error::Receipt("it is not UTF-8".into())),
        404 => Ok(None),
        status => Err(Error::ReceiptStatus(status)),
    }
}
