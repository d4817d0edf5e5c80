/// A jury's deadlines. Each is an upper bound, and its own millisecond is in time.
module openverdict_registry::ladder;

use openverdict_registry::reader::Reader;

public struct Ladder has copy, drop, store {
    first: Window,
    discussion_ms: u64,
    second: Window,
}

/// One round's deadlines. A reveal after `reveal_ms` is late, but counts until `grace_ms`.
public struct Window has copy, drop, store {
    commit_ms: u64,
    reveal_ms: u64,
    grace_ms: u64,
}

public(package) macro fun max_duration_ms(): u64 { 30 * 24 * 3_600_000 }

public(package) fun read(from: &mut Reader): Ladder {
    Ladder { first: read_window(from), discussion_ms: from.read_u64(), second: read_window(from) }
}

/// Whether, as offsets, the deadlines rise strictly and end within 30 days.
public(package) fun is_sound(self: &Ladder): bool {
    self.first.rises_from(0)
        && self.first.grace_ms < self.discussion_ms
        && self.second.rises_from(self.discussion_ms)
        && self.second.grace_ms <= max_duration_ms!()
}

public(package) fun shortest_grace_ms(self: &Ladder): u64 {
    (self.first.grace_ms - self.first.reveal_ms).min(self.second.grace_ms - self.second.reveal_ms)
}

public fun starting_at(self: &Ladder, start_ms: u64): Ladder {
    Ladder {
        first: self.first.shifted(start_ms),
        discussion_ms: start_ms + self.discussion_ms,
        second: self.second.shifted(start_ms),
    }
}

public fun commit_ms(self: &Ladder, phase: u8): u64 { self.window(phase).commit_ms }

public fun reveal_ms(self: &Ladder, phase: u8): u64 { self.window(phase).reveal_ms }

public fun grace_ms(self: &Ladder, phase: u8): u64 { self.window(phase).grace_ms }

public fun discussion_ms(self: &Ladder): u64 { self.discussion_ms }

fun window(self: &Ladder, phase: u8): &Window {
    if (phase == 1) &self.first else &self.second
}

fun read_window(from: &mut Reader): Window {
    Window { commit_ms: from.read_u64(), reveal_ms: from.read_u64(), grace_ms: from.read_u64() }
}

fun rises_from(self: &Window, start_ms: u64): bool {
    start_ms < self.commit_ms && self.commit_ms < self.reveal_ms && self.reveal_ms < self.grace_ms
}

fun shifted(self: &Window, by_ms: u64): Window {
    Window {
        commit_ms: by_ms + self.commit_ms,
        reveal_ms: by_ms + self.reveal_ms,
        grace_ms: by_ms + self.grace_ms,
    }
}
