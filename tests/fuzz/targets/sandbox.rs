//! An engine as a game would make it for a stranger's program.

use std::alloc::System;
use std::io;
use std::time::{Duration, Instant};

use fajin::{Engine, Host, MeteredAllocator, Options, Tier};

#[global_allocator]
static ALLOCATOR: MeteredAllocator = MeteredAllocator::new(System);

struct Silence;

impl Host for Silence {
    fn print(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn print_error(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

pub fn engine(tier: Tier) -> Engine {
    let mut options = Options::default();
    (options.tier, options.threads, options.max_memory) = (tier, 1.try_into().ok(), Some(32 << 20));
    let mut engine = Engine::new(options, Silence);
    engine.set_deadline(Some(Instant::now() + Duration::from_millis(100))).unwrap();
    engine
}
