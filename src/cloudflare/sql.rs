//! SQL on a Durable Object's storage.

use super::{bindings::Storage, host::Host, shell};
use crate::host::{Cell, Fault, Result, Row, Sql};
use js_sys::Uint8Array;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

impl Sql for Host<Storage> {
    fn query(&self, statement: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        let found = shell::query(&self.with, statement, &parameters.iter().map(to_js).collect())?;
        let mut cells = found.iter();
        let Some(names) = cells.next().and_then(|names| names.as_string()) else {
            return Ok(Vec::new());
        };
        let columns: Rc<[String]> = names.split('\n').map(String::from).collect();
        let row = |_| Row {
            columns: columns.clone(),
            cells: cells.by_ref().take(columns.len()).map(from_js).collect(),
        };
        Ok((0..found.length().saturating_sub(1) as usize / columns.len()).map(row).collect())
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
            // It began and never returned, as after a panic, so the shell must hear of it.
            (None, Err(error)) if work.is_none() => wasm_bindgen::throw_val(error),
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
