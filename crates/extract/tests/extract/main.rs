// No small file is known to make the pinned parser panic, so its guard is tested on its own.
#[path = "../../src/contain.rs"]
mod contain;
mod email;
mod hidden;
mod html;
mod office;
mod pdf;
mod replay;
mod text;

use openverdict_extract::extract;

fn text_of(source: impl AsRef<[u8]>, media_type: &str) -> String {
    extract(source.as_ref(), media_type).unwrap().text
}

fn page_text(source: impl AsRef<[u8]>) -> String {
    text_of(source, "text/html")
}
