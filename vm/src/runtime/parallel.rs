//! Runs a parallel task chunk by chunk. Native code takes over at any chunk, and the reductions of all chunks are
//! combined in order, so that neither promotion nor the number of threads changes a bit.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::kernel::LoadedTask;
use super::scatter::{Copies, Scatter};
use super::{Address, FAULTED, Launch, LoadedKernel, Runtime};
use crate::bytecode::{Count, Inst, Listing, RANDOM_KEY_WORD, VerifiedTask};
use crate::exec::{Accumulator, Events, Exit, Fault, Line, Observer, OutOfRange, Tape};
use crate::interp::{Outcome, Registers, StepNumber};
use crate::{DefaultFloatMode, Scalar};

/// A loop that would take less than this stays on the calling thread.
const SHARE_FROM_NANOSECONDS: f32 = 20_000.0;
/// Each further thread must have about this much to do.
const NANOSECONDS_PER_THREAD: f32 = SHARE_FROM_NANOSECONDS / 2.0;
/// A loop that should take less than this is not worth reading the clock for.
const TIME_FROM_NANOSECONDS: f32 = 2_000.0;

/// What the bytecode says about the cost of an iteration.
#[derive(Clone, Copy)]
pub(super) struct Grain {
    instructions: usize,
    has_inner_loop: bool,
}

impl Grain {
    pub fn of(task: &VerifiedTask) -> Self {
        let body = task.insts().iter().position(|inst| matches!(inst, Inst::Lanes { .. })).unwrap_or(0);
        Self {
            instructions: task.insts().len() - body,
            has_inner_loop: task.insts()[body..].iter().any(|inst| matches!(inst, Inst::Loop {} | Inst::Call { .. })),
        }
    }

    pub fn guessed_nanoseconds(self) -> f32 {
        if self.has_inner_loop { f32::INFINITY } else { 0.1 * self.instructions as f32 }
    }

    /// The interpreter's work, if each instruction runs once for each block of 16 lanes.
    fn guessed_work(self, count: u64) -> u64 {
        (count / 16).saturating_mul(self.instructions as u64)
    }

    /// A chunk runs in stretches of so many iterations, between which it notices an interrupt or new code.
    fn stretch(self) -> u64 {
        ((1 << 19) / self.instructions.next_power_of_two() as u64).clamp(1 << 8, 1 << 16)
    }

    /// Iterations in a chunk, when a few long ones should be spread over `sharers` threads.
    fn chunk(self, count: u64, sharers: u64, wanted: u64) -> u64 {
        let (least, at_most) = if self.has_inner_loop { (256, count.div_ceil(sharers)) } else { (2048, count) };
        (count / wanted).max(least).next_multiple_of(128).min(at_most)
    }
}

/// Enough to balance the threads. A loop has at most twice as many.
fn wanted_chunks(threads: usize) -> u64 {
    (8 * threads as u64).max(128)
}

/// What a thread keeps from launch to launch.
#[derive(Default)]
// Threads must not share its cache lines.
#[repr(align(128))]
pub(super) struct Workspace {
    pub registers: Registers,
    pub tape: Tape,
    accumulators: Vec<Accumulator>,
    copies: Copies,
    lines: Vec<Line>,
    strays: Vec<OutOfRange>,
    /// With the chunk in which it happened.
    fault: Option<(u64, Fault)>,
}

impl Workspace {
    pub fn reserve(&mut self, task: &LoadedTask) {
        if task.native().is_none() {
            self.registers.prepare(task.program());
        }
        self.accumulators.clear();
        self.accumulators.reserve(task.bytecode.reductions().len());
    }
}

/// One parallel task of one launch.
struct Job<'a> {
    launch: Launch<'a>,
    task: &'a Arc<LoadedTask>,
    count: u64,
    chunk: u64,
    concurrent: bool,
    /// Present if the workers add into copies of their own.
    scatter: Option<&'a Scatter>,
    /// For each chunk, a word for each reduction.
    totals: &'a [AtomicU64],
}

impl Runtime {
    pub(super) fn reserve_shared(&mut self, task: &LoadedTask) {
        let totals = 2 * wanted_chunks(self.config.threads) as usize * task.bytecode.reductions().len();
        self.totals.resize_with(self.totals.len().max(totals), AtomicU64::default);
        if let Some(scatter) = &task.scatter {
            let workers = self.workspaces[1..].iter_mut();
            workers.for_each(|workspace| scatter.reserve(&mut workspace.get_mut().copies, self.bound.bases.len()));
        }
        if let Some(Count::Listed(listing)) = task.bytecode.parallel().map(|parallel| parallel.iterations) {
            self.list_blocks(listing);
        }
    }

    /// Gives the count of active blocks, whose digits are then in `self.listed`.
    fn list_blocks(&mut self, listing: Listing) -> usize {
        self.listed.clear();
        self.bound.arenas[listing.tree as usize].as_ref().map_or(0, |arena| arena.list(listing.block, &mut self.listed))
    }

