//! A court on the simulators of Sui, Walrus and Seal.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use crate::bridge::{Bridge, on_real_time};
use openverdict_archive::{Error, Publisher, time_lock::KeyServers};
use openverdict_database::Database;
use openverdict_engine::{Keys, Publishing, Stores};
use openverdict_key_servers::Seal;
use openverdict_ledger::Ledger;
use openverdict_protocol::{
    Hash, Id,
    log::{Excerpt, Quilt},
    time::Clock,
};
use openverdict_seal_simulator::SealSimulator;
use openverdict_sui::{Endpoints, SuiLedger};
use openverdict_sui_simulator::SuiSimulator;
use openverdict_walrus::{Aggregator, Settings, Walrus};
use openverdict_walrus_simulator::WalrusSimulator;

const GAS_MIST: u64 = 1_000_000_000_000;

#[non_exhaustive]
pub struct Networks {
    pub sui: SuiSimulator,
    pub walrus: WalrusSimulator,
    /// Three servers, of which two open a key.
    pub seal: SealSimulator,
    pub court: Id,
    pub package: Id,
    publisher_delay: Arc<Mutex<Duration>>,
}

impl Networks {
    /// Starts the simulators on `clock`, and founds a court of `keys` there.
    pub(crate) fn start(keys: &Keys, database: Database, clock: Arc<dyn Clock>) -> Self {
        on_real_time(async {
            let (sui, gas) = (SuiSimulator::start(clock.clone()).await, keys.account(Keys::GAS));
            sui.fund(gas.public().sui_address(), GAS_MIST);
            let deployed = openverdict_sui::deploy(
                endpoints(&sui),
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
            Self {
                sui,
                walrus: WalrusSimulator::start().await,
                seal,
                court,
                package,
                publisher_delay: Arc::default(),
            }
        })
    }

    /// The operator's ledger, as a new process would open it.
    pub fn ledger(&self, stores: &Stores, database: &Database) -> Arc<dyn Ledger> {
        let settings = Settings {
            publisher: self.walrus.url().into(),
            token: None,
            epoch: Duration::from_secs(24 * 3_600),
            epochs: 30,
        };
        let (endpoints, gas) = (endpoints(&self.sui), stores.keys.account(Keys::GAS));
        on_real_time(async {
            let sui = SuiLedger::open(endpoints, self.court, self.package, gas, database.clone());
            let walrus = Walrus::open(settings, database.clone()).expect("it opens");
            Arc::new(Publishing {
                ledger: Arc::new(Bridge(sui.expect("it opens"))),
                archive: stores.archive.clone(),
                publisher: Arc::new(SlowPublisher { walrus, delay: self.publisher_delay.clone() }),
                keys: stores.keys.clone(),
                clock: stores.clock.clone(),
            })
        })
    }

    /// From now on each write to Walrus takes this long, by the test's clock.
    pub fn delay_publisher(&self, delay: Duration) {
        *self.publisher_delay.lock().expect("nothing panics with the lock") = delay;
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
    Endpoints {
        node: sui.url().into(),
        archival: Some(sui.archival_url().into()),
        ..Endpoints::default()
    }
}

/// A socket that hung would stop the test's clock, so the wait is here.
struct SlowPublisher {
    walrus: Walrus,
    delay: Arc<Mutex<Duration>>,
}

#[async_trait::async_trait]
impl Publisher for SlowPublisher {
    fn held(&self, cited: &[Quilt]) -> Result<BTreeSet<Hash>, Error> {
        self.walrus.held(cited)
    }

    async fn publish(
        &self,
        blobs: &BTreeMap<Hash, Vec<u8>>,
        cited: &[Quilt],
        keep_for: Duration,
    ) -> Result<Option<Quilt>, Error> {
        let delay = *self.delay.lock().expect("nothing panics with the lock");
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        on_real_time(self.walrus.publish(blobs, cited, keep_for))
    }
}
