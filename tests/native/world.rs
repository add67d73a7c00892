//! One source's Worker, ledger and storage, with faults drawn from a seed.

use hooksill_core::{Draft, Sender, sign};
use hooksill_worker::{
    edge::{Edge, cron},
    host::{Body, Request, Response, Result, Runtime},
    ledger::Ledger,
    routes,
};
use rusqlite::Connection;
use serde_json::{Value, json};
use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashMap,
    ops::Deref,
    rc::Rc,
};
use tokio::{
    task::{AbortHandle, JoinHandle, LocalSet, spawn_local},
    time::Instant,
};

pub const SECRET: &str = "whsec_YSBtYWRlLXVwIGtleSBmb3IgdGVzdHM=";
pub const SOURCE: &str = "shop";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Call {
    KvGet,
    KvPut,
    Queue,
    Ledger,
    SetAlarm,
    Sql,
    /// A statement that needs more storage.
    Grow,
    Backend,
    /// The alarm: it is lost if it fails before, rings twice if it fails after, and is late if it hangs.
    Ring,
    /// The ledger restarts while some call is under way.
    Restart,
}

/// A host that makes the Worker behave as a careless one would.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sabotage {
    MarkBeforeStoring,
    AnswerBeforeCommit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    FailBefore,
    FailAfter,
    HangBefore,
    HangAfter,
}

pub struct World {
    pub settings: RefCell<Value>,
    /// Each with its chance in a thousand.
    pub faults: RefCell<Vec<(Call, Mishap, u64)>>,
    pub sabotage: Cell<Option<Sabotage>>,
    pub database: Connection,
    /// When each mark was written.
    pub marks: RefCell<HashMap<String, i64>>,
    pub handed_on: RefCell<Vec<Value>>,
    pub alarm: Cell<Option<i64>>,
    pub logs: RefCell<Vec<String>>,
    pub started: Instant,
    seed: Cell<u64>,
    edge: OnceCell<Edge>,
    ledger: RefCell<Option<Rc<Ledger<Host>>>>,
    ledger_tasks: RefCell<Vec<AbortHandle>>,
}

#[derive(Clone)]
pub struct Host(Rc<World>);

impl Deref for Host {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

/// Runs a story in a new world, on a clock that skips ahead whenever all are waiting.
pub fn run<T>(seed: u64, settings: Value, story: impl AsyncFnOnce(Host) -> T) -> T {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    LocalSet::new().block_on(&runtime.unwrap(), async {
        let host = Host(Rc::new(World {
            settings: settings.into(),
            faults: Default::default(),
            sabotage: Default::default(),
            database: Connection::open_in_memory().unwrap(),
            marks: Default::default(),
            handed_on: Default::default(),
            alarm: Default::default(),
            logs: Default::default(),
            started: Instant::now(),
            seed: seed.into(),
            edge: OnceCell::new(),
            ledger: Default::default(),
            ledger_tasks: Default::default(),
        }));
        host.database.set_prepared_statement_cache_capacity(64);
        let result = story(host.clone()).await;
        host.restart_ledger();
        result
    })
}

impl Host {
    /// SplitMix64.
    pub fn below(&self, bound: u64) -> u64 {
        self.seed.set(self.seed.get().wrapping_add(0x9E37_79B9_7F4A_7C15));
        let mixed = (self.seed.get() ^ (self.seed.get() >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)) % bound
    }

    pub fn mishap(&self, call: Call) -> Option<Mishap> {
        let faults = self.faults.borrow();
        faults
            .iter()
            .find(|fault| fault.0 == call && self.below(1000) < fault.2)
            .map(|fault| fault.1)
    }

    pub fn always(&self, faults: &[(Call, Mishap)]) {
        self.faults.replace(faults.iter().map(|&(call, mishap)| (call, mishap, 1000)).collect());
    }

    pub async fn cron(&self) {
        cron::run(self.edge(), self).await;
    }

    fn edge(&self) -> &Edge {
        self.edge.get_or_init(|| Edge::new(self))
    }

    /// Runs work inside the ledger, where a restart ends it at its next await.
    pub fn in_ledger<T: 'static>(
        &self,
        work: impl AsyncFnOnce(&Ledger<Host>) -> T + 'static,
    ) -> JoinHandle<T> {
        let ledger = self
            .ledger
            .borrow_mut()
            .get_or_insert_with(|| Ledger::new(self.clone()).into())
            .clone();
        let task = spawn_local(async move { work(&ledger).await });
        let mut tasks = self.ledger_tasks.borrow_mut();
        tasks.retain(|task| !task.is_finished());
        tasks.push(task.abort_handle());
        task
    }

    pub fn restart_ledger(&self) {
        self.ledger_tasks.take().iter().for_each(AbortHandle::abort);
        self.ledger.take();
    }

    pub async fn deliver(&self, id: &str, body: &[u8]) -> Response {
        let sender = Sender::describe(&self.settings.borrow()["sender"]).unwrap();
        let draft = Draft { body, id, timestamp: self.now(), url: None, endpoint_id: None };
        let signed = sign(&sender, SECRET, &draft).unwrap();
        let headers = signed.header_pairs();
        let request =
            Request { method: "POST", url: "https://worker.test/hooks/shop", headers: &headers };
        routes::answer(self.edge(), self, &request, Whole(body, false)).await.0
    }

    pub fn count(&self, rows: &str) -> i64 {
        self.database
            .query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0))
            .unwrap()
    }

    pub fn sources(&self) -> Value {
        json!({ SOURCE: *self.settings.borrow() })
    }
}

struct Whole<'a>(&'a [u8], bool);

impl Body for Whole<'_> {
    async fn receive(&mut self) -> Result<Option<usize>> {
        Ok((!std::mem::replace(&mut self.1, true)).then_some(self.0.len()))
    }

    fn into_bytes(self) -> Vec<u8> {
        self.0.to_vec()
    }
}
