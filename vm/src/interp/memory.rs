//! Handlers for loads, stores and atomics. Each takes one operand: the number of its [`Plan`].
//!
//! Blocks whose lanes address neighbouring elements move as whole vectors. That is known in advance when one
//! index is linear and the others uniform, and is found out block by block otherwise.

use std::ops::Range;

use smallvec::SmallVec;

use super::cell::{Cell, Number};
use super::vector_unit::handler;
use super::{ALL_LANES, BLOCK, Block, File, Machine, Source, bits, each_lane, lanes, linear_block, quad};
use crate::bytecode::ops::Mask;
use crate::bytecode::{Access, AtomicOp, Class, Slot, VerifiedTask};
use crate::exec::{Context, Exit, Span};

/// Elements with more components than this are gathered.
pub(super) const MOST_INTERLEAVED: usize = 4;

pub(super) struct Plan {
    access: Access,
    /// `None` for a view, whose span is known only at launch.
    span: Option<Span>,
    /// The numbers of the dimensions that the first axes are.
    dimensions: Range<usize>,
    link: Option<Source>,
    /// The offset and class of each index.
    indices: SmallVec<[(u32, Class); 3]>,
    /// What is stored, for each component.
    pub values: SmallVec<[Source; 4]>,
    /// Where what is loaded goes, for each component.
    pub results: SmallVec<[u32; 4]>,
    pub mask: u32,
    pub op: AtomicOp,
    is_packed: bool,
    /// The size of an element, if elements can be moved a block at a time.
    element_bytes: Option<u32>,
    /// The one axis that is not uniform, if it walks neighbouring elements.
    walking_axis: Option<usize>,
}

impl Plan {
    pub fn new(
        task: &VerifiedTask,
        access: &Access,
        indices: SmallVec<[(u32, Class); 3]>,
        link: Option<Source>,
    ) -> Self {
        // Moving a block whole may leave any of the slot's bytes in a masked lane, which would not do for a link.
        let may_move_whole = !task.loads_links(access) && link.is_none_or(|link| !link.varying);
        let count = access.components.len();
        let element_bytes = (may_move_whole && access.is_packed() && count <= MOST_INTERLEAVED)
            .then_some((count * access.cell.size()) as u32);
        let mut moving = (0..indices.len()).filter(|&axis| !indices[axis].1.is_uniform());
        let walking_axis = moving.next().filter(|&axis| {
            let steps_by_element = Some(access.axes[axis].stride) == element_bytes.map(u64::from);
            steps_by_element && indices[axis].1.stride() == Some(1) && moving.next().is_none()
        });
        let slot = &task.slots()[access.slot as usize];
        let first_dimension = task.dimension(access, 0).unwrap_or(0);
        let (values, results) = Default::default();
        Self {
            access: access.clone(),
            span: (!matches!(slot, Slot::View(_))).then(|| Span { bytes_before: 0, bytes: task.room(access) }),
            dimensions: first_dimension..first_dimension + slot.dimensions(),
            link,
            indices,
            values,
            results,
            mask: 0,
            op: AtomicOp::Add,
            is_packed: access.is_packed(),
            element_bytes,
            walking_axis,
        }
    }

    /// For an access with a walking axis, how many components it has.
    pub fn walking_components(&self) -> Option<usize> {
        self.walking_axis.map(|_| self.access.components.len())
    }

    #[inline(always)]
    fn span(&self, context: &Context<'_>) -> Span {
        self.span.unwrap_or_else(|| context.spans[self.access.slot as usize])
    }

