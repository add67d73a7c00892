pub(crate) const DAY_SECONDS: u64 = 86_400;
