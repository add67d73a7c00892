//! What every part of a ledger works with: the host, the source's settings, the alarm, and copies
//! of what is stored.

use super::{
    alarm::Alarm,
    journal::Journal,
    setup::{Role, Setup},
    store::{
        meta::{self, LedgerState},
        migrations::{self, Migration},
    },
};
use crate::host::{Fault, LedgerHost, Result};
use hooksill_config::{Retention, Source};
use serde_json::json;
use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut};

pub struct Context<H> {
    pub host: H,
    pub alarm: Alarm,
    /// While events of an older format are still to be moved to the log.
    pub migration: Cell<Option<Migration>>,
    is_open: Cell<bool>,
    state: RefCell<LedgerState>,
    journal: RefCell<Journal>,
    setup: OnceCell<Setup>,
}

impl<H: LedgerHost> Context<H> {
    pub fn new(host: H) -> Self {
        Self {
            host,
            alarm: Alarm::default(),
            migration: Cell::new(None),
            is_open: Cell::new(false),
            state: RefCell::default(),
            journal: RefCell::default(),
            setup: OnceCell::new(),
        }
    }

    /// Brings the tables up to date and reads them. Nothing else may be used until this succeeds.
    pub fn open(&self) -> Result<()> {
        if !self.is_open.get() {
            self.migration.set(migrations::open(&self.host)?);
            self.journal.replace(Journal::load(&self.host, self.host.now())?);
            // Last, since all background work waits for the name in it.
            self.state.replace(meta::load(&self.host, LedgerState::ROW)?);
            self.is_open.set(true);
        }
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.is_open.get()
    }

    pub fn state(&self) -> Ref<'_, LedgerState> {
        self.state.borrow()
    }

    pub fn change_state(&self, change: impl FnOnce(&mut LedgerState)) -> Result<()> {
        let mut state = self.state().clone();
        change(&mut state);
        if state != *self.state() {
            // A write that fails must be undone, or a change back would be taken for no change.
            self.host.transaction(|| meta::save(&self.host, LedgerState::ROW, &state))?;
            self.state.replace(state);
        }
        Ok(())
    }

    /// For reading, and for changes that a crash may lose.
    pub fn journal(&self) -> RefMut<'_, Journal> {
        self.journal.borrow_mut()
    }

    /// Stores a change to the journal together with the statements that it runs, or neither.
    pub fn commit<T>(&self, change: impl FnOnce(&mut Journal) -> Result<T>) -> Result<T> {
        let mut journal = self.journal().clone();
        let changed = self.host.transaction(|| {
            let changed = change(&mut journal)?;
            journal.save(&self.host, self.host.now())?;
            Ok(changed)
        })?;
        self.journal.replace(journal);
        Ok(changed)
    }

    pub fn save(&self) -> Result<()> {
        self.commit(|_| Ok(()))
    }

    /// A new ledger learns its name from its first call.
    pub fn belong_to(&self, source: String) -> Result<()> {
        if self.state().source.is_some() {
            return Ok(());
        }
        self.change_state(|state| {
            (state.source, state.feed.checkpoint) = (Some(source), self.host.now())
        })
    }

    pub fn setup(&self) -> Result<&Setup> {
        let state = self.state();
        let name =
            state.source.as_deref().ok_or_else(|| Fault("the ledger has no name yet".into()))?;
        Ok(self.setup.get_or_init(|| Setup::read(name, &self.host)).latest())
    }

    pub fn reread_settings(&self) {
        if let Some((setup, name)) = self.setup.get().zip(self.state().source.as_deref()) {
            setup.replace(Setup::read(name, &self.host));
        }
    }

    pub fn source(&self) -> Result<&Source> {
        self.setup()?.source.as_ref().map_err(Fault::clone)
    }

    pub fn name(&self) -> Option<&str> {
        Some(&self.setup().ok()?.name)
    }

    /// `None` while a mistake hides it, since pruning by a guess could lose bodies.
    pub fn retention(&self) -> Option<Retention> {
        match self.setup().ok()? {
            Setup { source: Ok(source), .. } => Some(source.retention),
            setup => (setup.role == Role::Removed).then(|| self.state().retention),
        }
    }

    pub fn remember_retention(&self) -> Result<()> {
        match self.retention().filter(|retention| *retention != self.state().retention) {
            Some(retention) => self.change_state(|state| state.retention = retention),
            None => Ok(()),
        }
    }

    pub fn is_paused(&self, destination: &str) -> bool {
        self.state().paused
            || self.journal().progress.tracks.get(destination).is_some_and(|track| track.paused)
    }

    pub fn log_fault(&self, task: &str, Fault(detail): &Fault) {
        let line = json!({ "source": self.name(), "ledger": task, "detail": detail });
        self.host.log(&line.to_string());
    }
}
