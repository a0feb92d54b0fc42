//! A function's parameters, control flow and calls.

use super::sys::{LLVMOpcode::*, LLVMValueKind::*, Val};
use super::{ATTRIBUTES, Importer, Result};
use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Graph;
use crate::analysis::memory::{Memory, Uses};
use crate::ir::*;
use crate::report::Refusal;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The state while one function is imported.
pub(super) struct Body<'m, 'a, 'i> {
    pub importer: &'i mut Importer<'m, 'a>,
    pub b: Builder<'i>,
    /// Each LLVM value's scalars, as a range of `pool`.
    values: FxHashMap<Val<'m>, (u32, u32)>,
    pool: Vec<Value>,
    /// How deep the constant that is being imported is nested.
    pub depth: usize,
    /// Whether a loop can have begun at or before the block that is being imported.
    pub may_repeat: bool,
    /// Variables that were allocated in such a block.
    pub late_allocas: Vec<Value>,
}

fn does_nothing(function: Val) -> bool {
    let first = function.blocks().next().and_then(|entry| entry.instructions().next());
    first.is_some_and(|it| it.instruction_opcode() == LLVMRet && it.operand_count() == 0)
}

impl<'m> Importer<'m, '_> {
    pub(super) fn import_function(&mut self, source: Val<'m>, is_kernel: bool) -> Function {
        let name = if is_kernel { source.name().into_owned() } else { self.stable_name(&source.name()) };
        let mut function = Function::new(name, &[], Vec::new());
        function.no_inline = source.attribute(!0, ATTRIBUTES.no_inline).is_some();
        let blocks: Vec<Val> = source.blocks().collect();
        // Most values are scalars, and a block has a handful.
        let expected = if is_kernel { 8 * blocks.len().max(12) } else { 6 * blocks.len() };
        function.reserve(expected);
        let mut b = function.at(Function::ENTRY);
        b.loc = blocks[0].instructions().next().map_or(b.loc, |first| self.lines.add(first));
        let values = FxHashMap::with_capacity_and_hasher(expected, Default::default());
        let pool = Vec::with_capacity(expected);
        let mut body = Body { importer: self, b, values, pool, depth: 0, may_repeat: false, late_allocas: Vec::new() };
        match if is_kernel { body.kernel_params(source) } else { body.params(source) } {
            Ok(()) => body.blocks(&blocks),
            Err(refusal) => body.refuse(refusal),
        }
        function.sort_blocks();
        function
    }
}

impl<'m> Body<'m, '_, '_> {
    pub fn refuse(&mut self, refusal: Refusal) {
        self.importer.report.refuse(refusal, self.b.loc);
    }

    pub fn define(&mut self, source: Val<'m>, scalars: &[Value]) {
        if self.pool.len() > 8 * MAX_INSTRUCTIONS {
            too_large();
        }
        self.values.insert(source, (self.pool.len() as u32, scalars.len() as u32));
        self.pool.extend_from_slice(scalars);
    }

    /// The scalars of a value.
    pub fn get(&mut self, source: Val<'m>) -> Result<Values> {
        match self.values.get(&source) {
            Some(&(start, 1)) => Ok(smallvec::smallvec![self.pool[start as usize]]),
            Some(&(start, count)) => Ok(Values::from_slice(&self.pool[start as usize..][..count as usize])),
            None => self.constant(source),
        }
    }

    /// An operand that is one scalar.
    pub fn scalar(&mut self, user: Val<'m>, index: u32) -> Result<Value> {
        let source = user.operand(index);
        match self.values.get(&source) {
            Some(&(start, _)) => Ok(self.pool[start as usize]),
            None => Ok(self.constant(source)?[0]),
        }
    }

    fn params(&mut self, source: Val<'m>) -> Result<()> {
        if source.value_type().is_variadic() {
            return Err(Refusal::new(format!("the variadic function `{}`", source.name()), "Pass a tuple."));
        }
        self.b.f.returns = self.importer.types.shape(source.value_type().return_type())?.scalars.to_vec();
        for index in 0..source.param_count() {
            let param = source.param(index);
            let shape = self.importer.types.shape(param.ty())?;
            let mut scalars: Values = shape.scalars.iter().map(|&ty| self.b.f.add_param(Function::ENTRY, ty)).collect();
            self.b.f.param_names.resize(self.b.f.params().len(), param.name().replace('\0', ""));
            // SPIR-V's `ByVal` is for kernels. Here the callee makes its own copy.
            if let Some(by_value) = source.attribute(index + 1, ATTRIBUTES.by_value) {
                let size = self.importer.types.size(by_value.ty())?;
                let natural = self.importer.types.layout.align(by_value.ty()).into();
                let stated = source.attribute(index + 1, ATTRIBUTES.align).map(|align| align.number());
                let (align, length) = (Align::new(stated.unwrap_or(natural)), self.b.constant(Type::I64, size));
                let copy = self.variable(by_value.ty(), 1, align)?;
                self.b.op(Op::MemCopy(align, Align::new(stated.unwrap_or(1))), Type::Void, &[copy, scalars[0], length]);
                scalars[0] = self.b.reinterpret(copy, shape.scalars[0]);
            }
            self.define(param, &scalars);
        }
        Ok(())
    }

