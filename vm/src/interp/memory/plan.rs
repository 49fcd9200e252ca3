//! What is worked out about an access once, when its task is translated.

use std::ops::Range;

use smallvec::SmallVec;

use crate::ScalarType;
use crate::bytecode::{Access, AtomicOp, Class, Slot, VerifiedTask};
use crate::exec::{Context, Span};
use crate::interp::{BLOCK, File, Machine, Source, bits};

/// Elements with more components than this are gathered.
pub(in crate::interp) const MOST_INTERLEAVED: usize = 4;

pub(in crate::interp) struct Plan {
    pub(super) access: Access,
    /// `None` for a view, whose span is known only at launch.
    span: Option<Span>,
    /// The numbers of the dimensions that the first axes are.
    dimensions: Range<usize>,
    pub(super) link: Option<Source>,
    /// The offset and class of each index.
    pub(super) indices: SmallVec<[(u32, Class); 3]>,
    /// What is stored, for each component.
    pub values: SmallVec<[Source; 4]>,
    /// Where what is loaded goes, for each component.
    pub results: SmallVec<[u32; 4]>,
    pub mask: u32,
    pub op: AtomicOp,
    pub(super) is_packed: bool,
    /// The size of an element, if elements can be moved a block at a time.
    pub(super) element_bytes: Option<u32>,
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
        let slot = task.slot(access);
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

    /// For an atomic, whether all lanes add to one 32-bit integer.
    pub fn counts_tickets(&self) -> bool {
        let is_one_cell =
            self.indices.iter().all(|(_, class)| class.is_uniform()) && self.link.is_none_or(|link| !link.varying);
        let is_word = matches!(self.access.cell, ScalarType::I32 | ScalarType::U32) && self.values.len() == 1;
        self.op == AtomicOp::Add && is_one_cell && is_word
    }

    /// The offset of the element, if every index is uniform and in range, and a write would not be dropped.
    ///
    /// # Safety
    /// The plan must be one of the machine's, with only uniform indices.
    #[inline(always)]
    pub(super) unsafe fn single_offset(&self, machine: &Machine<'_, '_>) -> Option<u64> {
        let (file, mut axes) = (machine.file(), self.axes(machine.context).zip(&self.indices));
        let offset = axes.try_fold(self.span(machine.context).bytes_before, |offset, ((limit, stride), &(word, _))| {
            // SAFETY: a uniform index has a word.
            let index = unsafe { file.word::<u32>(word) };
            (index < limit).then(|| offset.wrapping_add_signed(i64::from(index) * stride))
        });
        // SAFETY: the file is the machine's.
        offset.filter(|_| self.values.is_empty() || !unsafe { self.is_inactive(file) })
    }

    /// For an access with a walking axis, how many components it has.
    pub fn walking_components(&self) -> Option<usize> {
        self.walking_axis.map(|_| self.access.components.len())
    }

    #[inline(always)]
    pub(super) fn span(&self, context: &Context<'_>) -> Span {
        self.span.unwrap_or_else(|| context.spans[self.access.slot as usize])
    }

    /// The limit and the stride of each axis.
    #[inline(always)]
    pub(super) fn axes(&self, context: &Context<'_>) -> impl Iterator<Item = (u32, i64)> + use<'_> {
        let (dimensions, mut numbers) = (context.dimensions, self.dimensions.clone());
        self.access.axes.iter().map(move |axis| {
            // SAFETY: the context has an entry for each dimension of each slot.
            let given = numbers.next().map(|number| unsafe { dimensions.add(number).read() });
            given.map_or((axis.extent, axis.stride as i64), |given| (given.limit, given.stride))
        })
    }

    /// The link of one lane, unless the plan's address has it already.
    ///
    /// # Safety
    /// `file` must be that of the plan's program, and `lane` one of the batch.
    #[inline(always)]
    pub(super) unsafe fn own_link(&self, file: File, lane: usize) -> usize {
        // SAFETY: the caller gives a lane of the batch.
        self.link.filter(|link| link.varying).map_or(0, |link| unsafe { file.lane::<u64>(link, lane) } as usize)
    }

    /// Whether all lanes share one link, and it is inactive.
    ///
    /// # Safety
    /// `file` must be that of the plan's program.
    #[inline(always)]
    pub(super) unsafe fn is_inactive(&self, file: File) -> bool {
        // SAFETY: a uniform link has a word.
        self.link.is_some_and(|link| !link.varying && unsafe { file.word::<u64>(link.offset) } == 0)
    }

    /// The offset that block 0 would have, if every active lane is in range and all of `blocks` lie in the slot.
    ///
    /// # Safety
    /// The plan must be one of the machine's, and have a walking axis.
    #[inline(always)]
    pub(super) unsafe fn walk(&self, machine: &Machine<'_, '_>) -> Option<isize> {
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
