//! What happens to a delivery before its answer. The steps are in `delivery.rs`.

mod body;
mod delivery;
mod keys;
mod marks;
mod receiver;
mod tenants;

#[cfg(target_arch = "wasm32")]
pub use body::SMALL_BODY_BYTES;
pub use receiver::{Endpoint, Receiver};
