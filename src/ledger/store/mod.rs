//! All of the ledger's SQL, in one file for each table.

pub mod bodies;
pub mod counts;
pub mod events;
pub mod meta;
pub mod objects;
pub mod rejections;
pub mod schema;
pub mod search;
pub mod volume;
