//! What each model's host takes. It is learnt once and kept, so that every process pins the same.

use openverdict_database::params;
use openverdict_models::{Model, gateway::Handshake};
use openverdict_protocol::{canonical, juror::ModelPin};

use crate::{Activity, Engine, Error, Stores};

impl Stores {
    /// The kept one for the model that is configured as `pin`.
    pub fn handshake(&self, pin: &ModelPin) -> Result<Option<Handshake>, Error> {
        if pin.hosted().is_none() {
            return Ok(None);
        }
        let (query, key) =
            ("SELECT handshake FROM handshakes WHERE model = ?1", canonical::hash(pin));
        let kept = self.queue.0.read(|tx| tx.optional::<(String,)>(query, params![key.0]))?;
        Ok(kept.map(|(text,)| serde_json::from_str(&text)).transpose()?)
    }

    /// The next claim enrols seats that pin it.
    pub fn keep_handshake(&self, pin: &ModelPin, handshake: &Handshake) -> Result<(), Error> {
        let keep = "INSERT INTO handshakes VALUES (?1, ?2) ON CONFLICT (model) DO UPDATE SET handshake = ?2";
        let (key, text) = (canonical::hash(pin), serde_json::to_string(handshake)?);
        self.queue.0.write(|tx| tx.execute(keep, params![key.0, text]))?;
        Ok(())
    }

    /// The kept one, or else a new one, which is then kept. The inner error is the host's.
    pub async fn shake_hands(
        &self,
        model: &dyn Model,
    ) -> Result<Result<Option<Handshake>, String>, Error> {
        if let Some(kept) = self.handshake(model.pin())? {
            return Ok(Ok(Some(kept)));
        }
        let made = model.handshake().await;
        if let Ok(Some(handshake)) = &made {
            self.keep_handshake(model.pin(), handshake)?;
        }
        Ok(made)
    }

    /// What a manifest says of the model that is configured as `pin`.
    pub fn pinned(&self, pin: &ModelPin) -> Result<ModelPin, Error> {
        Ok(pin.accepting(self.handshake(pin)?.map(|it| it.accepts)))
    }
}

impl Engine {
    /// One at a time, so that models on one host do not slow each other's measurement.
    pub(crate) async fn handshake(
        &self,
        model: &dyn Model,
    ) -> Result<Result<Option<Handshake>, String>, Error> {
        let is_new = || Ok::<_, Error>(self.stores.handshake(model.pin())?.is_none());
        let alone = if is_new()? { Some(self.shaking_hands.lock().await) } else { None };
        let is_new = alone.is_some() && is_new()?;
        let made = self.stores.shake_hands(model).await?;
        if let Ok(Some(Handshake { accepts, .. })) = &made
            && is_new
        {
            self.report(Activity::Pinned {
                model_id: model.pin().id.clone(),
                accepts: accepts.clone(),
            });
        }
        Ok(made)
    }

    /// Makes each handshake that is lacking. Returns whether every host answered.
    pub async fn shake_hands(&self) -> Result<bool, Error> {
        for model in &self.models {
            if self.handshake(model.as_ref()).await?.is_err() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
