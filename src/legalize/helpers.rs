//! Long expansions, as functions that all their uses share.

use crate::ir::{Builder, EntityRef, Function, FunctionId, Module, Type, Value, Values};

pub struct Helpers {
    first_id: usize,
    /// Each helper's name and results as it was made, in the order of their ids.
    known: Vec<(String, Vec<Type>)>,
    new: Vec<Function>,
}

impl Helpers {
    pub fn new(module: &Module) -> Self {
        Self { first_id: module.functions.len(), known: Vec::new(), new: Vec::new() }
    }

    /// The helper of this name. `body` runs if there is none yet.
    pub fn get(
        &mut self,
        name: String,
        params: &[Type],
        body: impl FnOnce(&mut Builder, &[Value]) -> Values,
    ) -> (FunctionId, &[Type]) {
        let index = self.known.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
            let mut f = Function::new(format!("spirvgen.{name}"), params, Vec::new());
            let mut b = f.at(Function::ENTRY);
            let params = b.enter(Function::ENTRY);
            let results = body(&mut b, &params);
            b.ret(&results);
            (f.returns, f.is_helper) = (f.types(&results).to_vec(), true);
            self.known.push((name, f.returns.clone()));
            self.new.push(f);
            self.known.len() - 1
        });
        (FunctionId::new(self.first_id + index), &self.known[index].1)
    }

    /// Calls a helper of one argument and one result.
    pub fn call(
        &mut self,
        b: &mut Builder,
        name: String,
        arg: Value,
        body: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let (id, returns) = self.get(name, &[b.ty(arg)], |b, params| smallvec::smallvec![body(b, params[0])]);
        b.call(id, returns, &[arg])[0]
    }

    /// Moves the helpers made since the last call into the module.
    pub fn flush(&mut self, module: &mut Module) {
        module.functions.append(&mut self.new);
    }
}