    pub(super) fn run_parallel(
        &mut self,
        kernel: &LoadedKernel,
        task: &Arc<LoadedTask>,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        let outcome = match task.bytecode.parallel().map(|parallel| parallel.iterations) {
            Some(Count::Fixed(count)) => self.run_iterations(kernel, task, count, observer),
            Some(Count::Frame(word)) => {
                self.run_iterations(kernel, task, (self.bound.frame[word as usize] as i64).max(0) as u64, observer)
            }
            Some(Count::Listed(listing)) => self.run_pages(kernel, task, listing, observer),
            None => Ok(()),
        };
        if kernel.deactivates {
            self.bound.arenas.iter().flatten().for_each(|arena| arena.recycle());
        }
        outcome
    }

    fn run_pages(
        &mut self,
        kernel: &LoadedKernel,
        task: &Arc<LoadedTask>,
        listing: Listing,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        let blocks = self.list_blocks(listing);
        let (width, page_length) = (self.listed.len() / blocks.max(1), listing.blocks_per_page as usize);
        let key = self.bound.frame[RANDOM_KEY_WORD as usize];
        for first in (0..blocks).step_by(page_length) {
            let length = page_length.min(blocks - first);
            let digits = &self.listed[first * width..][..length * width];
            // SAFETY: the verifier has checked that a page of such blocks fits in the scratch slot, aligned.
            unsafe {
                let page = self.bound.bases[listing.scratch as usize].0.add(listing.offset as usize);
                page.cast::<u32>().copy_from_nonoverlapping(digits.as_ptr(), digits.len());
            }
            self.run_iterations(kernel, task, listing.iterations_per_block.saturating_mul(length as u64), observer)?;
            // Each page numbers its iterations from 0, so each needs a key of its own.
            self.bound.frame[RANDOM_KEY_WORD as usize] = super::mix(self.bound.frame[RANDOM_KEY_WORD as usize]);
        }
        self.bound.frame[RANDOM_KEY_WORD as usize] = key;
        Ok(())
    }

    fn run_iterations(
        &mut self,
        kernel: &LoadedKernel,
        task: &Arc<LoadedTask>,
        count: u64,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        let (reductions, count) = (task.bytecode.reductions(), count.min(i64::MAX as u64));
        if count == 0 {
            return Ok(());
        }
        let estimate = f32::from_bits(task.iteration_nanoseconds.load(Ordering::Relaxed)) * count as f32;
        let forced_chunk = self.config.tuning.chunk;
        let in_order = task.bytecode.parallel().is_some_and(|parallel| parallel.in_order);
        let threads = match forced_chunk {
            _ if in_order => 1,
            Some(_) => self.config.threads,
            None => ((estimate / NANOSECONDS_PER_THREAD) as usize).clamp(1, self.config.threads),
        };
        // Chunk boundaries decide how floats are summed, so then they may depend on the count alone.
        let sums_floats = reductions.iter().any(|reduction| reduction.ty.is_float());
        let (sharers, wanted) =
            if sums_floats { (8, wanted_chunks(8)) } else { (threads as u64, wanted_chunks(threads)) };
        let chunk =
            forced_chunk.map_or_else(|| task.grain.chunk(count, sharers, wanted), |chunk| chunk.clamp(1, 1 << 30));
        let chunks = count.div_ceil(chunk);
        let threads = chunks.min(threads as u64) as usize;
        let total_count = chunks as usize * reductions.len();
        self.totals.resize_with(self.totals.len().max(total_count), AtomicU64::default);

        let launch = Launch {
            frame: Address(self.bound.frame.as_mut_ptr().cast()),
            bound: &self.bound,
            stop: &self.stop.flag,
            kernel,
            promoter: &self.promoter,
            budget: &self.budget,
        };
        let (concurrent, totals) = (threads > 1, &self.totals[..total_count]);
        let scatter = task
            .scatter
            .as_ref()
            .filter(|scatter| concurrent && scatter.pays(count, threads) && !scatter.is_viewed(&self.bound));
        self.is_concurrent |= concurrent && scatter.is_none();
        let job = Job { launch, task, count, chunk, concurrent, scatter, totals };
        let worth_timing = self.config.threads > 1 && (estimate > TIME_FROM_NANOSECONDS || task.grain.has_inner_loop);
        let started = worth_timing.then(Instant::now);
        if concurrent {
            let workspaces = &self.workspaces;
            self.workers.run(threads, chunks, &|thread, chunks| {
                let _mode = DefaultFloatMode::enter();
                job.run(thread, &mut workspaces[thread].lock(), chunks, None)
            });
            if let Some(scatter) = scatter {
                let copies = self.workspaces[1..threads].iter_mut().map(|workspace| &mut workspace.get_mut().copies);
                // SAFETY: these are the launch's addresses, and its threads have ended.
                unsafe { scatter.merge(copies, &self.bound.bases, &mut self.workers) };
            }
        } else {
            job.run(0, self.workspaces[0].get_mut(), &mut (0..chunks), Some(observer));
        }
        if let Some(started) = started {
            let nanoseconds = started.elapsed().as_nanos() as f32 * threads as f32;
            task.iteration_nanoseconds.store((nanoseconds / count as f32).to_bits(), Ordering::Relaxed);
        }

        self.report(threads, observer)?;
        for (number, reduction) in reductions.iter().enumerate() {
            let word = &mut self.bound.frame[reduction.word as usize];
            let totals = self.totals[number..total_count].iter().step_by(reductions.len());
            let totals = totals.map(|total| Scalar::from_word(reduction.ty, total.load(Ordering::Relaxed)));
            *word =
                totals.fold(Scalar::from_word(reduction.ty, *word), |sum, total| reduction.op.apply(sum, total)).word();
        }
        Ok(())
    }

