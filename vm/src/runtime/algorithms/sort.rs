//! A stable radix sort, from the lowest digit up. In each pass the threads count the digits of their stretches, and then
//! move each stretch to the places that those counts give it.
//!
//! It sorts a copy, so an interrupt leaves the keys as they were.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{AlgorithmError, stretches};
use crate::ScalarType;
use crate::runtime::Runtime;
use crate::runtime::bindings::Address;
use crate::storage::{Charge, Column, Memory, View};

/// The counts of so many digits, and a cache line for each, stay in the nearer caches.
const MOST_DIGIT_BITS: u32 = 11;
/// Up to this length, comparing is quicker than counting.
const MOST_COMPARED: usize = 1 << 10;
/// An interrupt is noticed between stretches.
const LONGEST_STRETCH: usize = 1 << 18;

/// Fresh pages would take a third of the time, so up to this much is kept for the next sort, outside the memory cap.
const MOST_KEPT_BYTES: usize = 4 << 20;

/// A key as an unsigned number, above its first position if that is wanted.
trait Item: Copy + Ord + Send + Sync {
    fn from_bits(bits: u128) -> Self;
    fn bits_from(self, shift: u32) -> u64;
}

macro_rules! items {
    ($($item:ty),*) => {$(
        impl Item for $item {
            fn from_bits(bits: u128) -> Self { bits as Self }
            fn bits_from(self, shift: u32) -> u64 { (self >> shift) as u64 }
        }
    )*};
}

items!(u32, u64, u128);

/// Maps the bits of keys to unsigned numbers in the same order, and back.
#[derive(Clone, Copy)]
struct Ranking {
    all: u64,
    sign: u64,
    /// What is flipped in a negative float, besides its sign.
    magnitude: u64,
    /// Subtracting the count of negative NaNs takes them from the start round to the end.
    negative_nans: u64,
}

impl Ranking {
    fn of(ty: ScalarType) -> Self {
        let all = u64::MAX >> (64 - 8 * ty.size());
        let fraction_bits = match ty {
            ScalarType::F16 => half::f16::MANTISSA_DIGITS - 1,
            ScalarType::F32 => f32::MANTISSA_DIGITS - 1,
            ScalarType::F64 => f64::MANTISSA_DIGITS - 1,
            _ => 0,
        };
        let sign = if ty.is_float() || ty.is_signed() { all ^ all >> 1 } else { 0 };
        Self { all, sign, magnitude: if ty.is_float() { all >> 1 } else { 0 }, negative_nans: (1 << fraction_bits) - 1 }
    }

    fn flip_negative(self, bits: u64) -> u64 {
        bits ^ std::hint::select_unpredictable(bits & self.sign != 0, self.magnitude, 0)
    }

    fn rank(self, bits: u64) -> u64 {
        (self.flip_negative(bits) ^ self.sign).wrapping_sub(self.negative_nans) & self.all
    }

    fn bits(self, rank: u64) -> u64 {
        self.flip_negative(rank.wrapping_add(self.negative_nans) & self.all ^ self.sign)
    }
}

impl Runtime {
    /// Sorts `keys` in ascending order with NaNs last, and moves the cells of `values`, which are as long, with them.
    pub fn sort(&mut self, keys: &Column, values: &[Column]) -> Result<(), AlgorithmError> {
        let item_bytes = keys.ty().size().max(4) * if values.is_empty() { 1 } else { 2 };
        let (mut charge, kept) = (Charge::new(&self.budget), self.sorting_memory.take());
        let allocate = |bytes| kept.filter(|kept| kept.len() >= bytes).or_else(|| Memory::zeroed(bytes, true));
        let mut memory = charge.add(2 * keys.length() as u128 * item_bytes as u128, allocate)?;
        let outcome = match (item_bytes, values) {
            (4, _) => self.sort_as::<u32, 0>(keys, values, &mut memory),
            (8, []) => self.sort_as::<u64, 0>(keys, values, &mut memory),
            (8, _) => self.sort_as::<u64, 32>(keys, values, &mut memory),
            _ => self.sort_as::<u128, 64>(keys, values, &mut memory),
        };
        self.sorting_memory = Some(memory).filter(|memory| memory.len() <= MOST_KEPT_BYTES);
        outcome
    }

    /// Sorts each row of a packed array of two axes. `positions` is another, of `i64`, and gets where each key came from.
    pub fn sort_rows(&mut self, keys: &View, positions: Option<&View>) -> Result<(), AlgorithmError> {
        let &[rows, length] = keys.shape() else { panic!("the keys have two axes") };
        let ranking = Ranking::of(keys.ty());
        if length > MOST_COMPARED {
            return (0..rows).try_for_each(|row| {
                let moved = positions.map(|positions| Column::of_view(&positions.picked(0, row))).transpose()?;
                moved.iter().try_for_each(|moved| moved.update(0..length, |index, _| Some(index as u64)))?;
                self.sort(&Column::of_view(&keys.picked(0, row))?, moved.as_slice())
            });
        }
        let flat = |view: &View| Column::of_view(&view.reshaped(&[keys.len()]).expect("it is packed"));
        let (keys, positions) = (flat(keys)?, positions.map(flat).transpose()?);
        let size = (super::PART / 16).next_multiple_of(length.max(1));
        self.share_parts(self.threads_for(keys.length() * 8), true, stretches(keys.length(), size), |stretch| {
            let (mut items, first) = (Vec::with_capacity(stretch.len()), stretch.start);
            keys.read(stretch.clone(), |_, bits| items.push(u128::from(ranking.rank(bits)) << 64))?;
            for row in items.chunks_mut(length) {
                row.iter_mut().zip(0..).for_each(|(item, position)| *item |= position);
                row.sort_unstable();
            }
            keys.update(stretch.clone(), |index, _| Some(ranking.bits(items[index - first].bits_from(64))))?;
            let moved = |index: usize, _| Some(items[index - first].bits_from(0));
            positions.iter().try_for_each(|positions| positions.update(stretch.clone(), moved))
        })
    }

