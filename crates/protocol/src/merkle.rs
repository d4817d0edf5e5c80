//! A Merkle tree of RFC 6962's shape, in BLAKE2b, with one proof for a run of neighbouring leaves.
//!
//! The proof is the roots of the largest subtrees outside the run, from left to right.

use std::ops::Range;

use crate::Hash;

pub fn leaf(bytes: &[u8]) -> Hash {
    Hash::of_parts(&[&[0], bytes])
}

/// Each level's hashes, from the leaves up. An odd one out goes up as it is.
pub struct Tree(Vec<Vec<Hash>>);

impl Tree {
    pub fn new(leaves: Vec<Hash>) -> Self {
        let parent = |pair: &[Hash]| pair.iter().copied().reduce(node).unwrap_or(Hash::ZERO);
        let above =
            |level: &Vec<Hash>| (level.len() > 1).then(|| level.chunks(2).map(parent).collect());
        Self(std::iter::successors(Some(leaves), above).collect())
    }

    pub fn size(&self) -> usize {
        self.0[0].len()
    }

    pub fn root(&self) -> Hash {
        self.0[self.0.len() - 1].first().copied().unwrap_or(Hash::ZERO)
    }

    pub fn prove(&self, run: Range<usize>) -> Vec<Hash> {
        let mut proof = Vec::new();
        fold(0..self.size(), &run, &mut |part, is_in_run| {
            let level = part.len().next_power_of_two().ilog2() as usize;
            proof.extend((!is_in_run).then(|| self.0[level][part.start >> level]));
            Some(Hash::ZERO)
        });
        proof
    }
}

/// The root of a tree of `size` leaves that has `run` from the index `first`, if `proof` fits.
pub fn proved_root(size: usize, first: usize, run: &[Hash], proof: &[Hash]) -> Option<Hash> {
    let end = first.checked_add(run.len()).filter(|end| *end <= size && !run.is_empty())?;
    let mut proof = proof.iter().copied();
    let root = fold(0..size, &(first..end), &mut |part, is_in_run| match is_in_run {
        true => Some(run[part.start - first]),
        false => proof.next(),
    });
    root.filter(|_| proof.next().is_none())
}

/// Joins the hashes that `part` gives for each leaf of `run`, and for each subtree outside it.
fn fold(
    tree: Range<usize>,
    run: &Range<usize>,
    part: &mut impl FnMut(Range<usize>, bool) -> Option<Hash>,
) -> Option<Hash> {
    let is_in_run = tree.start < run.end && run.start < tree.end;
    if !is_in_run || tree.len() == 1 {
        return part(tree, is_in_run);
    }
    let middle = tree.start + left_size(tree.len());
    Some(node(fold(tree.start..middle, run, part)?, fold(middle..tree.end, run, part)?))
}

fn left_size(size: usize) -> usize {
    1 << (size - 1).ilog2()
}

fn node(left: Hash, right: Hash) -> Hash {
    Hash::of_parts(&[&[1], &left.0, &right.0])
}
