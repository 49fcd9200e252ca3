//! A dense field's memory, held for the host.

use std::mem::MaybeUninit;

use fajin::Pinned;

use crate::buffer::{FajinBuffer, FajinScalar};
use crate::engine::FajinEngine;
use crate::error::{FajinStatus, guard};
use crate::fields::FajinField;
use crate::foreign::{cleared, required};
use crate::handles::Registry;

/// A dense field's memory, which stays where it is until it is released, even if the field or the engine does not.
///
/// It is no longer the field's once that is destroyed, or once a reload changes the other fields of its tree.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FajinTensor {
    pub id: u64,
}

/// Boxed, so that a shape that C points at stays put when the registry moves its entries.
static TENSORS: Registry<Box<Pinned>> = Registry::new("tensor", "it has been released");

/// Holds a field's memory. It is an error if strides cannot describe the field, as when it is sparse or blocked.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_pin_field(
    engine: FajinEngine,
    field: FajinField,
    tensor: Option<&mut MaybeUninit<FajinTensor>>,
) -> FajinStatus {
    guard(|| {
        let handle = cleared(tensor, "tensor")?;
        handle.id = TENSORS.add(field.enter(engine, |engine, field| engine.pin(field))?.into());
        Ok(())
    })
}

/// Describes a tensor, always with strides. The pointers last until it is released.
///
/// You may read and write its numbers while the engine is not at work, or lend them to a call.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_tensor_buffer(
    tensor: FajinTensor,
    buffer: Option<&mut MaybeUninit<FajinBuffer>>,
) -> FajinStatus {
    guard(|| {
        required(buffer, "buffer")?.write(TENSORS.read(tensor.id, |pinned| FajinBuffer {
            data: pinned.as_ptr().cast(),
            scalar: MaybeUninit::new(FajinScalar::of(pinned.scalar_type())),
            rank: pinned.shape().len(),
            shape: pinned.shape().as_ptr(),
            strides: pinned.strides().as_ptr(),
            read_only: false,
        })?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_release_tensor(tensor: FajinTensor) -> FajinStatus {
    guard(|| TENSORS.remove(tensor.id).map(drop))
}
