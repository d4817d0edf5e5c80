//! Compares the ledger's tables with what its entries give.

use openverdict_database::params;
use openverdict_protocol::{
    Hash, PublicKey, canonical,
    log::{Books, Checkpoint, Entry},
};

use super::{
    books,
    tables::{PAGE, Tables, attempt_opened_by, chain_of, damaged},
    tree::Tree,
};
use crate::Error;

pub(super) fn check(tables: &Tables, signed: Checkpoint, key: PublicKey) -> Result<(), Error> {
    let (tx, mut replayed) = (tables.0, Books::default());
    for first in (0..tables.size()?).step_by(PAGE as usize) {
        // The pages before this one have shown its stored edge to be right.
        let mut tree = Tree::edge(tx, first)?;
        for (index, body) in (first..).zip(tables.bodies(first, PAGE)?) {
            let entry: Entry = canonical::read(&body).map_err(damaged)?;
            if !is_filed(tables, index, &entry, Hash::of(&body))? {
                return Err(damaged(format!("its entry {index} has changed, or is misfiled")));
            }
            tree.extend(&body)?;
            replayed.take_in(key, &entry).map_err(damaged)?;
        }
        if !tree.is_stored(tx)? {
            return Err(damaged("its tree does not follow from its entries"));
        }
    }
    if Tree::edge(tx, tables.size()?)?.checkpoint()? != signed {
        Err(damaged("its entries are not those that it signed"))
    } else if !books::are(tx, &replayed.bank)? {
        Err(damaged("its balances do not follow from its entries"))
    } else {
        Ok(())
    }
}

fn is_filed(tables: &Tables, index: u64, entry: &Entry, hash: Hash) -> Result<bool, Error> {
    let (tx, chain) = (tables.0, chain_of(entry));
    let opened = attempt_opened_by(entry).map(|(id, attempt, asking)| {
        (id.to_string(), chain.0.to_vec(), u64::from(attempt), asking.0.to_vec())
    });
    let row = "SELECT chain, hash FROM ledger_entries WHERE idx = ?1";
    let claim =
        "SELECT claim_id, verification_id, attempt, content_hash FROM ledger_claims WHERE idx = ?1";
    Ok(tx.optional(row, params![index])? == Some((chain.0.to_vec(), hash.0.to_vec()))
        && tx.optional(claim, params![index])? == opened)
}
