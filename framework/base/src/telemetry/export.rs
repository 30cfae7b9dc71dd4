//! The exporter of traces, set up from the `OTEL_` variables as OpenTelemetry's specification defines them.
//!
//! The SDK reads many of them itself. Those that are read here it ignores, or takes in lower case only,
//! or does not take as unset when they are empty.

use std::{collections::HashMap, time::Duration};

use opentelemetry::KeyValue;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    trace::{Sampler, SdkTracerProvider},
};
use reqwest::{Certificate, Identity, blocking::Client};

use crate::{SettingError, settings::http_url};

/// A variable's name, and its value.
type Variable = (String, String);

/// Reads the variables, and collects warnings of values that have no effect.
pub(super) struct Environment<'a> {
    /// Gives `None` for a variable that is empty.
    lookup: &'a (dyn Fn(&str) -> Option<String> + Sync),
    pub(super) warnings: Vec<String>,
}

impl<'a> Environment<'a> {
    pub(super) fn new(lookup: &'a (dyn Fn(&str) -> Option<String> + Sync)) -> Self {
        Self { lookup, warnings: Vec::new() }
    }

    /// The provider, unless no traces are to be exported. `program` is the default `service.name`.
    pub(super) fn provider(&mut self, program: &str) -> Result<Option<SdkTracerProvider>, SettingError> {
        let Some(endpoint) = self.endpoint()? else { return Ok(None) };
        if let Some((name, "gzip" | "zstd")) = self.choice(self.otlp("COMPRESSION"), &["none", "gzip", "zstd"]) {
            self.warnings.push(format!("{name} is ignored: traces are sent uncompressed"));
        }
        // A blocking client cannot be built on a thread of tokio's.
        let client = std::thread::scope(|scope| scope.spawn(|| self.client()).join().expect("it does not panic"))?;
        // The exporter decodes the values once more.
        let headers = pairs(self.otlp("HEADERS")).into_iter().map(|(name, value)| (name, value.replace('%', "%25")));
        let exporter = SpanExporter::builder().with_http().with_protocol(Protocol::HttpBinary).with_endpoint(endpoint);
        let exporter = exporter.with_http_client(client).with_timeout(self.timeout()).with_headers(headers.collect());
        // Its own error may quote a header, which may be a secret.
        let exporter = exporter.build().map_err(|_| SettingError::new("OTEL_EXPORTER_OTLP_*", "make no exporter"))?;
        let provider = SdkTracerProvider::builder().with_resource(self.resource(program)).with_sampler(self.sampler());
        Ok(Some(provider.with_batch_exporter(exporter).build()))
    }

    /// Where to post spans. With neither an endpoint nor an exporter named, nowhere.
    fn endpoint(&mut self) -> Result<Option<String>, SettingError> {
        if let Some((_, "true")) = self.choice(self.get("OTEL_SDK_DISABLED"), &["true", "false"]) {
            return Ok(None);
        }
        let (exporters, endpoint) = (self.exporters(), self.otlp("ENDPOINT"));
        if !exporters.contains(&"otlp") && (!exporters.is_empty() || endpoint.is_none()) {
            return Ok(None);
        }
        if let Some((name, protocol @ ("grpc" | "http/json"))) =
            self.choice(self.otlp("PROTOCOL"), &["http/protobuf", "http/json", "grpc"])
        {
            self.warnings.push(format!(
                "no traces are exported: {name} is `{protocol}`, and only `http/protobuf` is built in. \
                 A collector usually takes that on port 4318"
            ));
            return Ok(None);
        }
        match endpoint {
            None => Ok(Some("http://localhost:4318/v1/traces".to_owned())),
            Some((name, url)) if http_url(&url).is_none() => {
                Err(SettingError::new(name, "is not a URL such as http://collector:4318"))
            }
            Some((name, url)) if name.contains("TRACES") => Ok(Some(url)),
            Some((_, base)) => Ok(Some(format!("{}/v1/traces", base.trim_end_matches('/')))),
        }
    }

