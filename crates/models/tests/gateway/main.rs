//! The gateway client, against scripted transports on a paused clock and against loopback servers.

mod court;
mod fixtures;
mod loopback;
mod scripted;

mod chat;
mod concurrency;
mod gonka;
mod handshake;
mod hedging;
mod http;
mod listing;
mod probe;
mod refusals;
mod replies;
mod responses;
mod retries;
mod secrets;
mod setup;
