use hooksill_config::Feed;
use hooksill_core::{json, limits, timestamp};

/// An event that came from the sender's API, over a connection that we made.
pub struct FeedEntry<'a> {
    pub id: String,
    pub kind: String,
    pub time: i64,
    pub body: &'a [u8],
    _made_here: (),
}

impl<'a> FeedEntry<'a> {
    pub fn read(feed: &Feed, body: &'a [u8]) -> Result<Self, String> {
        let lacks = |key, pointer| {
            format!("an event has no usable {key} at \"{pointer}\"; set `feed.{key}`")
        };
        let text = |key, pointer: &'_ json::Pointer| {
            let found =
                pointer.text(body).filter(|text| (1..=limits::ID_BYTES).contains(&text.len()));
            found.map(String::from).ok_or_else(|| lacks(key, pointer.to_string()))
        };
        Ok(Self {
            id: text("id", &feed.id)?,
            kind: text("type", &feed.kind)?,
            time: timestamp::parse_any(&text("time", &feed.time)?)
                .ok_or_else(|| lacks("time", feed.time.to_string()))?,
            body,
            _made_here: (),
        })
    }
}
