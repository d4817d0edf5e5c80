//! The service on SQLite and PostgreSQL, with scripted jurors, in real time.

mod board;
mod failover;
mod feed;
mod leases;
mod site;
mod strangers;
mod submitting;
mod timers;
mod webhooks;
mod working;