    /// The known values in the list `OTEL_TRACES_EXPORTER`.
    fn exporters(&mut self) -> Vec<&'static str> {
        const KNOWN: [&str; 7] = ["otlp", "none", "console", "logging", "otlp/stdout", "zipkin", "jaeger"];
        let (name, list) = self.get("OTEL_TRACES_EXPORTER").unwrap_or_default();
        let values = list.split(',').map(str::trim).filter(|value| !value.is_empty());
        let known = values.filter_map(|value| Some(self.choice(Some((name.clone(), value.to_owned())), &KNOWN)?.1));
        let known: Vec<_> = known.collect();
        for exporter in known.iter().filter(|exporter| !["otlp", "none"].contains(exporter)) {
            self.warnings.push(format!("{name} names `{exporter}`, which gets no traces: only `otlp` is built in"));
        }
        known
    }

    fn sampler(&mut self) -> Sampler {
        const KNOWN: [&str; 6] = [
            "always_on",
            "always_off",
            "traceidratio",
            "parentbased_always_on",
            "parentbased_always_off",
            "parentbased_traceidratio",
        ];
        let name = self.choice(self.get("OTEL_TRACES_SAMPLER"), &KNOWN).map_or("parentbased_always_on", |one| one.1);
        let root = match name.trim_start_matches("parentbased_") {
            "always_on" => Sampler::AlwaysOn,
            "always_off" => Sampler::AlwaysOff,
            _ => Sampler::TraceIdRatioBased(self.ratio()),
        };
        if name.starts_with("parentbased_") { Sampler::ParentBased(Box::new(root)) } else { root }
    }

    fn ratio(&mut self) -> f64 {
        let Some((name, ratio)) = self.get("OTEL_TRACES_SAMPLER_ARG") else { return 1.0 };
        ratio.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio)).unwrap_or_else(|| {
            self.warnings.push(format!("{name} is ignored: it must be a number from 0 to 1"));
            1.0
        })
    }

    fn resource(&self, program: &str) -> Resource {
        let mut attributes = pairs(self.get("OTEL_RESOURCE_ATTRIBUTES"));
        attributes.extend(self.get("OTEL_SERVICE_NAME").map(|(_, name)| ("service.name".to_owned(), name)));
        let attributes = attributes.into_iter().map(|(name, value)| KeyValue::new(name, value));
        Resource::builder().with_service_name(program.to_owned()).with_attributes(attributes).build()
    }

    fn timeout(&self) -> Duration {
        match self.otlp("TIMEOUT").and_then(|(_, millis)| millis.parse::<u32>().ok()) {
            None => Duration::from_secs(10),
            Some(0) => Duration::from_millis(u32::MAX.into()),
            Some(millis) => Duration::from_millis(millis.into()),
        }
    }

    fn client(&self) -> Result<Client, SettingError> {
        let read = |option| {
            let Some((name, path)) = self.otlp(option) else { return Ok(None) };
            let pem = std::fs::read(&path);
            let unreadable = |error| SettingError::new(&*name, format!("names {path}, which cannot be read: {error}"));
            pem.map_err(unreadable).map(|pem| Some((name, pem)))
        };
        let mut client = Client::builder().timeout(self.timeout());
        if let Some((name, pem)) = read("CERTIFICATE")? {
            let roots = Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
            client = client.tls_certs_only(roots.ok_or_else(|| SettingError::new(name, "names no PEM certificate"))?);
        }
        match (read("CLIENT_CERTIFICATE")?, read("CLIENT_KEY")?) {
            (Some((_, certificate)), Some((name, key))) => {
                let wrong = |_| SettingError::new(name, "must name the client certificate's key, as PKCS #8 in PEM");
                client = client.identity(Identity::from_pkcs8_pem(&certificate, &key).map_err(wrong)?);
            }
            (Some((name, _)), None) | (None, Some((name, _))) => {
                return Err(SettingError::new(name, "is set alone: give both a client certificate and its key"));
            }
            (None, None) => {}
        }
        client.build().map_err(|error| SettingError::new("OTEL_EXPORTER_OTLP_*", format!("make no client: {error}")))
    }

    fn get(&self, name: &str) -> Option<Variable> {
        (self.lookup)(name).map(|value| (name.to_owned(), value.trim().to_owned()))
    }

    /// An option of the OTLP exporter: the one for traces, or else the one for all signals.
    fn otlp(&self, option: &str) -> Option<Variable> {
        ["TRACES_", ""].into_iter().find_map(|signal| self.get(&format!("OTEL_EXPORTER_OTLP_{signal}{option}")))
    }

    /// The variable's name, and which of `known` it is in any letter case. Any other value is ignored with a warning.
    fn choice(&mut self, variable: Option<Variable>, known: &[&'static str]) -> Option<(String, &'static str)> {
        let (name, value) = variable?;
        let found = known.iter().find(|known| known.eq_ignore_ascii_case(&value));
        if found.is_none() {
            self.warnings.push(format!("`{value}` in {name} is ignored: it is none of {}", known.join(", ")));
        }
        Some((name, found?))
    }
}