    /// The limit and the stride of each axis.
    #[inline(always)]
    fn axes(&self, context: &Context<'_>) -> impl Iterator<Item = (u32, i64)> + use<'_> {
        let (dimensions, mut numbers) = (context.dimensions, self.dimensions.clone());
        self.access.axes.iter().map(move |axis| {
            // SAFETY: the context has an entry for each dimension of each slot.
            let given = numbers.next().map(|number| unsafe { dimensions.add(number).read() });
            given.map_or((axis.extent, axis.stride as i64), |given| (given.limit, given.stride))
        })
    }

    /// The link of one lane, unless the plan's address has it already.
    #[inline(always)]
    unsafe fn own_link(&self, file: File, lane: usize) -> usize {
        // SAFETY: the caller gives a lane of the batch.
        self.link.filter(|link| link.varying).map_or(0, |link| unsafe { file.lane::<u64>(link, lane) } as usize)
    }

    /// Whether all lanes share one link, and it is inactive.
    #[inline(always)]
    unsafe fn is_inactive(&self, file: File) -> bool {
        // SAFETY: a uniform link has a word.
        self.link.is_some_and(|link| !link.varying && unsafe { file.word::<u64>(link.offset) } == 0)
    }

    /// The offset that block 0 would have, if every active lane is in range and all of `blocks` lie in the slot.
    #[inline(always)]
    unsafe fn walk(&self, machine: &Machine<'_, '_>) -> Option<isize> {
        let (file, blocks, span) = (machine.file(), machine.blocks(), self.span(machine.context));
        let (first_lane, end_lane) = ((blocks.start * BLOCK) as i64, (blocks.end * BLOCK) as i64);
        let mut offset = (span.bytes_before + self.access.components[0]) as i64;
        for (number, ((limit, stride), &(word, _))) in self.axes(machine.context).zip(&self.indices).enumerate() {
            // SAFETY: with a walking axis no index is varying, so each has a word.
            let (index, extent) = (i64::from(unsafe { file.word::<i32>(word) }), i64::from(limit));
            offset = offset.wrapping_add(index.wrapping_mul(stride));
            let is_inside = if Some(number) == self.walking_axis {
                let block_is_inside = |block: usize| {
                    let lanes_below = |limit: i64| (1 << (limit - (block * BLOCK) as i64).clamp(0, BLOCK as i64)) - 1;
                    // SAFETY: the block is one of the batch.
                    bits(unsafe { file.block(self.mask, block) }) & (lanes_below(-index) | !lanes_below(extent - index))
                        == 0
                };
                // Only the first and the last block may stick out.
                let fits = |spare: i64| index + first_lane + spare >= 0 && index + end_lane - spare <= extent;
                fits(0) || (fits(BLOCK as i64) && block_is_inside(blocks.start) && block_is_inside(blocks.end - 1))
            } else {
                (0..extent).contains(&index)
            };
            if !is_inside {
                return None;
            }
        }
        let size = i64::from(self.element_bytes?);
        (offset + first_lane * size >= 0 && offset + end_lane * size <= span.bytes as i64).then_some(offset as isize)
    }
}

/// # Safety
/// `offset` must be that of a row if there is no `rise`, and else of a word.
#[inline(always)]
unsafe fn index_block(file: File, offset: u32, rise: Option<i32>, block: usize) -> Block<u32> {
    // SAFETY: the caller vouches for the offset.
    unsafe {
        match rise {
            Some(rise) => linear_block(file.word(offset), rise as u32, block),
            None => file.block(offset, block),
        }
    }
}

/// What is the same for all the blocks of a batch.
struct Route {
    span: Span,
    /// That of the uniform indices.
    offset: u32,
    is_in_range: bool,
    moving: SmallVec<[MovingAxis; 4]>,
}

struct MovingAxis {
    index: u32,
    /// `None` for a varying index.
    rise: Option<i32>,
    limit: u32,
    stride: u32,
}

/// Where the lanes of one block point.
struct Targets {
    /// Zero in lanes that are not `reached`. Slots for which 32 bits are too few go to the reference semantics.
    offsets: Block<u32>,
    /// The lanes that are active and in range.
    reached: Block<Mask>,
    /// Whether that is all the active lanes.
    is_whole: bool,
    /// Where the block starts, if it can be moved whole.
    contiguous: Option<usize>,
}

impl<'m> Machine<'m, '_> {
    /// A plan and the start of its span: of its slot, or of its block if the link is uniform.
    #[inline(always)]
    unsafe fn plan(&self, number: u32) -> (&'m Plan, *mut u8) {
        let plan = &self.program.plans[number as usize];
        // SAFETY: the context has an address for each slot, the verifier checked the number, and a uniform link has a word.
        unsafe {
            let link = plan.link.filter(|link| !link.varying).map_or(0, |link| self.file().word::<u64>(link.offset));
            (
                plan,
                (*self.context.bases.add(plan.access.slot as usize))
                    .wrapping_add(link.wrapping_sub(plan.span(self.context).bytes_before) as usize),
            )
        }
    }

