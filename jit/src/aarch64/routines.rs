//! The fixed code round a task's body: its frame, its entry, and its calls of functions and of `execute_by_reference`.
//!
//! A body takes its arguments as the platform has them, and keeps only `x29`. The entry saves the other registers for
//! the VM, and functions call each other's bodies without it. A body's frame record is at `x29`, and its frame at `sp`.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use fajin_vm::exec::execute_by_reference;

use super::constants::move_word;
use super::transfer::displace;
use super::{Output, SP_OR_ZERO};
use crate::target::{Call, FRAME_CONTEXT, FRAME_DEPTH, FRAME_WORDS, PAGE};

pub const RECORD_BYTES: u32 = 16;
/// `x19` to `x28`, and then `d8` to `d15`.
pub const CALLEE_SAVED_BYTES: u32 = 144;
const SAVED_INT_BYTES: i32 = 80;

/// A bit for each register, by the hardware's number.
#[derive(Clone, Copy, Default)]
pub struct RegisterSet {
    pub ints: u32,
    pub vectors: u32,
}

/// The first of each two neighbouring registers of which either is in the set.
fn pairs_in(set: u32, numbers: std::ops::Range<u8>) -> impl DoubleEndedIterator<Item = u8> + Clone {
    numbers.step_by(2).filter(move |first| set >> first & 3 != 0)
}

fn push_record(out: &mut Output) {
    a64!(out; stp x29, x30, [sp, -16]!; mov x29, sp);
}

fn pop_record(out: &mut Output) {
    a64!(out; mov sp, x29; ldp x29, x30, [sp], 16);
}

/// Always two instructions, so that they can be written again once the size is known.
pub fn reserve(out: &mut Output, frame_bytes: u32) {
    let frame_bytes = frame_bytes.next_multiple_of(16);
    a64!(out; sub sp, sp, frame_bytes / PAGE, lsl 12; sub sp, sp, frame_bytes % PAGE);
}

/// Gives the offset at which [`reserve`] must be written again.
pub fn open_frame(out: &mut Output) -> usize {
    push_record(out);
    let reservation = out.offset().0;
    reserve(out, 0);
    a64!(out; str x0, [sp, FRAME_CONTEXT as u32]; str x1, [sp, FRAME_WORDS as u32]; str w2, [sp, FRAME_DEPTH as u32]);
    reservation
}

/// Returns `w0`.
pub fn close_frame(out: &mut Output) {
    pop_record(out);
    a64!(out; ret);
}

pub fn call_body(out: &mut Output, call: Call) {
    displace(out, 1, SP_OR_ZERO, call.words);
    a64!(out
        ; ldr x0, [sp, FRAME_CONTEXT as u32]
        ; ldr w2, [sp, FRAME_DEPTH as u32]
        ; add w2, w2, u32::from(call.deeper)
        ; ldr x16, [x0, call.entry]
        ; blr x16
    );
}

/// Its first and last instructions are the ones that Windows assumes of a function with packed unwind data.
pub fn entry(out: &mut Output, frame_bytes: u32, body: DynamicLabel) {
    let ints = (21..29).step_by(2).map(|first: u8| (first, 8 * i32::from(first - 19)));
    let floats = (8..16).step_by(2).map(|first: u8| (first, SAVED_INT_BYTES + 8 * i32::from(first - 8)));
    a64!(out; stp x19, x20, [sp, -(CALLEE_SAVED_BYTES as i32)]!);
    ints.clone().for_each(|(first, at)| a64!(out; stp X(first), X(first + 1), [sp, at]));
    floats.clone().for_each(|(first, at)| a64!(out; stp D(first), D(first + 1), [sp, at]));
    push_record(out);
    // Each page is touched in turn, so that a large frame cannot step over the stack's guard page.
    const STEP: u32 = PAGE / 2;
    if frame_bytes >= STEP {
        a64!(out
            ; movz w16, frame_bytes / STEP
            ; probe:
            ; sub sp, sp, STEP
            ; str xzr, [sp]
            ; sub w16, w16, 1
            ; cbnz w16, <probe
            ; mov sp, x29
        );
    }
    a64!(out; bl =>body; ldp x29, x30, [sp], 16);
    floats.rev().for_each(|(first, at)| a64!(out; ldp D(first), D(first + 1), [sp, at]));
    ints.rev().for_each(|(first, at)| a64!(out; ldp X(first), X(first + 1), [sp, at]));
    a64!(out; ldp x19, x20, [sp], CALLEE_SAVED_BYTES as i32; ret);
}

/// A routine that takes the position in `w16` and the lane count in `w17`, and gives the `Exit` in `w16`. It keeps
/// every register that the body writes: a call may change `x0` to `x15`, and a part of every vector.
pub fn reference_routine(out: &mut Output, written: RegisterSet, operands: i32) {
    let (ints, vectors) = (pairs_in(written.ints, 0..16), pairs_in(written.vectors, 0..32));
    push_record(out);
    ints.clone().for_each(|first| a64!(out; stp X(first), X(first + 1), [sp, -16]!));
    vectors.clone().for_each(|first| a64!(out; stp Q(first), Q(first + 1), [sp, -32]!));
    a64!(out; ldr x0, [x29, RECORD_BYTES + FRAME_CONTEXT as u32]; mov w1, w16; mov w3, w17);
    displace(out, 2, 29, RECORD_BYTES as i32 + operands);
    move_word(out, 16, execute_by_reference as *const () as u64);
    a64!(out; blr x16; mov w16, w0);
    vectors.rev().for_each(|first| a64!(out; ldp Q(first), Q(first + 1), [sp], 32));
    ints.rev().for_each(|first| a64!(out; ldp X(first), X(first + 1), [sp], 16));
    close_frame(out);
}
