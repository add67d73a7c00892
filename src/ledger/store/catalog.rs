//! The types and ids in each full block of the log. It finds events as two indexes would, for one
//! write in a block in place of two in every event.

use super::values::{Direction, hash};
use crate::host::{Cell, Result, Sql};
use hooksill_config::TypePattern;
use std::{collections::BTreeSet, ops::RangeInclusive};

pub const BLOCK: i64 = 256;

pub fn sequences_in(block: i64) -> RangeInclusive<i64> {
    block * BLOCK..=block * BLOCK + BLOCK - 1
}

// Each term is a line. A block that is found by accident costs only a scan.
fn type_term(kind: &str) -> String {
    format!("\nt{kind}")
}

fn id_term(id: &str) -> String {
    format!("\ni{:x}", hash(id) >> 16)
}

pub fn add(sql: &impl Sql, block: i64) -> Result<()> {
    let (first, last) = sequences_in(block).into_inner();
    let select = "SELECT id, type FROM log WHERE sequence BETWEEN ? AND ?";
    let mut terms = BTreeSet::new();
    for mut row in sql.query(select, &[first.into(), last.into()])? {
        terms.extend(row.take::<Option<String>>("id")?.as_deref().map(id_term));
        terms.extend(row.take::<Option<String>>("type")?.as_deref().map(type_term));
    }
    let terms = terms.into_iter().collect::<String>() + "\n";
    sql.execute("INSERT INTO catalog VALUES (?, ?)", &[block.into(), terms.into()])
}

/// The first of `blocks` that may hold an event of this type and id.
pub fn find(
    sql: &impl Sql,
    blocks: RangeInclusive<i64>,
    (kind, id): (Option<&str>, Option<&str>),
    direction: Direction,
) -> Result<Option<i64>> {
    let kind =
        kind.map(|kind| TypePattern(kind).prefix().map_or(type_term(kind) + "\n", type_term));
    let term = |term: Option<String>| Cell::from(term.unwrap_or_else(|| "\n".into()));
    let select = format!(
        "SELECT block FROM catalog WHERE block BETWEEN ? AND ? AND instr(terms, ?) AND instr(terms, ?)
         ORDER BY block {} LIMIT 1",
        direction.sql()
    );
    let (first, last) = blocks.into_inner();
    sql.value(&select, &[first.into(), last.into(), term(kind), term(id.map(id_term))])
}

/// Forgets the blocks of these pruned events, where they were the last.
pub fn delete_emptied(sql: &impl Sql, pruned: &[i64]) -> Result<()> {
    let delete = "DELETE FROM catalog WHERE block = ?
        AND NOT EXISTS (SELECT 1 FROM log WHERE sequence BETWEEN ? AND ?)";
    for block in pruned.iter().map(|sequence| sequence / BLOCK).collect::<BTreeSet<_>>() {
        let (first, last) = sequences_in(block).into_inner();
        sql.execute(delete, &[block.into(), first.into(), last.into()])?;
    }
    Ok(())
}
