//! What the device and its driver accept. Passes ask questions here and never test a driver's name.

mod features;

pub use features::Features;

/// The minor number of SPIR-V 1.x.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8);

impl Version {
    pub const NAMES: [(&str, Self); 7] = [
        ("1.0", Self(0)),
        ("1.1", Self(1)),
        ("1.2", Self(2)),
        ("1.3", Self(3)),
        ("1.4", Self(4)),
        ("1.5", Self(5)),
        ("1.6", Self(6)),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Generic,
    Pocl,
    PoclCuda,
    IntelCpu,
    IntelGpu,
    Rusticl,
}

impl Driver {
    pub const NAMES: [(&str, Self); 6] = [
        ("generic", Self::Generic),
        ("pocl", Self::Pocl),
        ("pocl-cuda", Self::PoclCuda),
        ("intel-cpu", Self::IntelCpu),
        ("intel-gpu", Self::IntelGpu),
        ("rusticl", Self::Rusticl),
    ];

    /// The features of a device that the caller says no more about. With no driver named, they are what PoCL and
    /// Intel's two drivers have in common.
    fn usual_features(self) -> Features {
        let rare = Features::FP16 | Features::FP16_GLOBAL_ATOMIC_MIN_MAX | Features::FP16_LOCAL_ATOMIC_MIN_MAX;
        let lacking = match self {
            Self::Generic | Self::Pocl | Self::PoclCuda => Features::NON_UNIFORM | Features::FENCE_SCOPE_ALL_DEVICES,
            Self::IntelCpu => Features::empty(),
            Self::IntelGpu => return (Features::all() - rare) | Features::FP16,
            Self::Rusticl => {
                Features::GENERIC
                    | Features::FMA
                    | Features::PROGRAM_SCOPE_GLOBALS
                    | Features::WORK_GROUP_COLLECTIVES
                    | Features::ALL_DEVICES
                    | Features::NON_UNIFORM
            }
        };
        Features::all() - rare - lacking
    }

