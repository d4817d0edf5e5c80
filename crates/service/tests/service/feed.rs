//! What the feed shows, in what order, and what it keeps back.

use std::sync::{LazyLock, Mutex};

use futures::StreamExt;
use openverdict_api::ClaimEvent;
use openverdict_protocol::{Id, juror::Role, vote};
use openverdict_service::Limits;
use openverdict_trials::{Line, STATEMENT, Scenario, ScriptedJury, Task, while_serving};

use crate::site::*;

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl std::io::Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Every line so far that names the claim, at any level.
fn log_of(id: Id) -> String {
    static STARTED: LazyLock<()> = LazyLock::new(|| {
        use tracing_subscriber::{filter::Targets, prelude::*};

        let ours = Targets::new().with_target("openverdict", tracing::Level::TRACE);
        let lines = tracing_subscriber::fmt::layer().with_writer(|| LogWriter);
        tracing_subscriber::registry().with(lines).with(ours).init();
    });
    LazyLock::force(&STARTED);
    let log = String::from_utf8_lossy(&LOG.lock().unwrap()).into_owned();
    log.lines().filter(|line| line.contains(&id.to_string())).collect()
}

fn kinds<'a>(events: impl IntoIterator<Item = &'a ClaimEvent>) -> Vec<&'a str> {
    events.into_iter().map(|event| event.kind.as_str()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn another_process_streams_a_jury_in_order_and_resumes_anywhere() {
    for site in sites() {
        let jury = Scenario::Unanimous.jury();
        let [worker, server] = [(); 2].map(|()| site.service(&jury, Limits::default()));
        let _running = (Process::working(&worker), Process::watching(&server));
        let id = submit(&server, request(STATEMENT)).await;
        let streams = (0..50).map(|_| to_the_end(&server, id));
        let mut streams = futures::future::join_all(streams).await;
        let events = streams.pop().unwrap();
        assert!(streams.iter().all(|stream| *stream == events));
        assert_eq!(server.events(id, 0).unwrap(), events);
        assert!(has_metric(&server, "event_streams 0"));

        let of_claim = kinds(events.iter().filter(|event| event.run_id.is_none()));
        let phase = "phase_changed";
        let opening =
            ["claim_created", "evidence_submitted", "evidence_frozen", "committee_selected"];
        assert_eq!(of_claim, [&opening[..], &[phase, phase, phase, "claim_finalized"]].concat());
        for reveal in of_kind(&events, "vote_revealed") {
            let mut of_seat = kinds(events.iter().filter(|event| event.run_id == reveal.run_id));
            of_seat.dedup();
            let sealed = ["agent_activity", "research_step", "run_approved", "vote_committed"];
            let opened = ["vote_revealed", "inference_completed", "argument_published"];
            assert_eq!(of_seat, [&sealed[..], &opened].concat());
        }
        let case = site.court.trial(id).await.assert_verified();
        let seats = &case.verification.attempt().rounds[0].seats;
        let actors = of_kind(&events, "vote_revealed").into_iter().map(|event| event.actor_id);
        assert!(actors.eq(seats.iter().map(|seat| Some(seat.agent.agent_profile_id))));

        for after in [7, events.len() - 1, events.len()] {
            let rest: Vec<_> = in_time(server.follow(id, after as u64).collect()).await;
            assert_eq!(rest, events[after..]);
        }
        assert_eq!(in_time(server.follow(id, u64::MAX).count()).await, 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_command_line_wrote_is_projected_once_by_rival_processes() {
    for site in sites() {
        let jury = Scenario::SplitSettled.jury();
        let services = [(); 3].map(|()| site.service(&jury, Limits::default()));
        let _watching = services.each_ref().map(Process::watching);
        let trial = site.court.hear(&jury).await;
        let (id, case) = (trial.verification.id, trial.assert_verified());
        let events = to_the_end(&services[0], id).await;
        let turns = case.attempts[0].debate.as_ref().unwrap().turns.len();
        for (kind, count) in [
            ("claim_created", 1),
            ("vote_committed", 10),
            ("argument_published", 10),
            ("DELIBERATION_TURN", turns),
            ("claim_finalized", 1),
        ] {
            assert_eq!(of_kind(&events, kind).len(), count, "{kind}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_debate_is_shown_once_and_only_after_five_reveals() {
    let site = sites().next().unwrap();
    let service = site.service(&Scenario::SplitSettled.jury(), Limits::default());
    let (id, _working) = (submit(&service, request(STATEMENT)).await, Process::working(&service));
    let events = to_the_end(&service, id).await;
    let (turns, reveals) =
        (of_kind(&events, "DELIBERATION_TURN"), of_kind(&events, "vote_revealed"));
    let case = site.court.trial(id).await.assert_verified();
    let spoken = case.attempts[0].debate.as_ref().unwrap().turns.iter();
    assert!(
        spoken.map(|turn| serde_json::json!(turn)).eq(turns.iter().map(|it| it.payload.clone()))
    );
    assert!(reveals[4].sequence < turns[0].sequence);
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_shows_a_vote_before_its_reveal() {
    const QUOTED: &str = "I-LEAN-TO-NO";
    log_of(Id([0; 32]));
    for site in sites() {
        // Tests share one log and one key, so claims that they submit in one millisecond share an id.
        site.skip(7 * HOUR_MS);
        // The first jury is voided by a host that quotes its model. In the second, one seat hangs.
        let jury = ScriptedJury::new(|cue| match (cue.task, cue.attempt, cue.seat) {
            (Task::Research, 1, 4) => {
                Line::http(400, format!(r#"{{"error":{{"message":"{QUOTED}"}}}}"#))
            }
            (Task::Research, 2, 4) => Line::Hang,
            (Task::Research, 2, 3) if cue.turn == 0 => Line::Say(QUOTED.into()),
            _ => Scenario::Unanimous.line(cue),
        });
        let service = site.service(&jury, Limits::default());
        let (id, _working) =
            (submit(&service, request(STATEMENT)).await, Process::working(&service));
        let events = || service.events(id, 0).unwrap();
        let is_second = |event: &&ClaimEvent| event.payload["claim_id"] != id.to_string();
        until(|| of_kind(&events(), "vote_committed").into_iter().filter(is_second).count() == 4)
            .await;

        let (events, log) = (events(), log_of(id));
        assert_eq!(of_kind(&events, "inference_failed")[0].payload["category"], "PROVIDER_ERROR");
        assert!(log.contains("a seat failed"), "{log}");
        let shown =
            [serde_json::to_string(&events).unwrap(), log, service.metrics.encode()].concat();
        let keys = events.iter().filter_map(|it| Some(site.court.stores.keys.run(it.run_id?)));
        let secrets = keys.flat_map(|key| [key.to_string(), vote::salt(&key).to_string()]);
        let words = [QUOTED, "YES", "onfidence", "reasoning", "told to vote"].map(String::from);
        for secret in secrets.map(|hex| hex[2..].to_owned()).chain(words) {
            assert!(!shown.contains(&secret), "{secret} is shown in {shown}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_jury_with_an_independent_seat_shows_only_ticks() {
    let (site, jury) = (sites().next().unwrap(), Scenario::Unanimous.jury());
    let court = &site.court;
    let outsider = court.outsider(&jury, 0, Role::Skeptic).await;
    let (stores, engine) = (court.stores.clone(), court.engine_without(&jury, 1));
    let service = openverdict_service::Service::open(stores, engine, Limits::default()).unwrap();
    let (id, _working) = (submit(&service, request(STATEMENT)).await, Process::working(&service));
    let events = while_serving(&[outsider.seat(&jury)], to_the_end(&service, id)).await;
    let actors = of_kind(&events, "vote_committed").into_iter().map(|event| event.actor_id);
    assert_eq!(actors.filter(|actor| *actor == Some(outsider.agent_profile_id)).count(), 1);
    assert!(!of_kind(&events, "RESEARCH_TICK").is_empty());
    let sealed: Vec<_> = events.iter().take_while(|it| it.kind != "vote_revealed").collect();
    let shown = serde_json::to_string(&sealed).unwrap();
    assert!(!shown.contains("query") && !shown.contains("http"), "{shown}");
}
