//! SQL on a Durable Object's storage.

use super::{
    bindings::{Storage, collect},
    host::Host,
};
use crate::host::{Cell, Fault, Result, Row, Sql};
use js_sys::{Array, Uint8Array};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

impl Sql for Host<Storage> {
    fn query(&self, statement: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        let cursor = self.with.sql().exec(statement, &parameters.iter().map(to_js).collect())?;
        let rows = collect(&cursor.raw()?)?;
        if rows.length() == 0 {
            return Ok(Vec::new());
        }
        // Joined, so that they cross into wasm as one string.
        let names = String::from(cursor.column_names().join("\n"));
        let columns: Rc<[String]> = names.split('\n').map(String::from).collect();
        let row = |cells: JsValue| Row {
            columns: columns.clone(),
            cells: cells.unchecked_ref::<Array>().iter().map(from_js).collect(),
        };
        Ok(rows.iter().map(row).collect())
    }

    fn size(&self) -> u64 {
        self.with.sql().size() as u64
    }

    fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (mut work, mut outcome) = (Some(work), None);
        // Throwing is how `transactionSync` is told to roll back.
        let committed = self.with.transaction_sync(&mut || {
            outcome = work.take().map(|work| work());
            if matches!(outcome, Some(Ok(_))) { Ok(()) } else { Err("rolled back".into()) }
        });
        match (outcome, committed) {
            (Some(Err(fault)), _) => Err(fault),
            (_, Err(error)) => Err(error.into()),
            (outcome, Ok(())) => outcome.unwrap_or_else(|| Err(Fault("no transaction ran".into()))),
        }
    }
}

fn to_js(cell: &Cell) -> JsValue {
    match cell {
        Cell::Null => JsValue::NULL,
        Cell::Int(number) => (*number as f64).into(),
        Cell::Text(text) => text.as_ref().into(),
        Cell::Blob(bytes) => Uint8Array::from(bytes.as_ref()).into(),
    }
}

fn from_js(value: JsValue) -> Cell<'static> {
    if value.is_null() {
        Cell::Null
    } else if let Some(number) = value.as_f64() {
        Cell::Int(number as i64)
    } else if let Some(text) = value.as_string() {
        text.into()
    } else {
        Cell::Blob(Uint8Array::new(&value).to_vec().into())
    }
}
