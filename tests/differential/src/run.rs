//! Runs a kernel by the reference semantics and on each tier, and compares all that it leaves behind.

use std::time::Duration;

use fajin_compiler::reference::{self, Launch, Stop};
use fajin_compiler::{compile, compile_in, never_stop};
use fajin_jit::Isa;
use fajin_vm::bytecode::{Form, Inst};
use fajin_vm::{
    Arguments, Config, Fault, LoadedKernel, Observer, OutOfRange, Runtime, Scalar, ScalarType, Tier, Tuning,
};
use fastrand::Rng;

use crate::census::Census;
use crate::generate::Case;
use crate::watchdog::Watchdog;
use crate::world::Trace;

const MOST_STEPS: u64 = 500_000;

/// One way to run a kernel. None of this may change a result, but for the chunk, which orders rounded sums.
#[derive(Clone, Debug)]
struct Variant {
    /// `None` for the interpreter.
    isa: Option<Isa>,
    options: fajin_jit::Options,
    threads: usize,
    tuning: Tuning,
}

/// `None` after a fault.
type Outcome = Option<Vec<Trace>>;

struct Printed<'a> {
    types: &'a [Vec<ScalarType>],
    values: Vec<Scalar>,
}

impl Observer for Printed<'_> {
    fn print(&mut self, site: u32, words: &[u64]) {
        self.values.extend(self.types[site as usize].iter().zip(words).map(|(&ty, &word)| Scalar::from_word(ty, word)));
    }

    fn out_of_range(&mut self, _: &OutOfRange) {}
}

pub struct Runner {
    pub isas: Vec<Isa>,
    pub always_scarce: bool,
    pub watchdog: Watchdog,
}

impl Runner {
    /// An error describes the first difference.
    pub fn check(&self, case: &Case, seed: u64, census: &mut Census) -> Result<(), String> {
        let (before, mut printed) = (case.start(), case.observer());
        let launch = Launch {
            arguments: case.arguments(),
            fields: &case.world.fields,
            random_position: seed,
            most_steps: MOST_STEPS,
        };
        let results = reference::evaluate(&case.staged.program, &launch, &mut printed);
        if results == Err(Stop::TooLong) {
            census.too_long += 1;
            return Ok(());
        }
        let mut expected = results.ok().map(|results| case.traces(results, printed));
        census.count(&before, expected.as_deref());

        let bytecode = compile(&case.staged.program, never_stop).map_err(|error| error.to_string())?;
        census.cover(&bytecode);
        let offered = |form: &Form| {
            bytecode.tasks().iter().filter_map(|task| task.parallel()).any(|it| it.forms.all.contains(form))
        };
        let forms = Vec::from_iter(Form::ALL.into_iter().filter(offered));
        for &form in &forms {
            let other = compile_in(
                &case.staged.program,
                fajin_vm::bytecode::Variant { form: Some(form), known: &[] },
                never_stop,
            )
            .map_err(|error| error.to_string())?;
            census.cover(&other);
            bytecode.in_form(form, &|| false).ok_or(format!("it has another frame with {}", form.name()))?;
        }
        let reorders = |inst: &Inst| matches!(inst, Inst::Fold { ty, .. } if ty.is_float());
        let is_reordered = bytecode.tasks().iter().any(|task| task.insts().iter().any(reorders));
        for variant in self.variants(case, seed, forms.len() as u64) {
            let kernel = LoadedKernel::new("generated", bytecode.clone(), Duration::ZERO);
            let seen = self.launch(case, &kernel, &variant, seed).map_err(|fault| format!("{variant:?}: {fault:?}"))?;
            if variant.isa.is_none() && variant.tuning.rotating_forms.is_none() {
                // The reference adds in another order, so for rounded sums the interpreter is the measure.
                if is_reordered {
                    expected.clone_from(&seen);
                } else if let (Some([.., expected]), Some([.., seen])) = (expected.as_deref_mut(), seen.as_deref()) {
                    expected.clone_from(seen);
                }
            }
            compare(&expected, &seen).map_err(|difference| format!("{variant:?}: {difference}"))?;
        }
        Ok(())
    }

