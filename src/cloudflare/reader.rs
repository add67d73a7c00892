//! Reads the body of a request or a response.

use super::{
    bindings::{Message, StreamReader, property},
    tasks::wait,
};
use crate::host::{Body, Result};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

const PAGE_BYTES: u32 = 32 * 1024;

pub struct Reader {
    state: State,
    pages: Vec<Uint8Array>,
    /// Bytes at the end of the last page that are not filled.
    spare: u32,
}

/// Nothing is locked before the first read, so that the host can discard a body that we refuse.
enum State {
    Whole(Message),
    Unopened(Message),
    Open(StreamReader),
    Done,
}

impl Reader {
    /// For a body whose size is already bounded: one call costs far less than a stream.
    pub fn whole(message: Message) -> Self {
        Self { state: State::Whole(message), pages: Vec::new(), spare: 0 }
    }

    pub fn streaming(message: Message) -> Self {
        Self { state: State::Unopened(message), pages: Vec::new(), spare: 0 }
    }

    pub async fn read_all(mut self) -> Result<Vec<u8>> {
        while self.receive().await?.is_some() {}
        Ok(self.into_bytes())
    }

    /// A chunk holds on to its whole buffer, which can be 4 KiB for one byte, so it is copied.
    fn keep(&mut self, chunk: &Uint8Array) -> usize {
        let (length, mut copied) = (chunk.length(), 0);
        while copied < length {
            if self.spare == 0 {
                self.spare = PAGE_BYTES;
                self.pages.push(Uint8Array::new_with_length(PAGE_BYTES));
            }
            let taken = self.spare.min(length - copied);
            if let Some(page) = self.pages.last() {
                page.set(&chunk.subarray(copied, copied + taken), PAGE_BYTES - self.spare);
            }
            (self.spare, copied) = (self.spare - taken, copied + taken);
        }
        length as usize
    }
}

impl Body for Reader {
    async fn receive(&mut self) -> Result<Option<usize>> {
        if let State::Unopened(message) = &self.state {
            self.state = match message.body() {
                Some(body) => State::Open(body.get_reader()?),
                None => State::Done,
            };
        }
        let chunk = match &self.state {
            State::Open(reader) => {
                let chunk = property(&wait(reader.read()).await?, "value").dyn_into().ok();
                return Ok(chunk.map(|chunk| self.keep(&chunk)));
            }
            State::Whole(message) => {
                let reading = message.bytes()?;
                self.state = State::Done;
                wait(reading).await?
            }
            State::Unopened(_) | State::Done => return Ok(None),
        };
        Ok(chunk.dyn_into().ok().map(|chunk| self.pages.push_mut(chunk).length() as usize))
    }

    fn into_bytes(self) -> Vec<u8> {
        let mut bytes = vec![0; self.pages.iter().map(|page| page.length() as usize).sum()];
        let end = self.pages.iter().fold(0, |start, page| {
            let end = start + page.length() as usize;
            page.copy_to(&mut bytes[start..end]);
            end
        });
        bytes.truncate(end - self.spare as usize);
        bytes
    }
}
