//! Reading certificates and keys. A source is the name of a file, or PEM itself.
//!
//! An error reads on from the name of the parameter that gave the source.

use amends_core::text::without_bom;
use openssl::{pkey::PKey, x509::X509};

/// Whether `source` is PEM, and not the name of a file.
pub(crate) fn is_inline(source: &str) -> bool {
    source.trim_start().starts_with("-----BEGIN")
}

/// Every certificate of `source`, in PEM.
pub(crate) fn certificates(source: &str) -> Result<Vec<u8>, String> {
    let bytes = read(source)?;
    let found = X509::stack_from_pem(&bytes).ok().filter(|found| !found.is_empty());
    let found = found.or_else(|| Some(vec![X509::from_der(&bytes).ok()?]));
    let pem = found.and_then(|found| found.iter().map(|one| one.to_pem().ok()).collect::<Option<Vec<_>>>());
    Ok(pem.ok_or("names a file that is not certificates in PEM or DER")?.concat())
}

/// The key of `source`, as unencrypted PKCS #8.
pub(crate) fn private_key(source: &str, password: &str) -> Result<Vec<u8>, String> {
    // Given no password at all, and not an empty one, OpenSSL would ask the terminal.
    let (bytes, password) = (read(source)?, password.replace('\0', "").into_bytes());
    let key = PKey::private_key_from_pem_passphrase(&bytes, &password)
        .or_else(|_| PKey::private_key_from_der(&bytes))
        .or_else(|_| PKey::private_key_from_pkcs8_passphrase(&bytes, &password));
    key.and_then(|key| key.private_key_to_pem_pkcs8())
        .map_err(|_| "names a file that is no private key, or one that `sslpassword` does not open".to_owned())
}

fn read(source: &str) -> Result<Vec<u8>, String> {
    if is_inline(source) {
        return Ok(source.as_bytes().to_vec());
    }
    let bytes = std::fs::read(source).map_err(|error| format!("cannot be read: {error}"))?;
    Ok(without_bom(&bytes).to_vec())
}
