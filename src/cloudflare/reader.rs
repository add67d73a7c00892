//! Reads the body of a request or a response.

use super::bindings::{Message, property};
use crate::host::{Body, Result};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use worker::web_sys::ReadableStreamDefaultReader;

pub struct Reader {
    state: State,
    chunks: Vec<Uint8Array>,
}

/// Nothing is locked before the first read, so that the host can discard a body that we refuse.
enum State {
    Whole(Message),
    Unopened(Message),
    Open(ReadableStreamDefaultReader),
    Done,
}

impl Reader {
    /// For a body whose size is already bounded: one call costs far less than a stream.
    pub fn whole(message: JsValue) -> Self {
        Self { state: State::Whole(message.unchecked_into()), chunks: Vec::new() }
    }

    pub fn streaming(message: JsValue) -> Self {
        Self { state: State::Unopened(message.unchecked_into()), chunks: Vec::new() }
    }

    pub async fn read_all(mut self) -> Result<Vec<u8>> {
        while self.receive().await?.is_some() {}
        Ok(self.into_bytes())
    }
}

impl Body for Reader {
    async fn receive(&mut self) -> Result<Option<usize>> {
        if let State::Unopened(message) = &self.state {
            self.state = message
                .body()
                .map_or(State::Done, |body| State::Open(body.get_reader().unchecked_into()));
        }
        let chunk = match &self.state {
            State::Open(reader) => property(&reader.read().await?, "value"),
            State::Whole(message) => {
                let reading = message.bytes()?;
                self.state = State::Done;
                reading.await?
            }
            State::Unopened(_) | State::Done => return Ok(None),
        };
        Ok(chunk.dyn_into().ok().map(|chunk| self.chunks.push_mut(chunk).length() as usize))
    }

    fn into_bytes(self) -> Vec<u8> {
        let mut bytes = vec![0; self.chunks.iter().map(|chunk| chunk.length() as usize).sum()];
        self.chunks.iter().fold(0, |start, chunk| {
            let end = start + chunk.length() as usize;
            chunk.copy_to(&mut bytes[start..end]);
            end
        });
        bytes
    }
}
