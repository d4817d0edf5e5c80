//! Replacing the admin's key or the operator's. Each step can be taken again after an interruption.

use openverdict_protocol::{
    PublicKey, SecretKey,
    rules::{Refusal, Registry, RegistryChange},
};

use crate::{Error, Keys, Stores};

impl Stores {
    /// With `to`, or else with this folder's next. An open claim keeps the operator that it began with.
    pub async fn replace_operator(&self, to: Option<PublicKey>) -> Result<(), Error> {
        let Registry { operator, former_operators, .. } = self.founded_registry().await?;
        let operator = match to {
            Some(to) => to,
            None => self.unused(Keys::OPERATOR, operator, &former_operators)?.public(),
        };
        let plan = |registry: &Registry| {
            (registry.operator != operator).then_some(RegistryChange::SetOperator { operator })
        };
        self.change_as_admin(plan).await.map(drop)
    }

    /// A claim that was opened under another's key would be paid for, and never heard.
    pub async fn require_operator(&self) -> Result<(), Error> {
        let registry = self.ledger.registry().await?;
        registry.map_or(Ok(()), |it| self.keys.of_role(Keys::OPERATOR, it.operator).map(drop))
    }

    /// With this folder's next. Anyone else's key is only nominated, and its holder must accept.
    pub async fn replace_admin(&self, to: Option<PublicKey>) -> Result<(), Error> {
        let Registry { admin, former_admins, .. } = self.founded_registry().await?;
        let nominee = match to {
            Some(to) => to,
            None => self.unused(Keys::ADMIN, admin, &former_admins)?.public(),
        };
        let plan = |registry: &Registry| {
            (registry.admin != nominee && registry.nominee != Some(nominee))
                .then_some(RegistryChange::NominateAdmin { nominee })
        };
        self.change_as_admin(plan).await?;
        match self.keys.of_role(Keys::ADMIN, nominee) {
            Ok(_) if nominee != admin => self.accept_admin().await,
            _ => Ok(()),
        }
    }

    /// As the nominee.
    pub async fn accept_admin(&self) -> Result<(), Error> {
        let nominee =
            self.founded_registry().await?.nominee.ok_or(Error::refused(Refusal::WrongSigner))?;
        let key = self.keys.of_role(Keys::ADMIN, nominee).or(Err(Error::NotHeld("nominee")))?;
        self.change_registry(&key, |_| Some(RegistryChange::AcceptAdmin)).await.map(drop)
    }

    fn unused(
        &self,
        role: &'static str,
        now: PublicKey,
        former: &[PublicKey],
    ) -> Result<SecretKey, Error> {
        let is_unused = |key: &SecretKey| key.public() != now && !former.contains(&key.public());
        self.keys
            .generations(role)
            .map(|(_, key)| key)
            .find(is_unused)
            .ok_or(Error::NotHeld("successor"))
    }
}
