//! What a random kernel may hold. Each seed takes a few kinds, so that each is tried alone and in every company.

use std::env;

use harness::Platform;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Values that work-items exchange through local or global memory.
    Barriers,
    /// Barriers and collectives in branches and loops.
    NestedBarriers,
    /// Conditions that are uniform only because of what memory holds.
    LoadedConditions,
    Trees,
    Irreducible,
    Callees,
    /// Private arrays, pointers into them, and copies.
    Private,
    Exits,
    SubGroups,
    /// Sub-group calls that only some sub-groups reach.
    SomeSubGroups,
    /// Group sizes that are no multiple of the sub-group size.
    ShortSubGroups,
    /// Votes, reductions, scans and broadcasts over a whole group.
    Collectives,
    Atomics,
    /// Tests and addresses that are affine in the ids or in their quotients, and the loops of array code.
    Affine,
    /// Groups of two or three dimensions.
    Grids,
    Offsets,
    /// Global offsets so large that ids wrap around in 32 bits.
    HugeOffsets,
}

impl Kind {
    pub const ALL: [Self; 17] = {
        use Kind::*;
        [
            Barriers,
            NestedBarriers,
            LoadedConditions,
            Trees,
            Irreducible,
            Callees,
            Private,
            Exits,
            SubGroups,
            SomeSubGroups,
            ShortSubGroups,
            Collectives,
            Atomics,
            Affine,
            Grids,
            Offsets,
            HugeOffsets,
        ]
    };

    /// All, unless `SPIRVGEN_KINDS` has the kinds to take, such as `Barriers,Exits`, or those to leave out: `-Exits,-Grids`.
    pub fn allowed() -> Vec<Self> {
        // PoCL's CUDA device has no collectives of a group, and its offsets have 32 bits.
        let usual =
            if Platform::current() == Platform::PoclCuda { Some("-Collectives,-HugeOffsets".into()) } else { None };
        let Some(list) = env::var("SPIRVGEN_KINDS").ok().or(usual) else { return Self::ALL.into() };
        let named = |name: &str| {
            let kind = Self::ALL.into_iter().find(|kind| format!("{kind:?}") == name.trim_start_matches('-'));
            kind.unwrap_or_else(|| panic!("SPIRVGEN_KINDS names `{name}`; there are {:?}", Self::ALL))
        };
        let kinds: Vec<_> = list.split(',').map(named).collect();
        Self::ALL.into_iter().filter(|kind| kinds.contains(kind) != list.starts_with('-')).collect()
    }
}
