//! The verifier accepts a well-formed kernel, and refuses each way of breaking it.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{
    Access, Axis, Class, Count, Function, Inst, Kernel, Op, Parallel, Reg, Register, Slot, Task, Ty, Verified, encode,
};
use fajin_vm::storage::{NodeId, NodeKind, TreePlan};
use smallvec::smallvec;

const START: Reg = Reg(0);
const END: Reg = Reg(1);
const INDEX: Reg = Reg(2);
const MASK: Reg = Reg(3);
const VALUE: Reg = Reg(4);
const SQUARE: Reg = Reg(5);

/// Squares 100 floats in place.
fn parts() -> (Kernel, Task, Vec<Inst>) {
    let registers = [
        (Ty::I32, Class::Constant(0)),
        (Ty::I32, Class::Constant(100)),
        (Ty::I32, Class::Linear { stride: 1 }),
        (Ty::Bool, Class::Varying),
        (Ty::F32, Class::Varying),
        (Ty::F32, Class::Varying),
    ];
    let axes = smallvec![Axis { extent: 100, stride: 4 }];
    let task = Task {
        parallel: Some(Parallel::new(Count::Fixed(1))),
        registers: registers.map(|(ty, class)| Register { ty, class }).into(),
        accesses: vec![Access {
            block: None,
            slot: 0,
            cell: ScalarType::F32,
            axes,
            components: smallvec![0],
            likely_contiguous: false,
            site: 0,
        }],
        ..Task::default()
    };
    let insts = vec![
        Inst::Lanes { index: INDEX, mask: MASK, start: START, end: END },
        Inst::Load { access: 0, dsts: smallvec![VALUE], indices: smallvec![INDEX], mask: Some(MASK) },
        Inst::Compute { op: Op::MulF32, dst: SQUARE, args: smallvec![VALUE, VALUE] },
        Inst::Store { access: 0, indices: smallvec![INDEX], values: smallvec![SQUARE], mask: Some(MASK) },
        Inst::End {},
    ];
    (Kernel { frame_words: 1, slots: vec![Slot::Tree { bytes: 400 }], ..Kernel::default() }, task, insts)
}

fn verdict(change: impl FnOnce(&mut Kernel, &mut Task, &mut Vec<Inst>)) -> String {
    let (mut kernel, mut task, mut insts) = parts();
    change(&mut kernel, &mut task, &mut insts);
    task.code.splice(0..0, encode(&insts));
    kernel.tasks.push(task);
    Verified::new(kernel).map_or_else(|error| error.to_string(), |verified| verified.to_string())
}

#[test]
fn accepts_and_prints_good_bytecode() {
    insta::assert_snapshot!(verdict(|_, _, _| {}));
}

#[test]
fn refuses_broken_bytecode() {
    type Change = fn(&mut Kernel, &mut Task, &mut Vec<Inst>);
    let cases: &[(&str, Change)] = &[
        ("an access reaches outside its slot", |kernel, _, _| kernel.slots[0] = Slot::Tree { bytes: 399 }),
        ("an access reaches outside its slot", |_, task, _| task.accesses[0].components[0] = 4),
        ("an access is not aligned", |_, task, _| task.accesses[0].axes[0].stride = 2),
        ("an axis is empty or too long", |_, task, _| task.accesses[0].axes[0].extent = 0),
        ("no such slot", |_, task, _| task.accesses[0].slot = 1),
        ("no such access", |_, task, _| task.accesses.clear()),
        ("the count of indices is wrong", |_, task, _| task.accesses[0].axes.clear()),
        ("the count of components is wrong", |_, task, _| task.accesses[0].components.push(0)),
        ("a register has the wrong type", |_, task, _| task.accesses[0].cell = ScalarType::I32),
        ("a register has the wrong class", |_, task, _| task.registers[SQUARE.index()].class = Class::Uniform),
        ("a register has the wrong class", |_, task, _| {
            task.registers[INDEX.index()].class = Class::Linear { stride: 2 }
        }),
        ("a constant is malformed", |_, task, _| task.registers[END.index()].class = Class::Constant(1 << 32)),
        ("no such register", |_, task, _| _ = task.registers.pop()),
        ("a register is read where it does not exist", |_, _, insts| insts.swap(1, 2)),
        ("a register is read where it does not exist", |_, _, insts| {
            insts.insert(2, Inst::End {});
            insts.insert(1, Inst::Block {});
        }),
        ("a register is written where it may not be", |_, _, insts| {
            insts.insert(1, Inst::Move { dst: INDEX, src: INDEX })
        }),
        ("a register is written where it may not be", |_, _, insts| {
            insts.insert(0, Inst::Move { dst: END, src: START })
        }),
        ("a register with lanes is written outside `lanes`", |_, _, insts| {
            insts.insert(0, Inst::Declare { dst: VALUE })
        }),
        ("does not keep it linear", |_, _, insts| {
            insts.insert(1, Inst::Compute { op: Op::I32ToF32, dst: VALUE, args: smallvec![INDEX] })
        }),
        ("a construct has no end", |_, _, insts| _ = insts.pop()),
        ("an end has no construct", |_, _, insts| insts.push(Inst::End {})),
        ("`lanes` is nested", |_, _, insts| insts.insert(1, insts[0].clone())),
        ("a jump has no target", |_, _, insts| insts.insert(1, Inst::Leave { depth: 1 })),
        ("a jump crosses `lanes`", |_, _, insts| {
            _ = insts.splice(0..1, [Inst::Block {}, insts[0].clone(), Inst::Leave { depth: 1 }])
        }),
        ("a parallel task writes the frame", |_, _, insts| insts.push(Inst::Set { word: 0, src: END })),
        ("`find` is not directly in `lanes`", |_, _, insts| {
            insts.splice(2..2, [Inst::Block {}, Inst::Find { found: END, mask: MASK }, Inst::End {}]);
        }),
        ("no such frame word", |_, task, _| task.parallel.as_mut().unwrap().iterations = Count::Frame(1)),
        ("no such reduction", |_, _, insts| {
            insts.push(Inst::Reduce { reduction: 0, value: END, turn: None, mask: None })
        }),
        ("the tape is used without a mask inside `lanes`", |_, _, insts| {
            insts.insert(1, Inst::Keep { site: 0, position: START, value: END, mask: None })
        }),
        ("a register has the wrong class", |_, _, insts| {
            insts[1] = Inst::Recall { dst: VALUE, position: INDEX, mask: Some(MASK) }
        }),
        ("a register has the wrong type", |_, _, insts| {
            insts.insert(2, Inst::Keep { site: 0, position: VALUE, value: END, mask: Some(MASK) })
        }),
        ("a function uses the tape", |kernel, task, _| {
            let code = encode(&[Inst::Keep { site: 0, position: START, value: END, mask: None }]);
            let body = Task { registers: task.registers.clone(), code, ..Task::default() };
            kernel.functions.push(Function { parameters: vec![], results: vec![], body });
        }),
        ("the arguments do not fit in the frame", |kernel, _, _| kernel.parameters.push(ScalarType::I32)),
        ("a result lies outside the frame", |kernel, _, _| kernel.results.push((ScalarType::I32, 1))),
        ("it cannot be decoded", |_, task, _| task.code.push(0xFF)),
        ("it cannot be decoded", |_, task, _| task.code.push(Op::AddF32 as u8)),
    ];
    for (problem, change) in cases {
        let verdict = verdict(change);
        assert!(
            verdict.starts_with("invalid bytecode") && verdict.ends_with(problem),
            "wanted {problem:?}, got {verdict:?}"
        );
    }
}

