//! Claims that are asked in words, and the quilts that a claim cites.

use openverdict_protocol::{
    Id,
    log::{BlobId, Quilt},
    rules::{ClaimAction::*, Refusal::*, RegistryChange::SetStandardTerms, *},
    time::MAX_MS,
    vote::Outcome::Yes,
};
use openverdict_sui::layout::E_MALFORMED;
use openverdict_sui_simulator::package::Question;

use crate::{cast::*, relay::Relay, trace::Trace};

const PRICE: u64 = SUI / 100;
const QUILT: Quilt = Quilt { blob_id: BlobId([7; 32]), end_epoch: 70_000 };

pub(super) fn all() -> Vec<Trace> {
    vec![priced(), with_options(), words(), quilts()]
}

fn standard() -> RegistryChange {
    SetStandardTerms { terms: Some(Terms { acceptance_ms: Some(120_000), ..terms(PRICE) }) }
}

fn question(statement: &str, criteria: Option<&str>) -> Question {
    Question {
        statement: statement.into(),
        criteria: criteria.map(Into::into),
        ..Question::default()
    }
}

fn priced() -> Trace {
    let mut t = Trace::new("asking_at_a_price");
    let ask = |t: &Trace, budget| Relay::asking(question("It is of stone.", None), budget, t);
    t.aborts(NoRegistry.code(), ask(&t, PRICE));
    let mut t = Trace { refused: t.refused, ..Trace::seated("asking_at_a_price") };
    t.aborts(NoStandardTerms.code(), ask(&t, PRICE));

    let optimistic = Some(Optimistic { bond: SUI, proposal_window_ms: 1, challenge_window_ms: 1 });
    t.refuses(WrongSigner, ADMIN, standard());
    for terms in [
        Terms { min_sites: 0, ..terms(0) },
        Terms { optimistic, ..terms(0) },
        Terms { options: Some(2), ..terms(0) },
    ] {
        t.refuses(InvalidTerms, OPERATOR, SetStandardTerms { terms: Some(terms) });
    }
    t.does(OPERATOR, standard());
    t.aborts(BudgetTooSmall.code(), ask(&t, PRICE - 1));
    t.aborts(AmountTooLarge.code(), ask(&t, MAX_SUPPLY + 1));
    t.accepts(ask(&t, PRICE));
    t.draw();
    t.does_last_at(t.now_ms + 120_000, t.owner(0), (0, SeatAction::Accept));
    t.vote([Yes; 5]);
    t.does(STRANGER, Finalize);

    // Only the court writes this command.
    let Question { statement, criteria, not_before_ms, options, source, deadline_ms } =
        question("It is of stone.", None);
    let forged = Command::Ask {
        verification_id: Id([3; 32]),
        statement,
        criteria,
        not_before_ms,
        budget: PRICE,
        options,
        source,
        deadline_ms,
    };
    let command = t.sign(CREATOR, forged).to_bcs();
    t.aborts(E_MALFORMED, Relay { command, ..t.relay(CREATOR, terms(0)) });

    t.does(ADMIN, RegistryChange::SetPaused { paused: true });
    t.aborts(Paused.code(), ask(&t, PRICE));
    t.does(OPERATOR, SetStandardTerms { terms: None });
    t.aborts(NoStandardTerms.code(), ask(&t, PRICE));
    t
}

/// A contract's request, whose ruling names an option.
fn with_options() -> Trace {
    let mut t = Trace::seated("asking_with_options");
    t.does(OPERATOR, standard());
    let ask = |t: &Trace, options: &[&str], source: Option<&str>| {
        let asked = Question {
            options: options.iter().map(|&it| it.into()).collect(),
            source: source.map(Into::into),
            deadline_ms: Some(t.now_ms + DAY_MS),
            ..question("Who won?", None)
        };
        Relay::asking(asked, PRICE, t)
    };
    for refused in [&["A"][..], &["A", ""], &["A", "\t"], &["A"; 17]] {
        t.aborts(InvalidQuestion.code(), ask(&t, refused, None));
    }
    t.accepts(ask(&t, &[], Some("https://example.org/a")));
    t.accepts(ask(&t, &["A \"1\"", "É", "C"], Some("https://example.org/b")));
    t.draw();
    t.vote([openverdict_protocol::vote::Outcome::Option(3); 5]);
    t.does(STRANGER, Finalize);
    let certificate = t.claim().certificate().unwrap();
    assert_eq!(
        (certificate.option, certificate.min_sites, certificate.same_content_claims),
        (Some(3), 1, 2)
    );
    t
}

/// Move hashes the words as canonical JSON.
fn words() -> Trace {
    let mut t = Trace::founded("asking_in_words");
    t.does(OPERATOR, standard());
    let (statement, criteria) = ("é".repeat(2_000), "c".repeat(8_000));
    for refused in [
        question("", None),
        question("a\tb", None),
        question("a", Some("")),
        question("a", Some("\r")),
        question(&format!("{statement}a"), None),
        question("a", Some(&format!("{criteria}c"))),
    ] {
        t.aborts(InvalidQuestion.code(), Relay::asking(refused, PRICE, &t));
    }
    for asked in [
        question("\"a\" \\ / \n \u{7f} \u{2028} 😀", Some("\\n\"")),
        question(&statement, Some(&criteria)),
    ] {
        t.accepts(Relay::asking(asked, PRICE, &t));
    }
    let starting = |ms| Question { not_before_ms: Some(ms), ..question("It will rain.", None) };
    for ms in [0, t.now_ms + DAY_MS] {
        t.accepts(Relay::asking(starting(ms), PRICE + 1, &t));
    }
    for ms in [MAX_MS, u64::MAX] {
        t.aborts(TimeOutOfRange.code(), Relay::asking(starting(ms), PRICE, &t));
    }
    t
}

fn quilts() -> Trace {
    let mut t = Trace::founded("quilts");
    t.does(CREATOR, Terms { acceptance_ms: Some(1), quilt: Some(QUILT), ..terms(0) });
    t.refuses(WrongSigner, CREATOR, Cite { quilt: QUILT });
    (0..MAX_QUILTS).for_each(|_| t.does(OPERATOR, Cite { quilt: QUILT }));
    t.refuses(TooManyQuilts, OPERATOR, Cite { quilt: QUILT });
    t
}
