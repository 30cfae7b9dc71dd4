//! The TLS parameters, with the meanings that libpq gives them.

use amends_core::text::without_bom;
use openssl::{pkey::PKey, x509::X509};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::parameters::{Parameter, Parameters};
use crate::{SettingError, tunnel::SYSTEM_ROOTS};

/// From the weakest to the strictest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// Sets the mode, and reads the certificates and the key.
pub(super) fn apply(parameters: &Parameters, mut options: PgConnectOptions) -> Result<PgConnectOptions, SettingError> {
    let roots = parameters.get("sslrootcert");
    let system_roots = roots.filter(|roots| roots.value.eq_ignore_ascii_case(SYSTEM_ROOTS));
    // Where several parameters ask for a mode, the strictest wins.
    let asked = parameters.iter().map(mode).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().max();
    let mode = match (asked, system_roots) {
        (None, None) => Mode::Prefer,
        (None | Some(Mode::VerifyFull), Some(_)) => Mode::VerifyFull,
        (Some(_), Some(roots)) => {
            return Err(roots.wrong("trusts every public authority, and so needs `sslmode=verify-full`"));
        }
        (Some(mode), None) => mode,
    };
    // Postgres has no TLS on a Unix socket.
    if mode == Mode::Disable || options.get_socket().is_some() || options.get_host().starts_with('/') {
        return Ok(options.ssl_mode(PgSslMode::Disable));
    }

    options = match roots {
        Some(_) if system_roots.is_some() => options.ssl_root_cert(SYSTEM_ROOTS),
        Some(roots) => options.ssl_root_cert_from_pem(certificates(roots)?),
        None => options,
    };
    options = match (parameters.get("sslcert"), parameters.get("sslkey")) {
        (Some(certificate), Some(key)) => options
            .ssl_client_cert_from_pem(certificates(certificate)?)
            .ssl_client_key_from_pem(private_key(key, parameters.get("sslpassword"))?),
        // To Prisma, `sslcert` is the server's authority.
        (Some(alone), None) => return Err(alone.wrong("needs `sslkey`. The server's authority goes in `sslrootcert`")),
        (None, Some(alone)) => return Err(alone.wrong("needs `sslcert`")),
        (None, None) => options,
    };
    Ok(options.ssl_mode(match mode {
        Mode::Disable => PgSslMode::Disable,
        Mode::Allow => PgSslMode::Allow,
        Mode::Prefer => PgSslMode::Prefer,
        Mode::Require => PgSslMode::Require,
        Mode::VerifyCa => PgSslMode::VerifyCa,
        Mode::VerifyFull => PgSslMode::VerifyFull,
    }))
}

fn mode(given: &Parameter) -> Result<Option<Mode>, SettingError> {
    const MODES: &[(&[&str], Mode)] = &[
        (&["disable"], Mode::Disable),
        (&["allow"], Mode::Allow),
        (&["prefer"], Mode::Prefer),
        (&["require", "no-verify"], Mode::Require),
        (&["verify-ca"], Mode::VerifyCa),
        (&["verify-full"], Mode::VerifyFull),
    ];
    let named = MODES.iter().find(|(names, _)| given.is(names)).map(|&(_, mode)| mode);
    match given.name {
        "sslmode" | "ssl" if named.is_some() => Ok(named),
        "sslmode" => Err(given.wrong("must be disable, allow, prefer, require, verify-ca or verify-full")),
        "ssl" => match given.switch().or(given.value.is_empty().then_some(true)) {
            Some(is_on) => Ok(is_on.then_some(Mode::Require)),
            None => Err(given.wrong("must be true or false")),
        },
        "sslaccept" if given.is(&["strict"]) => Ok(Some(Mode::VerifyFull)),
        "sslaccept" if given.is(&["accept_invalid_certs"]) => Ok(None),
        "sslaccept" => Err(given.wrong("must be strict or accept_invalid_certs")),
        _ => Ok(None),
    }
}

/// Every certificate that `given` names, in PEM.
fn certificates(given: &Parameter) -> Result<Vec<u8>, SettingError> {
    let bytes = read(given)?;
    let found = X509::stack_from_pem(&bytes).ok().filter(|found| !found.is_empty());
    let found = found.or_else(|| Some(vec![X509::from_der(&bytes).ok()?]));
    let pem = found.and_then(|found| found.iter().map(|one| one.to_pem().ok()).collect::<Option<Vec<_>>>());
    Ok(pem.ok_or_else(|| given.wrong("names a file that is not certificates in PEM or DER"))?.concat())
}

/// The key as unencrypted PKCS #8, the only form that sqlx reads.
fn private_key(given: &Parameter, password: Option<&Parameter>) -> Result<Vec<u8>, SettingError> {
    // Given no password at all, OpenSSL would ask the terminal for one.
    let password = password.map_or("", |password| &password.value).replace('\0', "");
    let (bytes, password) = (read(given)?, password.as_bytes());
    let key = PKey::private_key_from_pem_passphrase(&bytes, password)
        .or_else(|_| PKey::private_key_from_der(&bytes))
        .or_else(|_| PKey::private_key_from_pkcs8_passphrase(&bytes, password));
    key.and_then(|key| key.private_key_to_pem_pkcs8())
        .map_err(|_| given.wrong("names a file that is no private key, or one that `sslpassword` does not open"))
}

fn read(given: &Parameter) -> Result<Vec<u8>, SettingError> {
    if given.value.trim_start().starts_with("-----BEGIN") {
        return Ok(given.value.clone().into_bytes());
    }
    let bytes = std::fs::read(&given.value).map_err(|error| given.wrong(format!("cannot be read: {error}")))?;
    Ok(without_bom(&bytes).to_vec())
}
