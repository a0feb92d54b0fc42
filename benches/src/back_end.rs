//! The contenders behind one call.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

use harness::{Library, must};

use crate::child;
use crate::peers::{Job, Peers};
use crate::settings::Settings;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BackEnd {
    Spirvgen,
    Translator,
    Llvm,
    /// LLVM's reader alone: the floor for all the others.
    Reader,
}

impl BackEnd {
    pub const ALL: [Self; 4] = [Self::Spirvgen, Self::Translator, Self::Llvm, Self::Reader];
    pub const COMPILERS: [Self; 3] = [Self::Spirvgen, Self::Translator, Self::Llvm];

    pub fn name(self) -> &'static str {
        match self {
            Self::Spirvgen => "spirvgen",
            Self::Translator => "translator",
            Self::Llvm => "LLVM back end",
            Self::Reader => "reader",
        }
    }

    /// `None` for spirvgen.
    pub(crate) fn job(self) -> Option<Job> {
        match self {
            Self::Spirvgen => None,
            Self::Translator => Some(Job::Translator),
            Self::Llvm => Some(Job::Backend),
            Self::Reader => Some(Job::Read),
        }
    }
}

/// The back ends with the peers kept in child processes, where they may crash or hang. A process that uses
/// a driver has no other choice: their LLVM and PoCL's do not work side by side.
pub struct Guarded<'a> {
    library: Library,
    settings: &'a Settings,
    options: Vec<(&'a str, &'a str)>,
    /// Whether the peers' modules lose their `printf` calls.
    silent: bool,
}

impl<'a> Guarded<'a> {
    pub fn load(settings: &'a Settings, driver: &'a str) -> Self {
        let given = settings.options.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let options = [("driver", driver)].into_iter().chain(given).collect();
        Self { library: Library::open(&settings.library), settings, options, silent: driver == "pocl-cuda" }
    }

    /// A peer's answer is kept for the next run.
    pub fn compile(&self, back_end: BackEnd, module: &[u8]) -> Result<Vec<u8>, String> {
        let job = match back_end.job() {
            None => return self.library.compile(module, &self.options),
            Some(Job::Read) => return Ok(Vec::new()),
            Some(job) => job,
        };
        let mut hasher = DefaultHasher::new();
        (back_end, self.silent, module, include_str!("../peers.cpp")).hash(&mut hasher);
        let folder = harness::path("target/bench/peer-output");
        let file = folder.join(format!("{:016x}.spv", hasher.finish()));
        let spirv = fs::read(&file).unwrap_or_else(|_| {
            let run = |job, module: &[u8]| child::run(self.settings, Some(job), module).map(|report| report.output);
            let module = if self.silent { must(run(Job::Silence, module)) } else { module.to_vec() };
            let spirv = run(job, &module).unwrap_or_default();
            must(fs::create_dir_all(folder).and_then(|()| fs::write(file, &spirv)));
            spirv
        });
        if spirv.is_empty() { Err("does not compile".into()) } else { Ok(spirv) }
    }
}

/// The back ends in this process.
pub struct BackEnds<'a> {
    pub peers: Peers,
    pub guarded: Guarded<'a>,
}

impl<'a> BackEnds<'a> {
    pub fn load(settings: &'a Settings) -> Self {
        // The peers first: they need the C++ library of their own prefix.
        Self { peers: Peers::load(), guarded: Guarded::load(settings, "generic") }
    }

    /// For a module that [`Guarded::compile`] took.
    pub fn compile(&self, back_end: BackEnd, module: &[u8]) -> Vec<u8> {
        match back_end.job() {
            Some(job) => self.peers.run(job, module),
            None => must(self.guarded.compile(back_end, module)),
        }
    }
}
