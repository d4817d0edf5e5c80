/// Records on Sui that a seat's key was made in a Nitro enclave. Whoever reads the record decides
/// whether to trust that enclave's image.
module openverdict_attested::seat;

use sui::nitro_attestation::NitroAttestationDocument;

const ENoSeatKey: u64 = 0;
const ENotMeasured: u64 = 1;

const KEY_BYTES: u64 = 32;
const MEASUREMENT_BYTES: u64 = 48;

/// It is frozen.
public struct AttestedSeat has key {
    id: UID,
    /// The `owner` of the seat on a court's roster.
    key: address,
    /// PCR0, PCR1 and PCR2.
    measurements: vector<vector<u8>>,
    attested_at_ms: u64,
}

/// Only `sui::nitro_attestation::load_nitro_attestation` makes a `document`, once it has checked it
/// against AWS's root and Sui's clock.
public fun register(document: NitroAttestationDocument, ctx: &mut TxContext) {
    let measurements = vector::tabulate!(3, |number| {
        let at = document.pcrs().find_index!(|pcr| pcr.index() as u64 == number);
        *document.pcrs()[at.destroy_or!(abort ENotMeasured)].value()
    });
    transfer::freeze_object(new(*document.public_key(), measurements, *document.timestamp(), ctx))
}

public fun key(self: &AttestedSeat): address { self.key }

public fun attested_at_ms(self: &AttestedSeat): u64 { self.attested_at_ms }

/// Whether its enclave ran the image with these three measurements.
public fun runs(self: &AttestedSeat, measurements: &vector<vector<u8>>): bool {
    &self.measurements == measurements
}

/// In debug mode, an enclave's measurements are zeros.
public(package) fun new(
    key: Option<vector<u8>>,
    measurements: vector<vector<u8>>,
    attested_at_ms: u64,
    ctx: &mut TxContext,
): AttestedSeat {
    assert!(key.is_some_and!(|key| key.length() == KEY_BYTES), ENoSeatKey);
    let is_measured = measurements.all!(|hash| {
        hash.length() == MEASUREMENT_BYTES && hash.any!(|byte| *byte != 0)
    });
    assert!(is_measured, ENotMeasured);
    let key = sui::address::from_bytes(key.destroy_some());
    AttestedSeat { id: object::new(ctx), key, measurements, attested_at_ms }
}
