//! What OpenCL leaves optional. docs/options.md gives the device query behind each name.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u32 {
        const FP16 = 1 << 0;
        const FP64 = 1 << 1;
        const GENERIC = 1 << 2;
        const PROGRAM_SCOPE_GLOBALS = 1 << 3;

        const WORK_GROUP_COLLECTIVES = 1 << 4;
        const SUBGROUPS = 1 << 5;
        const SUBGROUP_SHUFFLE = 1 << 6;
        const SUBGROUP_BALLOT = 1 << 7;
        const SUBGROUP_NON_UNIFORM_VOTE = 1 << 8;
        const SUBGROUP_NON_UNIFORM_ARITHMETIC = 1 << 9;

        const INT64_ATOMICS = 1 << 10;
        const ATOMIC_ORDER_ACQ_REL = 1 << 11;
        const ATOMIC_ORDER_SEQ_CST = 1 << 12;
        const ATOMIC_SCOPE_DEVICE = 1 << 13;
        const ATOMIC_SCOPE_ALL_DEVICES = 1 << 14;
        const FENCE_ORDER_SEQ_CST = 1 << 15;
        const FENCE_SCOPE_DEVICE = 1 << 16;
        const FENCE_SCOPE_ALL_DEVICES = 1 << 17;

        const FP16_GLOBAL_ATOMIC_ADD = 1 << 18;
        const FP16_LOCAL_ATOMIC_ADD = 1 << 19;
        const FP32_GLOBAL_ATOMIC_ADD = 1 << 20;
        const FP32_LOCAL_ATOMIC_ADD = 1 << 21;
        const FP64_GLOBAL_ATOMIC_ADD = 1 << 22;
        const FP64_LOCAL_ATOMIC_ADD = 1 << 23;
        const FP16_GLOBAL_ATOMIC_MIN_MAX = 1 << 24;
        const FP16_LOCAL_ATOMIC_MIN_MAX = 1 << 25;
        const FP32_GLOBAL_ATOMIC_MIN_MAX = 1 << 26;
        const FP32_LOCAL_ATOMIC_MIN_MAX = 1 << 27;
        const FP64_GLOBAL_ATOMIC_MIN_MAX = 1 << 28;
        const FP64_LOCAL_ATOMIC_MIN_MAX = 1 << 29;

        const FMA = 1 << 30;
    }
}

impl Features {
    pub const NON_UNIFORM: Self = Self::SUBGROUP_NON_UNIFORM_VOTE.union(Self::SUBGROUP_NON_UNIFORM_ARITHMETIC);
    /// Those whose instructions came with SPIR-V 1.3.
    pub const NEED_VERSION_1_3: Self = Self::NON_UNIFORM.union(Self::SUBGROUP_SHUFFLE).union(Self::SUBGROUP_BALLOT);
    pub const ALL_DEVICES: Self = Self::ATOMIC_SCOPE_ALL_DEVICES.union(Self::FENCE_SCOPE_ALL_DEVICES);
    /// Every order and scope within one device.
    pub const MEMORY_MODEL: Self = Self::ATOMIC_ORDER_ACQ_REL
        .union(Self::ATOMIC_ORDER_SEQ_CST)
        .union(Self::ATOMIC_SCOPE_DEVICE)
        .union(Self::FENCE_ORDER_SEQ_CST)
        .union(Self::FENCE_SCOPE_DEVICE);

    /// Each single feature, with the name that the option `feature` takes for it.
    pub fn named() -> impl Iterator<Item = (String, Self)> {
        Self::all().iter().map(|feature| (feature.name(), feature))
    }

    /// The name of a single feature.
    pub fn name(self) -> String {
        self.iter_names().map(|(name, _)| name.to_lowercase().replace('_', "-")).collect()
    }
}
