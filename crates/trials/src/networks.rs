//! A court on the simulators of Sui, Walrus and Seal.

use std::{sync::Arc, time::Duration};

use openverdict_archive::time_lock::KeyServers;
use openverdict_database::Database;
use openverdict_engine::{Keys, Publishing, Stores};
use openverdict_key_servers::Seal;
use openverdict_ledger::Ledger;
use openverdict_protocol::{Id, log::Excerpt, time::Clock};
use openverdict_seal_simulator::SealSimulator;
use openverdict_sui::{Compiled, Endpoints, SuiLedger};
use openverdict_sui_simulator::SuiSimulator;
use openverdict_walrus::{Aggregator, Settings, Walrus};
use openverdict_walrus_simulator::WalrusSimulator;
use serde_json::json;

use crate::bridge::{Bridge, on_real_time};

const GAS_MIST: u64 = 1_000_000_000_000;

/// In the form that `sui move build` prints. The simulator runs no Move, so any module will do.
pub fn placeholder_bytecode() -> String {
    json!({ "modules": ["oRzrCwYAAAA="], "dependencies": ["0x1", "0x2"], "digest": vec![0; 32] })
        .to_string()
}

#[non_exhaustive]
pub struct Networks {
    pub sui: SuiSimulator,
    pub walrus: WalrusSimulator,
    /// Three servers, of which two open a key.
    pub seal: SealSimulator,
    pub court: Id,
    pub package: Id,
}

impl Networks {
    /// Starts the simulators on `clock`, and founds a court of `keys` there.
    pub(crate) fn start(keys: &Keys, database: Database, clock: Arc<dyn Clock>) -> Self {
        on_real_time(async {
            let (sui, gas) = (SuiSimulator::start(clock.clone()).await, keys.account(Keys::GAS));
            sui.fund(gas.public().sui_address(), GAS_MIST);
            let compiled = Compiled::from_json(placeholder_bytecode().as_bytes());
            let deployed = openverdict_sui::deploy(
                endpoints(&sui),
                &compiled.expect("it has the form"),
                gas,
                &keys.admin(),
                keys.operator().public(),
                clock.now_ms(),
                database,
            )
            .await
            .expect("it deploys");
            let (court, package) = (deployed.court, deployed.package);
            let seal = SealSimulator::start(3, package, clock).await;
            Self { sui, walrus: WalrusSimulator::start().await, seal, court, package }
        })
    }

    /// The operator's ledger, as a new process would open it.
    pub(crate) fn ledger(&self, stores: &Stores, database: &Database) -> Arc<dyn Ledger> {
        let settings = Settings {
            publisher: self.walrus.url().into(),
            token: None,
            epoch: Duration::from_secs(24 * 3_600),
            epochs: 30,
        };
        let (endpoints, gas) = (endpoints(&self.sui), stores.keys.account(Keys::GAS));
        on_real_time(async {
            let sui = SuiLedger::open(endpoints, self.court, self.package, gas, database.clone());
            Arc::new(Bridge(Publishing {
                ledger: Arc::new(sui.expect("it opens")),
                archive: stores.archive.clone(),
                publisher: Arc::new(Walrus::open(settings, database.clone()).expect("it opens")),
                clock: stores.clock.clone(),
            }))
        })
    }

    pub fn key_servers(&self) -> Arc<dyn KeyServers> {
        Arc::new(Bridge(Seal::new(self.package, self.seal.servers(), 2).expect("they are sound")))
    }

    /// The case file that a stranger gathers from Sui and Walrus alone, and the entries on Sui.
    pub fn gather(&self, id: Id) -> (Vec<u8>, Excerpt) {
        on_real_time(async {
            let reader = SuiLedger::reader(endpoints(&self.sui), self.court).await;
            let reader = reader.expect("the court reads");
            let excerpt = reader.excerpt(id).await.expect("it was launched");
            let aggregator = Aggregator::new(self.walrus.url(), excerpt.quilts());
            let export = openverdict_record::export(&reader, &aggregator, id).await;
            (export.expect("it exports").case_file, excerpt)
        })
    }
}

fn endpoints(sui: &SuiSimulator) -> Endpoints {
    Endpoints { node: sui.url().into(), archival: Some(sui.archival_url().into()) }
}
