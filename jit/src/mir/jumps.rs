//! Sends each jump straight to where control will end up. Back edges and the entries of cold regions are left alone.

use fajin_vm::exec::NoCode;

use super::{Bank, Constant, Function, Inst, Kind, Label, Opcode};
use crate::patience::Patience;

/// How many instructions a jump is followed through.
const MOST_STEPS: usize = 12;

impl<O: Opcode> Function<O> {
    /// By label, the position of its `Bind`. Zero for that of a loop or a cold region.
    fn targets(&self, patience: &Patience<'_>) -> Result<Vec<usize>, NoCode> {
        let mut targets = vec![0; self.labels as usize];
        for (position, inst) in self.insts.iter().enumerate() {
            patience.step()?;
            if let Kind::Bind(label) = inst.kind {
                targets[label.0 as usize] = position;
            }
        }
        Ok(targets)
    }

    /// Where paths give a variable its value, meet, and at once branch on it, as after `a and b`, each path branches
    /// on its own value instead. Says whether it changed anything.
    pub(super) fn thread_jumps(&mut self, patience: &Patience<'_>) -> Result<bool, NoCode> {
        let (targets, mut added) = (self.targets(patience)?, Vec::new());
        for position in 0..self.insts.len() {
            patience.step()?;
            let Some((copies, branch)) = self.path_to_test(position, &targets) else { continue };
            let (Some((_, answer, target)), value) = (self.insts[branch].as_test(), self.insts[position].operands[0])
            else {
                unreachable!("the path ends at a test")
            };
            let after = self.new_label();
            let path = match self.vregs[value.index()].constant.map(|number| &self.constants[number as usize]) {
                Some(&Constant::Int(word)) if (word as u32 != 0) == answer => Some(Inst::bare(Kind::Jump(target))),
                Some(_) => None,
                None => Some(Inst::test(value, answer, target)),
            };
            let path = copies.into_iter().chain(path).chain([Inst::bare(Kind::Jump(after))]);
            added.extend(path.map(|inst| (position, inst)).chain([(branch, Inst::bare(Kind::Bind(after)))]));
        }
        if added.is_empty() {
            return Ok(false);
        }
        self.insert(added);
        self.drop_unreachable(patience).map(|()| true)
    }

    /// If the instruction at `start` assigns a variable, and control goes on by a label to a test of that: the other
    /// assignments on the way, and the test's position.
    fn path_to_test(&self, start: usize, targets: &[usize]) -> Option<(Vec<Inst<O>>, usize)> {
        let Inst { kind: Kind::Copy, result: variable, operands: [value, ..] } = self.insts[start] else { return None };
        let (mut position, mut copies, mut has_met_others) = (start + 1, Vec::new(), false);
        let forward = |label: Label, from: usize| Some(targets[label.0 as usize]).filter(|&to| to > from);
        for _ in (0..MOST_STEPS).filter(|_| self.vregs[variable.index()].bank == Bank::Int) {
            let inst = self.insts[position];
            match inst.kind {
                Kind::Jump(label) => position = forward(label, position)? - 1,
                Kind::Bind(_) => has_met_others = true,
                Kind::Copy if inst.result != variable && inst.result != value => copies.push(inst),
                Kind::Declare if inst.result != variable && inst.result != value => {}
                _ => {
                    let (tested, _, target) = inst.as_test()?;
                    let is_wanted = tested == variable && has_met_others && forward(target, position).is_some();
                    return is_wanted.then_some((copies, position));
                }
            }
            position += 1;
        }
        None
    }

    /// Skips jumps to jumps, and branches over a jump.
    pub(super) fn shorten_jumps(&mut self, patience: &Patience<'_>) -> Result<(), NoCode> {
        let targets = self.targets(patience)?;
        let is_plain = |label: Label| targets[label.0 as usize] > 0;
        // Going backwards, each jump that is landed on has been shortened already.
        for position in (0..self.insts.len()).rev() {
            patience.step()?;
            let (Kind::Jump(label) | Kind::Branch(_, label)) = self.insts[position].kind else { continue };
            let mut landing = self.insts[targets[label.0 as usize]..].iter().take(MOST_STEPS);
            if is_plain(label)
                && let Some(&Inst { kind: Kind::Jump(further), .. }) = landing.find(|inst| !inst.does_nothing())
                && is_plain(further)
                && let Kind::Jump(label) | Kind::Branch(_, label) = &mut self.insts[position].kind
            {
                *label = further;
            }
        }
        self.drop_unreachable(patience)?;

        let mut is_kept = vec![true; self.insts.len()];
        for (position, is_kept) in is_kept.iter_mut().enumerate().skip(1) {
            patience.step()?;
            let Kind::Jump(far) = self.insts[position].kind else { continue };
            let is_next = |label: Label| {
                let mut next =
                    self.insts[position + 1..].iter().take(MOST_STEPS).take_while(|inst| inst.does_nothing());
                next.any(|inst| matches!(inst.kind, Kind::Bind(bound) if bound == label))
            };
            match self.insts[position - 1].kind {
                _ if is_next(far) => *is_kept = false,
                Kind::Branch(opcode, near) if is_next(near) && is_plain(far) => {
                    (self.insts[position - 1].kind, *is_kept) = (Kind::Branch(opcode.opposite(), far), false);
                }
                _ => {}
            }
        }
        self.retain(&is_kept);
        Ok(())
    }

    /// What gives the code its structure stays, and so does each label that is jumped to.
    fn drop_unreachable(&mut self, patience: &Patience<'_>) -> Result<(), NoCode> {
        let (mut is_reached, mut before_cold, mut is_live) = (vec![false; self.labels as usize], Vec::new(), true);
        let mut is_kept = Vec::with_capacity(self.insts.len());
        for inst in &self.insts {
            patience.step()?;
            is_kept.push(match inst.kind {
                Kind::Bind(label) => {
                    is_live |= is_reached[label.0 as usize];
                    is_reached[label.0 as usize]
                }
                Kind::Cold(label) => {
                    before_cold.push(std::mem::replace(&mut is_live, is_reached[label.0 as usize]));
                    true
                }
                Kind::EndCold => {
                    is_live = before_cold.pop().expect("the builder opens what it closes");
                    true
                }
                Kind::Loop(_) | Kind::EndLoop | Kind::Declare => true,
                Kind::Jump(label) | Kind::Branch(_, label) => {
                    is_reached[label.0 as usize] |= is_live;
                    let was_live = is_live;
                    is_live &= matches!(inst.kind, Kind::Branch(..));
                    was_live
                }
                Kind::Value(_) | Kind::Effect(_) | Kind::Copy => is_live,
            });
        }
        self.retain(&is_kept);
        Ok(())
    }
}

impl<O> Inst<O> {
    fn does_nothing(&self) -> bool {
        matches!(self.kind, Kind::Bind(_) | Kind::Declare)
    }
}
