//! Ids and fingerprints that follow from what they are for, so that every instance finds the same.

use sha2::{Digest, Sha256};
use uuid::Uuid;

/// A hash under which no two lists of parts are alike.
pub(crate) fn digest<T: AsRef<[u8]> + ?Sized>(parts: &[&T]) -> [u8; 32] {
    let add = |hash: Sha256, part: &[u8]| hash.chain_update((part.len() as u64).to_be_bytes()).chain_update(part);
    parts.iter().map(|part| part.as_ref()).fold(Sha256::new(), add).finalize().into()
}

pub(crate) fn derived_id<T: AsRef<[u8]> + ?Sized>(parts: &[&T]) -> Uuid {
    Uuid::from_bytes(*digest(parts).first_chunk().expect("a digest is longer than a UUID"))
}

/// A hash for people to compare.
pub(crate) fn fingerprint(parts: &[&str]) -> String {
    derived_id(parts).simple().to_string()
}
