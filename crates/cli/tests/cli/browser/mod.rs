//! The web app of a real `serve`, in real browsers. The steps are in `tools/browser/`.
#![cfg(unix)]

mod firefox;
mod mishaps;
mod money;
mod review;
mod site;
mod verdict;
mod verifier;
mod wallet;
