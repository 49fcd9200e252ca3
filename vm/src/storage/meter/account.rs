//! The counters of the heap's use. They are static, so a block can name one in two bytes, and can outlive its engine.

use std::num::NonZeroU16;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Each is an account's bytes, and [`HOLDER`] for each budget that has it open. One that is zero is free.
static BALANCES: [AtomicU64; 1 << 16] = [const { AtomicU64::new(0) }; _];
const HOLDER: u64 = 1 << 48;

#[derive(Clone, Copy, Debug)]
pub struct Account(pub(super) NonZeroU16);

impl Account {
    #[inline]
    fn balance(self) -> &'static AtomicU64 {
        // Neighbouring accounts serve different threads, so they must not share a cache line.
        &BALANCES[usize::from(self.0.get().rotate_left(4))]
    }

    #[inline]
    pub fn bytes(self) -> u64 {
        self.balance().load(Relaxed) % HOLDER
    }

    #[inline]
    pub(super) fn add(self, bytes: usize) {
        self.balance().fetch_add(bytes as u64, Relaxed);
    }

    #[inline]
    pub(super) fn subtract(self, bytes: usize) {
        self.balance().fetch_sub(bytes as u64, Relaxed);
    }
}

/// A budget's hold on an account, which is free again once this is dropped and its last block is freed.
#[derive(Debug)]
pub struct OpenAccount(pub Account);

impl OpenAccount {
    /// If none is free, it takes the emptiest, which most likely holds only the few blocks that outlived a compilation.
    pub fn new() -> Self {
        let all = || (1..=u16::MAX).filter_map(NonZeroU16::new).map(Account);
        let claim = |account: &Account| {
            account.balance().fetch_update(Relaxed, Relaxed, |balance| (balance == 0).then_some(HOLDER)).is_ok()
        };
        Self(all().find(claim).unwrap_or_else(|| {
            let emptiest = all().min_by_key(|account| account.balance().load(Relaxed)).expect("there are accounts");
            emptiest.balance().fetch_add(HOLDER, Relaxed);
            emptiest
        }))
    }
}

impl Drop for OpenAccount {
    fn drop(&mut self) {
        self.0.balance().fetch_sub(HOLDER, Relaxed);
    }
}
