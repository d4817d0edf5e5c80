//! What `doctor` found in order, and what must be mended.

use anyhow::Result;
use serde::Serialize;

use crate::{
    config::Config,
    jury::{Jury, host_of},
    text,
};

#[derive(Serialize)]
pub(super) struct Finding {
    pub(super) subject: &'static str,
    pub(super) ok: bool,
    pub(super) detail: String,
}

#[derive(Default)]
pub(super) struct Findings(pub(super) Vec<Finding>);

impl Findings {
    pub(super) fn add<T>(
        &mut self,
        subject: &'static str,
        found: Result<T>,
        describe: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        let detail = found.as_ref().map_or_else(ToString::to_string, describe);
        self.0.push(Finding { subject, ok: found.is_ok(), detail });
        found.ok()
    }

    pub(super) fn jury(&mut self, config: &Config) -> Option<Jury> {
        let jury =
            self.add("models", Jury::of(config), |jury| text::count(jury.members.len(), "model"))?;
        for member in &jury.members {
            let (pin, host) = (&member.pin, host_of(&member.pin));
            let usable = host.map(|_| jury.gateway(member)).transpose();
            self.add("model", usable, |_| match host {
                Some(host) => format!("{} ({}) at {host}", pin.id, pin.family),
                None => format!("{} ({}) on this CPU, downloaded on first use", pin.id, pin.family),
            });
        }
        self.add("jury", jury.check_drawable(), |()| {
            "five seats and two reserves can be drawn".into()
        })?;
        Some(jury)
    }
}
