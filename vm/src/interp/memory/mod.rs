//! Handlers for loads, stores and atomics. Each takes one operand: the number of its [`Plan`].
//! Those for `Activate` have no plan.
//!
//! Blocks whose lanes address neighbouring elements move as whole vectors. That is known in advance when one
//! index is linear and the others uniform, and is found out block by block otherwise.
//!
//! Invariant: a store touches only the cells of lanes that are active and in range. A load may read other bytes of the
//! slot's span, but gives zero in an active lane that is out of range.

mod blocks;
mod plan;
mod route;

use self::blocks::{gather_packed, load_blocks, origin, store_blocks};
pub(super) use self::plan::{MOST_INTERLEAVED, Plan};
use super::cell::{Cell, Number};
use super::vector_unit::handler;
use super::{ALL_LANES, BLOCK, Source, bits, each_lane, lanes};
use crate::bytecode::AtomicOp;
use crate::bytecode::ops::Mask;
use crate::exec::Exit;

/// Calls `$function::<C, N>` with `N` as the plan's count of components.
macro_rules! interleaved {
    ($plan:expr, $function:ident::<$C:ty>($($argument:expr),*)) => {
        match $plan.access.components.len() {
            1 => $function::<$C, 1>($($argument),*),
            2 => $function::<$C, 2>($($argument),*),
            3 => $function::<$C, 3>($($argument),*),
            _ => $function::<$C, MOST_INTERLEAVED>($($argument),*),
        }
    };
}

handler! {
    /// Does a load with a walking axis and skips the next step, which serves the batches that this cannot.
    WalkingLoad [C: Cell, const N: usize] [C, N] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let Some(offset) = plan.walk(machine) else { return step.add(1) };
        load_blocks::<C, N>(file, plan, base.wrapping_offset(offset), machine.blocks());
        step.add(2)
    }
}

handler! {
    /// As `WalkingLoad`.
    WalkingStore [C: Cell, const N: usize] [C, N] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let Some(offset) = plan.walk(machine).filter(|_| !plan.is_inactive(file)) else { return step.add(1) };
        store_blocks::<C, N>(file, plan, base.wrapping_offset(offset), machine.blocks());
        step.add(2)
    }
}

handler! {
    Load [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let route = machine.route(plan);
        for block in machine.blocks() {
            // Nothing reads what an inactive lane loads, unless that is a link.
            if bits(file.block(plan.mask, block)) == 0 && size_of::<C>() < 8 {
                continue;
            }
            let Some(targets) = machine.targets(plan, &route, block) else {
                return machine.continue_unless_stopped(Exit::Stopped, step);
            };
            if let Some(start) = targets.contiguous {
                interleaved!(plan, load_blocks::<C>(file, plan, origin(plan, base, start, block), block..block + 1));
                continue;
            }
            let links = plan.link.filter(|link| link.varying).map(|link| file.block::<u64>(link.offset, block));
            let done = if C::IS_WORD && plan.is_packed && links.is_none() { gather_packed(file, plan, base, &targets, block) } else { 0 };
            for (&row, &component) in plan.results.iter().zip(&plan.access.components).skip(done) {
                let read = |lane: usize, link: u64| {
                    let cell = base.wrapping_add(link as usize).add(component as usize + targets.offsets[lane] as usize);
                    cell.cast::<C>().read().widen()
                };
                let cells = match &links {
                    Some(links) => lanes(|lane| read(lane, links[lane])),
                    None => lanes(|lane| read(lane, 0)),
                };
                file.set_block(row, block, lanes(|lane| targets.reached[lane].pick(cells[lane], Default::default())));
            }
        }
        step.add(1)
    }
}

handler! {
    Store [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let route = machine.route(plan);
        for block in machine.blocks() {
            if bits(file.block(plan.mask, block)) == 0 {
                continue;
            }
            let Some(targets) = machine.targets(plan, &route, block) else {
                return machine.continue_unless_stopped(Exit::Stopped, step);
            };
            for (&source, &component) in plan.values.iter().zip(&plan.access.components) {
                each_lane(bits(targets.reached), |lane| {
                    let base = base.wrapping_add(plan.own_link(file, block * BLOCK + lane));
                    let cell = base.add(component as usize + targets.offsets[lane] as usize).cast::<C>();
                    cell.write(C::narrow(file.lane(source, block * BLOCK + lane)));
                });
            }
        }
        step.add(1)
    }
}

