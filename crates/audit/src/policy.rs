//! Whom a reader trusts, in C2SP's `tlog-policy` format, with one more kind of line for enclaves.

use std::str::FromStr;

use openverdict_protocol::{PublicKey, log::VerifierKey, text::head};

use crate::attestation::{AWS_ROOT, Measurements};

/// Of each kind of line.
const MAX_ITEMS: usize = 256;

/// The ledgers, witnesses and enclave images that a reader trusts. The default has none.
///
/// ```
/// use openverdict_audit::Policy;
///
/// assert!("quorum none\n".parse::<Policy>()?.ledger_keys().is_empty());
/// let refused = "quorum friends\n".parse::<Policy>().unwrap_err();
/// assert_eq!(refused.to_string(), "line 1: friends is not defined on an earlier line");
/// # Ok::<(), openverdict_audit::PolicyError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Policy {
    #[doc(hidden)]
    pub logs: Vec<VerifierKey>,
    /// Witnesses and groups, each after its members.
    members: Vec<(String, Member)>,
    quorum: Option<usize>,
    pub(crate) enclaves: Vec<Measurements>,
    /// The SHA-256 of the certificate that an attestation must start from. Only tests change it.
    #[doc(hidden)]
    pub enclave_root: [u8; 32],
}

#[derive(Clone, Debug)]
enum Member {
    Witness(VerifierKey),
    Group { least: usize, members: Vec<usize> },
}

/// What is wrong with a policy, and where.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(String);

impl Default for Policy {
    fn default() -> Self {
        let (logs, members, quorum, enclaves) = Default::default();
        Self { logs, members, quorum, enclaves, enclave_root: AWS_ROOT }
    }
}

impl Policy {
    /// Those of its logs that are OpenVerdict's ledgers, for [`audit`](crate::audit).
    pub fn ledger_keys(&self) -> Vec<PublicKey> {
        let ledgers = self.logs.iter().filter(|it| **it == VerifierKey::of_ledger(it.key()));
        ledgers.map(VerifierKey::key).collect()
    }

    #[doc(hidden)]
    pub fn has_quorum(&self) -> bool {
        self.quorum.is_some()
    }

    #[doc(hidden)]
    pub fn witnesses(&self) -> impl Iterator<Item = &VerifierKey> {
        self.members
            .iter()
            .filter_map(|(_, it)| if let Member::Witness(key) = it { Some(key) } else { None })
    }

    /// When the quorum was reached, given when each witness cosigned.
    #[doc(hidden)]
    pub fn reached(&self, time_of: impl Fn(&VerifierKey) -> Option<u64>) -> Option<u64> {
        let mut times: Vec<Option<u64>> = Vec::new();
        for (_, member) in &self.members {
            times.push(match member {
                Member::Witness(key) => time_of(key),
                Member::Group { least, members } => {
                    let mut found = Vec::from_iter(members.iter().filter_map(|at| times[*at]));
                    found.sort_unstable();
                    found.get(least.saturating_sub(1)).copied()
                }
            });
        }
        times[self.quorum?]
    }

