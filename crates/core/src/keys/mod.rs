//! Keys that a sender publishes at a URL. The core says what to fetch, and its caller fetches.

#[cfg(feature = "fetch-keys")]
pub mod by_hand;
#[cfg(feature = "fetch-keys")]
pub mod keyring;
pub mod pattern;
#[cfg(feature = "fetch-keys")]
mod reply;
#[cfg(feature = "fetch-keys")]
pub mod source;
