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
