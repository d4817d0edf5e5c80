//! A data folder on Sui and Walrus. Only `end_to_end` can be aimed at anything but simulators.

mod auditing;
mod deploying;
mod end_to_end;
mod operating;
mod repeating;
mod serving;
mod strangers;

use std::sync::Arc;

use openverdict_ledger::SystemClock;
use openverdict_protocol::Id;
use openverdict_sui_simulator::SuiSimulator;
use openverdict_trials::{Scenario, on_real_time};
use openverdict_walrus_simulator::WalrusSimulator;

use crate::sandbox::{Ran, Sandbox};

pub(crate) const SUI: u64 = 1_000_000_000;

/// A sandbox and the simulators that it is, or will be, deployed on.
pub(crate) struct Site {
    pub(crate) sandbox: Sandbox,
    pub(crate) sui: SuiSimulator,
    walrus: WalrusSimulator,
}

impl Site {
    fn undeployed(scenario: Scenario) -> Self {
        let sandbox = Sandbox::with(scenario.jury());

        let sui = on_real_time(SuiSimulator::start(Arc::new(SystemClock::default())));
        Self { sandbox, sui, walrus: on_real_time(WalrusSimulator::start()) }
    }

    pub(crate) fn deployed(scenario: Scenario) -> Self {
        let site = Self::undeployed(scenario);
        site.sui.fund(address_in(&site.deploy().exits(1).err), 100 * SUI);
        site.deploy().exits(0);
        site
    }

    fn deploy(&self) -> Ran {
        deploy(&self.sandbox, self.sui.url(), self.walrus.url())
    }

    fn fund(&self, account: &str, mist: u64) {
        self.sui.fund(address_of(&self.sandbox, account), mist);
    }

    /// Checks the claim, and gives its id and the court.
    fn verdict(&self) -> (String, String) {
        let verdict = self.sandbox.check(&["--json"]).exits(0).json();
        ["claimId", "ledgerKey"].map(|key| verdict[key].as_str().unwrap().to_owned()).into()
    }
}

fn deploy(sandbox: &Sandbox, node: &str, publisher: &str) -> Ran {
    let networks = ["--sui-node", node, "--publisher", publisher, "--epochs", "3"];
    sandbox.run(&[&["sui", "deploy"], &networks[..]].concat())
}

/// The address that a message asks to be funded.
#[track_caller]
fn address_in(message: &str) -> Id {
    let words = message.split(|it: char| !it.is_ascii_alphanumeric());
    let address = words.filter(|word| word.starts_with("0x")).find_map(|word| word.parse().ok());
    address.unwrap_or_else(|| panic!("no address in {message}"))
}

fn address_of(sandbox: &Sandbox, account: &str) -> Id {
    let balance = sandbox.run(&["balance", "--as", account, "--json"]).exits(0).json();
    balance["suiAddress"].as_str().unwrap().parse().unwrap()
}

/// As someone with no data folder, configuration or key.
fn stranger(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let ran = sandbox.run(&[&["--home", "nowhere"], args].concat());
    assert!(!sandbox.path("nowhere").exists());
    ran
}
