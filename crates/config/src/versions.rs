//! Where a sender's events say which version of an object they describe.

use hooksill_core::{
    fields::{self, ConfigError, Fields},
    json::Pointer,
};
use serde_json::Value;

pub struct Versions {
    /// Together they name the object.
    pub object: Vec<Pointer>,
    pub time: Option<Pointer>,
    pub sequence: Option<Pointer>,
}

impl Versions {
    pub(crate) fn read(value: &Value) -> fields::Result<Self> {
        let fields = Fields::open(value, &["object", "time", "sequence"])?;
        let versions = Self {
            object: fields.list("object", Pointer::describe)?,
            time: fields.nested("time", Pointer::describe)?,
            sequence: fields.nested("sequence", Pointer::describe)?,
        };
        if versions.object.is_empty() || (versions.time.is_none() && versions.sequence.is_none()) {
            return Err(ConfigError::new("", "needs `object`, and `time` or `sequence`"));
        }
        Ok(versions)
    }
}
