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

/// The value of `sslrootcert` that stands for the system's authorities.
pub(crate) const SYSTEM_ROOTS: &str = "system";
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

/// Where a tunnel leads.
#[derive(Clone, PartialEq)]
pub(super) enum Upstream {
    Socket(PathBuf),
    Tcp { address: String, port: u16, tls: Option<Tls> },
}

/// Certificates and keys are in PEM.
#[derive(Clone, PartialEq)]
pub(super) struct Tls {
    host: String,
    is_required: bool,
    checks_authority: bool,
    checks_host: bool,
    /// The only authorities to trust. Without them, the system's.
    roots: Option<Vec<u8>>,
    certificate_and_key: Option<(Vec<u8>, Vec<u8>)>,
}

pub(super) struct Connector {
    upstream: Upstream,
    tls: Option<tokio_native_tls::TlsConnector>,
}

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

impl Upstream {
    /// The server of `options`, unless sqlx can be left to reach it.
    pub(super) fn of(options: &PgConnectOptions) -> Result<Option<Self>, BoxDynError> {
        // sqlx shows these options only in a URL, and panics if the user or the host does not fit in one.
        let url = options.clone().username("user").socket("/socket").to_url_lossy();
        let shown: HashMap<_, _> = url.query_pairs().collect();
        let (host, port, mode) = (options.get_host(), options.get_port(), options.get_ssl_mode());
        let uses_tls = !matches!(mode, PgSslMode::Disable | PgSslMode::Allow);
        let has_files = ["sslrootcert", "sslcert", "sslkey"].iter().any(|&name| shown.contains_key(name));
        let has_cache = shown.get("statement-cache-capacity").is_some_and(|capacity| capacity != "0");
        if has_cache && !(uses_tls && has_files) {
            return Ok(None);
        }
        if let Some(folder) = options.get_socket().cloned().or_else(|| host.starts_with('/').then(|| host.into())) {
            return Ok(Some(Self::Socket(folder.join(super::socket_name(port)))));
        }

        let pem = |name: &str| match shown.get(name).map(|value| (value, value.strip_prefix("file: "))) {
            None | Some((_, Some("" | SYSTEM_ROOTS))) => Ok(None),
            Some((_, Some(file))) => {
                std::fs::read(file).map(Some).map_err(|error| format!("`{name}` cannot be read: {error}"))
            }
            Some((inline, None)) => Ok(Some(inline.as_bytes().to_vec())),
        };
        let host = host.trim_matches(['[', ']']);
        let tls = uses_tls.then(|| {
            let roots = pem("sslrootcert")?;
            Ok::<_, String>(Tls {
                host: host.to_owned(),
                is_required: !matches!(mode, PgSslMode::Prefer),
                checks_authority: roots.is_some() || matches!(mode, PgSslMode::VerifyCa | PgSslMode::VerifyFull),
                checks_host: matches!(mode, PgSslMode::VerifyFull),
                roots,
                certificate_and_key: pem("sslcert")?.zip(pem("sslkey")?),
            })
        });
        let address = shown.get("hostaddr").map_or(host, |address| address).to_owned();
        Ok(Some(Self::Tcp { address, port, tls: tls.transpose()? }))
    }
}

impl Tls {
    fn connector(&self) -> native_tls::Result<tokio_native_tls::TlsConnector> {
        let mut builder = TlsConnector::builder();
        builder.danger_accept_invalid_certs(!self.checks_authority).danger_accept_invalid_hostnames(!self.checks_host);
        if let Some(roots) = &self.roots {
            builder.disable_built_in_roots(true);
            for root in Certificate::stack_from_pem(roots)? {
                builder.add_root_certificate(root);
            }
        }
        if let Some((certificate, key)) = &self.certificate_and_key {
            builder.identity(Identity::from_pkcs8(certificate, key)?);
        }
        Ok(builder.build()?.into())
    }
}

impl Connector {
    pub(super) fn new(upstream: Upstream) -> native_tls::Result<Self> {
        let tls = match &upstream {
            Upstream::Tcp { tls: Some(tls), .. } => Some(tls.connector()?),
            _ => None,
        };
        Ok(Self { upstream, tls })
    }

    /// An error of the kind `InvalidData` says that the server is not to be trusted.
    pub(super) async fn connect(&self) -> io::Result<Box<dyn Stream>> {
        let (mut stream, tls) = match &self.upstream {
            Upstream::Socket(socket) => return Ok(Box::new(UnixStream::connect(socket).await?)),
            Upstream::Tcp { address, port, tls } => (TcpStream::connect((address.as_str(), *port)).await?, tls),
        };
        stream.set_nodelay(true)?;
        let Some((tls, connector)) = tls.as_ref().zip(self.tls.as_ref()) else { return Ok(Box::new(stream)) };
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

fn has_io_cause(error: &native_tls::Error) -> bool {
    std::error::Error::source(error).is_some_and(<dyn std::error::Error>::is::<io::Error>)
}
