//! Large values are stored as Zstandard frames, beside their size.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

const LEVEL: i32 = 1;

thread_local! {
    /// Most values are so small that making a context would cost more than using it.
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(LEVEL).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    COMPRESSOR.with_borrow_mut(|it| it.compress(bytes)).expect("it makes room for any result")
}

/// A value with no `size` is stored as it is. Nothing if it is damaged.
pub fn decompress(stored: Vec<u8>, size: Option<u32>) -> Option<Vec<u8>> {
    let Some(size) = size else { return Some(stored) };
    DECOMPRESSOR.with_borrow_mut(|it| it.decompress(&stored, size as usize)).ok()
}
