//! A function's signature, variables and control flow.

use super::Emitter;
use super::writer::Id;
use crate::ir::{self, Block, Edge, EntityRef, ExitKind, Function, FunctionId, Loc, Type, Value};
use rspirv::spirv::{Decoration, FunctionControl, FunctionParameterAttribute, Op, StorageClass};
use smallvec::SmallVec;

pub type Words = SmallVec<[u32; 8]>;

pub(super) struct Body<'e, 'a> {
    pub e: &'e mut Emitter<'a>,
    pub f: &'a Function,
    /// Zero until a value is first named.
    ids: Vec<Id>,
    first_label: Id,
    /// The module-scope variables that the function names.
    pub variables: Vec<Id>,
    line: Option<(Id, u32)>,
}

impl Emitter<'_> {
    pub(super) fn function(&mut self, id: FunctionId) {
        let f = &self.module[id];
        let (function, first_label) = (self.function_id(id), self.out.ids(f.blocks.len()));
        let mut body =
            Body { e: self, f, ids: vec![0; f.values.len()], first_label, variables: Vec::new(), line: None };
        let mut casts = body.signature(function);
        let incoming = f.incoming_edges();
        for block in f.block_ids() {
            body.line = None;
            body.e.out.code.put(Op::Label, &[body.label(block)]);
            if block == Function::ENTRY {
                body.variables(&mut casts);
            } else {
                body.phis(block, &incoming[block]);
            }
            for &value in &f[block].insts {
                body.mark_line(f[value].loc);
                body.instruction(value);
            }
            body.exit(block);
        }
        body.e.out.code.put(Op::FunctionEnd, &[]);
        let variables = body.variables;
        self.variables_of.push(variables);
    }
}

impl Body<'_, '_> {
    fn label(&self, block: Block) -> Id {
        self.first_label + block.index() as u32
    }

    #[inline]
    pub fn id(&mut self, value: Value) -> Id {
        if self.ids[value.index()] == 0 {
            self.ids[value.index()] = match self.f[value].op {
                ir::Op::Const(bits) => self.e.out.constant(self.f[value].ty, bits),
                _ => self.e.out.id(),
            };
        }
        self.ids[value.index()]
    }