handler! {
    Atomic [T: Number] [T] T, |machine, step, [number, ..]| {
        let (file, (plan, base), concurrent) = (machine.file(), machine.plan(number), machine.context.concurrent);
        let is_plain_add = plan.op == AtomicOp::Add && plan.results.is_empty() && !concurrent && plan.link.is_none_or(|link| !link.varying);
        let route = machine.route(plan);
        for block in machine.blocks() {
            if bits(file.block(plan.mask, block)) == 0 {
                continue;
            }
            let Some(targets) = machine.targets(plan, &route, block) else {
                return machine.continue_unless_stopped(Exit::Stopped, step);
            };
            let reached = bits(targets.reached);
            for (number, (&source, &component)) in plan.values.iter().zip(&plan.access.components).enumerate() {
                let value = |lane| file.lane::<T>(source, block * BLOCK + lane);
                let first = |lane| base.wrapping_add(plan.own_link(file, block * BLOCK + lane)).add(component as usize);
                let cell = |lane: usize| first(lane).add(targets.offsets[lane] as usize).cast::<T>();
                if is_plain_add {
                    let (values, first) = (file.source::<T>(source, block), base.add(component as usize));
                    let add = |lane: usize| {
                        let cell = first.add(targets.offsets[lane] as usize).cast::<T>();
                        cell.write(cell.read().combine(AtomicOp::Add, values[lane]));
                    };
                    if reached == ALL_LANES { (0..BLOCK).for_each(add) } else { each_lane(reached, add) }
                    continue;
                }
                let guards = plan.values[number + usize::from(plan.op.is_guarded())];
                let guard = |lane| file.lane::<T>(guards, block * BLOCK + lane);
                let mut olds = [T::default(); BLOCK];
                each_lane(reached, |lane| {
                    olds[lane] = if concurrent {
                        T::update_locked(cell(lane), plan.op, value(lane), guard(lane))
                    } else {
                        cell(lane).replace(cell(lane).read().update(plan.op, value(lane), guard(lane)))
                    };
                });
                plan.results.get(number).into_iter().for_each(|&row| file.set_block(row, block, olds));
            }
        }
        step.add(1)
    }
}

handler! {
    /// Adds what all the lanes have for one counter with one atomic. It skips the next step, as `Single` does.
    Tickets, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let Some(offset) = plan.single_offset(machine) else { return step.add(1) };
        let amounts = |block| {
            let (values, mask) = (file.source::<u32>(plan.values[0], block), file.block::<Mask>(plan.mask, block));
            lanes(|lane| values[lane] & (mask[lane].0 >> 31) as u32)
        };
        let total = machine.blocks().fold(0, |total, block| amounts(block).into_iter().fold(total, u32::wrapping_add));
        let cell = base.add((offset + plan.access.components[0]) as usize).cast::<u32>();
        let mut next = match machine.context.concurrent {
            true => u32::update_locked(cell, AtomicOp::Add, total, 0),
            false => cell.replace(cell.read().wrapping_add(total)),
        };
        for &row in &plan.results {
            for block in machine.blocks() {
                let mut tickets = amounts(block);
                tickets.iter_mut().for_each(|ticket| next = next.wrapping_add(std::mem::replace(ticket, next)));
                file.set_block(row, block, tickets);
            }
        }
        step.add(2)
    }
}

handler! {
    /// A scalar load or store. It skips the next step, which serves an index out of range or a dropped write.
    Single [C: Cell] [C] C, |machine, step, [number, ..]| {
        let (file, (plan, base)) = (machine.file(), machine.plan(number));
        let Some(offset) = plan.single_offset(machine) else { return step.add(1) };
        let cells = || plan.access.components.iter().map(|component| base.add((offset + component) as usize).cast::<C>());
        cells().zip(&plan.results).for_each(|(cell, &word)| file.set_word(word, cell.read().widen()));
        cells().zip(&plan.values).for_each(|(cell, source)| cell.write(C::narrow(file.word(source.offset))));
        step.add(2)
    }
}

handler! {
    /// The words of the result and of a link. It skips the next step, which serves an inactive link.
    PassLink, |machine, step, [dst, link, ..]| {
        let link = machine.file().word::<u64>(link);
        machine.file().set_word(dst, link);
        step.add(if link == 0 { 1 } else { 2 })
    }
}

handler! {
    /// As `PassLink`: the result's row, the link, whether that is a row, and the mask's row.
    PassLinks, |machine, step, [dst, link, varying, mask]| {
        let (file, link, mut missing) = (machine.file(), Source { offset: link, varying: varying != 0 }, 0);
        for block in machine.blocks() {
            let links = file.source::<u64>(link, block);
            missing |= bits(lanes(|lane| Mask::of(links[lane] == 0))) & bits(file.block(mask, block));
            file.set_block(dst, block, links);
        }
        step.add(if missing != 0 { 1 } else { 2 })
    }
}
