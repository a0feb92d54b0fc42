//! A vote across a barrier that needs no reset: whoever says yes writes the round's number to local memory.
//!
//! Rounds use two words in turn, so a fast work-item cannot overwrite what a slow one has yet to read.
//! What the words held before can only add a round, and all work-items see the same.

use super::rounds::Vote;
use crate::ir::*;

pub struct Stamps(GlobalId);

impl Stamps {
    pub fn new(module: &mut Module) -> Self {
        let name = format!("spirvgen.stamps.{}", module.globals.len());
        Self(module.add_global(Global::zeroed(&name, Space::Local, 8, Type::I32)))
    }

    fn word(&self, b: &mut Builder, round: Value) -> Value {
        let (words, parity) = (b.f.global(self.0, Space::Local), b.and(round, 1));
        let parity = b.unsigned(parity, Type::I64);
        let offset = b.shl(parity, 2);
        b.offset(words, offset)
    }

    /// Answers each question with one of `stamps`.
    pub fn vote(stamps: &[Self], b: &mut Builder, Vote { questions, round, mut barrier }: Vote) -> Values {
        for (stamps, &holds) in stamps.iter().zip(questions) {
            b.if_then(holds, |b| {
                let word = stamps.word(b, round);
                b.op(Op::Atomic(Atomic::Store, Scope::Workgroup, Ordering::Relaxed), Type::Void, &[word, round]);
            });
        }
        if let Op::Barrier(_, _, semantics) = &mut barrier {
            (semantics.local, semantics.ordering) = (true, Ordering::SeqCst);
        }
        b.op(barrier, Type::Void, &[]);
        let is_set = |stamps: &Self| {
            let word = stamps.word(b, round);
            let stamp = b.load(Type::I32, word, Align::of(Type::I32), Flags::NONE);
            b.cmp(Cmp::Eq, stamp, round)
        };
        stamps[..questions.len()].iter().map(is_set).collect()
    }
}
