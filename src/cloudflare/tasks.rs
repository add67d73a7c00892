//! Runs futures for the shell, which calls [`settle`] when something that one waits for has ended.
//!
//! A wait costs no closure and no promise of its own, and a task goes on within that same call.

use super::shell;
use futures_util::future::LocalBoxFuture;
use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    pin::Pin,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
};
use wasm_bindgen::prelude::*;

thread_local! {
    static TASKS: RefCell<BTreeMap<u32, Task>> = const { RefCell::new(BTreeMap::new()) };
    static WAITS: RefCell<BTreeMap<u32, Waited>> = const { RefCell::new(BTreeMap::new()) };
    static LAST_WAIT: Cell<u32> = const { Cell::new(0) };
}

struct Task {
    work: LocalBoxFuture<'static, ()>,
    woken: Arc<Woken>,
    /// The id of the Durable Object that it runs in.
    object: Option<Rc<str>>,
}

/// Only a task's own waits wake it: on Cloudflare, one request cannot go on within another.
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

enum Waited {
    By(Waker),
    Ended(Result<JsValue, JsValue>),
}

/// `id` is the shell's number for the task.
pub fn start(id: u32, object: Option<Rc<str>>, work: impl Future<Output = ()> + 'static) {
    run(id, Task { work: Box::pin(work), woken: Arc::new(Woken(true.into())), object });
}

/// When Cloudflare resets an object, nothing that its tasks wait for ever ends.
pub fn abandon(object: &str) {
    TASKS.with_borrow_mut(|tasks| tasks.retain(|_, task| task.object.as_deref() != Some(object)));
}

fn run(id: u32, mut task: Task) {
    let waker = Waker::from(task.woken.clone());
    while task.woken.0.swap(false, Relaxed) {
        if task.work.as_mut().poll(&mut Context::from_waker(&waker)).is_ready() {
            return shell::finish();
        }
    }
    TASKS.with_borrow_mut(|tasks| tasks.insert(id, task));
}

#[wasm_bindgen]
pub fn settle(task: u32, wait: u32, is_ok: bool, value: JsValue) {
    let ended = Waited::Ended(if is_ok { Ok(value) } else { Err(value) });
    let before = WAITS.with_borrow_mut(|all| Some(std::mem::replace(all.get_mut(&wait)?, ended)));
    if let Some(Waited::By(waker)) = before {
        waker.wake();
        TASKS.with_borrow_mut(|tasks| tasks.remove(&task)).into_iter().for_each(|it| run(task, it));
    }
}

pub struct Wait {
    id: u32,
    is_timer: bool,
}

/// Waits for a promise, or gives any other value as it is.
pub fn wait(promise: JsValue) -> Wait {
    let wait = Wait::new(false);
    shell::watch(wait.id, promise);
    wait
}

pub fn timer(ms: u64) -> Wait {
    let wait = Wait::new(true);
    shell::start_timer(wait.id, ms as f64);
    wait
}

impl Wait {
    fn new(is_timer: bool) -> Self {
        LAST_WAIT.with(|last| last.update(|id| id.wrapping_add(1)));
        let id = LAST_WAIT.get();
        WAITS.with_borrow_mut(|all| all.insert(id, Waited::By(Waker::noop().clone())));
        Self { id, is_timer }
    }
}

impl Future for Wait {
    type Output = Result<JsValue, JsValue>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let waiting = Waited::By(context.waker().clone());
        match WAITS.with_borrow_mut(|all| all.insert(self.id, waiting)) {
            Some(Waited::Ended(ended)) => Poll::Ready(ended),
            _ => Poll::Pending,
        }
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        WAITS.with_borrow_mut(|all| all.remove(&self.id));
        if self.is_timer {
            shell::cancel_timer(self.id);
        }
    }
}