    fn blocks(&mut self, sources: &[Val<'m>]) {
        let numbers: FxHashMap<Val, usize> = sources.iter().copied().zip(0..).collect();
        let targets = |source: &Val<'m>| {
            let last = source.terminator();
            (0..last.successor_count()).map(|index| Block::new(numbers[&last.successor(index)])).collect()
        };
        let graph: Graph = (0..).map(Block::new).zip(sources.iter().map(targets)).collect();
        let successors = |node: usize| graph[Block::new(node)].iter().map(|to| to.index());
        let order = walk::postorder([Function::ENTRY], |node| graph[node].iter().rev().copied());
        let order: Vec<usize> = order.into_iter().rev().map(Block::index).collect();
        let mut starts = vec![Function::ENTRY; sources.len()];
        self.b.f.blocks.reserve(order.len());
        order[1..].iter().for_each(|&node| starts[node] = self.b.f.add_block(&[]));

        // One of LLVM's blocks can become several, and its terminator goes into the last.
        let mut ends = vec![None; sources.len()];
        let mut phis = Vec::new();
        let back_edges = |&from: &usize| {
            let starts = &starts;
            successors(from).map(|to| starts[to]).filter(move |&to| to <= starts[from])
        };
        let first_header = order.iter().flat_map(back_edges).min();
        for &node in &order {
            self.b.block = starts[node];
            self.may_repeat |= first_header == Some(starts[node]);
            self.b.f[starts[node]].insts.reserve(16);
            for instruction in sources[node].instructions() {
                self.b.loc = self.importer.lines.add(instruction);
                let opcode = instruction.instruction_opcode();
                let scalars = match opcode {
                    LLVMPHI => self.phi(instruction).inspect(|_| phis.push((instruction, starts[node], self.b.loc))),
                    LLVMRet | LLVMBr | LLVMSwitch | LLVMUnreachable => {
                        let edges = successors(node).map(|next| starts[next].into()).collect();
                        self.terminator(instruction, edges).map(|()| Values::new())
                    }
                    _ => self.instruction(instruction, opcode),
                };
                match scalars {
                    Ok(scalars) if scalars.is_empty() && !matches!(opcode, LLVMPHI) => {}
                    Ok(scalars) => self.define(instruction, &scalars),
                    Err(refusal) => self.refuse(refusal),
                }
            }
            ends[node] = Some(self.b.block);
        }
        self.pass_phi_inputs(&phis, |source| ends[numbers[&source]]);
        self.check_late_allocas();
    }

    fn phi(&mut self, phi: Val<'m>) -> Result<Values> {
        let shape = self.importer.types.shape(phi.ty())?;
        let params: Values = shape.scalars.iter().map(|&ty| self.b.f.add_param(self.b.block, ty)).collect();
        params.iter().for_each(|&param| self.b.f[param].loc = self.b.loc);
        Ok(params)
    }