    #[inline(always)]
    unsafe fn route(&self, plan: &Plan) -> Route {
        let span = plan.span(self.context);
        let mut route = Route { span, offset: span.bytes_before as u32, is_in_range: true, moving: SmallVec::new() };
        for ((limit, stride), &(index, class)) in plan.axes(self.context).zip(&plan.indices) {
            if class.is_uniform() {
                // SAFETY: a uniform index has a word.
                let index = unsafe { self.file().word::<u32>(index) };
                route.offset = route.offset.wrapping_add(index.wrapping_mul(stride as u32));
                route.is_in_range &= index < limit;
            } else {
                route.moving.push(MovingAxis { index, rise: class.stride(), limit, stride: stride as u32 });
            }
        }
        route
    }

    /// `None` if an index out of range ends the launch.
    #[inline(always)]
    unsafe fn targets(&mut self, plan: &Plan, route: &Route, block: usize) -> Option<Targets> {
        let (file, span) = (self.file(), route.span);
        // SAFETY: the plan's registers are in the file, and the block is one of the batch.
        let active = unsafe { file.block::<Mask>(plan.mask, block) };
        let (mut offsets, mut reached) =
            ([route.offset; BLOCK], lanes(|lane| Mask(active[lane].0 & Mask::of(route.is_in_range).0)));
        for axis in &route.moving {
            // SAFETY: as above.
            let index = unsafe { index_block(file, axis.index, axis.rise, block) };
            offsets = lanes(|lane| offsets[lane].wrapping_add(index[lane].wrapping_mul(axis.stride)));
            reached = lanes(|lane| Mask(reached[lane].0 & Mask::of(index[lane] < axis.limit).0));
        }
        let strays = bits(lanes(|lane| Mask(active[lane].0 & !reached[lane].0)));
        if strays != 0 {
            let lane = strays.trailing_zeros() as usize;
            // SAFETY: as above.
            let indices = plan
                .indices
                .iter()
                .map(|&(index, class)| unsafe { index_block(file, index, class.stride(), block) }[lane]);
            if self.context.stray(&plan.access, indices) == Exit::Stopped {
                return None;
            }
        }
        if let Some(link) = plan.link {
            // SAFETY: as above.
            let links = unsafe { file.source::<u64>(link, block) };
            reached = lanes(|lane| Mask(reached[lane].0 & Mask::of(links[lane] != 0).0));
        }
        let mut contiguous = None;
        if let Some(size) = plan.element_bytes.filter(|_| strays == 0) {
            let expected = linear_block(offsets[0], size, 0);
            let start = u64::from(offsets[0]) + plan.access.components[0];
            let in_step = bits(lanes(|lane| Mask(reached[lane].0 & Mask::of(offsets[lane] != expected[lane]).0))) == 0;
            let fits = start + u64::from(size) * BLOCK as u64 <= span.bytes;
            contiguous = (in_step && fits).then_some(start as usize);
        }
        Some(Targets {
            offsets: lanes(|lane| offsets[lane] & reached[lane].0 as u32),
            reached,
            is_whole: strays == 0 && plan.link.is_none(),
            contiguous,
        })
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
            let elements = block_at::<C, N>(origin, block).read();
            for (component, &row) in rows.iter().enumerate() {
                file.set_block(row, block, lanes(|lane| elements[lane][component].widen()));
            }
            std::arch::asm!("", options(nostack, preserves_flags));
        }
    }
}

/// # Safety
/// The active lanes' elements, counted from `origin`, must lie in a slot, and the plan must have `N` values.
#[inline(always)]
unsafe fn store_blocks<C: Cell, const N: usize>(file: File, plan: &Plan, origin: *mut u8, blocks: Range<usize>) {
    let (sources, mask): ([Source; N], _) = (std::array::from_fn(|component| plan.values[component]), plan.mask);
    for block in blocks {
        // SAFETY: the caller vouches for the elements.
        unsafe {
            let (target, active) = (block_at::<C, N>(origin, block), bits(file.block(mask, block)));
            if active == ALL_LANES && C::IS_WORD && N > 1 {
                let mut components = [[0; BLOCK]; N];
                (0..N).for_each(|component| components[component] = file.source(sources[component], block));
                quad::interleave(target.cast(), components);
            } else if active == ALL_LANES {
                let mut elements = [[C::default(); N]; BLOCK];
                for (component, &source) in sources.iter().enumerate() {
                    let values = file.source(source, block);
                    (0..BLOCK).for_each(|lane| elements[lane][component] = C::narrow(values[lane]));
                }
                target.write(elements);
            } else {
                each_lane(active, |lane| {
                    let element = sources.map(|source| C::narrow(file.lane(source, block * BLOCK + lane)));
                    target.cast::<[C; N]>().wrapping_add(lane).write(element);
                });
            }
        }
    }
}

