//! The memory that all pictures being decoded share, however many threads there are.

use parking_lot::{Condvar, Mutex};

pub const BUDGET: u64 = 1 << 30;

static TAKEN: Mutex<u64> = Mutex::new(0);
static RETURNED: Condvar = Condvar::new();

/// Its holder must not wait for other threads of its pool, which may be waiting for it.
pub struct Share(u64);

impl Share {
    /// Waits until `bytes` are free. `None` if they never will be.
    pub fn take(bytes: u64) -> Option<Self> {
        let most_by_others = BUDGET.checked_sub(bytes)?;
        let mut taken = TAKEN.lock();
        RETURNED.wait_while(&mut taken, |taken| *taken > most_by_others);
        *taken += bytes;
        Some(Self(bytes))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        *TAKEN.lock() -= self.0;
        RETURNED.notify_all();
    }
}
