#![no_main]

use hooksill_core::json::Pointer;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let parsed = hooksill_fuzz::parsed(body);
    for path in ["", "/a", "/a/b", "/0", "/1/a"] {
        let Ok(pointer) = Pointer::parse(path) else { return };
        let (text, items) = (pointer.text(body), pointer.items(body).map(Iterator::count));
        match parsed.as_ref().map(|value| value.pointer(path)) {
            Some(Some(Value::String(expected))) => {
                assert_eq!(text.as_deref(), Some(expected.as_str()))
            }
            Some(Some(Value::Array(expected))) => assert_eq!(items, Some(expected.len())),
            Some(None) => assert_eq!(pointer.raw(body), None),
            _ => {}
        }
    }
});
