//! Keeps a parser's panic from ending the process or reaching the terminal.

use std::cell::Cell;
use std::panic::{self, UnwindSafe};
use std::sync::Once;

/// Gives none if `work` panics. Panics elsewhere are reported as before.
///
/// WebAssembly cannot unwind: there a panic traps, and the host must catch it.
pub(crate) fn contain<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |details| {
            if !CONTAINING.get() {
                report(details);
            }
        }));
    });
    CONTAINING.set(true);
    let outcome = panic::catch_unwind(work);
    CONTAINING.set(false);
    outcome.ok()
}

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
}

#[cfg(test)]
mod tests {
    use super::contain;

    #[test]
    fn a_panic_gives_nothing() {
        assert_eq!(contain(|| -> u8 { panic!("index out of bounds") }), None);
        assert_eq!(contain(|| 1), Some(1));
    }
}
