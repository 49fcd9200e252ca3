//! What a back end supplies: instruction selection for the lowering, and encoding for the register allocator.
//!
//! Every target keeps these rules about registers:
//! - a 32-bit integer or boolean in the `Int` bank has a clear upper half, so an index is its own 64-bit value;
//! - a scalar float is the first lane of a register in the `Vector` bank;
//! - a vector of booleans may be in a bank of its own, so the lowering never takes it for one of integers;
//! - no instruction leaves condition flags for another, so moves and spills may go between any two.

use std::ops::Range;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Op, Ty};
use fajin_vm::exec::Exit;
use smallvec::SmallVec;

use crate::mir::{Bank, Builder, Function, Label, Opcode, Parts, VReg};

// The stack frame starts with the three arguments of a body, which the target puts there.
/// The address of the `Context`.
pub const FRAME_CONTEXT: i32 = 0;
/// The address of the words that `Get` and `Set` reach.
pub const FRAME_WORDS: i32 = 8;
/// How many calls lead here, as a `u32`.
pub const FRAME_DEPTH: i32 = 16;
/// Where the lowering's part of the stack frame starts. The other bytes before it belong to the target.
pub const FRAME_HEADER: u32 = 32;
/// The smallest that any system has. A frame that is smaller cannot step over the stack's guard page.
pub const PAGE: u32 = 4096;

/// `base + index * scale + offset`. No base means the stack frame. The scale is 1, 2, 4 or 8.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: VReg,
    pub index: VReg,
    pub scale: u8,
    pub offset: i32,
}

impl Address {
    pub fn at(base: VReg, offset: usize) -> Self {
        Self { base, index: VReg::NONE, scale: 1, offset: offset as i32 }
    }

    pub fn frame(offset: i32) -> Self {
        Self { offset, ..Self::at(VReg::NONE, 0) }
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes as i32, ..self }
    }

    pub fn indexed(self, index: VReg, scale: usize) -> Self {
        Self { index, scale: scale as u8, ..self }
    }
}

/// Something that a branch or a scalar selection depends on.
#[derive(Clone, Copy)]
pub struct Test {
    pub question: Question,
    /// The answer for which the test holds.
    pub answer: bool,
}

#[derive(Clone, Copy)]
pub enum Question {
    /// One of the comparison ops, on scalars.
    Compare(Op, VReg, VReg),
    AnyLane(VReg),
    /// Whether some lane is set in the first mask and clear in the second.
    AnyLaneOutside(VReg, VReg),
    /// Of the byte at a base and an offset, as in an [`Address`].
    ByteIsSet(VReg, i32),
}

impl Test {
    pub fn that(question: Question) -> Self {
        Self { question, answer: true }
    }

    pub fn compare(op: Op, a: VReg, b: VReg) -> Self {
        Self::that(Question::Compare(op, a, b))
    }
}

impl std::ops::Not for Test {
    type Output = Self;

    fn not(self) -> Self {
        Self { answer: !self.answer, ..self }
    }
}

/// A direct call of a function's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The offset in the context of the body's address.
    pub entry: u32,
    /// The offset in the stack frame of the callee's words.
    pub words: i32,
    /// What to add to the caller's depth.
    pub deeper: u8,
}

/// Components that follow each other in memory. The cell is never `u1` or `f16`, which travel as integers.
#[derive(Clone, Copy)]
pub struct Run {
    pub cell: ScalarType,
    pub count: usize,
    /// Whether the cell after the last may be read too.
    pub padded: bool,
}

/// The value of each component of an element.
pub type Element = SmallVec<[Parts; 4]>;

/// Gives the address of a lane's element, and may emit code to find it.
pub type LaneAddress<'a, S> = &'a mut dyn FnMut(&mut dyn Select<Opcode = <S as Select>::Opcode>, usize) -> Address;

/// Appends a target's instructions to a [`Builder`]. A "vector" is [`Select::lanes`] lanes of one type.
pub trait Select {
    type Opcode: Opcode;

    fn lanes(&self) -> usize;
    /// Whether a packed access under a mask is quicker than a branch on whether the mask is full.
    fn masks_are_cheap(&self) -> bool {
        false
    }

    fn code(&mut self) -> &mut Builder<Self::Opcode>;

    /// Any op but `RemF64`, those that mend rare lanes, and those that divide and round down.
    fn scalar(&mut self, op: Op, args: &[VReg]) -> VReg;
    /// `None`, with nothing emitted, if the op must go lane by lane.
    fn vector(&mut self, op: Op, args: &[Parts]) -> Option<Parts>;
    /// A conversion to a signed integer that gives the least one for a NaN or what does not fit. `None` if that is no
    /// quicker than the op.
    fn truncate_or_least(&mut self, _op: Op, _float: VReg) -> Option<VReg> {
        None
    }
    /// Converts a vector of `f32` to `i32`. A lane that does not fit gives anything.
    fn truncate_lanes(&mut self, floats: VReg) -> VReg;
    fn choose(&mut self, test: Test, ty: Ty, then: VReg, otherwise: VReg) -> VReg;
    fn branch(&mut self, test: Test, target: Label);