    /// A key starts at the bit `KEY` of its item. The memory must have room for the items twice.
    fn sort_as<T: Item, const KEY: u32>(
        &mut self,
        keys: &Column,
        values: &[Column],
        memory: &mut Memory,
    ) -> Result<(), AlgorithmError> {
        let (length, ranking) = (keys.length(), Ranking::of(keys.ty()));
        // SAFETY: the memory is borrowed, initialised and aligned to a cache line, and any bits are an item.
        let room = unsafe { std::slice::from_raw_parts_mut(memory.base().cast::<T>(), memory.len() / size_of::<T>()) };
        let (mut items, mut spare) = room[..2 * length].split_at_mut(length);
        let threads = self.threads_for(length);
        let size = length.div_ceil(threads).clamp(1, LONGEST_STRETCH);

        let (ones, zeros) = (AtomicU64::new(0), AtomicU64::new(0));
        self.share_parts(threads, true, stretches(length, size).zip(items.chunks_mut(size)), |(stretch, items)| {
            let (mut any, mut all) = (0, u64::MAX);
            keys.read(stretch.clone(), |index, bits| {
                let rank = ranking.rank(bits);
                (any, all) = (any | rank, all & rank);
                items[index - stretch.start] =
                    T::from_bits(u128::from(rank) << KEY | if KEY > 0 { index as u128 } else { 0 });
            })?;
            ones.fetch_or(any, Relaxed);
            zeros.fetch_or(!all, Relaxed);
            Ok(())
        })?;

        // Only the bits in which keys differ need sorting by.
        let differing = ones.into_inner() & zeros.into_inner();
        if length <= MOST_COMPARED {
            items.sort_unstable();
        } else if differing != 0 {
            let (low, high) = (differing.trailing_zeros(), differing.ilog2() + 1);
            let width = (high - low).div_ceil((high - low).div_ceil(MOST_DIGIT_BITS));
            for shift in (low..high).step_by(width as usize) {
                let digit = move |item: T| item.bits_from(KEY + shift) as usize & ((1 << width) - 1);
                self.distribute(threads, size, items, spare, digit)?;
                std::mem::swap(&mut items, &mut spare);
            }
        }

        // The keys come last, since they may be among the values.
        for column in values {
            self.share_parts(threads, false, stretches(length, size).zip(spare.chunks_mut(size)), |(stretch, old)| {
                column.read(stretch.clone(), |index, bits| old[index - stretch.start] = T::from_bits(bits.into()))
            })?;
            self.share_parts(threads, false, stretches(length, size), |stretch| {
                column.update(stretch, |index, _| Some(spare[items[index].bits_from(0) as u32 as usize].bits_from(0)))
            })?;
        }
        self.share_parts(threads, false, stretches(length, size), |stretch| {
            keys.update(stretch, |index, _| Some(ranking.bits(items[index].bits_from(KEY))))
        })
    }

    /// Moves the items into the order of their digits, keeping the order of those that have the same.
    fn distribute<T: Item>(
        &mut self,
        threads: usize,
        size: usize,
        from: &[T],
        to: &mut [T],
        digit: impl Fn(T) -> usize + Copy + Sync,
    ) -> Result<(), AlgorithmError> {
        const DIGITS: usize = 1 << MOST_DIGIT_BITS;
        assert_eq!(from.len(), to.len());
        let mut places = vec![[0u32; DIGITS]; from.len().div_ceil(size)];
        self.share_parts(threads, true, from.chunks(size).zip(&mut places), |(items, counts)| {
            items.iter().for_each(|&item| counts[digit(item) % DIGITS] += 1);
            Ok(())
        })?;
        let mut next = 0;
        for digit in 0..DIGITS {
            places.iter_mut().for_each(|places| next += std::mem::replace(&mut places[digit], next));
        }
        let to = &Address(to.as_mut_ptr().cast());
        self.share_parts(threads, true, from.chunks(size).zip(&mut places), |(items, places)| {
            let (to, digit) = (to.0.cast::<T>(), digit);
            for &item in items {
                let place = &mut places[digit(item) % DIGITS];
                // SAFETY: the counts have given this stretch as many places of its own in `to` as it has such items.
                unsafe { to.add(*place as usize).write(item) };
                *place += 1;
            }
            Ok(())
        })
    }
}
