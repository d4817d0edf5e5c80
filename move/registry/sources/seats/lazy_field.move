/// One value in a dynamic field of its own, so that only a transaction that uses it pays for it.
module openverdict_registry::lazy_field;

use sui::dynamic_field;

const KEY: u8 = 0;

public struct LazyField<phantom T: store> has key, store { id: UID }

public(package) fun new<T: store>(value: T, ctx: &mut TxContext): LazyField<T> {
    let mut id = object::new(ctx);
    dynamic_field::add(&mut id, KEY, value);
    LazyField { id }
}

public(package) fun borrow<T: store>(self: &LazyField<T>): &T {
    dynamic_field::borrow(&self.id, KEY)
}

public(package) fun borrow_mut<T: store>(self: &mut LazyField<T>): &mut T {
    dynamic_field::borrow_mut(&mut self.id, KEY)
}
