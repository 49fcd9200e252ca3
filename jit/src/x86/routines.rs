//! The fixed code round a task's body: its frame, its entry, and its calls of functions and of `execute_by_reference`.
//!
//! A body takes its arguments as System V has them, on every system, and keeps only `rbp`. The entry saves the other
//! registers for the VM, and functions call each other's bodies without it. In a body `rsp` points to the frame, which
//! is aligned to 64 bytes, and never moves. Nothing is kept below it, since Windows has no red zone.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, dynasm};
use fajin_vm::exec::{Context, Exit, execute_by_reference};

use super::bytes::{Bytes, RBP, RSP, Rm};
use super::unwinding::{Prologue, Routine};
use super::vex::Vex;
use crate::target::{Call, FRAME_CONTEXT, FRAME_DEPTH, FRAME_WORDS, PAGE};

/// For the encoder to use within one instruction.
pub const FRAME_SCRATCH: i32 = 24;
const CALLEE_SAVED: [u8; 6] = [3, 12, 13, 14, 15, RBP];
const CALLER_SAVED: [u8; 8] = [1, 2, 6, 7, 8, 9, 10, 11];

/// What a body subtracts from `rsp`. With its return address and `rbp`, that keeps the stack aligned.
pub fn room_for(frame_bytes: u32) -> u32 {
    (frame_bytes + 16).next_multiple_of(64) - 16
}

/// The address of `execute_by_reference`, behind the calling convention that generated code uses on every system.
pub fn reference_address() -> u64 {
    macro_rules! wrapper {
        ($abi:literal) => {
            unsafe extern $abi fn wrapper(context: &mut Context<'_>, position: u32, rows: *mut u8, lanes: u32) -> Exit {
                // SAFETY: the lowering passes the context that it was run with, and rows in its frame as asked.
                unsafe { execute_by_reference(context, position, rows, lanes) }
            }
        };
    }
    #[cfg(target_arch = "x86_64")]
    wrapper!("sysv64");
    #[cfg(not(target_arch = "x86_64"))]
    wrapper!("C");
    wrapper as *const () as u64
}

impl<const LANES: usize> Bytes<LANES> {
    const VECTORS: u8 = 2 * LANES as u8;
    const VECTOR_BYTES: i32 = 4 * LANES as i32;
    const MASKS: u8 = if LANES == 16 { 7 } else { 0 };

    fn here(&self) -> usize {
        self.0.offset().0
    }

    /// The frame's size is not known yet. This gives the offset of the four bytes that must be set to its room.
    pub fn open_frame(&mut self) -> usize {
        dynasm!(self.0; .arch x64; push rbp; sub rsp, DWORD 0);
        let room = self.here() - 4;
        dynasm!(self.0; .arch x64
            ; mov [BYTE rsp + FRAME_CONTEXT as i8], rdi
            ; mov [BYTE rsp + FRAME_WORDS as i8], rsi
            ; mov [BYTE rsp + FRAME_DEPTH as i8], edx
        );
        room
    }

    /// Describes the body that starts with [`Self::open_frame`] at `start`, and ends here.
    pub fn body(&self, start: usize, room: u32) -> Routine {
        Routine { code: start..self.here(), prologue: vec![(1, Prologue::Push(RBP)), (8, Prologue::Allocate(room))] }
    }

    /// Returns `eax`. Gives an offset as [`Self::open_frame`] does.
    pub fn close_frame(&mut self) -> usize {
        dynasm!(self.0; .arch x64; add rsp, DWORD 0);
        let room = self.here() - 4;
        dynasm!(self.0; .arch x64; pop rbp; ret);
        room
    }

    pub fn call_body(&mut self, call: Call) {
        dynasm!(self.0; .arch x64
            ; mov rdi, [BYTE rsp + FRAME_CONTEXT as i8]
            ; lea rsi, [rsp + call.words]
            ; mov edx, [BYTE rsp + FRAME_DEPTH as i8]
            ; add edx, BYTE call.deeper as i8
            ; call QWORD [rdi + call.entry as i32]
        );
    }

    pub fn entry(&mut self, room: u32, body: DynamicLabel) -> Routine {
        let (start, mut prologue) = (self.here(), Vec::new());
        for register in CALLEE_SAVED {
            dynasm!(self.0; .arch x64; push Rq(register));
            prologue.push((self.here() - start, Prologue::Push(register)));
        }
        dynasm!(self.0; .arch x64; mov rbp, rsp);
        prologue.push((self.here() - start, Prologue::SetFramePointer));
        // Each page is touched in turn, so that a large frame cannot step over the stack's guard page.
        const STEP: u32 = PAGE / 2;
        if room >= STEP {
            dynasm!(self.0; .arch x64
                ; mov eax, (room / STEP) as i32
                ; probe:
                ; sub rsp, STEP as i32
                ; mov [rsp], eax
                ; dec eax
                ; jnz <probe
                ; mov rsp, rbp
            );
        }
        // Windows knows an epilogue by its `lea`.
        dynasm!(self.0; .arch x64; and rsp, -64; call =>body; vzeroupper; lea rsp, [BYTE rbp + 0]);
        for register in CALLEE_SAVED.into_iter().rev() {
            dynasm!(self.0; .arch x64; pop Rq(register));
        }
        dynasm!(self.0; .arch x64; ret);
        Routine { code: start..self.here(), prologue }
    }

    /// A routine that calls the function whose address is stored at `callee`, and keeps every register but `rax`.
    /// That brings the position in its low half and the lane count in its high half, and takes the `Exit` back.
    pub fn reference_routine(&mut self, callee: Rm, operands: i32) -> Routine {
        // With the return address, this keeps the stack aligned.
        let room = i32::from(Self::VECTORS) * Self::VECTOR_BYTES + 128 - 8;
        let (start, frame) = (self.here(), room + 8);
        dynasm!(self.0; .arch x64; sub rsp, room);
        let prologue = vec![(self.here() - start, Prologue::Allocate(room as u32))];
        self.move_saved_registers(true);
        dynasm!(self.0; .arch x64
            ; vzeroupper
            ; mov rdi, [rsp + frame + FRAME_CONTEXT]
            ; mov esi, eax
            ; lea rdx, [rsp + frame + operands]
            ; shr rax, 32
            ; mov ecx, eax
        );
        self.legacy(4, &[0xFF], 2, callee);
        self.move_saved_registers(false);
        dynasm!(self.0; .arch x64; add rsp, room; ret);
        Routine { code: start..self.here(), prologue }
    }

    /// The vectors come first, then eight bytes for each other register.
    fn move_saved_registers(&mut self, to_stack: bool) {
        let mut offset = 0;
        let banks = [
            (0..Self::VECTORS, Self::VECTOR_BYTES, Vex::MovapsOut, Vex::MovapsIn),
            (1..Self::MASKS + 1, 8, Vex::KmovOut, Vex::KmovIn),
        ];
        for (registers, bytes, save, restore) in banks {
            for register in registers.map(Rm::Register) {
                let slot = Rm::at(RSP, offset);
                let (row, to, from) = if to_stack { (save, slot, register) } else { (restore, register, slot) };
                self.vex(row.row(), to, [from; 3], 0);
                offset += bytes;
            }
        }
        for (number, register) in (0..).zip(CALLER_SAVED) {
            self.legacy(8, &[if to_stack { 0x89 } else { 0x8B }], register, Rm::at(RSP, offset + 8 * number));
        }
    }
}
