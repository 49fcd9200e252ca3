//! Runs a parallel task chunk by chunk. Native code takes over at any chunk, and the reductions of all chunks are
//! combined in order, so that neither promotion nor the number of threads changes a bit.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::grain::{LEAST_CHUNK, wanted_chunks};
use super::kernel::LoadedTask;
use super::launch::Launch;
use super::share::{Job, print_in_order};
use super::{LoadedKernel, Runtime};
use crate::bytecode::{Count, Listing, Order, RANDOM_KEY_WORD, SHORTEST_STRETCH};
use crate::exec::{Fault, Observer};
use crate::storage::StorageError;
use crate::{DefaultFloatMode, Scalar};

/// A loop that would take less than this stays on the calling thread.
const SHARE_FROM_NANOSECONDS: f32 = 20_000.0;
/// Each further thread must have about this much to do.
const NANOSECONDS_PER_THREAD: f32 = SHARE_FROM_NANOSECONDS / 2.0;
/// A loop that should take less than this is not worth reading the clock for.
const TIME_FROM_NANOSECONDS: f32 = 2_000.0;
const LONGEST_BANDED_ROW: u64 = 1 << 14;

/// How a loop is divided: into chunks of iterations, which threads take in shares and run in stretches.
struct Cut {
    chunk: u64,
    stretch: u64,
    chunks: u64,
    chunks_per_share: u64,
    shares: u64,
    threads: usize,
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
            // A refusal is for the launch to report.
            _ = self.list_blocks(listing);
        }
    }

    /// Gives the count of active blocks, whose digits are then in `self.listed`.
    fn list_blocks(&mut self, listing: Listing) -> Result<usize, StorageError> {
        self.listed.clear();
        self.bound.arenas[listing.tree as usize]
            .as_ref()
            .map_or(Ok(0), |arena| arena.list(listing.block, &mut self.listed))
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
        let blocks = self.list_blocks(listing).map_err(|error| Fault::Storage { site: task.bytecode.site(), error })?;
        let (width, page_length) = (self.listed.len() / blocks.max(1), listing.blocks_per_page as usize);
        let key = self.bound.frame[RANDOM_KEY_WORD as usize];
        let pages = blocks.div_ceil(page_length);
        for page in (0..pages).map(|page| if listing.is_descending { pages - 1 - page } else { page }) {
            let (first, length) = (page * page_length, page_length.min(blocks - page * page_length));
            let digits = &self.listed[first * width..][..length * width];
            // SAFETY: the verifier has checked that a page of such blocks fits in the scratch slot, aligned.
            unsafe {
                let header = self.bound.bases[listing.scratch as usize].0.add(listing.offset as usize).cast::<u32>();
                header.write(length as u32);
                header.add(1).copy_from_nonoverlapping(digits.as_ptr(), digits.len());
            }
            // Each page numbers its iterations from 0, so each needs a key of its own.
            self.bound.frame[RANDOM_KEY_WORD as usize] = (0..page).fold(key, |key, _| super::random::mix(key));
            self.run_iterations(kernel, task, listing.iterations_per_block.saturating_mul(length as u64), observer)?;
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
        let order = task.bytecode.parallel().map_or(Order::Any, |parallel| parallel.order);
        let threads = match self.config.tuning.chunk {
            _ if matches!(order, Order::Whole { .. }) => 1,
            Some(_) => self.config.threads,
            None => {
                let wanted = ((estimate / NANOSECONDS_PER_THREAD) as usize).clamp(1, self.config.threads);
                task.contention.as_ref().map_or(wanted, |contention| contention.threads(wanted))
            }
        };
        let Cut { chunk, stretch, chunks, chunks_per_share, shares, threads } = self.cut(task, count, threads, order);
        let total_count = chunks as usize * reductions.len();
        self.totals.resize_with(self.totals.len().max(total_count), AtomicU64::default);

        let launch = Launch::new(kernel, &mut self.bound, &self.stop, &self.promoter, &self.budget);
        let (concurrent, totals) = (threads > 1, &self.totals[..total_count]);
        let scatter = task
            .scatter
            .as_ref()
            .filter(|scatter| concurrent && scatter.pays(count, threads) && !scatter.is_viewed(launch.bound));
        self.is_concurrent |= concurrent && scatter.is_none();
        let owns_flag = !self.is_sibling;
        let job = Job { launch, task, count, chunk, stretch, threads, concurrent, owns_flag, scatter, totals };
        let worth_timing = self.config.threads > 1 && (estimate > TIME_FROM_NANOSECONDS || task.grain.has_inner_loop);
        let started = worth_timing.then(Instant::now);
        if concurrent {
            let workspaces = &self.workspaces;
            let chunks_of = |share: u64| share * chunks_per_share..chunks.min((share + 1) * chunks_per_share);
            self.workers.run(threads, shares, &|thread, shares| {
                let _mode = DefaultFloatMode::enter();
                job.run(thread, &mut workspaces[thread].lock(), &mut shares.flat_map(chunks_of), None)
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
            let nanoseconds = started.elapsed().as_nanos() as f32 / count as f32;
            task.iteration_nanoseconds.store((nanoseconds * threads as f32).to_bits(), Ordering::Relaxed);
            task.contention
                .iter()
                .for_each(|contention| contention.note(threads, task.chosen().native().is_some(), nanoseconds));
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

    #[inline]
    fn cut(&self, task: &LoadedTask, count: u64, threads: usize, order: Order) -> Cut {
        let forced_chunk = self.config.tuning.chunk;
        // Chunk boundaries decide how floats are summed, so then they may depend on the count alone.
        let sums_floats = task.bytecode.reductions().iter().any(|reduction| reduction.ty.is_float());
        if threads == 1 && count <= LEAST_CHUNK && !sums_floats && forced_chunk.is_none() {
            // What follows would give the same, and its divisions would be a good part of so short a launch.
            return Cut { chunk: count, stretch: count, chunks: 1, chunks_per_share: 1, shares: 1, threads };
        }
        let (sharers, wanted) =
            if sums_floats { (8, wanted_chunks(8)) } else { (threads as u64, wanted_chunks(threads)) };
        let band = self.band(task);
        let chunk = task.grain.chunk(count, sharers, wanted).next_multiple_of(band);
        let (chunk, stretch) =
            (forced_chunk.map_or(chunk, |chunk| chunk.clamp(1, 1 << 30)), task.grain.stretch().next_multiple_of(band));
        let chunks = count.div_ceil(chunk);
        let chunks_per_share = match order {
            Order::Any => 1,
            _ => count.div_ceil(threads as u64).max(SHORTEST_STRETCH).div_ceil(chunk),
        };
        let shares = chunks.div_ceil(chunks_per_share);
        Cut { chunk, stretch, chunks, chunks_per_share, shares, threads: shares.min(threads as u64) as usize }
    }

    /// The iterations that a chunk must have a multiple of, for the forms that take several rows at once.
    #[inline]
    fn band(&self, task: &LoadedTask) -> u64 {
        let (Some(others), Some(parallel)) = (&task.others, task.bytecode.parallel()) else { return 1 };
        let row = match parallel.forms.row {
            Some(Count::Fixed(length)) => length,
            Some(Count::Frame(word)) => self.bound.frame[word as usize],
            _ => return 1,
        };
        let rows = others.loaded().map(|other| u64::from(other.own_form().band())).max().filter(|&rows| rows > 1);
        rows.filter(|_| (1..=LONGEST_BANDED_ROW).contains(&row)).map_or(1, |rows| rows * row)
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
        if !own.lines.is_empty() || !own.strays.is_empty() {
            print_in_order(&mut own.lines, observer);
            own.strays.drain(..).for_each(|stray| observer.out_of_range(&stray));
        }
        own.fault.take().map_or(Ok(()), |(_, fault)| Err(fault))
    }
}