/// Gathers 32-bit components up to four at a time, and gives how many it has done.
///
/// # Safety
/// `targets` must be those of the plan and the block, which has no varying link.
#[inline(always)]
unsafe fn gather_packed(file: File, plan: &Plan, base: *mut u8, targets: &Targets, block: usize) -> usize {
    let (mut rows, mut first) = (&plan.results[..], base.wrapping_add(plan.access.components[0] as usize));
    while rows.len() > 1 {
        let element = |lane: usize| first.wrapping_add(targets.offsets[lane] as usize).cast_const().cast();
        let row = |number: usize| file.block_address(rows[number], block);
        // SAFETY: each offset is that of an element in range, or zero, and the block is one of the batch.
        unsafe {
            match rows.len() {
                2 => quad::gather(element, [row(0), row(1)]),
                3 => quad::gather(element, [row(0), row(1), row(2)]),
                _ => quad::gather(element, [row(0), row(1), row(2), row(3)]),
            }
        }
        (rows, first) = (&rows[rows.len().min(4)..], first.wrapping_add(16));
    }
    let done = plan.results.len() - rows.len();
    for &row in plan.results[..done].iter().filter(|_| !targets.is_whole) {
        // SAFETY: the block is one of the batch.
        unsafe {
            let cells = file.block::<u32>(row, block);
            file.set_block(row, block, lanes(|lane| cells[lane] & targets.reached[lane].0 as u32));
        }
    }
    done
}

/// Also asks for the memory a batch or two further on. Each op sweeps a batch and then pauses, which hides the
/// stream from the hardware's prefetcher.
#[inline(always)]
fn block_at<C, const N: usize>(origin: *mut u8, block: usize) -> *mut Block<[C; N]> {
    let elements = origin.cast::<Block<[C; N]>>().wrapping_add(block);
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of::<Block<[C; N]>>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        const BLOCKS_AHEAD: usize = 32;
        // SAFETY: SSE is part of x86-64, and a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(elements.wrapping_add(BLOCKS_AHEAD).cast::<i8>().wrapping_add(line)) };
    }
    elements
}

/// The address that block 0 would have if `block` is at `start`.
#[inline(always)]
fn origin(plan: &Plan, base: *mut u8, start: usize, block: usize) -> *mut u8 {
    base.wrapping_add(start).wrapping_sub(block * BLOCK * plan.element_bytes.unwrap_or(0) as usize)
}

handler! {
    /// Does a load with a walking axis and skips the next step, which serves the batches that this cannot.
    WalkingLoad [C: Cell, const N: usize] [C, N] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let Some(offset) = plan.walk(machine) else { return step.add(1) };
        load_blocks::<C, N>(file, plan, base.wrapping_offset(offset), machine.blocks());
        step.add(2)
    }
}

handler! {
    /// As `WalkingLoad`.
    WalkingStore [C: Cell, const N: usize] [C, N] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let Some(offset) = plan.walk(machine).filter(|_| !plan.is_inactive(file)) else { return step.add(1) };
        store_blocks::<C, N>(file, plan, base.wrapping_offset(offset), machine.blocks());
        step.add(2)
    }
}

handler! {
    Load [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let route = machine.route(plan);
        for block in machine.blocks() {
            // Nothing reads what an inactive lane loads, unless that is a link.
            if bits(file.block(plan.mask, block)) == 0 && size_of::<C>() < 8 {
                continue;
            }
            let Some(targets) = machine.targets(plan, &route, block) else {
                return machine.continue_unless_stopped(Exit::Stopped, step);
            };
            if let Some(start) = targets.contiguous {
                interleaved!(plan, load_blocks::<C>(file, plan, origin(plan, base, start, block), block..block + 1));
                continue;
            }
            let links = plan.link.filter(|link| link.varying).map(|link| file.block::<u64>(link.offset, block));
            let done = if C::IS_WORD && plan.is_packed && links.is_none() { gather_packed(file, plan, base, &targets, block) } else { 0 };
            for (&row, &component) in plan.results.iter().zip(&plan.access.components).skip(done) {
                let read = |lane: usize, link: u64| {
                    let cell = base.wrapping_add(link as usize).add(component as usize + targets.offsets[lane] as usize);
                    cell.cast::<C>().read().widen()
                };
                let cells = match &links {
                    Some(links) => lanes(|lane| read(lane, links[lane])),
                    None => lanes(|lane| read(lane, 0)),
                };
                file.set_block(row, block, lanes(|lane| targets.reached[lane].pick(cells[lane], Default::default())));
            }
        }
        step.add(1)
    }
}