    fn spread(&mut self, ty: Ty, scalar: VReg) -> Parts;
    /// Of an `i32` vector.
    fn first_lane(&mut self, vector: VReg) -> VReg;
    /// An integer with a bit for each lane of a mask, the first lane's lowest.
    fn lane_bits(&mut self, mask: VReg) -> VReg;
    /// Moves the 32-bit lanes of a mask to the front. `None`, with nothing emitted, unless that is one instruction and
    /// masks are cheap.
    fn compress(&mut self, _mask: VReg, _vector: VReg) -> Option<VReg> {
        None
    }
    /// The number of the lowest set bit.
    fn lowest_bit(&mut self, bits: VReg) -> VReg;

    fn load(&mut self, cell: ScalarType, from: Address) -> VReg;
    fn store(&mut self, cell: ScalarType, to: Address, value: VReg);
    /// Indivisibly replaces an unsigned cell that holds `expected`. Gives what the cell held.
    fn compare_and_swap(&mut self, cell: ScalarType, at: Address, expected: VReg, new: VReg) -> VReg;
    /// Indivisibly adds to an integer cell of 32 or 64 bits. Gives what the cell held.
    fn fetch_add(&mut self, cell: ScalarType, at: Address, value: VReg) -> VReg;

    /// Adds one, two or four neighbouring `f32` to as many others, which no other thread touches.
    fn add_floats(&mut self, count: usize, to: Address, from: Address) {
        for offset in (0..count).map(|number| 4 * number) {
            let operands = [from, to].map(|address| self.load(ScalarType::F32, address.plus(offset)));
            let sum = self.scalar(Op::AddF32, &operands);
            self.store(ScalarType::F32, to.plus(offset), sum);
        }
    }

    /// Reads a vector in the form that `execute_by_reference` takes.
    fn load_vector(&mut self, ty: Ty, from: Address) -> Parts;
    fn store_vector(&mut self, ty: Ty, to: Address, vector: Parts);
    /// Reads one cell into every lane.
    fn load_spread(&mut self, cell: ScalarType, from: Address) -> Parts;

    /// Whether `load_packed` and `store_packed` take this run, with or without a mask.
    fn can_pack(&self, run: Run, masked: bool) -> bool;
    /// Reads neighbouring elements. Lanes outside the mask touch no memory and give zero.
    fn load_packed(&mut self, run: Run, from: Address, mask: Option<VReg>) -> Element;
    /// If masks are cheap, a value may be [`Parts::NONE`], whose cells are left alone.
    fn store_packed(&mut self, run: Run, to: Address, values: &[Parts], mask: Option<VReg>);
    /// As `store_packed`, for one 32-bit component and a mask that has no lane in its second half.
    fn store_first_half(&mut self, cell: ScalarType, to: Address, value: Parts, mask: VReg) {
        self.store_packed(Run { cell, count: 1, padded: false }, to, &[value], Some(mask));
    }
    /// Reads an element for every lane, each from an address of its own.
    fn load_lanes(&mut self, run: Run, from: LaneAddress<'_, Self>) -> Element;
    /// Writes every lane's element. No two overlap.
    fn store_lanes(&mut self, run: Run, to: LaneAddress<'_, Self>, values: &[Parts]);

    /// Calls `execute_by_reference` with the operands at this offset in the frame, and ends the task if it says
    /// so. Every register keeps its value.
    fn call_reference(&mut self, position: u32, operands: i32, lanes: usize);
    /// Ends the task if the callee has stopped. No register keeps its value.
    fn call(&mut self, call: Call);
    fn stack_pointer(&mut self) -> VReg;
    fn exit(&mut self, exit: Exit);
}

/// A machine register. All banks share one numbering, below 64.
pub type Register = u8;

/// Where the allocator put an operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Absent,
    Register(Register),
    /// An offset in the stack frame.
    Slot(u32),
    /// A number in [`Function::constants`].
    Constant(u32),
}

pub struct MachineCode {
    /// Constants, then instructions, and on Windows the tables by which it unwinds them. They may be loaded at the
    /// start of any page.
    pub bytes: Vec<u8>,
    /// The body comes first.
    pub instructions: Range<usize>,
    /// Where the VM calls it. This keeps the platform's convention, and touches each page of the frame.
    pub entry: usize,
    pub frame_bytes: u32,
    /// The `RUNTIME_FUNCTION`s. Empty on other systems.
    #[cfg_attr(not(windows), expect(dead_code))]
    pub function_table: Range<usize>,
}

/// Turns instructions whose registers are known into bytes. Execution starts at the first one.
pub trait Encode {
    type Opcode: Opcode;

    /// A bit for each register that the allocator may use.
    fn registers(&self, bank: Bank) -> u64;
    /// The size and alignment of a spill slot, at most 64.
    fn slot_bytes(bank: Bank) -> u32;

    fn new(function: &Function<Self::Opcode>) -> Self;
    /// How many bytes of instructions have been written.
    fn offset(&self) -> usize;
    /// The result's register may be that of any operand, unless the opcode names one that it overwrites.
    fn instruction(&mut self, opcode: Self::Opcode, result: Register, operands: [Place; 4]);
    /// Jumps if the opcode's condition comes out as `when`.
    fn branch(&mut self, opcode: Self::Opcode, operands: [Place; 4], when: bool, target: Label);
    fn jump(&mut self, target: Label);
    fn bind(&mut self, label: Label);
    /// Pads to where a hot loop should start.
    fn align_loop(&mut self);
    fn fill(&mut self, register: Register, from: Place);
    fn spill(&mut self, register: Register, slot: u32);
    fn finish(self, frame_bytes: u32) -> Result<MachineCode, String>;
}
