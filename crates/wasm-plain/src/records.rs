//! A request as JavaScript writes it: records of a slot, a length (both 32 bits, little-endian) and bytes.

pub const METHOD: usize = 0;
pub const URL: usize = 1;
pub const BODY: usize = 2;
/// A header that is not among the sender's own, as `name:value`.
pub const OTHER_HEADER: usize = 3;
/// From here, slots are headers in the order that `Sender::headers` gives.
pub const FIRST_HEADER: usize = 4;

pub fn records(mut rest: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    std::iter::from_fn(move || {
        let mut number = || Some(u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?) as usize);
        let slot = number()?;
        let length = number()?;
        Some((slot, rest.split_off(..length)?))
    })
}