handler! {
    Store [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let route = machine.route(plan);
        for block in machine.blocks() {
            if bits(file.block(plan.mask, block)) == 0 {
                continue;
            }
            let Some(targets) = machine.targets(plan, &route, block) else {
                return machine.continue_unless_stopped(Exit::Stopped, step);
            };
            for (&source, &component) in plan.values.iter().zip(&plan.access.components) {
                each_lane(bits(targets.reached), |lane| {
                    let base = base.wrapping_add(plan.own_link(file, block * BLOCK + lane));
                    let cell = base.add(component as usize + targets.offsets[lane] as usize).cast::<C>();
                    cell.write(C::narrow(file.lane(source, block * BLOCK + lane)));
                });
            }
        }
        step.add(1)
    }
}

handler! {
    Atomic [T: Number] [T] T, |machine, step, [number, ..]| {
        let (file, (plan, base), concurrent) = (machine.file(), machine.plan(number), machine.context.concurrent);
        let is_plain_add = plan.op == AtomicOp::Add && plan.results.is_empty() && !concurrent && plan.link.is_none_or(|link| !link.varying);
        let route = machine.route(plan);
        for block in machine.blocks() {
            if bits(file.block(plan.mask, block)) == 0 {
                continue;
            }
            let Some(targets) = machine.targets(plan, &route, block) else {
                return machine.continue_unless_stopped(Exit::Stopped, step);
            };
            let reached = bits(targets.reached);
            for (number, (&source, &component)) in plan.values.iter().zip(&plan.access.components).enumerate() {
                let value = |lane| file.lane::<T>(source, block * BLOCK + lane);
                let first = |lane| base.wrapping_add(plan.own_link(file, block * BLOCK + lane)).add(component as usize);
                let cell = |lane: usize| first(lane).add(targets.offsets[lane] as usize).cast::<T>();
                if is_plain_add {
                    let (values, first) = (file.source::<T>(source, block), base.add(component as usize));
                    let add = |lane: usize| {
                        let cell = first.add(targets.offsets[lane] as usize).cast::<T>();
                        cell.write(cell.read().combine(AtomicOp::Add, values[lane]));
                    };
                    if reached == ALL_LANES { (0..BLOCK).for_each(add) } else { each_lane(reached, add) }
                    continue;
                }
                let mut olds = [T::default(); BLOCK];
                each_lane(reached, |lane| {
                    olds[lane] = if concurrent {
                        T::combine_locked(cell(lane), plan.op, value(lane))
                    } else {
                        cell(lane).replace(cell(lane).read().combine(plan.op, value(lane)))
                    };
                });
                plan.results.get(number).into_iter().for_each(|&row| file.set_block(row, block, olds));
            }
        }
        step.add(1)
    }
}

handler! {
    /// A scalar load or store. It skips the next step, which serves an index out of range or a dropped write.
    Single [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let mut axes = plan.axes(machine.context).zip(&plan.indices);
        let offset = axes.try_fold(plan.span(machine.context).bytes_before, |offset, ((limit, stride), &(word, _))| {
            let index = file.word::<u32>(word);
            (index < limit).then(|| offset.wrapping_add_signed(i64::from(index) * stride))
        });
        let Some(offset) = offset.filter(|_| plan.values.is_empty() || !plan.is_inactive(file)) else {
            return step.add(1);
        };
        let cells = || plan.access.components.iter().map(|component| base.add((offset + component) as usize).cast::<C>());
        cells().zip(&plan.results).for_each(|(cell, &word)| file.set_word(word, cell.read().widen()));
        cells().zip(&plan.values).for_each(|(cell, source)| cell.write(C::narrow(file.word(source.offset))));
        step.add(2)
    }
}
