//! Decodes x86-64, in Intel's syntax.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, OpKind};

use super::Instruction;

pub fn decode(code: &[u8]) -> Vec<Instruction> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);
    options.set_show_branch_size(false);
    options.set_uppercase_hex(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    let decoded = Decoder::new(64, code, DecoderOptions::NONE).into_iter().map(|instruction| {
        let is_branch = instruction.op0_kind() == OpKind::NearBranch64;
        let mut text = String::new();
        if is_branch {
            formatter.format_mnemonic(&instruction, &mut text);
            text.push(' ');
        } else {
            formatter.format(&instruction, &mut text);
        }
        let target = is_branch.then(|| instruction.near_branch64() as usize);
        Instruction { offset: instruction.ip() as usize, text, target }
    });
    decoded.collect()
}
