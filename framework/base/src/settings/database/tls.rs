//! The TLS parameters, with the meanings that libpq gives them.

use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::parameters::{Parameter, Parameters};
use crate::{
    SettingError,
    tunnel::{SYSTEM_ROOTS, pem},
};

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

/// Sets the mode, the certificates and the key.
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

    // Files are read here only to refuse a wrong one at start-up. Each connection reads them again, as they may be rotated.
    let check =
        |given: &Parameter, read: Result<Vec<u8>, String>| read.map(drop).map_err(|problem| given.wrong(problem));
    options = match roots {
        Some(_) if system_roots.is_some() => options.ssl_root_cert(SYSTEM_ROOTS),
        Some(roots) => {
            check(roots, pem::certificates(&roots.value))?;
            set(options, roots, |options, file| options.ssl_root_cert(file), PgConnectOptions::ssl_root_cert_from_pem)
        }
        None => options,
    };
    options = match (parameters.get("sslcert"), parameters.get("sslkey")) {
        (Some(certificate), Some(key)) => {
            check(certificate, pem::certificates(&certificate.value))?;
            check(key, pem::private_key(&key.value, key_password(parameters)))?;
            let options = set(
                options,
                certificate,
                |options, file| options.ssl_client_cert(file),
                PgConnectOptions::ssl_client_cert_from_pem,
            );
            set(options, key, |options, file| options.ssl_client_key(file), PgConnectOptions::ssl_client_key_from_pem)
        }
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

/// The password of the client's key, which sqlx has no option for.
pub(super) fn key_password(parameters: &Parameters) -> &str {
    parameters.get("sslpassword").map_or("", |password| &password.value)
}

fn set(
    options: PgConnectOptions,
    given: &Parameter,
    as_file: fn(PgConnectOptions, &str) -> PgConnectOptions,
    as_pem: fn(PgConnectOptions, Vec<u8>) -> PgConnectOptions,
) -> PgConnectOptions {
    if pem::is_inline(&given.value) {
        as_pem(options, given.value.clone().into_bytes())
    } else {
        as_file(options, &given.value)
    }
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
