//! What every part of a ledger works with: the host, the source's settings, the state and the alarm.

use super::{
    alarm::Alarm,
    store::{
        meta::{self, LedgerState},
        schema,
    },
};
use crate::host::{Fault, LedgerHost, Result};
use hooksill_config::{Source, Sources};
use serde_json::json;
use std::cell::{OnceCell, RefCell};

pub struct Context<H> {
    pub host: H,
    pub alarm: Alarm,
    /// A copy of what is stored. `None` until the schema has been brought up to date.
    state: RefCell<Option<LedgerState>>,
    /// Settings change only with a deploy, which restarts the ledger.
    source: OnceCell<Result<Source>>,
}

impl<H: LedgerHost> Context<H> {
    pub fn new(host: H) -> Self {
        Self { host, alarm: Alarm::default(), state: RefCell::default(), source: OnceCell::new() }
    }

    /// The first call also opens the database.
    pub fn state<T>(&self, read: impl FnOnce(&LedgerState) -> T) -> Result<T> {
        if let Some(state) = &*self.state.borrow() {
            return Ok(read(state));
        }
        schema::migrate(&self.host)?;
        Ok(read(self.state.borrow_mut().insert(meta::load(&self.host)?)))
    }

    pub fn change_state(&self, change: impl FnOnce(&mut LedgerState)) -> Result<()> {
        let mut state = self.state(LedgerState::clone)?;
        change(&mut state);
        if self.state(|stored| *stored != state)? {
            meta::save(&self.host, &state)?;
            self.state.replace(Some(state));
        }
        Ok(())
    }

    /// A new ledger learns from its first call whose it is.
    pub fn belong_to(&self, source: String) -> Result<()> {
        if self.state(|state| state.source.is_some())? {
            return Ok(());
        }
        self.change_state(|state| {
            (state.source, state.feed.checkpoint) = (Some(source), self.host.now())
        })
    }

    pub fn source(&self) -> Result<&Source> {
        let name = self.state(|state| state.source.clone())?;
        let name = name.ok_or_else(|| Fault("the ledger has no source yet".into()))?;
        let read = || Source::read(&name, Sources::read(&self.host)?.settings(&name)?, &self.host);
        let source = self.source.get_or_init(|| read().map_err(|error| Fault(error.to_string())));
        source.as_ref().map_err(Fault::clone)
    }

    pub fn log_fault(&self, task: &str, Fault(detail): &Fault) {
        let source = self.state(|state| state.source.clone()).ok().flatten();
        self.host.log(&json!({ "source": source, "ledger": task, "detail": detail }).to_string());
    }
}
