//! One page of a sender's event feed: the request for it, and what the reply must look like.
//!
//! A reply of another shape is an error. Read as "no events", it would lose them silently.

use crate::{event::FeedEntry, host::SECOND};
use hooksill_config::Feed;
use hooksill_core::{json, limits, timestamp, url::Url};

pub struct Page<'a> {
    pub entries: Vec<FeedEntry<'a>>,
    /// The cursor of the next page, if there is one. The entries are good even if this is not.
    pub next: Result<Option<String>, String>,
}

pub fn url(feed: &Feed, since: i64, cursor: Option<&str>) -> String {
    // A second early, since a feed may count whole seconds and leave its bound out.
    let seconds = since.div_euclid(SECOND) - 1;
    let since = if feed.since_in_seconds {
        seconds.to_string()
    } else {
        timestamp::rfc3339(seconds * SECOND).replace(".000", "")
    };
    let mut query = form_urlencoded::Serializer::new(String::new());
    query
        .append_pair(&feed.since_param, &since)
        .append_pair(&feed.limit_param, &feed.limit.to_string());
    // APIs differ in how they take several types, so those are filtered here.
    if let (Some(name), [only]) = (&feed.type_param, &feed.types[..]) {
        query.append_pair(name, only);
    }
    query.extend_pairs(cursor.map(|cursor| (&feed.cursor_param, cursor)));
    let joint = if Url::split(&feed.url).query.is_some() { '&' } else { '?' };
    format!("{}{joint}{}", feed.url, query.finish())
}

impl<'a> Page<'a> {
    pub fn read(feed: &Feed, reply: &'a [u8]) -> Result<Self, String> {
        if !json::is_well_formed(reply) {
            return Err("the reply is not JSON; check `feed.url`".into());
        }
        let no_array =
            || format!("the reply has no array at \"{}\"; set `feed.events`", feed.events);
        let items = feed.events.items(reply).ok_or_else(no_array)?;
        let entries =
            items.map(|body| FeedEntry::read(feed, body)).collect::<Result<Vec<_>, _>>()?;
        Ok(Self { next: next_cursor(feed, reply, &entries), entries })
    }
}

fn next_cursor(feed: &Feed, reply: &[u8], entries: &[FeedEntry]) -> Result<Option<String>, String> {
    let more = feed.more.as_ref().and_then(|more| more.text(reply)?.parse::<bool>().ok());
    let cursor = match &feed.next {
        Some(next) => next.text(reply).filter(|cursor| !cursor.is_empty()).map(String::from),
        None => entries.last().map(|entry| entry.id.clone()),
    };
    let says_last =
        feed.next.as_ref().is_some_and(|next| matches!(next.raw(reply), Some(b"null" | b"\"\"")));
    let is_last_by_size =
        entries.is_empty() || (feed.more.is_none() && (entries.len() as u64) < feed.limit);
    match (more, cursor) {
        (Some(false), _) => Ok(None),
        (_, Some(cursor)) if cursor.len() > limits::HEADER_BYTES => {
            Err("the cursor is too long".into())
        }
        (Some(true), Some(cursor)) => Ok(Some(cursor)),
        (None, Some(cursor)) if feed.next.is_some() => Ok(Some(cursor)),
        (None, None) if says_last || is_last_by_size => Ok(None),
        _ => {
            Err("the reply does not say how to get its next page; set `feed.more` and `feed.next`"
                .into())
        }
    }
}
