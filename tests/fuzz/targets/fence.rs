//! A view in a page of its own, between two that cannot be touched.

use std::ptr::null_mut;
use std::sync::LazyLock;

use arbitrary::Arbitrary;
use fajin_vm::ScalarType;
use fajin_vm::storage::{Tree, View};

const PAGE: usize = 4096;
const UNTOUCHED: u8 = 0xA5;

#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Shape {
    cell: u8,
    rows: u8,
    columns: u8,
    step: i8,
    rows_descend: bool,
    ends_the_page: bool,
}

impl Shape {
    pub fn ty(self) -> ScalarType {
        ScalarType::ALL[usize::from(self.cell) % ScalarType::ALL.len()]
    }

    /// Extents, and strides in bytes. The widest spans less than a page.
    fn axes(self) -> [(usize, isize); 2] {
        let (size, step) = (self.ty().size() as isize, [1, -1, 2, -3][self.step as usize % 4]);
        let row = if self.rows_descend { -120 } else { 120 };
        [(usize::from(self.rows % 4) + 1, row * size), (usize::from(self.columns % 40) + 1, step * size)]
    }
}

fn page() -> *mut u8 {
    static ADDRESS: LazyLock<usize> = LazyLock::new(|| {
        // SAFETY: the mapping is new, and has the page that is opened.
        unsafe {
            let all = libc::mmap(null_mut(), 3 * PAGE, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0);
            assert_eq!(libc::mprotect(all.byte_add(PAGE), PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
            all.expose_provenance() + PAGE
        }
    });
    std::ptr::with_exposed_provenance_mut(*ADDRESS)
}

/// There may be only one at a time.
pub struct Fenced {
    pub view: View,
    /// Where each cell lies in the page.
    cells: Vec<usize>,
}

impl Fenced {
    pub fn new(shape: Shape) -> Self {
        let [(rows, down), (columns, across)] = shape.axes();
        let offsets = (0..rows as isize).flat_map(|row| (0..columns as isize).map(move |at| row * down + at * across));
        let (least, greatest) = (offsets.clone().min().unwrap(), offsets.clone().max().unwrap());
        let origin = if shape.ends_the_page { (PAGE - shape.ty().size()) as isize - greatest } else { -least };
        // SAFETY: every cell lies in the page, which is mapped for ever.
        let view = unsafe {
            page().write_bytes(UNTOUCHED, PAGE);
            View::foreign(&Tree::foreign(), page().offset(origin), shape.ty(), shape.axes().into_iter())
        };
        Self { view: view.unwrap(), cells: offsets.map(|offset| (origin + offset) as usize).collect() }
    }

    /// Panics if anything but a cell has been written.
    pub fn check(self) {
        // SAFETY: the page is mapped, and no kernel is running.
        let bytes = unsafe { std::slice::from_raw_parts_mut(page(), PAGE) };
        self.cells.iter().for_each(|&cell| bytes[cell..][..self.view.ty().size()].fill(UNTOUCHED));
        assert_eq!(bytes.iter().position(|&byte| byte != UNTOUCHED), None);
    }
}
