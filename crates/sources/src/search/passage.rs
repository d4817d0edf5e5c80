//! Finds the place in one page that a query is about, without holding the page or indexing it.

use super::words::{analyze, analyzer};

/// The index of the passage that, with the next, has most of the words of `query`. A word counts for
/// more the fewer passages have it. Nothing if no passage has any.
pub fn best_passage(passages: impl Iterator<Item = String>, query: &str) -> Option<usize> {
    let mut analyzer = analyzer();
    let terms: Vec<_> =
        analyze(&mut analyzer, query).into_iter().take(u64::BITS as usize).collect();
    let held: Vec<u64> = passages
        .map(|text| {
            let own = analyze(&mut analyzer, &text);
            (0..).zip(&terms).filter(|(_, term)| own.contains(*term)).map(|(bit, _)| 1 << bit).sum()
        })
        .collect();
    let rarity = |bit| {
        let holders = held.iter().filter(|&&bits| bits >> bit & 1 == 1).count();
        (held.len() / holders.max(1)).max(1).ilog2() + 1
    };
    let rarities: Vec<_> = (0..terms.len()).map(rarity).collect();
    let worth = |bits: u64| -> u32 {
        rarities.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, it)| it).sum()
    };
    let scored = (0..held.len())
        .filter(|&at| held[at] != 0)
        .map(|at| (worth(held[at]) + worth(held[at] | held.get(at + 1).unwrap_or(&0)), at));
    scored.min_by_key(|&(score, at)| (std::cmp::Reverse(score), at)).map(|(_, at)| at)
}
