//! Decodes AArch64.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Operand};

use super::Instruction;

pub fn decode(code: &[u8]) -> Vec<Instruction> {
    let (words, _) = code.as_chunks();
    (0..).step_by(4).zip(words).map(|(offset, word)| decode_word(offset, word)).collect()
}

fn decode_word(offset: usize, word: &[u8; 4]) -> Instruction {
    let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
        return Instruction { offset, text: format!(".inst {:#010x}", u32::from_le_bytes(*word)), target: None };
    };
    // A constant lies before the first instruction, so a load of one has no target.
    let target = instruction.operands.iter().find_map(|operand| match *operand {
        Operand::PCOffset(distance) => offset.checked_add_signed(distance as isize),
        _ => None,
    });
    let mut text = instruction.to_string();
    if let Some(distance) = text.find('$').filter(|_| target.is_some()) {
        text.truncate(distance);
    }
    Instruction { offset, text, target }
}
