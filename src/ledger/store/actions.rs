//! The last few actions of operators, so that one whose call is repeated is not done twice.

use super::meta;
use crate::{
    host::{Result, Sql},
    protocol::Tally,
};

const ROW: &str = "actions";
/// A repeat comes within a second, and few actions are taken in that time.
const KEPT: usize = 50;

/// Each action's id, with what it did. The names of the tally's fields are stored.
type Actions = Vec<(String, Tally)>;

pub fn find(sql: &impl Sql, id: &str) -> Result<Option<Tally>> {
    let actions: Actions = meta::find(sql, ROW)?.unwrap_or_default();
    Ok(actions.into_iter().find(|(other, _)| other == id).map(|(_, tally)| tally))
}

pub fn add(sql: &impl Sql, id: &str, tally: &Tally) -> Result<()> {
    let mut actions: Actions = meta::find(sql, ROW)?.unwrap_or_default();
    actions.insert(0, (id.into(), tally.clone()));
    actions.truncate(KEPT);
    meta::save(sql, ROW, &actions)
}
