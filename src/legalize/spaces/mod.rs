//! Removes pointers that could point anywhere: each gets the storage class of its origin.
//!
//! A pointer of mixed origin, and any pointer in an integer, in memory or returned, is *flat*: Generic, or on
//! a target without that a global pointer with a tag. A flat global address is the address itself.
//!
//! ```text
//! p = ptr to a device array, plus i      =>      p : CrossWorkgroup
//! q = select c, p, alloca                        q = select c, generic(p), generic(alloca)
//! ```

mod assign;
mod constants;
mod infer;
mod prepare;

use crate::ir::*;
use crate::report::Report;
use crate::target::{Features, Target};
use infer::Inference;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    prepare::inline_pointer_results(module);
    prepare::skip_integers(module, report);
    constants::place(module, target);
    let mut inference = Inference::new(module, false);
    if inference.constants_must_move {
        let in_private = constants::relocate(module, target, report);
        inference = Inference::new(module, in_private);
    }
    let tagged = !target.has(Features::GENERIC) || inference.atomics_need_tags(target);
    let mut sources = std::mem::take(&mut module.functions);
    let mut remaining = vec![0; sources.len()];
    inference.instances.iter().for_each(|instance| remaining[instance.function.index()] += 1);
    report.changed("functions specialized", remaining.iter().map(|&count| count.max(1) - 1).sum());
    for instance in &inference.instances {
        let index = instance.function.index();
        remaining[index] -= 1;
        let mut f = if remaining[index] == 0 { std::mem::take(&mut sources[index]) } else { sources[index].clone() };
        if remaining[index] > 0 {
            f.name = format!("{}.version{}", f.name, remaining[index]);
        }
        assign::run(&mut f, instance, &inference, tagged, report);
        module.functions.push(f);
    }
}
