//! Handlers for loads, stores and atomics. Each takes one operand: the number of its [`Plan`].
//!
//! Blocks whose lanes address neighbouring elements move as whole vectors. That is known in advance when one
//! index is linear and the others uniform, and is found out block by block otherwise.

use std::ops::Range;

use smallvec::SmallVec;

use super::cell::{Cell, Number};
use super::vector_unit::handler;
use super::{ALL_LANES, BLOCK, Block, File, Machine, Source, bits, each_lane, lanes, linear_block};
use crate::bytecode::ops::Mask;
use crate::bytecode::{Access, AtomicOp, Class};
use crate::exec::Exit;

/// Elements with more components than this are gathered.
const MOST_INTERLEAVED: usize = 4;

pub(super) struct Plan {
    access: Access,
    slot_bytes: u64,
    /// The offset and class of each index.
    indices: SmallVec<[(u32, Class); 3]>,
    /// What is stored, for each component.
    pub values: SmallVec<[Source; 4]>,
    /// Where what is loaded goes, for each component.
    pub results: SmallVec<[u32; 4]>,
    pub mask: u32,
    pub op: AtomicOp,
    /// The size of an element, if elements can be moved a block at a time.
    element_bytes: Option<u32>,
    /// The one axis that is not uniform, if it walks neighbouring elements.
    walking_axis: Option<usize>,
}

impl Plan {
    pub fn new(access: &Access, slot_bytes: u64, indices: SmallVec<[(u32, Class); 3]>) -> Self {
        let count = access.components.len();
        let element_bytes =
            (access.is_packed() && count <= MOST_INTERLEAVED).then_some((count * access.cell.size()) as u32);
        let mut moving = (0..indices.len()).filter(|&axis| !indices[axis].1.is_uniform());
        let walking_axis = moving.next().filter(|&axis| {
            let steps_by_element = Some(access.axes[axis].stride) == element_bytes.map(u64::from);
            steps_by_element && indices[axis].1.stride() == Some(1) && moving.next().is_none()
        });
        let (values, results) = Default::default();
        Self {
            access: access.clone(),
            slot_bytes,
            indices,
            values,
            results,
            mask: 0,
            op: AtomicOp::Add,
            element_bytes,
            walking_axis,
        }
    }

    /// The blocks that lie wholly in range on the walking axis, and the offset that lane 0 of block 0 would have.
    #[inline(always)]
    unsafe fn walk(&self, file: File, blocks: Range<usize>) -> (Range<usize>, i64) {
        let nothing = (blocks.start..blocks.start, 0);
        let Some(walking_axis) = self.walking_axis else { return nothing };
        let (mut offset, mut inside) = (self.access.components[0] as i64, 0..0);
        for (number, (axis, &(word, _))) in self.access.axes.iter().zip(&self.indices).enumerate() {
            // SAFETY: with a walking axis no index is varying, so each has a word.
            let (index, extent) = (i64::from(unsafe { file.word::<i32>(word) }), i64::from(axis.extent));
            offset = offset.wrapping_add(index.wrapping_mul(axis.stride as i64));
            if number == walking_axis {
                inside = ((-index).max(0) as usize).div_ceil(BLOCK)..(extent - index).max(0) as usize / BLOCK;
            } else if !(0..extent).contains(&index) {
                return nothing;
            }
        }
        (inside.start.max(blocks.start)..inside.end.min(blocks.end), offset)
    }

    #[inline(always)]
    unsafe fn index_block(&self, file: File, axis: usize, block: usize) -> Block<u32> {
        let (offset, class) = self.indices[axis];
        // SAFETY: a varying index has a row, and any other a word.
        unsafe {
            match class.stride() {
                Some(stride) => linear_block(file.word(offset), stride as u32, block),
                None => file.block(offset, block),
            }
        }
    }
}

/// Where the lanes of one block point.
struct Targets {
    /// Zero in lanes that are not `reached`. Slots for which 32 bits are too few go to the reference semantics.
    offsets: Block<u32>,
    /// The lanes that are active and in range.
    reached: Block<Mask>,
    /// Where the block starts, if it can be moved whole.
    contiguous: Option<usize>,
}