    /// Puts right what a device reports, where its driver does otherwise.
    fn correct(self, reported: Features) -> Features {
        match self {
            // It reads Generic as constant memory, and constants have nowhere to go but global variables.
            // The rest is what the calls into its PTX library give.
            Self::PoclCuda => {
                let exchanges = Features::SUBGROUP_SHUFFLE | Features::SUBGROUP_BALLOT;
                (reported - Features::GENERIC - Features::WORK_GROUP_COLLECTIVES - Features::NON_UNIFORM)
                    | Features::PROGRAM_SCOPE_GLOBALS
                    | Features::MEMORY_MODEL
                    | exchanges
            }
            // It reports the least that OpenCL allows, and compiles with the memory model of Mesa's Vulkan drivers.
            Self::Rusticl => reported | Features::MEMORY_MODEL,
            _ => reported,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    pub version: Version,
    pub driver: Driver,
    /// What the caller said that the device has, and lacks.
    present: Features,
    absent: Features,
    extensions: Vec<String>,
}

impl Default for Target {
    fn default() -> Self {
        let (present, absent) = Default::default();
        Self { version: Version(4), driver: Driver::Generic, present, absent, extensions: Vec::new() }
    }
}

impl Target {
    pub fn set_feature(&mut self, feature: Features, on: bool) {
        self.present.set(feature, on);
        self.absent.set(feature, !on);
    }

    pub fn allow_extension(&mut self, name: &str) {
        self.extensions.push(name.to_owned());
    }

    /// Whether the output may use all of `features`.
    pub fn has(&self, features: Features) -> bool {
        let reported = (self.driver.usual_features() | self.present) - self.absent;
        self.driver.correct(reported).contains(features)
            && (self.version >= Version(3) || !features.intersects(Features::NEED_VERSION_1_3))
    }

    pub fn allows(&self, extension: &str) -> bool {
        self.extensions.iter().any(|allowed| allowed == extension)
    }

    /// Whether UniformConstant variables work.
    pub fn has_constant_memory(&self) -> bool {
        self.driver != Driver::PoclCuda
    }

    /// Whether atomics, fences, `printf` and sub-groups must be calls into the driver's PTX library.
    pub fn needs_ptx_library(&self) -> bool {
        self.driver == Driver::PoclCuda
    }

    /// Whether an access below its type's alignment works, which OpenCL does not promise.
    pub fn has_unaligned_access(&self) -> bool {
        self.runs_groups_as_loops()
    }

    /// Whether a sub-group operation goes ahead without the work-items that are elsewhere.
    pub fn masks_sub_groups(&self) -> bool {
        self.driver == Driver::IntelGpu && self.has(Features::NON_UNIFORM)
    }

    /// Whether the driver can mishandle a branch to different barriers that work-items reach by different ways.
    pub fn needs_barrier_before_branch(&self) -> bool {
        !matches!(self.driver, Driver::IntelGpu | Driver::PoclCuda | Driver::Rusticl)
    }

    /// Whether the driver may be PoCL on a CPU, which is only right for some shapes of control flow around barriers.
    pub fn needs_plain_barriers(&self) -> bool {
        matches!(self.driver, Driver::Generic | Driver::Pocl)
    }

    /// Whether the driver may take an operation of one sub-group for a barrier of the whole group.
    pub fn may_meet_as_a_group(&self) -> bool {
        self.driver == Driver::Generic
    }

    /// Whether a sub-group operation waits for all lanes that have not exited, so that all must reach it.
    pub fn waits_for_all_lanes(&self) -> bool {
        self.driver == Driver::PoclCuda
    }

    /// Whether one core runs a group's work-items in turn, from barrier to barrier.
    pub fn runs_groups_as_loops(&self) -> bool {
        matches!(self.driver, Driver::Pocl | Driver::IntelCpu)
    }

    /// Whether a work-item that returns at once still takes an iteration of the driver's loop.
    pub fn visits_idle_items(&self) -> bool {
        self.driver == Driver::Pocl
    }

    /// Whether the driver has a function that makes room on the stack once for a whole group.
    pub fn allocates_for_groups(&self) -> bool {
        self.driver == Driver::Pocl
    }

    /// The size of a sub-group on a CPU, if the kernel requires none. `None` if it is the group's width.
    pub fn usual_sub_group_size(&self) -> Option<u32> {
        (self.driver == Driver::IntelCpu).then_some(16)
    }

    pub fn can_require_sub_group_size(&self) -> bool {
        self.version >= Version(1)
    }

    /// Whether functions such as `tanh` round a vector's lanes as they round a scalar. PoCL's do not.
    pub fn has_same_math_for_vectors(&self) -> bool {
        self.driver == Driver::IntelCpu
    }

    /// Whether a work-item waits for a load only when it uses the value.
    pub fn overlaps_loads(&self) -> bool {
        self.driver == Driver::PoclCuda
    }

    /// How many bytes of local memory one instruction can move, if the driver joins accesses that are aligned to that.
    pub fn widest_local_access(&self) -> Option<u32> {
        (self.driver == Driver::PoclCuda).then_some(16)
    }

    /// Whether a 64-bit product is many instructions, which the driver leaves in a loop.
    pub fn has_costly_indices(&self) -> bool {
        self.driver == Driver::IntelGpu
    }

    /// Whether 32-bit integers are the cheap ones, and a launch has fewer than 2^32 groups along each axis.
    pub fn counts_in_32_bits(&self) -> bool {
        matches!(self.driver, Driver::IntelGpu | Driver::PoclCuda)
    }

    /// Whether one instruction can merge bits into a float, and another can join a comparison to a condition.
    pub fn has_quick_bit_merges(&self) -> bool {
        self.driver == Driver::PoclCuda
    }

    /// Whether negation, `abs` and `copysign` are right for a NaN.
    pub fn keeps_signs_of_nans(&self) -> bool {
        self.driver != Driver::PoclCuda
    }

    /// Whether a cycle may have several ways in. Rusticl then makes a loop that never ends. Intel's CPU runtime makes
    /// sub-groups of one work-item, and behind a barrier it can start an inner loop at a wrong count. NVIDIA's compiler
    /// takes a warp that has parted in such a cycle for whole.
    pub fn has_irreducible_cycles(&self, with_groups: bool) -> bool {
        !(matches!(self.driver, Driver::Rusticl | Driver::PoclCuda) || (with_groups && self.may_vectorize_wrongly()))
    }

    /// Whether the driver may be Intel's CPU runtime, whose vectorizer reorders float sums, cuts global ids to 32 bits,
    /// and mixes up private arrays.
    pub fn may_vectorize_wrongly(&self) -> bool {
        matches!(self.driver, Driver::Generic | Driver::IntelCpu)
    }

    /// Whether `rint` is right for a Float64 that lies between two integers.
    pub fn rounds_ties_to_even(&self) -> bool {
        self.driver != Driver::Rusticl
    }

    /// Whether atomics link for a Generic pointer. On Intel's CPU runtime they do not.
    pub fn has_generic_atomics(&self) -> bool {
        !matches!(self.driver, Driver::Generic | Driver::IntelCpu)
    }

    /// Whether a local variable that a callee names is the group's own. PoCL shares it between all groups.
    pub fn has_locals_in_callees(&self) -> bool {
        matches!(self.driver, Driver::IntelCpu | Driver::IntelGpu | Driver::Rusticl)
    }

    /// Whether shuffles are written as SPV_INTEL_subgroups has them. An extension is allowed only on the caller's word,
    /// so it is surer than a feature that is on by default.
    pub fn shuffles_by_extension(&self) -> bool {
        self.allows(INTEL_SUBGROUPS) && !self.needs_ptx_library()
    }

    pub fn has_shuffles(&self) -> bool {
        self.allows(INTEL_SUBGROUPS) || self.has(Features::SUBGROUP_SHUFFLE)
    }

    /// Whether a shuffle may stand in for an operation that needs none.
    pub fn surely_has_shuffles(&self) -> bool {
        let is_described = self.driver != Driver::Generic || self.present.contains(Features::SUBGROUP_SHUFFLE);
        self.allows(INTEL_SUBGROUPS) || (is_described && self.has(Features::SUBGROUP_SHUFFLE))
    }
}

/// The size of a sub-group on NVIDIA's GPUs.
pub const WARP: u64 = 32;

pub const ATOMIC_FLOAT_ADD: &str = "SPV_EXT_shader_atomic_float_add";
pub const ATOMIC_FLOAT16_ADD: &str = "SPV_EXT_shader_atomic_float16_add";
pub const ATOMIC_FLOAT_MIN_MAX: &str = "SPV_EXT_shader_atomic_float_min_max";
pub const INTEL_SUBGROUPS: &str = "SPV_INTEL_subgroups";
pub const NO_INTEGER_WRAP: &str = "SPV_KHR_no_integer_wrap_decoration";
