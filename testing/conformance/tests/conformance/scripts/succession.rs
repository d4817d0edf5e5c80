//! New keys for the admin and the operator.

use openverdict_protocol::{
    rules::{Refusal::WrongSigner, RegistryChange::*, *},
    vote::Phase,
};

use crate::{cast::*, trace::Trace};

pub(super) fn all() -> Vec<Trace> {
    vec![admins(), operators()]
}

fn nominate(nominee: u8) -> RegistryChange {
    NominateAdmin { nominee: address(nominee) }
}

fn admins() -> Trace {
    let mut t = Trace::founded("new_admins");
    t.refuses(WrongSigner, ADMIN, AcceptAdmin);
    t.refuses(WrongSigner, OPERATOR, nominate(OPERATOR));
    t.does(ADMIN, nominate(STRANGER));
    t.does(ADMIN, nominate(STAKER));
    t.refuses(WrongSigner, STRANGER, AcceptAdmin);
    t.refuses(WrongSigner, STAKER, SetPaused { paused: true });
    t.does(STAKER, AcceptAdmin);
    t.refuses(WrongSigner, STAKER, AcceptAdmin);
    t.refuses(WrongSigner, ADMIN, SetPaused { paused: true });

    // This time the fee stays where it is.
    t.does(STAKER, SetTreasury { treasury: address(TREASURER), protocol_fee_bps: 1 });
    t.does(STAKER, nominate(CREATOR));
    t.does(CREATOR, AcceptAdmin);
    t
}

fn operators() -> Trace {
    let (mut t, replace) =
        (Trace::founded("new_operators"), SetOperator { operator: address(STAKER) });
    t.does(CREATOR, terms(0));
    t.refuses(WrongSigner, OPERATOR, replace.clone());
    t.does(ADMIN, replace);
    t.refuses(WrongSigner, STAKER, freeze(Phase::One));
    t.does(OPERATOR, freeze(Phase::One));
    t.does(CREATOR, terms(0));
    t.refuses(WrongSigner, OPERATOR, freeze(Phase::One));
    t.does(STAKER, freeze(Phase::One));
    t
}
