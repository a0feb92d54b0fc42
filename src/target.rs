//! What the device and its driver accept. Passes ask questions here and never test a driver's name.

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
pub enum Feature {
    Fp16,
    Fp64,
    Int64Atomics,
    Subgroups,
    Generic,
    ProgramScopeGlobals,
}

impl Feature {
    pub const NAMES: [(&str, Self); 6] = [
        ("fp16", Self::Fp16),
        ("fp64", Self::Fp64),
        ("int64-atomics", Self::Int64Atomics),
        ("subgroups", Self::Subgroups),
        ("generic", Self::Generic),
        ("program-scope-globals", Self::ProgramScopeGlobals),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Generic,
    Pocl,
    PoclCuda,
    IntelCpu,
    IntelGpu,
}

impl Driver {
    pub const NAMES: [(&str, Self); 5] = [
        ("generic", Self::Generic),
        ("pocl", Self::Pocl),
        ("pocl-cuda", Self::PoclCuda),
        ("intel-cpu", Self::IntelCpu),
        ("intel-gpu", Self::IntelGpu),
    ];
}

#[derive(Clone, Debug)]
pub struct Target {
    pub version: Version,
    pub driver: Driver,
    features: u8,
    extensions: Vec<String>,
}

impl Default for Target {
    fn default() -> Self {
        let features = !(1 << Feature::Fp16 as u8);
        Self { version: Version(4), driver: Driver::Generic, features, extensions: Vec::new() }
    }
}

impl Target {
    pub fn set_feature(&mut self, feature: Feature, on: bool) {
        self.features = self.features & !(1 << feature as u8) | u8::from(on) << feature as u8;
    }

    pub fn allow_extension(&mut self, name: &str) {
        self.extensions.push(name.to_owned());
    }

    pub fn has(&self, feature: Feature) -> bool {
        match (feature, self.driver) {
            // It reads Generic as constant memory, and constants have nowhere to go but global variables.
            (Feature::Generic, Driver::PoclCuda) => false,
            (Feature::ProgramScopeGlobals, Driver::PoclCuda) => true,
            _ => self.features >> feature as u8 & 1 == 1,
        }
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
        self.driver == Driver::IntelGpu
    }

    /// Whether the driver can mishandle a branch to different barriers that work-items reach by different ways.
    pub fn needs_barrier_before_branch(&self) -> bool {
        !matches!(self.driver, Driver::IntelGpu | Driver::PoclCuda)
    }

    /// Whether the driver may be PoCL on a CPU, which is only right for some shapes of control flow around barriers.
    pub fn needs_plain_barriers(&self) -> bool {
        matches!(self.driver, Driver::Generic | Driver::Pocl)
    }

    /// Whether the driver may take an operation of one sub-group for a barrier of the whole group.
    pub fn may_meet_as_a_group(&self) -> bool {
        matches!(self.driver, Driver::Generic | Driver::Pocl | Driver::IntelCpu)
    }

    /// Whether one core runs a group's work-items in turn, from barrier to barrier.
    pub fn runs_groups_as_loops(&self) -> bool {
        matches!(self.driver, Driver::Pocl | Driver::IntelCpu)
    }

    /// Whether a work-item waits for a load only when it uses the value.
    pub fn overlaps_loads(&self) -> bool {
        self.driver == Driver::PoclCuda
    }

    pub fn has_atomic_float_add(&self) -> bool {
        self.needs_ptx_library() || self.allows(ATOMIC_FLOAT_ADD)
    }

    pub fn has_atomic_float_min_max(&self) -> bool {
        !self.needs_ptx_library() && self.allows(ATOMIC_FLOAT_MIN_MAX)
    }

    /// Whether atomics link for a Generic pointer. On Intel's CPU runtime they do not.
    pub fn has_generic_atomics(&self) -> bool {
        !matches!(self.driver, Driver::Generic | Driver::IntelCpu)
    }

    /// Whether a local variable that a callee names is the group's own. PoCL shares it between all groups.
    pub fn has_locals_in_callees(&self) -> bool {
        matches!(self.driver, Driver::IntelCpu | Driver::IntelGpu)
    }

    /// Whether shuffles and ballots are part of the SPIR-V version.
    pub fn has_non_uniform_groups(&self) -> bool {
        self.version >= Version(3)
    }
}

pub const ATOMIC_FLOAT_ADD: &str = "SPV_EXT_shader_atomic_float_add";
pub const ATOMIC_FLOAT_MIN_MAX: &str = "SPV_EXT_shader_atomic_float_min_max";
pub const INTEL_SUBGROUPS: &str = "SPV_INTEL_subgroups";
pub const NO_INTEGER_WRAP: &str = "SPV_KHR_no_integer_wrap_decoration";
