//! Decides which URLs and addresses the crawler may connect to. It tells the public internet from
//! every other address by IANA's special-purpose registries.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
};

use async_trait::async_trait;
use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::Error;

/// Looks up host names for a [`Crawler`](super::Crawler).
#[async_trait]
pub trait Resolver: Send + Sync {
    /// Every address of `host`.
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>>;
}

pub(super) struct SystemResolver;

#[async_trait]
impl Resolver for SystemResolver {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        Ok(tokio::net::lookup_host((host, 0)).await?.map(|socket| socket.ip()).collect())
    }
}

#[derive(Clone)]
pub(super) struct Guard {
    allowed: Arc<[Allowed]>,
    resolver: Arc<dyn Resolver>,
}

enum Allowed {
    Name(String),
    Range(IpNet),
}

impl Guard {
    pub(super) fn new(allow: &[String], resolver: Arc<dyn Resolver>) -> Result<Self, Error> {
        let allowed = allow.iter().map(|entry| Allowed::parse(entry)).collect::<Result<_, _>>()?;
        Ok(Self { allowed, resolver })
    }

    /// Checks all that needs no lookup, and gives the address if the URL spells one out.
    pub(super) fn check_url(&self, url: &Url) -> Result<Option<IpAddr>, Error> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::Refused("only http and https URLs are fetched".into()));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::Refused("the URL holds a user name or password".into()));
        }
        let address = match url.host() {
            Some(Host::Ipv4(address)) => address.into(),
            Some(Host::Ipv6(address)) => address.into(),
            _ => return Ok(None),
        };
        if self.permits(address) { Ok(Some(address)) } else { Err(not_public(address)) }
    }

    /// One forbidden address among the answers refuses them all.
    pub(super) async fn look_up(&self, host: &str) -> Result<Vec<IpAddr>, Error> {
        let addresses = self.resolver.resolve(host).await.unwrap_or_default();
        if addresses.is_empty() {
            return Err(Error::Unavailable(format!("cannot find the host {host}")));
        }
        if self.is_named(host) || addresses.iter().all(|address| self.permits(*address)) {
            return Ok(addresses);
        }
        // The address stays out of the message, which is published.
        Err(not_public(host))
    }

    /// Behind a proxy there may be no DNS for the outside. A name that cannot be looked up here is
    /// left to the proxy, if it is under a public suffix.
    pub(super) async fn check_for_proxy(&self, host: &str) -> Result<(), Error> {
        let is_public = |it: psl::Domain| it.suffix().is_known() && it.suffix() != "home.arpa";
        match self.look_up(host).await {
            Err(Error::Unavailable(_)) if self.is_named(host) => Ok(()),
            Err(Error::Unavailable(_)) => {
                let domain = psl::domain(host.trim_end_matches('.').as_bytes());
                domain.is_some_and(is_public).then_some(()).ok_or_else(|| not_public(host))
            }
            checked => checked.map(drop),
        }
    }

    fn is_named(&self, host: &str) -> bool {
        let bare = host.trim_end_matches('.');
        self.allowed.iter().any(|it| matches!(it, Allowed::Name(name) if name == bare))
    }

    fn permits(&self, address: IpAddr) -> bool {
        let covers = |it: &Allowed| matches!(it, Allowed::Range(range) if range.contains(&address));
        is_public(address) || self.allowed.iter().any(covers)
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let addresses = guard.look_up(name.as_str()).await?;
            Ok(Box::new(addresses.into_iter().map(|it| SocketAddr::new(it, 0))) as Addrs)
        })
    }
}

impl Allowed {
    fn parse(entry: &str) -> Result<Self, Error> {
        if let Ok(range) = entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
            return Ok(Self::Range(range));
        }
        match Host::parse(entry) {
            Ok(Host::Domain(name)) if !name.contains('*') => {
                Ok(Self::Name(name.trim_end_matches('.').to_owned()))
            }
            _ => Err(Error::Setting(format!(
                "cannot allow {entry:?}: write a host name, an address or a range such as \
                 10.1.0.0/16, with no scheme, port or wildcard"
            ))),
        }
    }
}

fn not_public(host: impl std::fmt::Display) -> Error {
    Error::Refused(format!("{host} is not a public address, and is not on the allow-list"))
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !SPECIAL_V4.iter().any(|range| range.contains(&address)),
        // Mapped and NAT64 addresses lie outside global unicast, with loopback and link-local.
        IpAddr::V6(address) => {
            GLOBAL_UNICAST.contains(&address)
                && !SPECIAL_V6.iter().any(|range| range.contains(&address))
        }
    }
}

const fn v4([a, b, c]: [u8; 3], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6([a, b]: [u16; 2], prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

const SPECIAL_V4: [Ipv4Net; 15] = [
    v4([0, 0, 0], 8),                                         // this network
    v4([10, 0, 0], 8),                                        // private
    v4([100, 64, 0], 10),                                     // carrier-grade NAT
    v4([127, 0, 0], 8),                                       // loopback
    v4([169, 254, 0], 16),  // link-local, where clouds serve credentials
    v4([172, 16, 0], 12),   // private
    v4([192, 0, 0], 24),    // protocol assignments
    v4([192, 0, 2], 24),    // documentation
    v4([192, 88, 99], 24),  // 6to4 relays
    v4([192, 168, 0], 16),  // private
    v4([198, 18, 0], 15),   // benchmarking
    v4([198, 51, 100], 24), // documentation
    v4([203, 0, 113], 24),  // documentation
    v4([224, 0, 0], 3),     // multicast, reserved and broadcast
    Ipv4Net::new_assert(Ipv4Addr::new(168, 63, 129, 16), 32), // Azure's host agent
];

const GLOBAL_UNICAST: Ipv6Net = v6([0x2000, 0], 3);

const SPECIAL_V6: [Ipv6Net; 4] = [
    v6([0x2001, 0], 23),     // Teredo and other protocol assignments
    v6([0x2001, 0xdb8], 32), // documentation
    v6([0x2002, 0], 16),     // 6to4
    v6([0x3fff, 0], 20),     // documentation
];
