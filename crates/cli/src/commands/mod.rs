//! One module for each command, or for a few that share their parts.

mod audit;
pub(crate) mod backup;
mod check;
mod completions;
mod deploy;
mod doctor;
mod eval;
mod evidence;
mod export_key;
mod init;
mod juror;
mod open;
mod optimistic;
pub(crate) mod receipt;
mod records;
mod reexecute;
mod renew;
mod seats;
pub(crate) mod serving;
mod trace;
mod verifier;
mod wallet;
mod whole_log;

use anyhow::Result;
use openverdict_client::Client;

use crate::{
    args::{Admin, Archive, Command, Propose, Stake, Sui},
    exit::Exit,
    mcp,
    remote::{claims, party},
    setup::Setup,
};

pub(crate) async fn run(command: Command, setup: &Setup) -> Result<Exit> {
    match &setup.server {
        Some(client) => run_as_client(command, setup, client).await,
        None => run_here(command, setup).await,
    }
}

async fn run_as_client(command: Command, setup: &Setup, client: &Client) -> Result<Exit> {
    use Command::*;

    match command {
        Check(args) if args.estimate => {
            Err(bad_input!("--estimate is of your own jury; drop --server"))
        }
        Check(args) => claims::check(setup, client, args).await,
        List { limit } => claims::list(setup, client, limit).await,
        Propose(self::Propose { on: Some(name), outcome, bonded, .. }) => {
            party::propose(setup, client, &name, &bonded.trial.account.name, outcome).await
        }
        Challenge(args) => party::challenge(setup, client, args).await,
        Cancel(args) => party::cancel(setup, client, args).await,
        // These heed `setup.server` themselves, or have no use for a ledger.
        Submit(_)
        | Watch(_)
        | Receipt(_)
        | Audit(_)
        | Show(_)
        | Trace { .. }
        | Reexecute(_)
        | Export(_)
        | Key
        | Checkpoint
        | Faucet(_)
        | Balance(_)
        | Withdraw(_)
        | Seats { .. }
        | Stake(self::Stake { seat: Some(_), .. })
        | Unstake(_)
        | Admin(self::Admin::Admit { .. } | self::Admin::Show)
        | Juror(_)
        | Mcp(_)
        | Evidence { .. }
        | Verifier { .. }
        | Completions { .. }
        | Init(_) => Box::pin(run_here(command, setup)).await,
        _ => Err(bad_input!(
            "this cannot be done through a server, only on a data folder; drop --server, or unset \
             OPENVERDICT_SERVER"
        )),
    }
}

async fn run_here(command: Command, setup: &Setup) -> Result<Exit> {
    match command {
        Command::Submit(args) => claims::submit(setup, args).await,
        Command::Watch(args) => claims::watch(setup, args).await,
        Command::Receipt(args) => receipt::run(setup, args).await,
        Command::Mcp(args) => mcp::run(setup, args).await,
        Command::Check(args) => check::check(setup, args).await,
        Command::Resume(args) => check::resume(setup, args).await,
        Command::Audit(args) if args.ledger => whole_log::audit(setup, args).await,
        Command::Audit(args) => audit::run(setup, args).await,
        Command::Evidence { source } => evidence::run(setup, &source).await,
        Command::Verifier { out } => verifier::run(setup, &out),
        Command::Eval(args) => eval::run(setup, args).await,
        Command::List { limit } => records::list(setup, limit).await,
        Command::Show(name) => records::show(setup, &name).await,
        Command::Export(args) => match args.claim_id {
            Some(name) => records::export(setup, &name, args.with_documents, args.out).await,
            None => whole_log::export(setup, args.out).await,
        },
        Command::Key => records::key(setup).await,
        Command::Checkpoint => records::checkpoint(setup).await,
        Command::Trace { runs, debate } => trace::run(setup, &runs, debate).await,
        Command::Reexecute(runs) => reexecute::run(setup, &runs).await,
        Command::Propose(args) => optimistic::propose(setup, args).await,
        Command::Ask(args) => optimistic::ask(setup, args).await,
        Command::Challenge(args) => optimistic::challenge(setup, args).await,
        Command::Settle(args) => optimistic::settle(setup, args).await,
        Command::Cancel(args) => optimistic::cancel(setup, args).await,
        Command::Faucet(args) => wallet::faucet(setup, args).await,
        Command::Balance(account) => wallet::balance(setup, &account).await,
        Command::Withdraw(args) => wallet::withdraw(setup, args).await,
        Command::Stake(args) => seats::stake(setup, args).await,
        Command::Unstake(args) => seats::unstake(setup, args).await,
        Command::Seats { all } => seats::list(setup, all).await,
        Command::Juror(args) => juror::run(setup, args).await,
        Command::Open(name) => open::run(setup, &name).await,
        Command::Admin(power) => seats::admin(setup, power).await,
        Command::Sui(Sui::Deploy(args)) => deploy::run(setup, args).await,
        Command::Sui(Sui::ExportKey(args)) => export_key::run(setup, args),
        Command::Archive(Archive::Renew(args)) => renew::run(setup, args).await,
        Command::Serving(command) => serving::run(setup, command).await,
        Command::Backup(command) => backup::run(setup, command).await,
        Command::Weather(corpus) => doctor::weather(setup, &corpus.paths).await,
        Command::Doctor(args) => doctor::doctor(setup, args).await,
        Command::Completions { shell } => Ok(completions::run(setup, shell)),
        Command::Init(args) => init::run(setup, args).await,
    }
}
