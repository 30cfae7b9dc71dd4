//! Headless Chromium, as one person.

use std::process::Command;

use amends_test::{Process, eventually, free_address};
use anyhow::{Context, ensure};
use fantoccini::{Client, ClientBuilder, Locator, key::Key};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{from_dev, http, project_path};
use crate::Result;

/// What no page may have: a control with no name, a state with no words, or more width than its window.
const FAULTS: &str = "
    const nameless = [...document.querySelectorAll('input:not([type=hidden]), select, textarea')].filter(one => !one.labels.length && !one.ariaLabel);
    const wordless = [...document.querySelectorAll('a, button, summary, .badge, .notice')].filter(one => !/\\w/.test(one.textContent));
    const wide = document.documentElement.scrollWidth > document.documentElement.clientWidth ? ['it scrolls sideways'] : [];
    return [...nameless, ...wordless].map(one => one.outerHTML).concat(wide);";

pub(crate) struct Browser {
    client: Client,
    console: String,
    devtools: String,
    // Chromium ends with the pipe from its driver.
    _driver: Process,
    _folder: TempDir,
}

impl Browser {
    /// Signs in to `console` by a link.
    pub(crate) async fn signed_in(console: &str, token: &str) -> Result<Self> {
        let browser = Self::at(console).await?;
        browser.sign_in(token).await.map(|()| browser)
    }

    pub(crate) async fn at(console: &str) -> Result<Self> {
        let (address, folder) = (free_address(), tempfile::tempdir()?);
        let mut command = Command::new("chromedriver");
        command.arg(format!("--port={}", address.port())).env("TMPDIR", folder.path());
        let driver = Process::start(command, &folder.path().join("driver.log"))?;
        let options = json!({
            "binary": from_dev("CHROMIUM")?,
            "args": [
                "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--remote-debugging-pipe",
                "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1280,900",
            ],
        });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities([("goog:chromeOptions".to_owned(), options)].into_iter().collect());
        let client = eventually("Chromium", async || Ok(builder.connect(&format!("http://{address}")).await?)).await?;
        let devtools = format!(
            "http://{address}/session/{}/goog/cdp/execute",
            client.session_id().await?.context("it has no session")?
        );
        Ok(Self { client, console: console.to_owned(), devtools, _driver: driver, _folder: folder })
    }

    pub(crate) async fn sign_in(&self, token: &str) -> Result {
        self.open("/icon.svg").await?;
        self.open(&format!("/login#token={token}")).await?;
        self.sees("Sign out").await.map(drop)
    }

    pub(crate) async fn open(&self, path: &str) -> Result {
        Ok(self.client.goto(&format!("{}{path}", self.console)).await?)
    }

    /// Waits until the page shows `words`, with no reload, and returns all its text.
    pub(crate) async fn sees(&self, words: &str) -> Result<String> {
        eventually(&format!("the page to show `{words}`"), async || {
            let text = self
                .script("return document.body.innerText")
                .await?
                .as_str()
                .unwrap_or_default()
                .replace(['\n', '\t'], " ");
            ensure!(text.contains(words), "it shows: {text}");
            Ok(text)
        })
        .await
    }

    /// The names of the actions on offer.
    pub(crate) async fn offers(&self) -> Result<Vec<String>> {
        Ok(serde_json::from_value(
            self.script("return [...document.querySelectorAll('details.offer')].map(one => one.id)").await?,
        )?)
    }

    pub(crate) async fn click(&self, selector: &str) -> Result {
        self.click_on(Locator::Css(selector)).await
    }

    pub(crate) async fn follow(&self, link: &str) -> Result {
        self.click_on(Locator::LinkText(link)).await
    }

    /// Replaces what a field holds.
    pub(crate) async fn fill(&self, selector: &str, text: &str) -> Result {
        eventually(selector, async || {
            let field = self.client.find(Locator::Css(selector)).await?;
            field.clear().await?;
            Ok(field.send_keys(text).await?)
        })
        .await
    }

    /// Opens an offer, fills in its fields, and sends it.
    pub(crate) async fn take(&self, offer: &str, fields: &[(&str, &str)]) -> Result {
        self.click(&format!("#{offer} summary")).await?;
        for (name, text) in fields {
            match *name {
                "happened" | "option" => self.click(&format!("#{offer} [name={name}][value={text}]")).await?,
                _ => self.fill(&format!("#{offer} [name={name}]"), text).await?,
            }
        }
        self.click(&format!("#{offer} button")).await
    }

    /// Presses Tab until the focus is on `selector`, and then Enter.
    pub(crate) async fn by_keyboard(&self, selector: &str) -> Result {
        eventually(&format!("Tab to reach {selector}"), async || {
            self.client.active_element().await?.send_keys(&Key::Tab).await?;
            ensure!(
                self.script(&format!("return document.activeElement.matches({selector:?})")).await? == true,
                "it is elsewhere"
            );
            Ok(self.client.active_element().await?.send_keys(&Key::Enter).await?)
        })
        .await
    }

    /// Sends a form that the page does not offer, with this person's own form token.
    pub(crate) async fn forge(&self, path: &str, fields: &str) -> Result<(u16, String)> {
        let post = format!(
            "const body = new URLSearchParams({fields:?});
             body.append('form_token', document.querySelector('[name=form_token]').value);
             return fetch({path:?}, {{ method: 'POST', body }}).then(async answer => [answer.status, await answer.text()])"
        );
        Ok(serde_json::from_value(self.script(&post).await?)?)
    }

    pub(crate) async fn script(&self, script: &str) -> Result<Value> {
        Ok(self.client.execute(script, Vec::new()).await?)
    }

    /// Checks the page in light, in dark and on a phone. With `SCREENSHOTS` set, it saves each in `target/screenshots`.
    pub(crate) async fn inspect(&self, name: &str) -> Result {
        for (look, width, scheme) in [("phone", 375, "light"), ("dark", 1280, "dark"), ("light", 1280, "light")] {
            let resize = async |height: &Value| {
                let window = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
                self.emulate("setDeviceMetricsOverride", window).await
            };
            self.emulate(
                "setEmulatedMedia",
                json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
            )
            .await?;
            resize(&json!(600)).await?;
            resize(&self.script("return document.documentElement.scrollHeight").await?).await?;
            if std::env::var_os("SCREENSHOTS").is_some() {
                let folder = project_path("target/screenshots");
                std::fs::create_dir_all(&folder)?;
                std::fs::write(format!("{folder}/{name}-{look}.png"), self.client.screenshot().await?)?;
            }
            assert_eq!(self.script(FAULTS).await?, json!([]), "{name}, {look}");
        }
        self.emulate("clearDeviceMetricsOverride", json!({})).await
    }

    async fn click_on(&self, target: Locator<'_>) -> Result {
        // A live region can be replaced between the search and the click.
        eventually(&format!("{target:?}"), async || Ok(self.client.find(target).await?.click().await?)).await
    }

    async fn emulate(&self, what: &str, params: Value) -> Result {
        let command = json!({ "cmd": format!("Emulation.{what}"), "params": params });
        http()?.post(&self.devtools).json(&command).send().await?.error_for_status()?;
        Ok(())
    }
}
