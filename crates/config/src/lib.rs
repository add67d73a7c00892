//! The Worker's configuration. Each source is read on its own, so a mistake in one leaves the
//! others working.

mod check;
mod destination;
mod env;
mod error;
mod feed;
mod ready;
pub mod secrets;
mod source;
mod sources;
mod url;
mod versions;

pub use check::check;
pub use destination::{Destination, Forward, Order};
pub use env::Env;
pub use error::SetupError;
pub use feed::Feed;
pub use ready::Ready;
pub use source::{Dedupe, MAX_BODY_BYTES, NAME_FORM, Source, is_name, sender_setting};
pub use sources::Sources;
pub use url::is_loopback;
pub use versions::Versions;
