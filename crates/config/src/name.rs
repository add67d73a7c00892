//! What a source or a destination may be called. Names go in paths, headers and stored JSON.

pub const NAME_FORM: &str = "1 to 64 letters, digits, - and _";

const LONGEST_NAME: usize = 64;

pub fn is_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (1..=LONGEST_NAME).contains(&name.len()) && name.bytes().all(is_plain)
}