/// Reads `NAME=VALUE,NAME=VALUE`, with percent-encoding.
fn pairs(variable: Option<Variable>) -> HashMap<String, String> {
    let as_a_form = variable.unwrap_or_default().1.replace('&', "%26").replace('+', "%2B").replace(',', "&");
    url::form_urlencoded::parse(as_a_form.as_bytes())
        .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
        .filter(|(name, value)| !name.is_empty() && !value.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `read` makes of variables that are given without `OTEL_`, and how many warnings it gives.
    fn with<T>(variables: &str, read: impl FnOnce(&mut Environment<'_>) -> T) -> (T, usize) {
        let lookup = |name: &str| {
            let mut variables = variables.split(' ').filter_map(|variable| variable.split_once('='));
            variables.find(|(short, _)| format!("OTEL_{short}") == name).map(|(_, value)| value.to_owned())
        };
        let mut environment = Environment::new(&lookup);
        (read(&mut environment), environment.warnings.len())
    }

    #[test]
    fn traces_are_exported_only_by_otlp_over_http_and_only_if_asked_for() {
        let base = Some("http://c/v1/traces");
        for (variables, endpoint, warnings) in [
            ("", base, 0),
            ("EXPORTER_OTLP_TRACES_ENDPOINT=http://t/own", Some("http://t/own"), 0),
            ("SDK_DISABLED=True", None, 0),
            ("SDK_DISABLED=1", base, 1),
            ("TRACES_EXPORTER=NONE", None, 0),
            ("TRACES_EXPORTER=zipkin", None, 1),
            ("TRACES_EXPORTER=console,OTLP", base, 1),
            ("TRACES_EXPORTER=oltp", base, 1),
            ("EXPORTER_OTLP_PROTOCOL=gRPC", None, 1),
            ("EXPORTER_OTLP_TRACES_PROTOCOL=http/json", None, 1),
            ("EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_TRACES_PROTOCOL=HTTP/protobuf", base, 0),
        ] {
            let found = with(&format!("EXPORTER_OTLP_ENDPOINT=http://c/ {variables}"), |it| it.endpoint().unwrap());
            assert_eq!((found.0.as_deref(), found.1), (endpoint, warnings), "{variables}");
        }
        assert_eq!(with("EXPORTER_OTLP_PROTOCOL=grpc", |it| it.endpoint().unwrap()), (None, 0));
        assert!(with("TRACES_EXPORTER=otlp", |it| it.endpoint().unwrap()).0.is_some_and(|url| url.contains(":4318")));
    }

    #[test]
    fn a_sampler_is_named_in_any_case_and_a_wrong_one_leaves_the_default() {
        for (variables, sampler, warnings) in [
            ("TRACES_SAMPLER=ALWAYS_OFF", "AlwaysOff", 0),
            (
                "TRACES_SAMPLER=ParentBased_TraceIdRatio TRACES_SAMPLER_ARG=0.25",
                "ParentBased(TraceIdRatioBased(0.25))",
                0,
            ),
            ("TRACES_SAMPLER=traceidratio TRACES_SAMPLER_ARG=-1", "TraceIdRatioBased(1.0)", 1),
            ("TRACES_SAMPLER=xray", "ParentBased(AlwaysOn)", 1),
        ] {
            assert_eq!(with(variables, |it| format!("{:?}", it.sampler())), (sampler.to_owned(), warnings));
        }
    }

    #[test]
    fn a_list_of_pairs_is_decoded_once() {
        let found = pairs(Some((String::new(), "a=x+y&z==, b = %2C%2520,c".to_owned())));
        assert_eq!(found, [("a", "x+y&z=="), ("b", ",%20")].map(|(name, value)| (name.into(), value.into())).into());
    }
}
