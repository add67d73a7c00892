//! Reads the body of a request or a response.

use super::{bindings::Message, shell::Pages, tasks::wait};
use crate::host::{Body, Result};
use js_sys::Uint8Array;

/// Nothing is locked before the first read, so that the host can discard a body that we refuse.
pub enum Reader {
    /// For a body whose size is already bounded: one call costs far less than a stream.
    Whole(Message),
    Streaming(Message),
    Read(Uint8Array),
    /// With the bytes so far.
    Reading(Pages, usize),
}

impl Body for Reader {
    async fn receive(&mut self) -> Result<Option<usize>> {
        if let Self::Streaming(message) = self {
            *self = Self::Reading(Pages::new(message)?, 0);
        }
        match self {
            Self::Whole(message) => {
                let bytes = Uint8Array::new(&wait(message.array_buffer()?).await?);
                let size = bytes.length() as usize;
                *self = Self::Read(bytes);
                Ok(Some(size))
            }
            Self::Reading(pages, bytes) => {
                let size = wait(pages.receive()).await?.as_f64().map(|size| size as usize);
                *bytes += size.unwrap_or(0);
                Ok(size)
            }
            Self::Streaming(_) | Self::Read(_) => Ok(None),
        }
    }

    fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Read(bytes) => bytes.to_vec(),
            Self::Reading(pages, size) => {
                let mut bytes = vec![0; size];
                pages.copy_to(&mut bytes);
                bytes
            }
            Self::Whole(_) | Self::Streaming(_) => Vec::new(),
        }
    }
}