    fn pass_phi_inputs(&mut self, phis: &[(Val<'m>, Block, Loc)], end_of: impl Fn(Val<'m>) -> Option<Block>) {
        // The edges of each large switch by target, since searching them for each phi would be quadratic.
        let mut switches: FxHashMap<Block, FxHashMap<Block, Vec<usize>>> = FxHashMap::default();
        let mut last_seen = vec![usize::MAX; if phis.is_empty() { 0 } else { self.b.f.blocks.len() }];
        for (number, &(phi, block, loc)) in phis.iter().enumerate() {
            for index in 0..phi.incoming_count() {
                let Some(from) = end_of(phi.incoming_block(index)) else { continue };
                if std::mem::replace(&mut last_seen[from.index()], number) == number {
                    continue;
                }
                (self.b.block, self.b.loc) = (from, loc);
                let scalars = self.get(phi.incoming_value(index)).unwrap_or_else(|refusal| {
                    self.refuse(refusal);
                    self.zero(phi).unwrap_or_default()
                });
                let edges = &mut self.b.f[from].exit.edges;
                if edges.len() <= 8 {
                    edges
                        .iter_mut()
                        .filter(|edge| edge.to == block)
                        .for_each(|edge| edge.args.extend_from_slice(&scalars));
                    continue;
                }
                let by_target = switches.entry(from).or_insert_with(|| {
                    let mut by_target = FxHashMap::<_, Vec<_>>::default();
                    edges.iter().zip(0..).for_each(|(edge, index)| by_target.entry(edge.to).or_default().push(index));
                    by_target
                });
                by_target[&block].iter().for_each(|&index| edges[index].args.extend_from_slice(&scalars));
            }
        }
    }

    fn terminator(&mut self, last: Val<'m>, edges: SmallVec<[Edge; 2]>) -> Result<()> {
        let (kind, args) = match (last.instruction_opcode(), last.operand_count()) {
            (LLVMRet, 0) => (ExitKind::Return, Values::new()),
            (LLVMRet, _) => (ExitKind::Return, self.get(last.operand(0))?),
            (LLVMBr, 1) => (ExitKind::Jump, Values::new()),
            (LLVMBr, _) => (ExitKind::Branch, self.get(last.operand(0))?),
            (LLVMSwitch, _) => {
                let sources = std::iter::once(last.operand(0)).chain((1..edges.len() as u32).map(|it| last.case(it)));
                (ExitKind::Switch, sources.map(|source| Ok(self.get(source)?[0])).collect::<Result<_>>()?)
            }
            _ => (ExitKind::Fail, Values::new()),
        };
        self.b.f[self.b.block].exit = Exit { kind, loc: self.b.loc, args, edges };
        Ok(())
    }

    pub fn call(&mut self, call: Val<'m>) -> Result<Values> {
        let mut callee = call.callee();
        while callee.kind() == LLVMGlobalAliasValueKind {
            callee = callee.aliasee();
        }
        match callee.kind() {
            LLVMFunctionValueKind if callee.is_declaration() => {
                let name = callee.name();
                match name.strip_prefix("llvm.") {
                    Some(intrinsic) => self.intrinsic(call, intrinsic),
                    None => self.builtin(call, &name),
                }
            }
            // GPUCompiler's error paths call several of these, and each costs every pass and the driver time.
            LLVMFunctionValueKind if does_nothing(callee) && callee.value_type() == call.called_type() => {
                Ok(Values::new())
            }
            LLVMFunctionValueKind if callee.value_type() == call.called_type() => {
                let args = self.arguments(call)?.into_iter().flatten().collect::<Values>();
                let returns = self.importer.types.shape(call.ty())?;
                let id = self.importer.need_function(callee, call);
                Ok(self.b.call(id, &returns.scalars, &args))
            }
            LLVMFunctionValueKind => Err(Refusal::new(
                format!("a call to `{}` with the wrong signature", callee.name()),
                "Give the call the argument and result types of the function.",
            )),
            LLVMInlineAsmValueKind => {
                Err(Refusal::new("inline assembly", "Write it in Julia, or with SPIRVIntrinsics.jl."))
            }
            _ => Err(Refusal::new(
                "an indirect call",
                "OpenCL has no function pointers. Make the callee's type known, and avoid `ccall` and `@cfunction`.",
            )),
        }
    }

    pub fn arguments(&mut self, call: Val<'m>) -> Result<SmallVec<[Values; 4]>> {
        (0..call.argument_count()).map(|index| self.get(call.operand(index))).collect()
    }

    /// An `alloca` in a loop gives new memory each time. One variable can serve only if no address is kept.
    fn check_late_allocas(&mut self) {
        if self.late_allocas.is_empty() {
            return;
        }
        let f = &*self.b.f;
        let (cfg, memory) = (Cfg::new(f), Memory::new(f));
        let cycles = cfg.cycles();
        let is_kept =
            |&&alloca: &&Value| cycles[cfg.home(alloca)].is_some() && memory.uses(alloca).contains(Uses::ESCAPES);
        for alloca in self.late_allocas.iter().filter(is_kept) {
            let what = "a dynamic `alloca`: it stands in a loop, and its address is kept";
            self.importer.report.refuse(Refusal::new(what, "Allocate the memory before the loop."), f[*alloca].loc);
        }
    }
}
