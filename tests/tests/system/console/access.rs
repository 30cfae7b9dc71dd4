//! Who may see and do what.

use amends::Status;
use demo::Example;
use providers::{Fault, Operation, Provider, SOLD_OUT};
use reqwest::{Method, header, redirect::Policy};
use serde_json::json;

use super::failing;
use crate::{
    Result,
    support::{Browser, Console, Rig, Scene, assert_has, failed, http, succeeded},
};

#[tokio::test]
async fn a_viewer_sees_no_payload_and_is_refused_every_action() -> Result {
    let rig = Rig::new().await?;
    let (_running, console) = (rig.service("jobs")?, Console::start(&rig).await?);
    rig.publish([failing("4242")]).await?;
    let ([case], token) = (console.cases().await?, Console::token("auditor"));
    let (path, page) = (format!("/cases/{}", case.id), Browser::signed_in(&console.url, &token).await?);
    for (path, words) in [
        ("/cases", "1 case"),
        ("/cases?q=declined", "0 cases"),
        ("/audit", "needs the role operator"),
        (&path, "A viewer takes no action"),
    ] {
        page.open(path).await?;
        page.sees(words).await?;
        assert!(!page.script("return document.body.innerHTML").await?.to_string().contains("card 4242"));
    }
    assert!(page.offers().await?.is_empty());
    page.inspect("case-viewer").await?;
    for (path, fields) in [
        (&*path, "action=retry"),
        (&path, "action=discard&reason=why"),
        (&path, "action=edit&reason=why&payload=1"),
        (&path, "action=triage&note=hello"),
        ("/bulks", "action=retry"),
        ("/flows", "action=announce"),
        ("/flows", "action=pause&flow=trip&step=hotel"),
    ] {
        assert_eq!(page.forge(path, fields).await?.0, 403, "{path} {fields}");
    }
    assert_eq!(page.script(&format!("return fetch('{path}/payload').then(answer => answer.status)")).await?, 403);

    let amends = |arguments: String| Console::cli_at(&console.url, &token, &arguments);
    for arguments in
        ["cases list --json".to_owned(), "cases export".to_owned(), format!("cases show {} --json", case.id)]
    {
        let text = succeeded(amends(arguments)?)?;
        assert!(
            text.contains("hidden from viewers") && !text.contains("card 4242") && !text.contains(r#""4242""#),
            "{text}"
        );
    }
    for arguments in
        ["cases show ID --payload", "cases show ID --record", "cases retry ID --yes", "bulk retry --yes", "audit"]
    {
        assert_has(&failed(amends(arguments.replace("ID", &case.id.to_string()))?)?, "needs the role operator");
    }
    assert_has(&succeeded(console.cli("audit auditor")?)?, "discard (refused)");
    assert!(console.cases::<1>().await?[0].request.is_none());
    Ok(())
}

#[tokio::test]
async fn a_viewer_follows_a_saga_without_its_providers_replies_and_cannot_stop_it() -> Result {
    let scene = Scene::of(Example::Trips, &[]).await?;
    scene.fault(Provider::Hotel, Operation::Cancel, Fault::Forbid).await?;
    let id = scene.book("/trips", SOLD_OUT).await?;
    let case = scene.case_of(&id).await?;
    scene.at_rest(&id, Status::InterventionRequired).await?;
    for arguments in [format!("sagas show {id} --json"), format!("cases show {} --json", case.id)] {
        let (whole, hidden) = (scene.amends(&arguments)?, scene.amends_as("auditor", &arguments)?);
        assert!(whole.contains(&case.error) && hidden.contains("HT-7002"), "{whole}");
        assert!(!hidden.contains(&case.error) && !hidden.contains("$40"), "{hidden}");
    }
    for (name, method, path) in
        [("auditor", Method::POST, "/cancel"), ("auditor", Method::DELETE, ""), ("sales", Method::DELETE, "")]
    {
        let request = http()?.request(method, format!("{}/api/v1/sagas/{id}{path}", scene.url("console")));
        assert_eq!(request.bearer_auth(scene.token(name)).send().await?.status(), 403);
    }
    Ok(())
}

#[tokio::test]
async fn a_form_counts_only_from_its_own_session_and_a_session_ends_with_its_sign_out() -> Result {
    let rig = Rig::new().await?;
    let (console, http) =
        (Console::start(&rig).await?, reqwest::Client::builder().no_proxy().redirect(Policy::none()).build()?);
    let url = |path: &str| format!("{}{path}", console.url);
    let sign_in = async |next: &str| {
        let answer =
            http.post(url("/login")).query(&[("next", next)]).body(format!("token={}", Console::TOKEN)).send().await?;
        let cookie = answer.headers()[header::SET_COOKIE].to_str()?;
        assert!(
            cookie.contains("HttpOnly") && cookie.contains("SameSite") && answer.headers()[header::LOCATION] == "/"
        );
        let cookie = cookie.split(';').next().unwrap().to_owned();
        let page = http.get(url("/")).header(header::COOKIE, &cookie).send().await?;
        assert_has(page.headers()[header::CONTENT_SECURITY_POLICY].to_str()?, "default-src 'none'");
        let page = page.text().await?;
        anyhow::Ok((cookie, page.split(r#"name="form_token" value=""#).nth(1).unwrap()[..64].to_owned()))
    };
    let ((cookie, own), (_, anothers)) = (sign_in("//example.com").await?, sign_in("/\\example.com").await?);
    let post = |path: &str, token: &str| {
        http.post(url(path)).header(header::COOKIE, &cookie).body(format!("action=announce&form_token={token}"))
    };

    for forged in
        [post("/flows", ""), post("/flows", &anothers), post("/flows", &own).header("sec-fetch-site", "cross-site")]
    {
        assert_eq!(forged.send().await?.status(), 403);
    }
    assert_eq!(post("/api/v1/announce", &own).send().await?.status(), 401);
    assert_eq!(post("/flows", &"0".repeat(1024 * 1024)).send().await?.status(), 413);
    assert!(!succeeded(console.cli("audit admin")?)?.contains("announce"));
    assert_has(post("/flows", &own).send().await?.headers()[header::LOCATION].to_str()?, "/flows?request=");
    post("/logout", &own).send().await?;
    assert_eq!(post("/flows", &own).send().await?.headers()[header::LOCATION], "/login");
    assert!(!console.process.log().contains(Console::TOKEN));
    Ok(())
}

#[tokio::test]
async fn a_proxys_word_is_taken_only_from_its_own_address_and_a_made_token_signs_in() -> Result {
    let rig = Rig::new().await?;
    let made = rig.json("amends token night --role operator --json")?;
    for (trusted, is_taken) in [("127.0.0.1/32", true), ("10.0.3.7/32", false)] {
        let file = format!("[proxy]\nheader = 'x-user'\ntrusted = ['{trusted}']\n{}", made["entry"].as_str().unwrap());
        let console = Console::start_with(&rig, "", &file).await?;
        for (name, is_listed) in [("Night", true), ("stranger", false), ("admin", false)] {
            let page =
                http()?.get(format!("{}/audit", console.url)).header("x-user", name).send().await?.text().await?;
            assert_eq!(page.contains("Audit log"), is_taken && is_listed, "{name}: {page}");
        }
        let me = || anyhow::Ok(http()?.get(format!("{}/api/v1/me", console.url)).header("x-user", "sales"));
        assert_eq!(me()?.send().await?.status(), 401);
        let me: serde_json::Value = me()?.bearer_auth(made["token"].as_str().unwrap()).send().await?.json().await?;
        assert_eq!(me, json!({ "name": "night", "role": "operator" }));
    }
    Ok(())
}