    /// Hands what the threads saw to the observer, and gives the fault of the earliest chunk that had one.
    fn report(&mut self, threads: usize, observer: &mut dyn Observer) -> Result<(), Fault> {
        let (own, others) = self.workspaces[..threads].split_first_mut().expect("there is at least one thread");
        let own = own.get_mut();
        for other in others.iter_mut().map(|other| other.get_mut()) {
            own.lines.append(&mut other.lines);
            own.strays.append(&mut other.strays);
            own.fault = own
                .fault
                .take()
                .into_iter()
                .chain(other.fault.take())
                .min_by_key(|(chunk, fault)| (*fault == Fault::Interrupted, *chunk));
        }
        print_in_order(&mut own.lines, observer);
        own.strays.drain(..).for_each(|stray| observer.out_of_range(&stray));
        own.fault.take().map_or(Ok(()), |(_, fault)| Err(fault))
    }
}

fn print_in_order(lines: &mut Vec<Line>, observer: &mut dyn Observer) {
    lines.sort_by_key(|line| line.order);
    lines.drain(..).for_each(|line| observer.print(line.site, &line.words));
}

impl Job<'_> {
    /// One thread's share. With an `observer`, chunks come in order and their messages need not wait.
    fn run(
        &self,
        thread: usize,
        workspace: &mut Workspace,
        chunks: &mut dyn Iterator<Item = u64>,
        mut observer: Option<&mut dyn Observer>,
    ) {
        let (task, reductions) = (self.task, self.task.bytecode.reductions());
        let mut context = self.launch.context(&task.bytecode, &mut workspace.tape, Events::default());
        context.concurrent = self.concurrent && self.scatter.is_none();
        if thread == 0 && task.compiled.get().is_none() {
            self.launch.promoter.foresee(task, task.grain.guessed_work(self.count));
        }
        let mut unredirected = self.scatter.filter(|_| thread > 0);
        let (mut prepared, mut worked, mut ahead) = (false, 0, self.count);
        for number in chunks {
            // A worker that comes too late for any chunk leaves no copies to merge.
            if let Some(scatter) = unredirected.take() {
                context.bases = scatter.redirect(&mut workspace.copies, &self.launch.bound.bases);
            }
            workspace.accumulators.clear();
            workspace.accumulators.extend(reductions.iter().map(Accumulator::new));
            context.accumulators = workspace.accumulators.as_mut_ptr();

            let (mut begin, end, mut exit) =
                (number * self.chunk, self.count.min((number + 1) * self.chunk), Exit::Finished);
            while begin < end && exit == Exit::Finished {
                let length = task.grain.stretch().min(end - begin);
                (context.chunk_begin, context.chunk_end) = (begin as i64, (begin + length) as i64);
                begin += length;
                exit = if context.must_stop() || observer.as_ref().is_some_and(|observer| observer.has_failed()) {
                    Exit::Stopped
                } else if let Some(native) = task.native() {
                    // SAFETY: `bind` made the frame and the addresses for the kernel that this task is part of, and
                    // there is an accumulator for each reduction.
                    unsafe { native.run(&mut context) }
                } else {
                    if !std::mem::replace(&mut prepared, true) {
                        workspace.registers.prepare(task.program());
                    }
                    // SAFETY: as above, and the registers are prepared.
                    let (outcome, work) = unsafe {
                        task.program().run(&mut context, &mut workspace.registers, StepNumber::default(), u64::MAX)
                    };
                    (worked, ahead) = (worked + work, ahead - length);
                    self.launch
                        .promoter
                        .after_stretch(task, work.saturating_mul(ahead / length).saturating_add(worked));
                    if outcome == Outcome::Exited(Exit::Finished) { Exit::Finished } else { Exit::Stopped }
                };
            }

            if exit == Exit::Stopped {
                self.launch.stop.fetch_or(FAULTED, Ordering::Relaxed);
                workspace.fault = Some((number, context.events.fault.take().unwrap_or(Fault::Interrupted)));
                break;
            }
            let totals = &self.totals[number as usize * reductions.len()..];
            for ((accumulator, reduction), total) in workspace.accumulators.iter().zip(reductions).zip(totals) {
                total.store(accumulator.total(reduction).word(), Ordering::Relaxed);
            }
            if let Some(observer) = &mut observer {
                print_in_order(&mut context.events.lines, *observer);
            }
        }
        if prepared {
            self.launch.promoter.count(task, worked);
        }
        workspace.lines.append(&mut context.events.lines);
        workspace.strays.append(&mut context.events.strays);
    }
}
