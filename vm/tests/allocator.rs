//! A host that installs the metered allocator. `.ci/run release` also runs this optimised, with and without LTO, where
//! the allocator's methods are inlined into code that knows each block's size.

use std::alloc::System;
use std::hint::black_box;

use fajin_vm::storage::{Budget, Meter, MeteredAllocator};

#[global_allocator]
static ALLOCATOR: MeteredAllocator = MeteredAllocator::new(System);

const CAP: Option<u64> = Some(1 << 30);

#[test]
fn values_that_are_made_and_dropped_in_one_function_keep_their_meaning() {
    for budget in [Budget::new(None), Budget::new(CAP)] {
        let _meter = Meter::start(&budget);
        assert_eq!(black_box(Some("Ada".to_string())).unwrap_or("anonymous".into()), "Ada");
        assert_eq!(black_box(Some(vec![1u64; 9])).unwrap_or(vec![0; 40]), [1; 9]);
        assert_eq!(*black_box(Ok::<_, ()>(Box::new([7u8; 33]))).unwrap_or(Box::new([0; 33])), [7; 33]);
        assert_eq!(budget.used(), 0);
    }
}

#[test]
fn a_block_goes_back_to_its_payer_whoever_frees_it() {
    let (one, other) = (Budget::new(CAP), Budget::new(CAP));
    let blocks = || black_box(Vec::from_iter((0..20).map(|power| vec![1u8; 1 << power])));
    let (hosts, mut paid) = (blocks(), {
        let _meter = Meter::start(&one);
        blocks()
    });
    assert!((1 << 20..(1 << 20) + 2000).contains(&one.used()), "{}", one.used());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _meter = Meter::start(&other);
            paid[19].reserve_exact(1 << 20);
            assert!(one.used() >= 2 << 20);
            assert!(paid[18].try_reserve_exact(1 << 60).is_err() && one.used() >= 2 << 20);
            drop((hosts, paid));
        });
    });
    assert_eq!((one.used(), other.used()), (0, 0));
}

#[test]
fn a_block_that_outlives_its_budget_is_no_other_budgets() {
    let kept = Vec::from_iter((0..100).map(|_| {
        let budget = Budget::new(CAP);
        let _meter = Meter::start(&budget);
        assert_eq!(budget.used(), 0);
        black_box(vec![0u8; 100])
    }));
    let budget = Budget::new(CAP);
    let _meter = Meter::start(&budget);
    drop(kept);
    assert_eq!(budget.used(), 0);
}

#[test]
fn threads_that_pass_addresses_on_keep_their_counts_apart() {
    std::thread::scope(|scope| {
        for cap in [CAP, CAP, None] {
            scope.spawn(move || {
                let budget = Budget::new(cap);
                let _meter = Meter::start(&budget);
                for size in (1..200_000).step_by(97) {
                    let block = black_box(Vec::<u8>::with_capacity(size + 16));
                    assert_eq!(budget.used() > block.capacity() as u64, cap.is_some());
                    drop(block);
                    assert_eq!(budget.used(), 0);
                }
            });
        }
    });
}