#[test]
fn links_cannot_be_forged_or_written() {
    const LINK: Reg = Reg(6);
    /// The 100 floats are now in a block behind a pointer with one cell.
    fn through_link(change: fn(&mut Task, &mut Vec<Inst>)) -> String {
        verdict(|kernel, task, insts| {
            let mut plan = TreePlan::default();
            let pointer = plan.add(NodeId::ROOT, NodeKind::Pointer, &[]).unwrap();
            let cells = plan.dense(pointer, &[(0, 100)]).unwrap();
            let leaf = plan.place(cells, ScalarType::F32, &[]).unwrap();
            let field = plan.allocate().unwrap().field(leaf);
            kernel.slots[0] = field.tree().slot().clone();
            let components = smallvec![field.leaf().gates[0].offset];
            task.accesses.push(Access {
                cell: ScalarType::U64,
                axes: smallvec![],
                components,
                ..task.accesses[0].clone()
            });
            task.accesses[0].block = Some(1);
            task.registers.push(Register { ty: Ty::I64, class: Class::Uniform });
            for inst in insts.iter_mut() {
                if let Inst::Load { indices, .. } | Inst::Store { indices, .. } = inst {
                    indices.push(LINK);
                }
            }
            insts.insert(0, Inst::Load { access: 1, dsts: smallvec![LINK], indices: smallvec![], mask: None });
            change(task, insts);
        })
    }
    assert!(through_link(|_, _| {}).starts_with("task 0"));
    type Change = fn(&mut Task, &mut Vec<Inst>);
    let cases: &[(&str, Change)] = &[
        ("a register is not the right link", |_, insts| insts[0] = Inst::Get { word: 0, dst: LINK }),
        ("a register is written where it may not be", |_, insts| insts.insert(1, Inst::Get { word: 0, dst: LINK })),
        ("a register is not the right link", |_, insts| {
            let digits = smallvec![];
            insts.push(Inst::Activate { slot: 0, block: 2, site: 0, dst: LINK, digits, link: LINK, mask: None })
        }),
        ("a link is written", |_, insts| {
            insts.push(Inst::Store { access: 1, indices: smallvec![], values: smallvec![LINK], mask: None })
        }),
        ("an access reaches links that it does not match", |task, _| task.accesses[1].cell = ScalarType::U32),
        ("an access reaches links that it does not match", |task, _| task.accesses[1].components[0] = 0),
        ("an access reaches outside its slot", |task, _| task.accesses[0].axes[0].extent = 101),
        ("no such block", |task, _| task.accesses[0].block = Some(2)),
    ];
    for (problem, change) in cases {
        assert!(through_link(*change).ends_with(problem), "wanted {problem:?}, got {:?}", through_link(*change));
    }
}

#[test]
fn damaged_code_gets_a_verdict_and_no_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let refused = (0..20_000).filter(|_| {
        let verdict = verdict(|_, task, insts| {
            task.code = encode(&std::mem::take(insts));
            for _ in 0..rng.u8(1..4) {
                let position = rng.usize(..task.code.len());
                task.code[position] = if rng.bool() { rng.u8(..8) } else { rng.u8(..) };
            }
        });
        verdict.starts_with("invalid bytecode")
    });
    assert!((10_000..20_000).contains(&refused.count()));
}