    fn read(&mut self, words: &[&str]) -> Result<(), String> {
        let key = |text: &str, is_witness: bool, known: Vec<&VerifierKey>| {
            let key: VerifierKey = text.parse().map_err(|error| format!("{error}"))?;
            if key.is_witness() != is_witness {
                return Err(format!(
                    "it is the key of a {}",
                    if is_witness { "log" } else { "witness" }
                ));
            }
            match known.iter().any(|it| it.key() == key.key()) {
                true => Err("its key is listed twice".into()),
                false => Ok(key),
            }
        };
        match *words {
            ["log", bare, ..] if let Ok(ledger) = bare.parse() => {
                return Err(format!(
                    "a log is named by its vkey, which for this ledger is {}",
                    VerifierKey::of_ledger(ledger)
                ));
            }
            ["log", vkey] | ["log", vkey, _] => {
                self.logs.push(key(vkey, false, self.logs.iter().collect())?)
            }
            ["witness", name, vkey] | ["witness", name, vkey, _] => {
                let key = key(vkey, true, self.witnesses().collect())?;
                self.define(name, Member::Witness(key))?;
            }
            ["group", name, threshold, ref names @ ..] if !names.is_empty() => {
                let group = self.group(threshold, names)?;
                self.define(name, group)?;
            }
            ["quorum", "none"] => {}
            ["quorum", name] => self.quorum = Some(self.position(name)?),
            ["enclave", first, second, third] => {
                self.enclaves.push(Measurements::from_hex([first, second, third])?)
            }
            _ => return Err(misshapen(words)),
        }
        let counts = [self.logs.len(), self.members.len(), self.enclaves.len()];
        counts
            .iter()
            .all(|it| *it <= MAX_ITEMS)
            .then_some(())
            .ok_or(format!("there are over {MAX_ITEMS} of its kind"))
    }

    fn group(&self, threshold: &str, names: &[&str]) -> Result<Member, String> {
        let mut members = Vec::new();
        for name in names {
            let at = self.position(name)?;
            let has_it = |(_, it): &(_, Member)| matches!(it, Member::Group { members, .. } if members.contains(&at));
            if members.contains(&at) || self.members.iter().any(has_it) {
                return Err(format!("{} is a member twice", head(name, 100)));
            }
            members.push(at);
        }
        let least = match threshold {
            "any" => Some(1),
            "all" => Some(members.len()),
            digits => digits
                .parse()
                .ok()
                .filter(|it| !digits.starts_with('+') && (1..=members.len()).contains(it)),
        };
        Ok(Member::Group {
            least: least
                .ok_or("its threshold is not any, all, or from 1 to its members' number")?,
            members,
        })
    }

    fn define(&mut self, name: &str, member: Member) -> Result<(), String> {
        if name == "none" || self.position(name).is_ok() {
            return Err(format!("the name {} is taken", head(name, 100)));
        }
        self.members.push((name.into(), member));
        Ok(())
    }

    fn position(&self, name: &str) -> Result<usize, String> {
        let found = self.members.iter().position(|it| it.0 == name);
        found.ok_or_else(|| format!("{} is not defined on an earlier line", head(name, 100)))
    }
}

/// Why `words` are no kind of line.
fn misshapen(words: &[&str]) -> String {
    let form = match words.first() {
        _ if words.iter().any(|it| it.starts_with('#')) => {
            return "a comment needs a line of its own".into();
        }
        Some(&"log") => "log VKEY [URL]",
        Some(&"witness") => "witness NAME VKEY [URL]",
        Some(&"group") => "group NAME N|any|all NAME...",
        Some(&"quorum") => "quorum NAME|none",
        Some(&"enclave") => "enclave PCR0 PCR1 PCR2",
        _ => return "it is not a log, witness, group, quorum or enclave line".into(),
    };
    format!("it must be `{form}`")
}

impl FromStr for Policy {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        let (mut policy, mut has_quorum_line) = (Self::default(), false);
        for (number, line) in (1_u64..).zip(text.lines()) {
            let words: Vec<_> = line.split([' ', '\t']).filter(|it| !it.is_empty()).collect();
            let read = match words.first() {
                _ if line.contains(|it: char| it.is_ascii_control() && it != '\t') => {
                    Err("it has a control character".into())
                }
                Some(&"quorum") if std::mem::replace(&mut has_quorum_line, true) => {
                    Err("it is a second quorum line".into())
                }
                Some(first) if !first.starts_with('#') => policy.read(&words),
                _ => Ok(()),
            };
            read.map_err(|cause| PolicyError(format!("line {number}: {cause}")))?;
        }
        has_quorum_line.then_some(policy).ok_or(PolicyError(
            "it has no quorum line; write `quorum none` to ask for no witness".into(),
        ))
    }
}