impl<'m> Machine<'m, '_> {
    /// A plan and its slot's address.
    #[inline(always)]
    unsafe fn plan(&self, number: u32) -> (&'m Plan, *mut u8) {
        let plan = &self.program.plans[number as usize];
        // SAFETY: the context has an address for each slot, and the verifier checked the number.
        (plan, unsafe { *self.context.bases.add(plan.access.slot as usize) })
    }

    /// `None` if an index out of range ends the launch.
    #[inline(always)]
    unsafe fn targets(&mut self, plan: &Plan, block: usize) -> Option<Targets> {
        let file = self.file();
        // SAFETY: the plan's registers are in the file, and the block is one of the batch.
        let active = unsafe { file.block::<Mask>(plan.mask, block) };
        let (mut offsets, mut reached) = ([0u32; BLOCK], active);
        for (number, axis) in plan.access.axes.iter().enumerate() {
            // SAFETY: as above.
            let index = unsafe { plan.index_block(file, number, block) };
            offsets = lanes(|lane| offsets[lane].wrapping_add(index[lane].wrapping_mul(axis.stride as u32)));
            reached = lanes(|lane| Mask(reached[lane].0 & Mask::of(index[lane] < axis.extent).0));
        }
        let strays = bits(active) & !bits(reached);
        if strays != 0 {
            let lane = strays.trailing_zeros() as usize;
            // SAFETY: as above.
            let indices = (0..plan.indices.len()).map(|axis| unsafe { plan.index_block(file, axis, block) }[lane]);
            if self.context.stray(&plan.access, indices) == Exit::Stopped {
                return None;
            }
        }
        let mut contiguous = None;
        if let Some(size) = plan.element_bytes.filter(|_| strays == 0) {
            let expected = linear_block(offsets[0], size, 0);
            let start = u64::from(offsets[0]) + plan.access.components[0];
            let in_step = bits(lanes(|lane| Mask(reached[lane].0 & Mask::of(offsets[lane] != expected[lane]).0))) == 0;
            let fits = start + u64::from(size) * BLOCK as u64 <= plan.slot_bytes;
            contiguous = (in_step && fits).then_some(start as usize);
        }
        Some(Targets { offsets: lanes(|lane| offsets[lane] & reached[lane].0 as u32), reached, contiguous })
    }
}

/// Calls `$function::<C, N>` with `N` as the plan's count of components.
macro_rules! interleaved {
    ($plan:expr, $function:ident::<$C:ty>($($argument:expr),*)) => {
        match $plan.access.components.len() {
            1 => $function::<$C, 1>($($argument),*),
            2 => $function::<$C, 2>($($argument),*),
            3 => $function::<$C, 3>($($argument),*),
            _ => $function::<$C, MOST_INTERLEAVED>($($argument),*),
        }
    };
}

/// # Safety
/// The elements of `blocks`, counted from `origin`, must lie in a slot, and the plan must have `N` results.
#[inline(always)]
unsafe fn load_blocks<C: Cell, const N: usize>(file: File, plan: &Plan, origin: *mut u8, blocks: Range<usize>) {
    let rows: [u32; N] = std::array::from_fn(|component| plan.results[component]);
    for block in blocks {
        // SAFETY: the caller vouches for the elements.
        unsafe {
            let elements = origin.cast::<Block<[C; N]>>().wrapping_add(block).read();
            for (component, &row) in rows.iter().enumerate() {
                file.set_block(row, block, lanes(|lane| elements[lane][component].widen()));
            }
            std::arch::asm!("", options(nostack, preserves_flags));
        }
    }
}

/// # Safety
/// The elements of `block`, counted from `origin`, must lie in a slot, and the plan must have `N` values.
#[inline(always)]
unsafe fn store_block<C: Cell, const N: usize>(file: File, plan: &Plan, origin: *mut u8, block: usize) {
    let mut elements = [[C::default(); N]; BLOCK];
    // SAFETY: the caller vouches for the elements.
    unsafe {
        for component in 0..N {
            let values = file.source(plan.values[component], block);
            for (element, value) in elements.iter_mut().zip(values) {
                element[component] = C::narrow(value);
            }
        }
        origin.cast::<Block<[C; N]>>().wrapping_add(block).write(elements);
    }
}

/// The address that block 0 would have if `block` is at `start`.
#[inline(always)]
fn origin(plan: &Plan, base: *mut u8, start: usize, block: usize) -> *mut u8 {
    base.wrapping_add(start).wrapping_sub(block * BLOCK * plan.element_bytes.unwrap_or(0) as usize)
}

