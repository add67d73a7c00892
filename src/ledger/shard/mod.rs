//! What a ledger does because its source has shards. `src/shards/` says how they fit together.
//!
//! The `root` keeps the layout. A shard is a `member`. After a raise it has `lookups` to make, which each
//! `predecessor` answers. `deliver/inherited.rs` keeps its hand-overs behind theirs.

mod heir_search;
mod lookups;
pub mod member;
pub mod predecessor;
pub mod root;

pub use heir_search::HeirSearch;
pub use lookups::Lookups;
