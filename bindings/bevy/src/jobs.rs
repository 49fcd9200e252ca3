//! Runs an engine's work on Bevy's threads, so that the two do not compete for cores.

use std::num::NonZeroUsize;
use std::sync::Arc;

use bevy_tasks::{AsyncComputeTaskPool, ComputeTaskPool};
use fajin::{JobSystem, Options};

/// Leaves alone whatever the application has chosen itself.
pub(crate) fn use_task_pools(options: &mut Options) {
    if options.jobs.is_none() {
        options.jobs = Some(Arc::new(TaskPools));
        // Systems run on this pool, so the calling thread is one of those counted.
        let threads = NonZeroUsize::new(ComputeTaskPool::get().thread_num()).unwrap_or(NonZeroUsize::MIN);
        options.threads.get_or_insert(threads);
    }
}

struct TaskPools;

impl JobSystem for TaskPools {
    fn run(&self, count: usize, job: &(dyn Fn() + Sync)) {
        // A waiting scope runs queued tasks, so this ends even if every other thread is busy with a system.
        ComputeTaskPool::get().scope(|scope| {
            for _ in 1..count {
                scope.spawn(async move { job() });
            }
            job();
        });
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        AsyncComputeTaskPool::get().spawn(async move { job() }).detach();
    }
}
