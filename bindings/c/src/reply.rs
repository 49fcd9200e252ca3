//! How a callback gives something back. Each reply is copied at once, so no memory changes hands.

use std::ffi::{c_char, c_void};

use fajin::Value;
use parking_lot::Mutex;

use crate::error::{FajinStatus, Result, guard};
use crate::foreign::{slice, string};
use crate::handles::Registry;
use crate::value::FajinValue;

/// Where a callback puts its answer. It is stale once that callback has returned.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FajinReply {
    pub id: u64,
}

#[derive(Default)]
pub(crate) struct Answer {
    pub value: Value,
    pub pieces: Vec<Vec<u8>>,
    pub error: Option<String>,
}

static ANSWERS: Registry<Mutex<Answer>> = Registry::new("reply", "its callback has returned");

pub(crate) fn ask<T>(callback: impl FnOnce(FajinReply) -> T) -> (T, Answer) {
    let id = ANSWERS.add(Mutex::default());
    let result = callback(FajinReply { id });
    (result, ANSWERS.remove(id).map(Mutex::into_inner).unwrap_or_default())
}

impl FajinReply {
    /// A reply that makes no sense fails the callback, whether or not the host looks at the status.
    fn give<T>(self, given: Result<T>, keep: impl FnOnce(&mut Answer, T)) -> Result<()> {
        ANSWERS.read(self.id, |answer| {
            let mut answer = answer.lock();
            if given.is_err() {
                answer.error = Some("the host's reply was not valid".into());
            }
            given.map(|given| keep(&mut answer, given))
        })?
    }
}

/// Sets what a `FajinHostFn` returns, which is otherwise `None`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_reply_value(reply: FajinReply, value: FajinValue) -> FajinStatus {
    // SAFETY: the header's promise.
    guard(|| reply.give(unsafe { value.to_rust() }, |answer, value| answer.value = value))
}

/// Adds to what a `FajinFileFn` has read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_reply_bytes(reply: FajinReply, bytes: *const c_void, size: usize) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let piece = unsafe { slice(bytes.cast::<u8>(), size, "bytes") }.map(<[u8]>::to_vec);
        reply.give(piece, |answer, piece| answer.pieces.push(piece))
    })
}

/// Makes the callback fail: a `FajinHostFn` with a `RuntimeError`, and a `FajinFileFn` with an `OSError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_reply_error(reply: FajinReply, message: *const c_char) -> FajinStatus {
    // SAFETY: the header's promise.
    guard(|| reply.give(unsafe { string(message, "message") }, |answer, message| answer.error = Some(message.into())))
}
