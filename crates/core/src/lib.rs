//! Verifies and signs webhooks. A [`Sender`] is data, and one engine runs them all.
//!
//! There is no I/O and no clock here: bytes, headers, secrets and the time go in, and a verdict
//! comes out.

mod delivery;
mod error;
#[cfg(feature = "explain")]
pub mod explain;
pub mod fields;
pub mod forward;
pub mod json;
pub mod limits;
mod scheme;
mod sender;
mod sign;
pub mod timestamp;
pub mod url;
mod verify;

pub use delivery::Delivery;
pub use error::Error;
pub use scheme::{algorithm::same_secret, key_formats::ed25519_from_der};
#[cfg(feature = "samples")]
pub use sender::summary::Summary;
pub use sender::{Sender, reply::Reply};
pub use sign::{Draft, Signed, public_key, sign, signed_digest};
pub use verify::{
    hasher::{Hasher, at_once},
    reception::Reception,
    verified::{Verified, event_key},
    verifier::{Options, Verifier},
};
