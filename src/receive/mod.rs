//! What happens to a delivery before its answer. The steps are in `delivery.rs`.

mod body;
mod delivery;
mod keys;
mod marks;
mod receiver;
mod tenants;

pub use receiver::{Endpoint, Receiver};
