/// The draw: a pure function of a 32-byte seed and the roster, in which all seats weigh the same.
///
/// The `n`th random number is the first 8 bytes, little-endian, of `H(seed ‖ n as u64 LE)`.
module openverdict_registry::draw;

use openverdict_registry::agent::{Self, Agent};
use openverdict_registry::diversity::{Self, fits_jury, has_own_key, has_role};
use openverdict_registry::search::{Self, Panel};

const MAX_SAMPLES: u64 = 256;
const STALLS_BEFORE_RESTART: u64 = 8;

public struct Stream has drop {
    seed: address,
    count: u64,
}

/// Samples greedily. If that runs out, a search in seeded order takes over, so the draw fails only
/// on a roster that admits no jury.
public fun draw(seed: address, mut roster: vector<Agent>): Panel {
    let sampled = sample(&mut Stream { seed, count: 0 }, &roster);
    if (sampled.is_some()) return sampled.destroy_some();

    let (mut stream, mut left) = (Stream { seed, count: MAX_SAMPLES }, roster.length());
    while (left > 1) {
        roster.swap(left - 1, stream.below(left));
        left = left - 1;
    };
    search::first(&roster, vector[])
}

fun sample(stream: &mut Stream, roster: &vector<Agent>): Option<Panel> {
    if (roster.is_empty()) return option::none();
    let size = diversity::jury_size!();
    let jury = loop {
        let jury = stream.fill!(roster, size, |jury, candidate| fits_jury(jury, candidate));
        if (jury.length() < size) return option::none();
        if (diversity::lacking_role(&jury).is_none()) break jury;
    };
    // Common on a small roster, where sampling on would only burn gas.
    if (search::reserves(roster, &jury).is_none()) return option::none();

    let size = diversity::seats_drawn!() - size;
    let reserves = stream.fill!(roster, size, |reserves, candidate| {
        candidate.role() != agent::investigator!()
            && !has_role(reserves, candidate.role())
            && has_own_key(&jury, candidate)
            && has_own_key(reserves, candidate)
    });
    if (reserves.length() < size) option::none() else option::some(search::panel(jury, reserves))
}

/// Takes samples that fit until there are `size` or the samples run out, starting again after a run
/// of rejections.
macro fun fill(
    $stream: &mut Stream,
    $roster: &vector<Agent>,
    $size: u64,
    $fits: |&vector<Agent>, &Agent| -> bool,
): vector<Agent> {
    let (stream, roster) = ($stream, $roster);
    let (mut chosen, mut stalls) = (vector<Agent>[], 0u64);
    while (chosen.length() < $size && stream.count < MAX_SAMPLES) {
        let candidate = &roster[stream.below(roster.length())];
        if ($fits(&chosen, candidate)) {
            chosen.push_back(*candidate);
            stalls = 0;
        } else {
            stalls = stalls + 1;
        };
        if (stalls == STALLS_BEFORE_RESTART) {
            chosen = vector[];
            stalls = 0;
        }
    };
    chosen
}

/// With rosters this small, the bias of the remainder is below 2^-54.
fun below(self: &mut Stream, bound: u64): u64 {
    let digest = sui::hash::blake2b256(&std::bcs::to_bytes(self));
    self.count = self.count + 1;
    let mut number = 0u64;
    8u8.do!(|place| number = number | ((digest[place as u64] as u64) << (8 * place)));
    number % bound
}
