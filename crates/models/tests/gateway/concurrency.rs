use std::time::Duration;

use futures::future::join_all;
use openverdict_models::Model;
use openverdict_models::gateway::Hosts;
use openverdict_protocol::juror::ModelPin;
use tokio::time::timeout;

use crate::fixtures::*;
use crate::scripted::{ScriptedHost, Step, after, call};

#[tokio::test(start_paused = true)]
async fn all_gateways_at_a_host_share_its_limit() {
    let host = ScriptedHost::new([after(3, ok())]);
    let hosts = Hosts::new(2);
    let sibling = pin_with("https://MODELS.example:443/v2", |it| it.aliases = vec![MODEL.into()]);
    let pins = [pin(BASE_URL), ModelPin { id: "acme/Sibling".into(), ..sibling }];
    let gateways = pins.map(|pin| host.gateway_among(pin, &hosts));
    join_all(gateways.iter().cycle().take(5).map(call)).await;
    assert_eq!(host.arrivals_ms(), [0, 0, 3_000, 3_000, 6_000]);
}

#[tokio::test(start_paused = true)]
async fn each_host_has_a_limit_of_its_own_which_is_at_least_one() {
    let host = ScriptedHost::new([after(3, ok())]);
    let hosts = Hosts::new(0);
    let urls = [BASE_URL, "https://models.example:8443/v1", "https://other.example/v1", BASE_URL];
    let gateways = urls.map(|url| host.gateway_among(pin(url), &hosts));
    join_all(gateways.iter().map(call)).await;
    assert_eq!(host.arrivals_ms(), [0, 0, 0, 3_000]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_waits_to_retry_holds_no_slot() {
    let limited = with_headers(response(429, ""), &[("Retry-After", "30")]);
    let host = ScriptedHost::new([limited, ok()]);
    let gateway = host.gateway_among(pin(BASE_URL), &Hosts::new(1));
    tokio::join!(call(&gateway), call(&gateway));
    assert_eq!(host.arrivals_ms(), [0, 0, 30_000]);
}

#[tokio::test(start_paused = true)]
async fn hedges_and_probes_wait_for_a_slot() {
    let host = ScriptedHost::new([after(40, ok())]);
    let gateway = host.gateway_among(pin(BASE_URL), &Hosts::new(1));
    let (call, probed) = tokio::join!(biased; call(&gateway), gateway.probe(None));
    assert_eq!((call.other_tries, probed), (Vec::new(), Ok(())));
    assert_eq!(host.arrivals_ms(), [0, 40_000]);
}

#[tokio::test(start_paused = true)]
async fn a_hung_try_gives_up_the_only_slot() {
    let host = ScriptedHost::new([Step::Hang, ok().into()]);
    let call = call(&host.gateway_among(pin(BASE_URL), &Hosts::new(1))).await;
    assert_eq!(body_of(&call), completion("{}").to_string());
    assert_mentions(&call.other_tries[0].error, "dropped for a new try");
}

#[tokio::test(start_paused = true)]
async fn with_two_slots_a_hedge_gives_way_and_the_oldest_try_is_heard_out() {
    let host = ScriptedHost::new([after(300, ok())]);
    let call = call(&host.gateway_among(pin(BASE_URL), &Hosts::new(2))).await;
    assert_eq!(body_of(&call), completion("{}").to_string());
    assert_eq!(host.elapsed_ms(), 300_000);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_never_gets_a_slot_says_so() {
    let host = ScriptedHost::new([after(20, ok())]);
    let gateway = host.gateway_among(pin(BASE_URL), &Hosts::new(1));
    let request = request(gateway.pin());
    let (_, hurried) =
        tokio::join!(biased; call(&gateway), gateway.call(&request, START_MS + 10_000));
    assert_mentions(&failure_of(&hurried).message, "before a slot at the host was free");
    assert_eq!(host.requests().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_call_frees_its_slots() {
    let host = ScriptedHost::new([Step::Hang, Step::Hang, after(1, ok())]);
    let gateway = host.gateway_among(pin(BASE_URL), &Hosts::new(2));
    assert!(timeout(Duration::from_secs(55), call(&gateway)).await.is_err());
    tokio::join!(call(&gateway), call(&gateway));
    assert_eq!(host.arrivals_ms(), [0, 25_000, 55_000, 55_000]);
}