    /// The interpreter comes first. Then each of the forms starts the rotation on some tier.
    fn variants(&self, case: &Case, seed: u64, forms: u64) -> Vec<Variant> {
        let mut rng = Rng::with_seed(!seed);
        let chunk = [None, None, None, Some(1), Some(5), Some(19), Some(37)][rng.usize(..7)];
        let tiers = Vec::from_iter([None].into_iter().chain(self.isas.iter().copied().map(Some)));
        let rotations =
            (0..forms).map(|first| (tiers[(seed.wrapping_add(first) % tiers.len() as u64) as usize], Some(first)));
        let variant = |(isa, rotating_forms): (Option<Isa>, _)| Variant {
            isa,
            options: fajin_jit::Options {
                scarce_registers: rng.u8(..3) == 0 || self.always_scarce,
                paired_vectors: [None, Some(false), Some(false), Some(true), Some(true)][rng.usize(..5)],
            },
            threads: if rng.u8(..8) == 0 && !case.needs_one_thread { 3 } else { 1 },
            tuning: Tuning {
                chunk,
                instant_promotion: rng.u8(..4) == 0 && chunk.is_some(),
                rotating_forms,
                instant_specialisation: rng.u8(..3) == 0,
            },
        };
        tiers.iter().map(|&isa| (isa, None)).chain(rotations).map(variant).collect()
    }

    /// An error is a fault that no generated kernel should have.
    fn launch(&self, case: &Case, kernel: &LoadedKernel, variant: &Variant, seed: u64) -> Result<Outcome, Fault> {
        let tier = match variant.isa {
            None => Tier::Interpreter,
            Some(_) if variant.tuning.instant_promotion => Tier::Auto,
            Some(_) => Tier::Jit,
        };
        let jit = variant.isa.ok_or_else(String::new).and_then(|isa| isa.jit(variant.options));
        let mut runtime =
            Runtime::new(Config { tier, threads: variant.threads, timed: false, tuning: variant.tuning }, jit);
        runtime.set_random_position(seed);
        case.world.reset();
        let mut printed = case.observer();
        match self.watchdog.guard(runtime.stop.interrupter(), || runtime.launch(kernel, case.arguments(), &mut printed))
        {
            Ok(()) => Ok(Some(case.traces(runtime.results().collect(), printed))),
            Err(Fault::Failed { .. } | Fault::OutOfRange(_) | Fault::TooDeep { .. }) => Ok(None),
            Err(fault) => Err(fault),
        }
    }
}

impl Case {
    fn start(&self) -> Vec<Trace> {
        self.world.reset();
        self.world.observe()
    }

    fn arguments(&self) -> Arguments<'_> {
        Arguments { scalars: &self.world.scalars, trees: &self.staged.trees, views: &self.world.views }
    }

    fn observer(&self) -> Printed<'_> {
        Printed { types: &self.printed, values: Vec::new() }
    }

    /// Memory comes first, and the rounded sums last.
    fn traces(&self, mut results: Vec<Scalar>, printed: Printed<'_>) -> Vec<Trace> {
        let sums = results.split_off(results.len() - self.rounded_sums);
        let output = [("the printed values", printed.values), ("the results", results), ("the rounded sums", sums)];
        self.world
            .observe()
            .into_iter()
            .chain(output.map(|(name, values)| Trace { name: name.into(), values }))
            .collect()
    }
}

fn compare(expected: &Outcome, seen: &Outcome) -> Result<(), String> {
    let (expected, seen) = match (expected, seen) {
        (Some(expected), Some(seen)) => (expected, seen),
        (None, None) => return Ok(()),
        (None, _) => return Err("it should have faulted".into()),
        (_, None) => return Err("it faulted".into()),
    };
    for (Trace { name, values: expected }, Trace { values: seen, .. }) in expected.iter().zip(seen) {
        let agree = |a: &Scalar, b: &Scalar| a == b || (a.to_float().is_nan() && b.to_float().is_nan());
        if let Some((number, (expected, seen))) = expected.iter().zip(seen).enumerate().find(|(_, (a, b))| !agree(a, b))
        {
            return Err(format!("number {number} of {name} is {seen:?}, and should be {expected:?}"));
        } else if expected.len() != seen.len() {
            return Err(format!("{name} are {} numbers, and should be {}", seen.len(), expected.len()));
        }
    }
    Ok(())
}
