//! Makes one loop of the copies that unswitching has left, if they differ only in which integers they use. Julia
//! indexes with `ntuple(d -> d == dim ? i : I[d])`, and LLVM then writes a loop for each `dim`.
//!
//!     if c { for i { a[i, y] } }                  for i { a[select(c, i, x), select(c, y, i)] }
//!     else { for i { a[x, i] } }            →
//!
//! The choices are affine in the counter, so `strides` takes them out of the loop again.

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// `strides` would not take a larger loop.
const MAX_VALUES: usize = 400;

/// A loop is a list of these. Two loops with the same list can be melded.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    Param(Type),
    Inst(Op, Type, Flags),
    Exit(ExitKind),
    /// An edge to the loop's block at this position.
    Stay(usize),
    Leave(Block),
    Operand(Use),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    /// The value at this position among those that the loop defines.
    Own(usize),
    Fixed(Value),
    /// An integer in which the copies may differ: a parameter of the header, or a value from before the loop.
    Free(Type),
}

struct Version {
    /// The header is first.
    body: Vec<Block>,
    entries: Vec<Block>,
    /// All operands, in the order of [`Function::operands`].
    operands: Vec<(Value, Use)>,
}

/// Returns how many loops it removed.
pub fn run(f: &mut Function) -> usize {
    let cfg = Cfg::new(f);
    let (loops, mut groups, mut group_of) = (cfg.loops(), Vec::<Vec<Version>>::new(), FxHashMap::default());
    // Such loops with the same exits cannot reach each other, so their values leave only along the exits' edges.
    let stands_alone = |&id: &Loop| loops.are_reducible && loops[id].parent.is_none() && !loops[id].has_children;
    for (tokens, version) in loops.all().filter(stands_alone).filter_map(|id| describe(&cfg, id)) {
        let index = *group_of.entry(tokens).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(version);
    }
    groups.retain(|versions| versions.len() > 1);
    groups.iter().for_each(|versions| meld(f, versions));
    f.sort_blocks();
    groups.iter().map(|versions| versions.len() - 1).sum()
}

fn describe(cfg: &Cfg, id: Loop) -> Option<(Vec<Token>, Version)> {
    let (f, header) = (cfg.f, cfg.loops()[id].header);
    let mut body = walk::postorder([header], |block| f.successors(block).filter(|&to| cfg.loops().contains(id, to)));
    body.reverse();
    // What was the same in each iteration of one copy may now be computed anew, so it must be cheap.
    let is_cheap = |op: Op| match op {
        Op::Math(_) | Op::FDiv => false,
        _ => op.is_harmless() || matches!(op, Op::Param | Op::Load(_) | Op::Store(_)),
    };
    let positions: FxHashMap<Value, usize> = f.definitions(&body).zip(0..).collect();
    if positions.len() > MAX_VALUES || !positions.keys().all(|&value| is_cheap(f[value].op)) {
        return None;
    }
    let places: FxHashMap<Block, usize> = body.iter().copied().zip(0..).collect();
    let use_of = |value: Value| {
        let is_number = f[value].ty.is_native_int() && !f[value].op.is_constant();
        match positions.get(&value) {
            Some(&position) if !is_number || position >= f[header].params.len() => Use::Own(position),
            None if !is_number => Use::Fixed(value),
            _ => Use::Free(f[value].ty),
        }
    };
    let (mut tokens, mut operands) = (Vec::new(), Vec::new());
    for &block in &body {
        let (params, insts, exit) = (&f[block].params, &f[block].insts, &f[block].exit);
        tokens.extend(params.iter().map(|&param| Token::Param(f[param].ty)));
        for inst in insts.iter().map(|&value| &f[value]) {
            tokens.push(Token::Inst(inst.op, inst.ty, inst.flags));
            tokens.extend(inst.args.iter().map(|&arg| Token::Operand(use_of(arg))));
        }
        tokens.push(Token::Exit(exit.kind));
        tokens.extend(f.successors(block).map(|to| places.get(&to).map_or(Token::Leave(to), |&it| Token::Stay(it))));
        tokens.extend(exit.operands().map(|operand| Token::Operand(use_of(operand))));
        operands.extend(f.operands(block).map(|operand| (operand, use_of(operand))));
    }
    let entries = cfg.predecessors[header].iter().copied().filter(|from| !places.contains_key(from)).collect();
    Some((tokens, Version { body, entries, operands }))
}

/// Lets the first loop do the work of all.
fn meld(f: &mut Function, versions: &[Version]) {
    let (first, header) = (&versions[0], versions[0].body[0]);
    let preheader = f.gather(&[], header);
    let ways_in = versions.iter().map(|version| f.gather(&version.entries, version.body[0])).collect();
    let mut entry = Entry { versions, preheader, ways_in };
    entry.ways_in.iter().zip(versions).for_each(|(&from, version)| f.redirect(from, version.body[0], preheader));

    let rest = std::mem::take(&mut f[header].insts);
    let (mut chosen, mut operands) = (FxHashMap::<Values, Value>::default(), Vec::new());
    for (index, &(own, kind)) in first.operands.iter().enumerate() {
        let all = versions.iter().map(|version| version.operands[index].0).collect();
        let is_free = matches!(kind, Use::Free(_));
        operands.push(if is_free { *chosen.entry(all).or_insert_with_key(|all| entry.choose(f, all)) } else { own });
    }
    let choices = std::mem::replace(&mut f[header].insts, rest);
    let mut operands = operands.into_iter();
    for &block in &first.body {
        f.update_uses(block, |_, _| operands.next().expect("one for each operand"));
    }
    f[header].insts.splice(0..0, choices);
}

/// How the melded loop is entered: each version has a block that jumps to the preheader.
struct Entry<'a> {
    versions: &'a [Version],
    preheader: Block,
    ways_in: Vec<Block>,
}

impl Entry<'_> {
    /// A value that is each version's own of `values` when the loop runs for that version.
    fn pass(&mut self, f: &mut Function, values: &[Value]) -> Value {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        self.ways_in.iter().zip(values).for_each(|(&from, &value)| f[from].exit.edges[0].args.push(value));
        f.add_param(self.preheader, f[values[0]].ty)
    }

    /// The same, where some of `values` may be parameters of their headers.
    fn choose(&mut self, f: &mut Function, values: &[Value]) -> Value {
        let position =
            |(version, value): (&Version, &Value)| f[version.body[0]].params.iter().position(|it| it == value);
        let positions: Vec<Option<usize>> = self.versions.iter().zip(values).map(position).collect();
        let (header, zero) = (self.versions[0].body[0], f.constant(f[values[0]].ty, 0));
        let fixed: Values = values.iter().zip(&positions).map(|(&value, it)| it.map_or(value, |_| zero)).collect();
        let mut choice = self.pass(f, &fixed);
        for (position, param) in f[header].params.clone().into_iter().enumerate() {
            if positions.contains(&Some(position)) {
                let uses: Values =
                    positions.iter().map(|&it| f.constant(Type::BOOL, (it == Some(position)).into())).collect();
                let is_used = self.pass(f, &uses);
                choice = f.at(header).select(is_used, param, choice);
            }
        }
        choice
    }
}