    pub fn ids(&mut self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.id(value)).collect()
    }

    /// Writes the instruction that defines `value`.
    #[inline]
    pub fn define(&mut self, value: Value, op: Op, operands: &[u32]) -> Id {
        let (ty, id) = (self.e.out.ty(self.f[value].ty), self.id(value));
        self.e.out.code.joined(op, &[ty, id], operands);
        id
    }

    /// Writes an instruction whose result is not a value of the IR.
    #[inline]
    pub fn temporary(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.e.out.id();
        self.e.out.code.joined(op, &[ty, id], operands);
        id
    }

    /// Returns the by-value parameters, each with its pointer to a struct.
    fn signature(&mut self, function: Id) -> Vec<(Value, Id)> {
        let (f, out) = (self.f, &mut self.e.out);
        let argument = |index: usize| f.kernel.as_ref().map(|kernel| &kernel.arguments[index]);
        let mut types: Words = smallvec::smallvec![out.results(&f.returns)];
        for (index, &param) in f.params().iter().enumerate() {
            let structure = argument(index).and_then(|it| it.by_value.as_ref()).map(|layout| out.structure(layout));
            types.push(if let Some(it) = structure {
                out.pointer(it, StorageClass::Function)
            } else {
                out.ty(f[param].ty)
            });
        }
        let function_type = out.declare_type(Op::TypeFunction, &types);
        // Intel's CPU runtime can crash on a function that returns a struct and may not be inlined.
        let stays = f.no_inline && f.kernel.is_none() && f.returns.len() < 2;
        let control = if stays { FunctionControl::DONT_INLINE } else { FunctionControl::NONE };
        out.code.put(Op::Function, &[types[0], function, control.bits(), function_type]);
        out.name(function, &f.name);
        let mut casts = Vec::new();
        for (index, &param) in f.params().iter().enumerate() {
            let by_value = argument(index).is_some_and(|it| it.by_value.is_some());
            let id = if by_value { self.e.out.id() } else { self.id(param) };
            let out = &mut self.e.out;
            out.code.put(Op::FunctionParameter, &[types[index + 1], id]);
            out.name(id, f.param_names.get(index).map_or("", String::as_str));
            let attributes = [
                (by_value, FunctionParameterAttribute::ByVal),
                (argument(index).is_some_and(|it| it.no_alias), FunctionParameterAttribute::NoAlias),
                (argument(index).is_some_and(|it| it.read_only), FunctionParameterAttribute::NoWrite),
            ];
            for (_, attribute) in attributes.into_iter().filter(|it| it.0) {
                out.decorate(id, Decoration::FuncParamAttr, &[attribute as u32]);
            }
            casts.extend(by_value.then_some((param, id)));
        }
        casts
    }

    /// Declares the private variables, and makes a byte pointer of each variable that the function uses.
    fn variables(&mut self, casts: &mut Vec<(Value, Id)>) {
        for &value in &self.f[Function::ENTRY].insts {
            let ir::Op::Alloca { element, count, align } = self.f[value].op else { break };
            let element = self.e.out.ty(element);
            let contents = self.e.out.array(element, count.into());
            let ty = self.e.out.pointer(contents, StorageClass::Function);
            let variable = self.temporary(Op::Variable, ty, &[StorageClass::Function as u32]);
            self.e.out.decorate(variable, Decoration::Alignment, &[align.bytes() as u32]);
            casts.push((value, variable));
        }
        if !self.e.module.globals.is_empty() {
            let mut globals = self.f.global_values();
            globals.sort_unstable();
            globals.dedup();
            casts.extend(globals.iter().map(|&(value, global)| (value, self.e.globals[global.index()])));
            self.variables.extend(globals.iter().map(|(_, global)| self.e.globals[global.index()]));
        }
        casts.iter().for_each(|&(value, variable)| _ = self.define(value, Op::Bitcast, &[variable]));
    }

    fn phis(&mut self, block: Block, incoming: &[(Block, &Edge)]) {
        for (index, &param) in self.f[block].params.iter().enumerate() {
            // The cases of a switch that lead here count as one way in.
            let ways = incoming.chunk_by(|left, right| left.0 == right.0).map(|same| same[0]);
            let operands: Words = ways.flat_map(|(from, edge)| [self.id(edge.args[index]), self.label(from)]).collect();
            self.define(param, Op::Phi, &operands);
        }
    }

    fn exit(&mut self, block: Block) {
        let ir::Exit { kind, loc, ref args, ref edges } = self.f[block].exit;
        self.mark_line(loc);
        let labels: Words = edges.iter().map(|edge| self.label(edge.to)).collect();
        let (op, operands) = match (kind, &args[..]) {
            (ExitKind::Jump, _) => (Op::Branch, labels),
            (ExitKind::Branch, _) => {
                (Op::BranchConditional, Words::from_slice(&[self.id(args[0]), labels[0], labels[1]]))
            }
            (ExitKind::Switch, _) => {
                let mut operands = Words::from_slice(&[self.id(args[0]), labels[0]]);
                for (&case, &label) in args.iter().zip(&labels).skip(1) {
                    let bits = self.f.bits(case).expect("a case is a constant");
                    operands.push(bits as u32);
                    operands.extend((self.f[case].ty == Type::I64).then_some((bits >> 32) as u32));
                    operands.push(label);
                }
                (Op::Switch, operands)
            }
            (_, []) => (Op::Return, Words::new()),
            (_, [_]) => (Op::ReturnValue, self.ids(args)),
            _ => {
                // Field by field, as the Khronos translator writes it.
                let ty = self.e.out.results(&self.f.returns);
                let mut tuple = self.temporary(Op::Undef, ty, &[]);
                for (&value, index) in args.iter().zip(0..) {
                    let field = self.id(value);
                    tuple = self.temporary(Op::CompositeInsert, ty, &[field, tuple, index]);
                }
                (Op::ReturnValue, Words::from_slice(&[tuple]))
            }
        };
        self.e.out.code.put(op, &operands);
    }

    #[inline]
    fn mark_line(&mut self, loc: Loc) {
        let Some((file, number)) = self.e.lines.and_then(|lines| lines(loc)) else { return };
        let file = self.e.out.file(file);
        if self.line.replace((file, number)) != Some((file, number)) {
            self.e.out.code.put(Op::Line, &[file, number, 0]);
        }
    }
}
