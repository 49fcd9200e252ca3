//! Why a kernel has no bytecode, or no derivative.

use fajin_vm::bytecode::VerifyError;

use crate::limits::Limit;

#[derive(Debug, thiserror::Error)]
pub enum Error<E> {
    /// With the error of the host's poll.
    #[error("{0}")]
    Stopped(E),
    #[error("{0}")]
    TooLarge(&'static Limit),
    /// Only differentiation refuses.
    #[error("{0}")]
    Refused(Refusal),
    /// A fault of the compiler.
    #[error("{0}")]
    Invalid(VerifyError),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub site: u32,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("a value is used outside the branch or loop that computes it")]
    EscapedValue,
    #[error("cannot differentiate a float that is made from the bits of a differentiated float")]
    BitCast,
    #[error("cannot differentiate a recursive function")]
    RecursiveCall,
    #[error(
        "the backward pass needs the result of a recursive function that has side effects, and cannot call it again"
    )]
    CallWithEffects,
    #[error("the backward pass needs the value that this update overwrites; write the result to another cell")]
    OldValue,
    #[error("the backward pass needs the position that `append` gave, and cannot find it again")]
    Append,
    #[error("cannot differentiate a deactivation in reverse mode; do it outside the tape, or under `ti.ad.no_grad`")]
    Deactivate,
    #[error(
        "cannot differentiate through a variable that is read while other iterations of a parallel loop change it; \
         update it only with `+=`, declare it inside the loop, or serialize the loop"
    )]
    SharedVariable,
    #[error("cannot differentiate a product over the iterations of a parallel loop; serialize the loop")]
    ParallelProduct,
}
