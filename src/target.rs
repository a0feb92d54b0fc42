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
        self.features >> feature as u8 & 1 == 1
    }

    pub fn allows(&self, extension: &str) -> bool {
        self.extensions.iter().any(|allowed| allowed == extension)
    }
}
