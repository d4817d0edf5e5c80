//! The compiled Move packages, which `node tools/move.mjs ship` writes.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use sui_sdk_types::Address;

#[derive(Deserialize)]
pub(crate) struct Compiled {
    pub(crate) name: String,
    /// Its address in the packages that depend on it.
    pub(crate) placeholder: Address,
    dependencies: Vec<Address>,
    modules: Vec<String>,
}

/// A package with the real addresses of its dependencies.
pub(crate) struct Linked {
    pub(crate) modules: Vec<Vec<u8>>,
    pub(crate) dependencies: Vec<Address>,
}

impl Compiled {
    /// Each after those that it depends on. The rulings are first, and the court is last.
    pub(crate) fn all() -> Vec<Self> {
        serde_json::from_str(include_str!("bytecode.json")).expect("a test reads the same bytes")
    }

    /// `published` is by placeholder. Bytecode holds an address as its bare bytes, and a
    /// placeholder is a hash, so nothing else has them.
    pub(crate) fn link(&self, published: &BTreeMap<Address, Address>) -> Linked {
        let link = |module: &String| {
            let mut bytes = BASE64_STANDARD.decode(module).expect("a test reads the same bytes");
            for (placeholder, id) in published {
                while let Some(at) =
                    bytes.windows(Address::LENGTH).position(|it| it == placeholder.inner())
                {
                    bytes[at..][..Address::LENGTH].copy_from_slice(id.inner());
                }
            }
            bytes
        };
        Linked {
            modules: self.modules.iter().map(link).collect(),
            dependencies: self
                .dependencies
                .iter()
                .map(|it| *published.get(it).unwrap_or(it))
                .collect(),
        }
    }
}
