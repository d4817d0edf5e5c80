//! One module for each command, or for a few that share their parts.

mod admin;
mod appeal;
mod audit;
mod backup;
mod bundle;
mod check;
mod completions;
mod doctor;
mod eval;
mod evidence;
mod init;
mod juror;
mod open;
mod optimistic;
mod receipt;
mod records;
mod reexecute;
mod remote;
mod review;
mod seats;
mod serving;
mod sui;
mod trace;
mod verifier;
mod wallet;
mod whole_log;

use anyhow::Result;
use openverdict_client::Client;

use crate::cli::{
    args::{Admin, Archive, Command, Propose, Stake, Sui},
    context::Context,
    exit::Exit,
    mcp,
};

pub(crate) async fn run(command: Command, cx: &Context) -> Result<Exit> {
    match &cx.server {
        Some(client) => run_as_client(command, cx, client).await,
        None => run_here(command, cx).await,
    }
}

async fn run_as_client(command: Command, cx: &Context, client: &Client) -> Result<Exit> {
    use Command::*;

    match command {
        Check(args) if args.estimate => {
            Err(bad_input!("--estimate is of your own jury; drop --server"))
        }
        Check(args) => remote::check(cx, client, args).await,
        List { limit } => remote::list(cx, client, limit).await,
        Propose(self::Propose { on: Some(name), outcome, bonded, .. }) => {
            remote::propose(cx, client, &name, &bonded.trial.account.name, &outcome).await
        }
        Challenge(args) => remote::challenge(cx, client, args).await,
        Appeal(args) => remote::appeal(cx, client, args).await,
        Rehear(args) => remote::rehear(cx, client, args).await,
        Cancel(args) => remote::cancel(cx, client, args).await,
        // These heed `cx.server` themselves, or have no use for a ledger.
        Submit(_)
        | Review(_)
        | Watch(_)
        | Receipt(_)
        | Audit(_)
        | Show(_)
        | Trace { .. }
        | Reexecute(_)
        | Export(_)
        | Key { policy: false }
        | Checkpoint
        | Faucet(_)
        | Balance(_)
        | Withdraw(_)
        | Seats { .. }
        | Stake(self::Stake { seat: Some(_), .. })
        | Unstake(_)
        | Pool(_)
        | Admin(self::Admin::Admit { .. } | self::Admin::Show)
        | Juror(_)
        | Mcp(_)
        | Evidence { .. }
        | Verifier { .. }
        | Completions { .. }
        | Init(_) => Box::pin(run_here(command, cx)).await,
        _ => Err(bad_input!(
            "this cannot be done through a server, only on a data folder; drop --server, or unset \
             OPENVERDICT_SERVER"
        )),
    }
}

async fn run_here(command: Command, cx: &Context) -> Result<Exit> {
    match command {
        Command::Submit(args) => remote::submit(cx, args).await,
        Command::Watch(args) => remote::watch(cx, args).await,
        Command::Receipt(args) => receipt::run(cx, args).await,
        Command::Mcp(args) => mcp::run(cx, args).await,
        Command::Check(args) => check::check(cx, args).await,
        Command::Review(args) => review::run(cx, args).await,
        Command::Resume(args) => check::resume(cx, args).await,
        Command::Audit(args) if args.ledger => whole_log::audit(cx, args).await,
        Command::Audit(args) => audit::run(cx, args).await,
        Command::Evidence { source } => evidence::run(cx, &source).await,
        Command::Verifier { out } => verifier::run(cx, &out),
        Command::Eval(args) => eval::run(cx, args).await,
        Command::List { limit } => records::list(cx, limit).await,
        Command::Show(name) => records::show(cx, &name).await,
        Command::Export(args) => match args.claim_id {
            Some(name) => records::export(cx, &name, args.with_documents, args.out).await,
            None => whole_log::export(cx, args.out).await,
        },
        Command::Key { policy: false } => records::key(cx).await,
        Command::Key { policy: true } => records::policy(cx),
        Command::Checkpoint => records::checkpoint(cx).await,
        Command::Trace { runs, debate } => trace::run(cx, &runs, debate).await,
        Command::Reexecute(runs) => reexecute::run(cx, &runs).await,
        Command::Propose(args) => optimistic::propose(cx, args).await,
        Command::Ask(args) => optimistic::ask(cx, args).await,
        Command::Challenge(args) => optimistic::challenge(cx, args).await,
        Command::Appeal(args) => appeal::appeal(cx, args).await,
        Command::Rehear(args) => appeal::rehear(cx, args).await,
        Command::Settle(args) => optimistic::settle(cx, args).await,
        Command::Cancel(args) => optimistic::cancel(cx, args).await,
        Command::Faucet(args) => wallet::faucet(cx, args).await,
        Command::Balance(account) => wallet::balance(cx, &account).await,
        Command::Withdraw(args) => wallet::withdraw(cx, args).await,
        Command::Stake(args) => seats::stake(cx, args).await,
        Command::Unstake(args) => seats::unstake(cx, args).await,
        Command::Pool(command) => seats::pool(cx, command).await,
        Command::Seats { all } => seats::list(cx, all).await,
        Command::Juror(args) => juror::run(cx, args).await,
        Command::Open(name) => open::run(cx, &name).await,
        Command::Admin(power) => admin::run(cx, power).await,
        Command::Sui(Sui::Deploy(args)) => sui::deploy(cx, args).await,
        Command::Sui(Sui::ExportKey(args)) => sui::export_key(cx, args),
        Command::Archive(Archive::Renew(args)) => sui::renew(cx, args).await,
        Command::Serving(command) => serving::run(cx, command).await,
        Command::Backup(command) => backup::run(cx, command).await,
        Command::Weather(corpus) => doctor::weather(cx, &corpus.paths).await,
        Command::Doctor(args) => doctor::doctor(cx, args).await,
        Command::Completions { shell } => Ok(completions::run(cx, shell)),
        Command::Init(args) => init::run(cx, args).await,
    }
}
