//! Receives Stripe's webhooks: `STRIPE_WEBHOOK_SECRET=whsec_... cargo run --example axum`

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode},
    response::{AppendHeaders, IntoResponse, Response},
    routing::any,
};
use hooksill_core::{Delivery, Options, Reception, Sender, Verifier};
use std::{env, error::Error, sync::Arc, time::UNIX_EPOCH};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let secret = env::var("STRIPE_WEBHOOK_SECRET").ok();
    let stripe = Verifier::new(Sender::named("stripe")?, &[secret.as_deref()], Options::default())?;
    let app = Router::new().route("/hooks/stripe", any(receive)).with_state(Arc::new(stripe));
    Ok(axum::serve(tokio::net::TcpListener::bind("127.0.0.1:3000").await?, app).await?)
}

async fn receive(
    State(verifier): State<Arc<Verifier>>,
    method: Method,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let pairs = headers.iter().filter_map(|(name, it)| Some((name.as_str(), it.to_str().ok()?)));
    let headers: Vec<_> = pairs.collect();
    let delivery = Delivery { method: method.as_str(), url: None, headers: &headers, body: &body };
    let now = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64);

    let reply = match verifier.receive(&(), &delivery, now) {
        Ok(Reception::Event(event)) => {
            // Store it here, before answering: a 2xx ends the sender's retries.
            println!("{:?} {:?}", event.id(), event.kind());
            verifier.sender().success.clone()
        }
        Ok(Reception::Handshake(reply)) => reply,
        Ok(_) => return StatusCode::METHOD_NOT_ALLOWED.into_response(),
        Err(error) => return (StatusCode::UNAUTHORIZED, error.code()).into_response(),
    };
    let status = StatusCode::from_u16(reply.status).unwrap_or_default();
    (status, AppendHeaders(reply.headers), reply.body).into_response()
}
