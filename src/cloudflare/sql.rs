//! SQL on a Durable Object's storage.

use crate::host::{Cell, Fault, Result, Row, Sql};
use js_sys::{Reflect, Uint8Array};
use std::rc::Rc;
use wasm_bindgen::JsValue;
use worker::{SqlStorageValue, Storage};

impl Sql for Storage {
    fn query(&self, statement: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        let cursor =
            self.sql().exec_raw(statement, Vec::from_iter(parameters.iter().map(to_js)))?;
        // Of the cursor's iterators, only this one catches an exception.
        let rows = cursor.raw().collect::<Result<Vec<_>, _>>()?;
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let columns: Rc<[String]> = cursor.column_names().into();
        let row = |values: Vec<SqlStorageValue>| Row {
            columns: columns.clone(),
            cells: values.into_iter().map(to_cell).collect(),
        };
        Ok(rows.into_iter().map(row).collect())
    }

    fn size(&self) -> u64 {
        // The crate's `database_size` has 32 bits, and a ledger may hold 10 GB.
        let size = Reflect::get(self.sql().as_ref(), &"databaseSize".into());
        size.ok().and_then(|size| size.as_f64()).unwrap_or(0.0) as u64
    }

    fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut has_begun = false;
        let mut outcome = None;
        let committed = self.transaction_sync(|| {
            has_begun = true;
            // An error is what makes the transaction roll back.
            if outcome.insert(work()).is_ok() { Ok(()) } else { Err("rolled back".into()) }
        });
        match (outcome, committed) {
            (Some(Err(fault)), _) => Err(fault),
            (Some(Ok(value)), Ok(())) => Ok(value),
            // The work never returned, as after a panic, so the shell must replace the wasm.
            (None, Err(error)) if has_begun => wasm_bindgen::throw_val(error.into()),
            (_, Err(error)) => Err(error.into()),
            (None, Ok(())) => Err(Fault("no transaction ran".into())),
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

fn to_cell(value: SqlStorageValue) -> Cell<'static> {
    match value {
        SqlStorageValue::Null => Cell::Null,
        SqlStorageValue::Boolean(flag) => flag.into(),
        SqlStorageValue::Integer(number) => number.into(),
        SqlStorageValue::Float(number) => Cell::Int(number as i64),
        SqlStorageValue::String(text) => text.into(),
        SqlStorageValue::Blob(bytes) => Cell::Blob(bytes.into()),
    }
}
