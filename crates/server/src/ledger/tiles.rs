//! The embedded ledger's log by C2SP's `tlog-tiles`, for monitors that know nothing of this product.

use axum::{
    Router,
    extract::State,
    http::header::{CACHE_CONTROL, CONTENT_TYPE},
    response::IntoResponse,
    routing::get,
};

use super::books::embedded;
use crate::{ApiError, App, extract::Path};

const HEIGHT: u8 = 8;
const FULL: u64 = 1 << HEIGHT;

pub(crate) fn routes() -> Router<App> {
    Router::new().route("/tlog/checkpoint", get(checkpoint)).route("/tlog/tile/{*path}", get(tile))
}

async fn checkpoint(State(app): State<App>) -> Result<impl IntoResponse, ApiError> {
    Ok(([(CACHE_CONTROL, "no-cache")], embedded(&app)?.cosigned_checkpoint()?))
}

async fn tile(
    State(app): State<App>,
    Path(path): Path<String>,
) -> Result<impl IntoResponse, ApiError> {
    let log = embedded(&app)?;
    let size = log.size()?;
    let found = Tile::at(&path)
        .filter(|it| it.first + it.width <= size >> (HEIGHT * it.level.unwrap_or(0)));
    let Tile { level, first, width } = found.ok_or_else(|| ApiError::not_found("tile", "path"))?;
    let body = match level {
        Some(level) => log.subtrees(HEIGHT * level, first, width)?.concat(),
        None => {
            let mut bundle = Vec::new();
            for entry in log.entries(first, width as u32)? {
                let too_long = |_| {
                    openverdict_ledger::Error::Unavailable(
                        "an entry is too long for a bundle".into(),
                    )
                };
                bundle.extend(u16::try_from(entry.len()).map_err(too_long)?.to_be_bytes());
                bundle.extend(entry);
            }
            bundle
        }
    };
    Ok((
        [
            (CONTENT_TYPE, "application/octet-stream"),
            (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        ],
        body,
    ))
}

struct Tile {
    /// None for a bundle of entries.
    level: Option<u8>,
    first: u64,
    width: u64,
}

impl Tile {
    /// From a path such as `0/x001/234.p/17`. Each tile has only one.
    fn at(path: &str) -> Option<Self> {
        let number = |digits: &str| digits.parse::<u8>().ok().filter(|it| it.to_string() == digits);
        let (level, rest) = path.split_once('/')?;
        // No log can fill a higher level.
        let level =
            if level == "entries" { None } else { Some(number(level).filter(|it| *it < 7)?) };
        let (name, width) = match rest.split_once(".p/") {
            Some((name, width)) => (name, number(width).filter(|it| *it > 0)?.into()),
            None => (rest, FULL),
        };
        let index: u32 = name.replace(['x', '/'], "").parse().ok()?;
        let mut groups =
            std::iter::successors(Some(index), |it| Some(it / 1_000).filter(|it| *it > 0));
        let last = format!("{:03}", groups.next()? % 1_000);
        let spelled = groups.fold(last, |rest, group| format!("x{:03}/{rest}", group % 1_000));
        (spelled == name).then_some(Self { level, first: u64::from(index) * FULL, width })
    }
}
