//! Publishing the packages, making the court and founding its registry.

use std::{collections::BTreeMap, sync::Arc};

use openverdict_database::Database;
use openverdict_ledger::{Batch, Error, Ledger};
use openverdict_protocol::{
    Hash, Id, PublicKey, SecretKey,
    rules::{Command, RegistryChange, Signed},
};
use sui_sdk_types::{Address, Object};

use crate::{
    Endpoints, SuiLedger,
    bytecode::Compiled,
    id_of,
    layout::FOUNDING_CAP,
    node::Node,
    read::{Court, package_of, type_in},
    retries::Retries,
    write::{Job, Order, Writer},
};

const FOUNDING_LIFETIME_MS: u64 = 3_600_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deployment {
    pub court: Id,
    pub package: Id,
    /// The package that consumers depend on.
    pub rulings: Id,
}

/// Publishes the packages that the binary carries, and founds a court. `admin` gets the `AdminCap`
/// and each `UpgradeCap`, and `sponsor` pays. Called again with the same database, it does only what
/// is left to do.
pub async fn deploy(
    endpoints: Endpoints,
    sponsor: SecretKey,
    admin: &SecretKey,
    operator: PublicKey,
    now_ms: u64,
    database: Database,
) -> Result<Deployment, Error> {
    let node = Arc::new(Node::new(&endpoints)?);
    let writer = Writer::open(node.clone(), sponsor, database)?;
    let (packages, mut published) = (Compiled::all(), BTreeMap::new());
    // Sui takes no package in the same transaction as one that it depends on.
    for compiled in &packages {
        let linked = compiled.link(&published);
        let meant = bcs::to_bytes(&(admin.public(), &linked.modules, &linked.dependencies));
        let intent = Hash::of(meant.expect("bytes are BCS"));
        let what = format!("the package {}", compiled.name);
        let is_package = |object: &Object| object.as_struct().is_none();
        let id =
            make(&node, &writer, Job::Publish(&linked), admin, intent, &what, is_package).await?;
        published.insert(compiled.placeholder, id);
    }
    let [rulings, package] = [0, packages.len() - 1].map(|at| published[&packages[at].placeholder]);
    let create = Job::CreateCourt { package, cap: type_in(rulings, FOUNDING_CAP) };
    let is_court = |object: &Object| package_of(object) == Some(package);
    let court =
        make(&node, &writer, create, admin, Hash::of(package.inner()), "the court", is_court)
            .await?;

    let ledger = SuiLedger::of(Court::new(node, court, package), Some(writer));
    if ledger.registry().await?.is_none() {
        let found = Command::Registry { sequence: 0, change: RegistryChange::Found { operator } };
        let expires_at_ms = now_ms.saturating_add(FOUNDING_LIFETIME_MS);
        let mut batch = Batch::of(vec![Signed::new(admin, ledger.id(), expires_at_ms, found)]);
        batch.payer = Some(admin.clone());
        ledger.submit_batch(batch).await?;
    }
    Ok(Deployment { court: id_of(court), package: id_of(package), rulings: id_of(rulings) })
}

/// The id of the object that `job` makes, or made when it was first carried out.
async fn make(
    node: &Node,
    writer: &Writer,
    job: Job<'_>,
    admin: &SecretKey,
    intent: Hash,
    what: &str,
    is_it: impl Fn(&Object) -> bool,
) -> Result<Address, Error> {
    let outcome = writer
        .carry_out(&Order { job, sender: Some(admin), subject: Id(intent.0), intent })
        .await?;
    if let Some(cause) = outcome.failure {
        return Err(Error::Unavailable(format!("Sui does not take {what}: {cause}")));
    }
    let (digest, mut retries) = (outcome.digest, Retries::new());
    loop {
        if let Some(made) = writer.published_by(digest).await?.iter().find(|it| is_it(it)) {
            return Ok(made.object_id());
        }
        retries.wait(format!("{node} lags: it lacks {what}, which {digest} made")).await?;
    }
}
