//! The host's job system. A job is a handle, so running one late or twice does no harm.

use std::ffi::c_void;
use std::sync::{Arc, PoisonError, RwLock};

use fajin::JobSystem;

use crate::error::{Failure, FajinStatus, Result, guard};
use crate::foreign::UserData;
use crate::handles::Registry;
use crate::options::FajinOptions;

/// Work for your threads, to be given to `fajin_run_job`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FajinJob {
    pub id: u64,
}

/// Has up to `count` threads run the job at once. They share one loop, and the first to start can finish it alone.
///
/// So it is best to hand out `count - 1` runs, make one yourself, and return. fajin waits for those that have started.
pub type FajinShareJobFn = Option<unsafe extern "C" fn(user_data: *mut c_void, job: FajinJob, count: usize)>;

/// Has the job run once in the background, and returns at once. It compiles a hot loop, in a millisecond or so.
pub type FajinSpawnJobFn = Option<unsafe extern "C" fn(user_data: *mut c_void, job: FajinJob)>;

/// The loop that an engine is sharing. Its threads hold the read lock, so taking it away waits for them.
/// The lock is not parking_lot's, which allocates when a thread first waits.
type CurrentLoop = RwLock<Option<&'static (dyn Fn() + Sync)>>;

enum Job {
    /// An engine has one for all its loops, so that a launch allocates nothing.
    Shared(Arc<CurrentLoop>),
    Background {
        shared_job: u64,
        work: parking_lot::Mutex<Box<dyn FnOnce() + Send>>,
    },
}

static JOBS: Registry<Job> = Registry::new("job", "it has run, or its engine has been destroyed");

pub(crate) struct Jobs {
    user_data: UserData,
    share: unsafe extern "C" fn(*mut c_void, FajinJob, usize),
    spawn: unsafe extern "C" fn(*mut c_void, FajinJob),
    current: Arc<CurrentLoop>,
    shared_job: u64,
}

impl Jobs {
    pub fn of(options: &FajinOptions) -> Result<Option<Self>> {
        let (share, spawn) = match (options.share_job, options.spawn_job) {
            (Some(share), Some(spawn)) => (share, spawn),
            (None, None) => return Ok(None),
            _ => return Err(Failure::bad_argument("a job system needs both `share_job` and `spawn_job`")),
        };
        let current = Arc::<CurrentLoop>::default();
        let shared_job = JOBS.add(Job::Shared(current.clone()));
        Ok(Some(Self { user_data: UserData::new(options.user_data), share, spawn, current, shared_job }))
    }

    /// Frees the jobs that the host has not run, as it may never do.
    pub fn cancel(&self) {
        _ = JOBS.remove(self.shared_job);
        JOBS.remove_all(|job| matches!(job, Job::Background { shared_job, .. } if *shared_job == self.shared_job));
    }
}

impl JobSystem for Jobs {
    fn run(&self, count: usize, job: &(dyn Fn() + Sync)) {
        // SAFETY: the job is used only under the read lock, and is taken back under the write lock before its borrow
        // ends. Nothing in between can unwind.
        let job = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(job) };
        *self.current.write().unwrap_or_else(PoisonError::into_inner) = Some(job);
        // SAFETY: the header's promise.
        unsafe { (self.share)(self.user_data.get(), FajinJob { id: self.shared_job }, count) };
        *self.current.write().unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        let id = JOBS.add(Job::Background { shared_job: self.shared_job, work: job.into() });
        // SAFETY: the header's promise.
        unsafe { (self.spawn)(self.user_data.get(), FajinJob { id }) };
    }
}

/// Does a job on this thread. A shared job whose loop is over does nothing.
///
/// You need not empty your queue before destroying an engine: its jobs then give `FAJIN_BAD_HANDLE`.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_run_job(job: FajinJob) -> FajinStatus {
    guard(|| {
        let shared = JOBS.read(job.id, |job| if let Job::Shared(current) = job { Some(current.clone()) } else { None });
        if let Some(current) = shared? {
            // A writer means that no loop needs this thread. Waiting could deadlock one that is inside the job already.
            if let Ok(Some(work)) = current.try_read().as_deref() {
                work();
            }
        } else if let Job::Background { work, .. } = JOBS.remove(job.id)? {
            work.into_inner()();
        }
        Ok(())
    })
}
