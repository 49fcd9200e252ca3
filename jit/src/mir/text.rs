//! The machine IR as text. Registers are `r`, `v` or `k` by their bank, constants appear as their bits, and `_` is an
//! operand that is absent. An opcode is shown by its `Debug`.

use std::fmt::{self, Display, Formatter};

use super::{Bank, Constant, Function, Kind, Opcode, VReg};

impl<O: Opcode> Display for Function<O> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut indent = 2;
        for inst in &self.insts {
            let count = inst.operands.iter().rposition(|operand| operand.exists()).map_or(0, |last| last + 1);
            let operands = inst.operands[..count].iter().map(|&operand| self.name(operand));
            let operands = operands.collect::<Vec<_>>().join(", ");
            let text = match inst.kind {
                Kind::Value(opcode) | Kind::Effect(opcode) => format!("{opcode:?} {operands}"),
                Kind::Copy => operands,
                Kind::Declare => "unspecified".into(),
                Kind::Branch(opcode, target) => format!("{opcode:?} {operands} -> L{}", target.0),
                Kind::Jump(target) => format!("jump L{}", target.0),
                Kind::Bind(label) => format!("L{}:", label.0),
                Kind::Loop(label) => format!("loop L{}:", label.0),
                Kind::Cold(label) => format!("cold L{}:", label.0),
                Kind::EndLoop | Kind::EndCold => {
                    indent -= 2;
                    continue;
                }
            };
            let result = if inst.result.exists() { self.name(inst.result) + " = " } else { String::new() };
            writeln!(f, "{:indent$}{result}{}", "", text.trim_end())?;
            indent += 2 * usize::from(matches!(inst.kind, Kind::Loop(_) | Kind::Cold(_)));
        }
        Ok(())
    }
}

impl<O> Function<O> {
    fn name(&self, vreg: VReg) -> String {
        let Some(info) = self.vregs.get(vreg.index()) else { return "_".into() };
        match (info.constant.map(|number| &self.constants[number as usize]), info.bank) {
            (Some(Constant::Int(word)), _) => format!("{word:#x}"),
            (Some(Constant::Repeated(word)), _) => format!("[{word:#x}, ..]"),
            (Some(Constant::Lanes(lanes)), _) => format!("{lanes:?}"),
            (None, Bank::Int) => format!("r{}", vreg.0),
            (None, Bank::Vector) => format!("v{}", vreg.0),
            (None, Bank::Mask) => format!("k{}", vreg.0),
        }
    }
}
