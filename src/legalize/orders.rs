//! Removes the memory scopes and orders that the device lacks. OpenCL 3.0 promises only relaxed atomics and
//! acquire-release fences, both within a work-group.
//!
//! ```text
//! old = atomic add p, x, acq_rel, all devices      fence release, device
//!                                             =>   old = atomic add p, x, relaxed, device
//!                                                  fence acquire, device
//! ```
//!
//! A device that cannot share atomics with another has nothing wider than itself, so that scope narrows. What it takes
//! a missing scope or order to express is refused.

use crate::ir::*;
use crate::report::{Refusal, Report};
use crate::target::{Features, Target};

struct Device<'a> {
    target: &'a Target,
    report: &'a mut Report,
}

pub fn run(f: &mut Function, target: &Target, report: &mut Report) {
    let mut device = Device { target, report };
    let count = f.rewrite(
        |_, inst| matches!(inst.op, Op::Atomic(..) | Op::Fence(..) | Op::Barrier(..)),
        |b, value| {
            let loc = b.loc;
            b.f[value].op = match b.f[value].op {
                Op::Fence(scope, semantics) => device.fence(scope, semantics, loc),
                Op::Barrier(meet, scope, semantics) => Op::Barrier(meet, device.fence_scope(scope, loc), semantics),
                _ => return device.atomic(b, value),
            };
            Rewrite::Keep
        },
    );
    report.changed("atomics ordered by fences", count);
}

impl Device<'_> {
    fn require(&mut self, feature: Features, what: &str, hint: &'static str, loc: Loc) {
        if !self.target.has(feature) {
            self.report.refuse(Refusal::new(format!("{what}: it needs the feature `{}`", feature.name()), hint), loc);
        }
    }

    fn scope(&mut self, scope: Scope, [device, all_devices]: [Features; 2], what: &str, loc: Loc) -> Scope {
        if scope == Scope::Workgroup || (scope == Scope::CrossDevice && self.target.has(all_devices)) {
            return scope;
        }
        self.require(
            device,
            what,
            "Use the work-group scope, and combine the groups' results in a second kernel.",
            loc,
        );
        Scope::Device
    }

    fn fence_scope(&mut self, scope: Scope, loc: Loc) -> Scope {
        let features = [Features::FENCE_SCOPE_DEVICE, Features::FENCE_SCOPE_ALL_DEVICES];
        self.scope(scope, features, "a memory order between work-groups", loc)
    }

    fn fence(&mut self, scope: Scope, semantics: Semantics, loc: Loc) -> Op {
        if semantics.ordering == Ordering::SeqCst {
            let hint = "Ask for a relaxed or an acquire-release order.";
            self.require(Features::FENCE_ORDER_SEQ_CST, "sequential consistency", hint, loc);
        }
        Op::Fence(self.fence_scope(scope, loc), semantics)
    }

    fn atomic(&mut self, b: &mut Builder, value: Value) -> Rewrite {
        let Inst { op: Op::Atomic(kind, scope, ordering), ty, args, loc, .. } = b.f[value].clone() else {
            return Rewrite::Keep;
        };
        let features = [Features::ATOMIC_SCOPE_DEVICE, Features::ATOMIC_SCOPE_ALL_DEVICES];
        let scope = match b.ty(args[0]) {
            // Only the group sees its local memory.
            Type::Ptr(Space::Local) if !self.target.has(Features::ATOMIC_SCOPE_DEVICE) => Scope::Workgroup,
            _ => self.scope(scope, features, "an atomic between work-groups", loc),
        };
        let (before, after) = match ordering.for_access(kind) {
            Ordering::SeqCst if !self.target.has(Features::ATOMIC_ORDER_SEQ_CST) => {
                (Some(Ordering::SeqCst), Some(Ordering::SeqCst))
            }
            order @ (Ordering::Acquire | Ordering::Release | Ordering::AcquireRelease)
                if !self.target.has(Features::ATOMIC_ORDER_ACQ_REL) =>
            {
                let half = |half, other| (order != other).then_some(half);
                (half(Ordering::Release, Ordering::Acquire), half(Ordering::Acquire, Ordering::Release))
            }
            _ => {
                b.f[value].op = Op::Atomic(kind, scope, ordering);
                return Rewrite::Keep;
            }
        };
        let mut fence = |b: &mut Builder, order: Option<Ordering>| {
            order.map(|order| b.op(self.fence(scope, Semantics::all(order), loc), Type::Void, &[]))
        };
        fence(b, before);
        let old = b.op(Op::Atomic(kind, scope, Ordering::Relaxed), ty, &args);
        fence(b, after);
        if ty == Type::Void { Rewrite::Remove } else { old.into() }
    }
}
