//! The tunnel's connection to the server, with TLS as libpq does it.

use std::{collections::HashMap, io, path::PathBuf};

use native_tls::{Certificate, Identity, TlsConnector};
use sqlx::{
    ConnectOptions,
    error::BoxDynError,
    postgres::{PgConnectOptions, PgSslMode},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpStream, UnixStream},
};

use super::pem;

/// The value of `sslrootcert` that stands for the system's authorities.
pub(crate) const SYSTEM_ROOTS: &str = "system";
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

/// Where a tunnel leads.
#[derive(Clone, PartialEq)]
pub(super) enum Upstream {
    Socket(PathBuf),
    Tcp { address: String, port: u16, tls: Option<Tls> },
}

/// Certificates and keys are given by their [sources](pem).
#[derive(Clone, PartialEq)]
pub(super) struct Tls {
    host: String,
    is_required: bool,
    checks_authority: bool,
    checks_host: bool,
    /// The only authorities to trust. Without them, the system's.
    roots: Option<String>,
    certificate_and_key: Option<(String, String)>,
    key_password: String,
}

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

impl Upstream {
    /// Whether sqlx cannot be left to reach the server of `options`.
    pub(super) fn needs_tunnel(options: &PgConnectOptions) -> bool {
        let shown = parameters(options);
        let has_files = ["sslrootcert", "sslcert", "sslkey"].iter().any(|&name| shown.contains_key(name));
        let has_cache = shown.get("statement-cache-capacity").is_some_and(|capacity| capacity != "0");
        !has_cache || (uses_tls(options) && has_files)
    }

    /// The server of `options`.
    pub(super) fn of(options: &PgConnectOptions, key_password: &str) -> Self {
        let shown = parameters(options);
        let (host, port, mode) = (options.get_host(), options.get_port(), options.get_ssl_mode());
        if let Some(folder) = options.get_socket().cloned().or_else(|| host.starts_with('/').then(|| host.into())) {
            return Self::Socket(folder.join(super::socket_name(port)));
        }

        let source = |name: &str| {
            let source = shown.get(name).map(|value| value.strip_prefix("file: ").unwrap_or(value));
            source.filter(|source| !["", SYSTEM_ROOTS].contains(source)).map(str::to_owned)
        };
        let (host, roots) = (host.trim_matches(['[', ']']), source("sslrootcert"));
        let tls = uses_tls(options).then(|| Tls {
            host: host.to_owned(),
            is_required: !matches!(mode, PgSslMode::Prefer),
            checks_authority: roots.is_some() || matches!(mode, PgSslMode::VerifyCa | PgSslMode::VerifyFull),
            checks_host: matches!(mode, PgSslMode::VerifyFull),
            roots,
            certificate_and_key: source("sslcert").zip(source("sslkey")),
            key_password: key_password.to_owned(),
        });
        let address = shown.get("hostaddr").map_or(host, |address| address).to_owned();
        Self::Tcp { address, port, tls }
    }

    /// An error of the kind `InvalidData` says that the server is not to be trusted.
    pub(super) async fn connect(&self) -> io::Result<Box<dyn Stream>> {
        let (mut stream, tls) = match self {
            Self::Socket(socket) => return Ok(Box::new(UnixStream::connect(socket).await?)),
            Self::Tcp { address, port, tls } => (TcpStream::connect((address.as_str(), *port)).await?, tls),
        };
        stream.set_nodelay(true)?;
        let Some(tls) = tls else { return Ok(Box::new(stream)) };
        let files = tls.clone();
        let connector = tokio::task::spawn_blocking(move || files.connector()).await?.map_err(io::Error::other)?;
        stream.write_all(&SSL_REQUEST).await?;
        // Exactly one byte is read, so nothing that came before the handshake can pass for encrypted.
        match stream.read_u8().await? {
            b'S' => match connector.connect(&tls.host, stream).await {
                Ok(stream) => Ok(Box::new(stream)),
                Err(error) if has_io_cause(&error) => Err(io::Error::other(error)),
                Err(error) => Err(io::Error::new(io::ErrorKind::InvalidData, format!("TLS failed: {error}"))),
            },
            b'N' if !tls.is_required => Ok(Box::new(stream)),
            b'N' => Err(io::Error::new(io::ErrorKind::InvalidData, "the server does not support TLS")),
            _ => Err(io::Error::other("the server did not answer the request for TLS")),
        }
    }
}

impl Tls {
    /// Reads the files as they are now. It blocks.
    fn connector(&self) -> Result<tokio_native_tls::TlsConnector, BoxDynError> {
        let of = |parameter| move |problem| format!("`{parameter}` {problem}");
        let mut builder = TlsConnector::builder();
        builder.danger_accept_invalid_certs(!self.checks_authority).danger_accept_invalid_hostnames(!self.checks_host);
        if let Some(roots) = &self.roots {
            builder.disable_built_in_roots(true);
            for root in Certificate::stack_from_pem(&pem::certificates(roots).map_err(of("sslrootcert"))?)? {
                builder.add_root_certificate(root);
            }
        }
        if let Some((certificate, key)) = &self.certificate_and_key {
            let certificate = pem::certificates(certificate).map_err(of("sslcert"))?;
            let key = pem::private_key(key, &self.key_password).map_err(of("sslkey"))?;
            builder.identity(Identity::from_pkcs8(&certificate, &key)?);
        }
        Ok(builder.build()?.into())
    }
}

fn parameters(options: &PgConnectOptions) -> HashMap<String, String> {
    // sqlx shows these options only in a URL, and panics if the user or the host does not fit in one.
    options.clone().username("user").socket("/socket").to_url_lossy().query_pairs().into_owned().collect()
}

fn uses_tls(options: &PgConnectOptions) -> bool {
    !matches!(options.get_ssl_mode(), PgSslMode::Disable | PgSslMode::Allow)
}

fn has_io_cause(error: &native_tls::Error) -> bool {
    std::error::Error::source(error).is_some_and(<dyn std::error::Error>::is::<io::Error>)
}
