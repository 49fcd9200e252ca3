//! A prefix sum in blocks of a fixed size. A cell becomes the sum of the blocks before its own, plus the sum within its
//! block. One thread does that in one pass; several first find each block's total.

use std::ops::Range;

use super::{AlgorithmError, stretches};
use crate::bytecode::AtomicOp;
use crate::runtime::Runtime;
use crate::storage::{Column, StorageError};
use crate::{Scalar, ScalarType};

const BLOCK: usize = 1 << 16;

impl Runtime {
    /// Replaces each of the first `length` cells with the sum up to and including it.
    pub fn prefix_sum(&mut self, column: &Column, length: usize) -> Result<(), AlgorithmError> {
        let ty = column.ty();
        match ty {
            ScalarType::F32 => {
                self.scan(column, length, |bits| f32::from_bits(bits as u32), |sum| sum.to_bits().into())
            }
            ScalarType::F64 => self.scan(column, length, f64::from_bits, f64::to_bits),
            ScalarType::F16 => {
                let encode = |sum: f32| Scalar::from_float(ty, sum.into()).memory_bits();
                self.scan(column, length, |bits| Scalar::from_memory(ty, bits).to_float() as f32, encode)
            }
            _ => {
                let kept = u64::MAX >> (64 - ty.bits());
                self.scan(column, length, std::num::Wrapping, |sum| sum.0 & kept)
            }
        }
    }

    fn scan<T: Copy + Send + Sync + std::ops::Add<Output = T>>(
        &mut self,
        column: &Column,
        length: usize,
        decode: impl Fn(u64) -> T + Sync,
        encode: impl Fn(T) -> u64 + Sync,
    ) -> Result<(), AlgorithmError> {
        let zero = decode(AtomicOp::Add.identity(column.ty()).memory_bits());
        let scan_block = |block: Range<usize>, before: T| {
            let mut total = zero;
            column.update(block, |_, bits| {
                total = total + decode(bits);
                Some(encode(before + total))
            })?;
            Ok::<_, StorageError>(total)
        };
        let (threads, mut before) = (self.threads_for(length / 2), zero);
        if threads == 1 {
            let _mode = crate::DefaultFloatMode::enter();
            return stretches(length, BLOCK).try_for_each(|block| {
                before = before + scan_block(block, before)?;
                self.check_stop()
            });
        }
        let mut sums = vec![zero; length.div_ceil(BLOCK)];
        self.share_parts(threads, true, stretches(length, BLOCK).zip(&mut sums), |(block, sum)| {
            let mut total = zero;
            column.read(block, |_, bits| total = total + decode(bits)).map(|()| *sum = total)
        })?;
        let _mode = crate::DefaultFloatMode::enter();
        sums.iter_mut().for_each(|sum| (*sum, before) = (before, before + *sum));
        self.share_parts(threads, true, stretches(length, BLOCK).zip(sums), |(block, before)| {
            scan_block(block, before).map(drop)
        })
    }
}
