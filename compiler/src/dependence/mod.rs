//! Decides whether the iterations of a loop can affect each other, and so whether lanes could be observed.
//!
//! `body` reads the loop, and `places` sorts its accesses by the memory that they touch. For two that could disturb
//! each other, `forms` gives the indices and the conditions as sums of symbols, and `collision` tries to prove that no
//! two iterations meet there. Where only the kernel's arguments can tell, the proof becomes a test at launch.
//!
//! A missed proof costs speed. A wrong one corrupts results.

mod affine;
mod body;
mod collision;
mod forms;
mod needed;
mod pairs;
mod places;
mod solver;
mod symbols;

pub(crate) use affine::{Affine, Condition, Sign};
use body::Body;
use forms::Forms;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
pub(crate) use symbols::{Symbol, Symbols};

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Program};

const SKEWS: [i32; 4] = [0, 1, 2, 3];
/// Cells that are a multiple of so many bytes apart compete for one set of the L1 cache. Where a band's rows would, they
/// get a skew that spreads them over several.
const CACHE_WAY: u64 = 4096;
const SPREADING_SKEW: i32 = 6;

/// How the iterations of a loop are tied to each other, from loosest to tightest. Each has the site that ties them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tie {
    None,
    /// They may store into one cell, but only by one instruction, whose lanes store in order.
    LastStore(u32),
    /// One may read or overwrite a cell that another writes.
    Memory(u32),
    /// One may see what another has put in a variable.
    Variable(u32),
}

pub(crate) struct Dependence {
    pub tie: Tie,
    /// If there is one, `tie` holds only for a launch that passes it.
    pub test: Option<LaunchTest>,
}

pub(crate) struct LaunchTest {
    pub symbols: Symbols,
    /// It passes if each list has a condition that holds. All their symbols can be worked out before the loop.
    pub clauses: IndexSet<Vec<Condition>, FxBuildHasher>,
    /// Of the access that ties the iterations of a launch that fails.
    pub site: u32,
}

/// Which atomics may run in any order.
#[derive(Clone, Copy)]
pub(crate) enum FreeAtomics<'a> {
    All,
    /// Those whose order cannot show, and those at the positions for which this is true.
    Commuting(&'a dyn Fn(usize) -> bool),
    Only(&'a dyn Fn(usize) -> bool),
}

/// Which iterations may run together. The default is any, in any order.
#[derive(Clone, Copy, Default)]
pub(crate) struct Company {
    /// Whether they take each step together, as the lanes of one thread do.
    pub is_in_step: bool,
    /// If only so many neighbours do. A test then has the loop's index for the first of them.
    pub window: Option<i32>,
    /// A test has no value that is made before this position, except those that later steps use.
    pub horizon: usize,
}

impl Dependence {
    /// For the loop that opens at `head`.
    pub fn of(program: &Program, facts: &Facts, head: usize, free: FreeAtomics<'_>, meter: &Meter<'_>) -> Result<Self> {
        let body = Body::read(program, facts, head, meter)?;
        match body.carrier {
            Some(step) => Ok(Self { tie: Tie::Variable(step.site), test: None }),
            None => pairs::judge(&body, free, meter),
        }
    }

    /// As [`Self::of`], for a loop whose variables are known to be reductions.
    pub fn of_cells(
        program: &Program,
        facts: &Facts,
        head: usize,
        company: Company,
        free: FreeAtomics<'_>,
        meter: &Meter<'_>,
    ) -> Result<Self> {
        let mut body = Body::read(program, facts, head, meter)?;
        body.company = company;
        pairs::judge(&body, free, meter)
    }

    /// How many cells each row of a loop should lag behind the one before, for their lanes to give what running
    /// in order gives. `row` is the head of the inner loop that walks a row, unless this is a parallel loop with rows.
    pub fn skew(
        program: &Program,
        facts: &Facts,
        (head, row): (usize, Option<usize>),
        free: FreeAtomics<'_>,
        meter: &Meter<'_>,
    ) -> Result<Option<i32>> {
        let mut body = Body::read(program, facts, head, meter)?;
        body.row = row;
        if body.carrier.is_some() || !rows_start_together(&body, meter)? {
            return Ok(None);
        }
        let shares_sets = body.accesses.iter().filter_map(|access| access.step.action.cells()).any(|cells| {
            let digits = &program.fields[cells.fields[0] as usize].leaf.digits;
            digits.iter().nth_back(1).is_some_and(|rows| rows.stride > 0 && rows.stride.is_multiple_of(CACHE_WAY / 2))
        });
        for &skew in if shares_sets { &[0, SPREADING_SKEW][..] } else { &SKEWS } {
            body.skew = Some(skew.into());
            if let Self { tie: Tie::None, test: None } = pairs::judge(&body, free, meter)? {
                return Ok(Some(skew));
            }
        }
        Ok(None)
    }
}

/// A lane that has not started is told by its distance from the start, which wraps to nearly 2^32. So the rows must also be
/// well short of that.
fn rows_start_together(body: &Body<'_>, meter: &Meter<'_>) -> Result<bool> {
    let Some(&Action::Range(_, start, end)) = body.row.map(|row| &body.program.steps[row].action) else {
        return Ok(true);
    };
    let mut forms = Forms::new(body, places::changing(body, meter)?);
    let [start, end] = [start, end].map(|bound| forms.of(bound));
    Ok(forms.symbols.is_uniform(&start) && forms.symbols.range(&end).high - forms.symbols.range(&start).low < 3 << 30)
}
