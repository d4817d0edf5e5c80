//! Publishing the package and founding its registry.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use openverdict_database::Database;
use openverdict_ledger::{Batch, Error, Ledger};
use openverdict_protocol::{
    Hash, Id, PublicKey, SecretKey,
    rules::{Command, RegistryChange, Signed},
};
use serde::Deserialize;
use sui_sdk_types::{Address, Digest};

use crate::{
    Endpoints, SuiLedger, id_of,
    node::Node,
    read::{Court, package_of},
    retries::Retries,
    write::{Job, Order, Writer},
};

const MOVE_MAGIC: [u8; 4] = [0xa1, 0x1c, 0xeb, 0x0b];
const FOUNDING_LIFETIME_MS: u64 = 3_600_000;

/// A Move package's bytecode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub(crate) modules: Vec<Vec<u8>>,
    pub(crate) dependencies: Vec<Address>,
}

#[derive(Debug, thiserror::Error)]
#[error("the bytecode is not what `sui move build --dump-bytecode-as-base64` prints: {0}")]
pub struct CompiledError(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deployment {
    pub court: Id,
    pub package: Id,
}

impl Compiled {
    /// Reads the output of `sui move build --dump-bytecode-as-base64`.
    pub fn from_json(json: &[u8]) -> Result<Self, CompiledError> {
        #[derive(Deserialize)]
        struct Dump {
            modules: Vec<String>,
            dependencies: Vec<Address>,
        }

        let Dump { modules, dependencies } =
            serde_json::from_slice(json).map_err(|cause| CompiledError(cause.to_string()))?;
        if modules.is_empty() {
            return Err(CompiledError("it has no modules".into()));
        }
        let decode = |(text, number): (&String, u32)| {
            let bytes = BASE64_STANDARD.decode(text).ok().filter(|it| it.starts_with(&MOVE_MAGIC));
            bytes.ok_or_else(|| CompiledError(format!("module {number} is not Move in base64")))
        };
        let modules = modules.iter().zip(1..).map(decode).collect::<Result<_, _>>()?;
        Ok(Self { modules, dependencies })
    }
}

/// Publishes `compiled` and founds its registry. `admin` gets the `AdminCap` and the `UpgradeCap`,
/// and `sponsor` pays. Called again with the same database, it does only what is left to do.
pub async fn deploy(
    endpoints: Endpoints,
    compiled: &Compiled,
    sponsor: SecretKey,
    admin: &SecretKey,
    operator: PublicKey,
    now_ms: u64,
    database: Database,
) -> Result<Deployment, Error> {
    let node = Arc::new(Node::new(&endpoints)?);
    let writer = Writer::open(node.clone(), sponsor, database)?;
    let digest = publish(&writer, compiled, admin).await?;
    let court = await_court(node, &writer, digest).await?;
    let deployment = Deployment { court: id_of(court.id), package: id_of(court.package) };

    let ledger = SuiLedger::of(court, Some(writer));
    if ledger.registry().await?.is_none() {
        let found = Command::Registry { sequence: 0, change: RegistryChange::Found { operator } };
        let expires_at_ms = now_ms.saturating_add(FOUNDING_LIFETIME_MS);
        let mut batch = Batch::of(vec![Signed::new(admin, ledger.id(), expires_at_ms, found)]);
        batch.payer = Some(admin.clone());
        ledger.submit_batch(batch).await?;
    }
    Ok(deployment)
}

async fn publish(writer: &Writer, compiled: &Compiled, admin: &SecretKey) -> Result<Digest, Error> {
    let meant = (admin.public(), &compiled.modules, &compiled.dependencies);
    let intent = Hash::of(bcs::to_bytes(&meant).expect("bytes are BCS"));
    let subject = Id(intent.0);
    let order = Order { job: Job::Publish(compiled), sender: Some(admin), subject, intent };
    let outcome = writer.carry_out(&order).await?;
    match outcome.failure {
        Some(cause) => {
            Err(Error::Unavailable(format!("Sui does not publish the package: {cause}")))
        }
        None => Ok(outcome.digest),
    }
}

async fn await_court(node: Arc<Node>, writer: &Writer, digest: Digest) -> Result<Court, Error> {
    let mut retries = Retries::new();
    loop {
        let objects = writer.published_by(digest).await?;
        let court = objects.iter().find_map(|it| Some((it.object_id(), package_of(it)?)));
        if let Some((id, package)) = court {
            return Ok(Court::new(node, id, package));
        } else if !objects.is_empty() {
            let cause = format!("the package that {digest} published is not OpenVerdict's");
            return Err(Error::Unavailable(format!("{cause}: it made no court")));
        }
        retries.wait(format!("{node} lags: it lacks the package that {digest} published")).await?;
    }
}
