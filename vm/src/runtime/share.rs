//! One thread's share of a parallel loop: it runs chunks on the best tier that is ready, and keeps what they saw.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::contest::{Contest, Turn};
use super::kernel::LoadedTask;
use super::launch::Launch;
use super::scatter::{Copies, Scatter};
use super::stop::FAULTED;
use crate::exec::{Accumulator, Events, Exit, Fault, Line, Observer, OutOfRange, Tape};
use crate::interp::{Outcome, Registers, StepNumber};

/// What a thread keeps from launch to launch.
#[derive(Default)]
// Threads must not share its cache lines.
#[repr(align(128))]
pub(super) struct Workspace {
    pub registers: Registers,
    pub tape: Tape,
    accumulators: Vec<Accumulator>,
    pub copies: Copies,
    pub lines: Vec<Line>,
    pub strays: Vec<OutOfRange>,
    /// With the chunk in which it happened.
    pub fault: Option<(u64, Fault)>,
}

impl Workspace {
    pub fn reserve(&mut self, task: &LoadedTask) {
        for form in task.others.iter().flat_map(|others| others.loaded()).map(Arc::as_ref).chain([task]) {
            if form.native().is_none() {
                self.registers.prepare(form.program());
            }
        }
        self.accumulators.clear();
        self.accumulators.reserve(task.bytecode.reductions().len());
    }
}

pub(super) fn print_in_order(lines: &mut Vec<Line>, observer: &mut dyn Observer) {
    crate::sorting::sort_by_key(lines, |line| line.order);
    lines.drain(..).for_each(|line| observer.print(line.site, &line.words));
}

/// One parallel task of one launch.
pub(super) struct Job<'a> {
    pub launch: Launch<'a>,
    pub task: &'a Arc<LoadedTask>,
    pub count: u64,
    pub chunk: u64,
    /// A chunk runs in stretches of so many iterations, between which it notices an interrupt or new code.
    pub stretch: u64,
    pub threads: usize,
    pub concurrent: bool,
    /// Whether a fault may stop the other threads, through a flag that no other launch is polling.
    pub owns_flag: bool,
    /// Present if the workers add into copies of their own.
    pub scatter: Option<&'a Scatter>,
    /// For each chunk, a word for each reduction.
    pub totals: &'a [AtomicU64],
}

impl<'a> Job<'a> {
    /// The form for a stretch of the chunk with this number, and the time if the contest wants to know what it takes.
    #[inline]
    fn next_form(&self, chunk: u64, contest: Option<&mut Contest>) -> (&'a Arc<LoadedTask>, Option<Instant>) {
        let (task, promoter) = (self.task, self.launch.promoter);
        let Some(others) = &task.others else { return (task, None) };
        if let Some(first) = promoter.rotating_forms {
            let mut all = others.loaded().chain([task]);
            let turn = first.wrapping_add(chunk) % (1 + others.loaded().count() as u64);
            return (all.nth(turn as usize).unwrap_or(task), None);
        }
        let Some(contest) = contest.filter(|_| task.chosen().native().is_some() || promoter.only_interprets()) else {
            return (task.chosen(), None);
        };
        if contest.is_due() {
            promoter.hold_contest(task, others, contest);
        }
        let Turn { form, is_timed } = contest.next_turn();
        (task.in_form(form), is_timed.then(Instant::now))
    }

    /// One thread's share. With an `observer`, chunks come in order and their messages need not wait.
    pub fn run(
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
        let (mut prepared, mut worked, mut ahead) = (None, 0, self.count);
        let mut contest = task.others.as_ref().filter(|_| thread == 0).and_then(|others| others.contest.try_lock());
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
                let length = self.stretch.min(end - begin);
                (context.chunk_begin, context.chunk_end) = (begin as i64, (begin + length) as i64);
                begin += length;
                let (form, started) = self.next_form(number, contest.as_deref_mut());
                context.task = &form.bytecode;
                exit = if context.must_stop() || observer.as_ref().is_some_and(|observer| observer.has_failed()) {
                    Exit::Stopped
                } else if let Some(native) = form.native() {
                    // SAFETY: `bind` made the frame and the addresses for the kernel that this task is part of, which
                    // serve for each of its forms, and there is an accumulator for each reduction.
                    unsafe { native.run(&mut context) }
                } else {
                    if prepared.replace(form.own_form()) != Some(form.own_form()) {
                        workspace.registers.prepare(form.program());
                    }
                    // SAFETY: as above, and the registers are prepared.
                    let (outcome, work) = unsafe {
                        form.program().run(&mut context, &mut workspace.registers, StepNumber::default(), u64::MAX)
                    };
                    form.lanes.add(std::mem::take(&mut workspace.registers.lanes));
                    (worked, ahead) = (worked + work, ahead - length);
                    self.launch
                        .promoter
                        .after_stretch(form, work.saturating_mul(ahead / length).saturating_add(worked));
                    if outcome == Outcome::Exited(Exit::Finished) { Exit::Finished } else { Exit::Stopped }
                };
                if let (Some(started), Some(contest), Some(others)) = (started, &mut contest, &task.others) {
                    contest.record(
                        form.own_form() as usize,
                        length,
                        started.elapsed(),
                        self.count / self.threads as u64,
                    );
                    others.chosen.store(contest.winner, Ordering::Relaxed);
                }
            }

            if exit == Exit::Stopped {
                if self.owns_flag {
                    self.launch.stop.fetch_or(FAULTED, Ordering::Relaxed);
                }
                workspace.fault = Some((number, context.events.fault.take().unwrap_or(Fault::Interrupted)));
                break;
            }
            let totals = &self.totals[number as usize * reductions.len()..];
            for ((accumulator, reduction), total) in workspace.accumulators.iter().zip(reductions).zip(totals) {
                total.store(accumulator.total(reduction).word(), Ordering::Relaxed);
            }
            if let Some(observer) = observer.as_mut().filter(|_| !context.events.lines.is_empty()) {
                print_in_order(&mut context.events.lines, *observer);
            }
        }
        if prepared.is_some() {
            self.launch.promoter.count(task, worked);
        }
        if !context.events.lines.is_empty() || !context.events.strays.is_empty() {
            workspace.lines.append(&mut context.events.lines);
            workspace.strays.append(&mut context.events.strays);
        }
    }
}
