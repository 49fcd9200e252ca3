//! Sorts and prefix sums on several threads, under a cap and when interrupted.

use fajin_vm::storage::{Budget, Column, StorageError, View};
use fajin_vm::{AlgorithmError, Config, Runtime, Scalar, ScalarType};

const LENGTH: usize = 300_001;

fn runtime(threads: usize) -> Runtime {
    Runtime::new(Config { threads, ..Config::default() }, Err(String::new()))
}

fn random_floats() -> (View, Column) {
    let view = View::zeros(ScalarType::F32, &[LENGTH], &Budget::new(None)).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    view.write(|| Scalar::from_float(ScalarType::F32, random.f64() - 0.3)).unwrap();
    let column = Column::of_view(&view).unwrap();
    (view, column)
}

fn numbers(view: &View) -> Vec<f64> {
    let mut numbers = Vec::new();
    view.read(|cell| numbers.push(cell.to_float())).unwrap();
    numbers
}

#[test]
fn a_sum_of_floats_has_the_same_bits_on_any_count_of_threads() {
    let exact: f64 = numbers(&random_floats().0).iter().sum();
    let [one, two, five] = [1, 2, 5].map(|threads| {
        let (view, column) = random_floats();
        runtime(threads).prefix_sum(&column, LENGTH).unwrap();
        numbers(&view)
    });
    assert!(one == two && one == five && (one[LENGTH - 1] / exact - 1.0).abs() < 1e-5);
}

#[test]
fn a_sort_that_is_refused_or_interrupted_changes_nothing() {
    let ((view, column), mut runtime) = (random_floats(), runtime(3));
    let (mut expected, budget) = (numbers(&view), Budget::new(Some(8 * LENGTH as u64 - 1)));
    runtime.set_budget(budget.clone());
    assert!(matches!(runtime.sort(&column, &[]), Err(AlgorithmError::Storage(StorageError::OverBudget { .. }))));

    budget.allow(1);
    runtime.stop.interrupter().interrupt();
    assert_eq!(runtime.sort(&column, &[]), Err(AlgorithmError::Interrupted));
    assert!(numbers(&view) == expected);

    runtime.stop.clear_interrupt();
    runtime.sort(&column, &[]).unwrap();
    expected.sort_by(f64::total_cmp);
    assert!(numbers(&view) == expected && budget.used() == 0);
}
