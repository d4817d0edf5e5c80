/// The Walrus blob that holds what a step cites. A reader checks each blob in it against its hash.
module openverdict_registry::quilt;

use openverdict_registry::reader::Reader;

public struct Quilt has copy, drop, store {
    blob_id: address,
    end_epoch: u32,
}

public fun read(from: &mut Reader): Quilt {
    Quilt { blob_id: from.read_address(), end_epoch: from.read_u32() }
}
