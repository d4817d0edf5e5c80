//! The downloader against a loopback server, and the real models.

#[path = "../../examples/calibrate/case.rs"]
mod case;
mod hub;
mod invented;
mod real_models;
