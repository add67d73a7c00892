//! Text to look for in bodies, however a sender may have spelled it.

use memchr::memmem;

/// The text's spellings, in lower case: as it is, in a JSON string, and in a form.
pub struct BodySearch(Vec<String>);

impl BodySearch {
    pub fn new(text: &str) -> Self {
        let quoted = serde_json::Value::from(text).to_string();
        let in_json = &quoted[1..quoted.len() - 1];
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        let in_ascii: String = in_json.encode_utf16().map(escape).collect();
        let in_form: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
        let spellings = [
            text,
            in_json,
            &in_ascii,
            &in_ascii.replace('/', "\\/"),
            &in_form,
            &in_form.replace('+', "%20"),
        ];
        let mut spellings = Vec::from(spellings.map(str::to_ascii_lowercase));
        spellings.sort_unstable();
        spellings.dedup();
        Self(spellings)
    }

    pub fn matches(&self, mut body: Vec<u8>) -> bool {
        body.make_ascii_lowercase();
        self.0.iter().any(|spelling| memmem::find(&body, spelling.as_bytes()).is_some())
    }
}
