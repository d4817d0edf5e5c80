//! What a court that is set up like this one leaves to trust.

use openverdict_audit::Basis;
use openverdict_engine::measured_jury;
use openverdict_protocol::{canonical, juror::Backend};

use crate::App;

pub(super) fn basis(app: &App) -> Vec<Basis> {
    let (origin, options) = (app.service.ledger().origin(), &app.options);
    let parts = [
        names(app, is_local).map(|names| Basis::local_jurors(&with_accuracy(app, names))),
        names(app, |backend| !is_local(backend)).map(|names| Basis::hosted_jurors(&names)),
        Some(Basis::sources(app.service.search_provider(), options.min_sites)),
        Some(Basis::ledger(origin)),
        Some(Basis::blobs(origin)),
        Some(Basis::draw(origin, options.beacon.filter(|_| options.draws_from_beacon))),
        Some(Basis::attempts()),
        origin.capabilities().has_faucet.then(|| Basis::coins(origin)),
    ];
    parts.into_iter().flatten().collect()
}

/// Adds nothing, unless this very jury was measured.
fn with_accuracy(app: &App, names: String) -> String {
    let (measured, models) = (measured_jury(), app.service.models());
    let is_measured = models.iter().all(|it| measured.pins.contains(&canonical::hash(it.pin())));
    if is_measured { format!("{names}; {}", measured.accuracy) } else { names }
}

pub(in crate::pages) fn has_local_jurors(app: &App) -> bool {
    names(app, is_local).is_some()
}

fn is_local(backend: &Backend) -> bool {
    matches!(backend, Backend::Local(_))
}

fn names(app: &App, is_wanted: fn(&Backend) -> bool) -> Option<String> {
    let pins = app.service.models().iter().map(|model| model.pin());
    let names: Vec<_> =
        pins.filter(|pin| is_wanted(&pin.backend)).map(|pin| pin.id.as_str()).collect();
    (!names.is_empty()).then(|| names.join(", "))
}