handler! {
    Load [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let (walked, offset) = plan.walk(file, machine.blocks());
        let mut blocks = machine.blocks();
        while let Some(block) = blocks.next() {
            let (origin, whole) = if walked.contains(&block) {
                blocks.start = walked.end;
                (base.wrapping_offset(offset as isize), block..walked.end)
            } else {
                let Some(targets) = machine.targets(plan, block) else {
                    return machine.continue_unless_stopped(Exit::Stopped, step);
                };
                let Some(start) = targets.contiguous else {
                    for (&row, &component) in plan.results.iter().zip(&plan.access.components) {
                        let first = base.add(component as usize);
                        let cells = lanes(|lane| first.add(targets.offsets[lane] as usize).cast::<C>().read().widen());
                        file.set_block(row, block, lanes(|lane| targets.reached[lane].pick(cells[lane], Default::default())));
                    }
                    continue;
                };
                (origin(plan, base, start, block), block..block + 1)
            };
            interleaved!(plan, load_blocks::<C>(file, plan, origin, whole));
        }
        step.add(1)
    }
}

handler! {
    Store [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let (walked, offset) = plan.walk(file, machine.blocks());
        for block in machine.blocks() {
            let active = bits(file.block(plan.mask, block));
            let origin = if active == ALL_LANES && walked.contains(&block) {
                base.wrapping_offset(offset as isize)
            } else if active == 0 {
                continue;
            } else {
                let Some(targets) = machine.targets(plan, block) else {
                    return machine.continue_unless_stopped(Exit::Stopped, step);
                };
                let Some(start) = targets.contiguous.filter(|_| active == ALL_LANES) else {
                    for (&source, &component) in plan.values.iter().zip(&plan.access.components) {
                        let (first, values) = (base.add(component as usize), file.source(source, block));
                        each_lane(bits(targets.reached), |lane| {
                            first.add(targets.offsets[lane] as usize).cast::<C>().write(C::narrow(values[lane]));
                        });
                    }
                    continue;
                };
                origin(plan, base, start, block)
            };
            interleaved!(plan, store_block::<C>(file, plan, origin, block));
        }
        step.add(1)
    }
}

handler! {
    Atomic [T: Number] [T] T, |machine, step, [number, ..]| {
        let (file, (plan, base), concurrent) = (machine.file(), machine.plan(number), machine.context.concurrent);
        for block in machine.blocks() {
            let Some(targets) = machine.targets(plan, block) else {
                return machine.continue_unless_stopped(Exit::Stopped, step);
            };
            let reached = bits(targets.reached);
            for (number, (&source, &component)) in plan.values.iter().zip(&plan.access.components).enumerate() {
                let (first, values) = (base.add(component as usize), file.source::<T>(source, block));
                let cell = |lane: usize| first.add(targets.offsets[lane] as usize).cast::<T>();
                if plan.op == AtomicOp::Add && plan.results.is_empty() && !concurrent {
                    each_lane(reached, |lane| cell(lane).write(cell(lane).read().combine(AtomicOp::Add, values[lane])));
                    continue;
                }
                let mut olds = [T::default(); BLOCK];
                each_lane(reached, |lane| {
                    olds[lane] = if concurrent {
                        T::combine_locked(cell(lane), plan.op, values[lane])
                    } else {
                        cell(lane).replace(cell(lane).read().combine(plan.op, values[lane]))
                    };
                });
                plan.results.get(number).into_iter().for_each(|&row| file.set_block(row, block, olds));
            }
        }
        step.add(1)
    }
}

handler! {
    /// A scalar load or store. It skips the next step, which serves an index out of range.
    Single [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let Some(offset) = plan.access.locate(plan.indices.iter().map(|&(word, _)| file.word(word))) else {
            return step.add(1);
        };
        let cells = || plan.access.components.iter().map(|component| base.add((offset + component) as usize).cast::<C>());
        cells().zip(&plan.results).for_each(|(cell, &word)| file.set_word(word, cell.read().widen()));
        cells().zip(&plan.values).for_each(|(cell, source)| cell.write(C::narrow(file.word(source.offset))));
        step.add(2)
    }
}
