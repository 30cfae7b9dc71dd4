//! Tours: lists, conditions, and another way forward.

use amends::{Happening, Status};
use amends_core::StepState::{Compensated, Done, Failed, NotWanted, Omitted, Skipped, Waiting};
use providers::{
    Operation::{Cancel, Order},
    Provider::{Airline, Bank, CarHire, Hotel},
    SOLD_OUT,
};
use reqwest::Method;
use serde_json::json;

use super::trips;
use crate::{
    Result,
    support::{Scene, assert_has, entry, states},
};

async fn tour(scene: &Scene, flights: &[&str], hotel: &str, car: Option<&str>) -> Result<String> {
    scene
        .begin(Method::POST, "/tours", &json!({ "customer": "C-17", "flights": flights, "hotel": hotel, "car": car }))
        .await
}

#[tokio::test]
async fn the_flight_is_kept_while_the_customer_chooses_and_only_a_yes_goes_forward() -> Result {
    let mut scene = trips(&[]).await?;
    let choose = async |scene: &Scene, id: &str, yes| {
        anyhow::Ok(scene.front(Method::POST, &format!("/trips/{id}/other-hotel"), &json!({ "yes": yes })).await?.0)
    };
    let (yes, no) =
        (tour(&scene, &["LX-1"], SOLD_OUT, Some("van")).await?, tour(&scene, &["LX-2"], SOLD_OUT, None).await?);
    for id in [&yes, &no] {
        let saga = scene.reaches(id, "offer", Waiting).await?;
        assert_eq!(states(&saga)[..3], [Done, Omitted, Waiting]);
        assert_has(&saga.awaited[0].to_string(), "waits for the customer, until");
    }
    scene.holds_no_worker("bookings").await?;
    scene.redeploy("bookings", &[("ANSWER_TIME", "1s")]).await?;
    assert!(scene.keys(Airline, Cancel).await?.is_empty());

    assert_eq!(choose(&scene, &yes, true).await?, 202);
    scene.at_rest(&yes, Status::Completed).await?;
    let charge = scene.books().await?.effects.pop().unwrap();
    assert_eq!((charge.call.provider, charge.cents), (Bank, 42_000 + 36_000 + 9_000));

    assert_eq!(choose(&scene, &no, false).await?, 202);
    scene.at_rest(&no, Status::Compensated).await?;
    let silent = tour(&scene, &["LX-3"], SOLD_OUT, None).await?;
    let saga = scene.at_rest(&silent, Status::Compensated).await?;
    assert_eq!(
        entry(&saga, "offer", Happening::Rejection).reason.as_deref(),
        Some("no answer came from the customer in time")
    );
    assert_eq!(choose(&scene, &silent, true).await?, 409);
    assert_eq!([scene.count(Airline, Cancel).await?, scene.count(Hotel, Order).await?], [2, 1]);
    Ok(())
}

#[tokio::test]
async fn each_flight_has_its_own_key_and_receipt_and_a_car_that_is_not_wanted_never_runs() -> Result {
    let mut scene = trips(&[]).await?;
    scene.process("cars").kill();
    let id = tour(&scene, &["LX-1", "LX-2"], "harbour", None).await?;
    assert_eq!(
        states(&scene.at_rest(&id, Status::Completed).await?),
        [Done, Done, Done, NotWanted, NotWanted, NotWanted, Done]
    );

    let id = tour(&scene, &["LX-1", "LX-2", SOLD_OUT], "harbour", None).await?;
    let saga = scene.at_rest(&id, Status::Compensated).await?;
    assert_eq!(states(&saga), [Compensated, Compensated, Failed, Skipped, NotWanted, NotWanted, NotWanted, Skipped]);
    let books = scene.books().await?;
    for (item, flight) in ["LX-1", "LX-2"].into_iter().enumerate() {
        let key = format!("tour:{id}:flight.{}:v1", item + 1);
        let under = |key: &str| books.effects.iter().filter(|effect| effect.call.key == key).collect::<Vec<_>>();
        let ([booking], [cancellation]) = (&under(&key)[..], &under(&format!("{key}:undo"))[..]) else {
            panic!("{books:?}")
        };
        assert_eq!((&*booking.subject, &cancellation.subject), (flight, &booking.reference));
    }
    assert!(scene.keys(CarHire, Order).await?.is_empty());

    let too_many = json!({ "customer": "C-17", "flights": vec!["LX-1"; 70], "hotel": "harbour" });
    let (status, answer) = scene.front(Method::POST, "/tours", &too_many).await?;
    assert!(status == 422 && answer.to_string().contains("the limit is 64"), "{answer}");
    Ok(())
}
