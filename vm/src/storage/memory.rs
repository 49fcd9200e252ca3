//! Zeroed memory for the root of a tree, or for a tape.

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;

use memmap2::{MmapOptions, MmapRaw};

/// From this size on, memory is mapped: it costs nothing until it is touched, and goes back to the system.
pub(super) const MAP_FROM: usize = 128 << 10;
const ALIGNMENT: usize = 64;
/// Asking the heap for more than this takes a slower path.
const HEAP_ALIGNMENT: usize = 16;
/// Enough for reporting a refusal, and for a program to handle it.
const HEADROOM: usize = 16 << 20;

/// Whether the system would still have some memory to give after so many bytes. Once the last of it has gone, the next
/// use of the heap aborts the process, on whichever thread.
pub(super) fn leaves_headroom(bytes: usize) -> bool {
    MmapOptions::new().len(bytes.saturating_add(HEADROOM)).map_anon().is_ok()
}

/// Advises the system, for heap memory that is about to be filled. Huge pages speed its first touch and each long pass.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages<T>(memory: &mut [MaybeUninit<T>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let length = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the pages lie within `memory`, and this advice leaves their contents as they are.
        unsafe { libc::madvise(memory.as_mut_ptr().byte_add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages<T>(_: &mut [MaybeUninit<T>]) {}

/// Makes room for `length` items in all, unless that would leave the system no headroom. If it grows, it takes `spare` more.
pub(super) fn try_reserve<T>(items: &mut Vec<T>, length: usize, spare: usize) -> Option<()> {
    if length > items.capacity() {
        let capacity = length + spare;
        let bytes = capacity * size_of::<T>();
        (bytes < MAP_FROM || leaves_headroom(bytes))
            .then(|| items.try_reserve_exact(capacity - items.len()).ok())??;
    }
    Some(())
}

pub(crate) struct Memory {
    base: *mut u8,
    len: usize,
    room: usize,
    source: Source,
}

enum Source {
    Nothing,
    /// A block with room to align the base.
    Heap(*mut u8),
    Mapping(#[expect(dead_code, reason = "it is kept until the memory is dropped")] MmapRaw),
}

// SAFETY: `Memory` owns its bytes and hands out only raw pointers to them.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    /// `will_be_filled` says that the memory is not expected to stay mostly untouched.
    pub fn zeroed(len: usize, will_be_filled: bool) -> Option<Self> {
        if len < MAP_FROM {
            return Self::on_heap(len);
        }
        const PAGE: usize = 4096;
        let mapped_len = len.checked_add(PAGE).filter(|&bytes| leaves_headroom(bytes))?;
        let mapping = MmapRaw::from(MmapOptions::new().len(mapped_len).map_anon().ok()?);
        // Huge pages make first touch several times faster. They are only advice, so a refusal is no error.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(if will_be_filled { memmap2::Advice::HugePage } else { memmap2::Advice::NoHugePage });
        #[cfg(not(target_os = "linux"))]
        let _ = will_be_filled;
        // Fields of one shape are walked in step. Starting each at another place in its page keeps them from
        // competing for the same cache sets.
        let page_number = (mapping.as_ptr().addr() / PAGE) as u64;
        let stagger = (page_number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58) as usize * ALIGNMENT;
        Some(Self {
            base: mapping.as_mut_ptr().wrapping_add(stagger),
            len,
            room: len,
            source: Source::Mapping(mapping),
        })
    }

    fn on_heap(len: usize) -> Option<Self> {
        // SAFETY: the layout is not empty.
        let block = std::ptr::NonNull::new(unsafe { alloc::alloc(Self::heap_layout(len)) })?.as_ptr();
        let base = block.wrapping_add(block.addr().wrapping_neg() % ALIGNMENT);
        // SAFETY: the block has room for `len` bytes from the first aligned address.
        unsafe { base.write_bytes(0, len) };
        Some(Self { base, len, room: len, source: Source::Heap(block) })
    }

    /// The most that its length can be.
    pub fn room(&self) -> usize {
        self.room
    }

    pub fn with_len(mut self, len: usize) -> Self {
        assert!(len <= self.room);
        self.len = len;
        self
    }

    /// No bytes, at address zero.
    pub fn null() -> Self {
        Self { base: std::ptr::null_mut(), len: 0, room: 0, source: Source::Nothing }
    }

    fn heap_layout(len: usize) -> Layout {
        Layout::from_size_align(len + ALIGNMENT - HEAP_ALIGNMENT, HEAP_ALIGNMENT).expect("heap blocks are small")
    }

    pub fn base(&self) -> *mut u8 {
        self.base
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Source::Heap(block) = self.source {
            // SAFETY: `on_heap` allocated the block with this layout.
            unsafe { alloc::dealloc(block, Self::heap_layout(self.room)) };
        }
    }
}
