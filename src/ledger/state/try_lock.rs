use std::cell::Cell;

/// Lets one task at a time do something. The lock is freed even if the host drops that task.
#[derive(Default)]
pub struct TryLock(Cell<bool>);

pub struct Guard<'a>(&'a Cell<bool>);

impl TryLock {
    pub fn try_lock(&self) -> Option<Guard<'_>> {
        let was_locked = self.0.replace(true);
        if was_locked { None } else { Some(Guard(&self.0)) }
    }

    pub fn is_locked(&self) -> bool {
        self.0.get()
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(false);
    }
}
