//! Judges for the seats of an open claim that an earlier release drew, with its method.

use std::sync::{Arc, Mutex, PoisonError};

use openverdict_protocol::juror::{Answer, Call, Failure, LocalPin, ModelPin, Request};
use tokio::sync::OnceCell;

use super::catalog::JudgeEntry;
use super::{Error, Hub, Judge};
use crate::Model;

/// The model for `pin`, if that names the first method. It is loaded when it is first called.
pub fn earlier(pin: &ModelPin) -> Option<Arc<dyn Model>> {
    static KNOWN: Mutex<Vec<Arc<OnDemand>>> = Mutex::new(Vec::new());

    JudgeEntry::pinned_by(pin).ok().filter(|(_, it, _)| it.method == LocalPin::FIRST_METHOD)?;
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let held = known.iter().find(|it| it.pin == *pin).cloned();
    let new = || OnDemand { pin: pin.clone(), judge: OnceCell::new() };
    Some(held.unwrap_or_else(|| known.push_mut(Arc::new(new())).clone()))
}

struct OnDemand {
    pin: ModelPin,
    judge: OnceCell<Judge>,
}

#[async_trait::async_trait]
impl Model for OnDemand {
    fn pin(&self) -> &ModelPin {
        &self.pin
    }

    async fn call(&self, request: &Request, deadline_ms: u64) -> Call {
        let load = async || {
            let pins = std::slice::from_ref(&self.pin);
            Ok::<_, Error>(Judge::load(&Hub::from_env()?, pins, &|_, _, _| {}).await?.remove(0))
        };
        match self.judge.get_or_try_init(load).await {
            Ok(judge) => judge.call(request, deadline_ms).await,
            // The cause may name local paths, and a failure is published.
            Err(_) => Answer::Failed(Failure::provider("the model could not be loaded")).into(),
        }
    }
}
