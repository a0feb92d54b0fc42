//! The caller's choices. The command line, the C ABI and Julia all set them by name.

use crate::error::Error;
use crate::pipeline::{PASSES, Settings};
use crate::target::{Driver, Features, Version};

/// What to compile for, and how. The default suits PoCL, Intel's CPU runtime and Intel's GPU compiler.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) settings: Settings,
    pub(crate) line_info: bool,
    pub(crate) json: bool,
    pub(crate) print_after: Vec<&'static str>,
    pub(crate) after_reading: Option<fn(&[u8])>,
}

impl Options {
    /// Sets one option, by a name and a value of `docs/options.md`.
    ///
    /// # Errors
    /// An unknown name or value. The options are then unchanged.
    pub fn set(&mut self, name: &str, value: &str) -> Result<&mut Self, Error> {
        let flag = || choose(name, value, [("true", true), ("false", false)]);
        match name {
            "spirv-version" => self.settings.target.version = choose(name, value, Version::NAMES)?,
            "extension" if is_extension_name(value) => self.settings.target.allow_extension(value),
            "extension" => {
                return Err(Error::usage(format!("`{value}` is not the name of a SPIR-V extension (SPV_...)")));
            }
            "feature" => {
                let negated = value.strip_prefix("no-");
                self.settings
                    .target
                    .set_feature(choose(name, negated.unwrap_or(value), Features::named())?, negated.is_none());
            }
            "driver" => self.settings.target.driver = choose(name, value, Driver::NAMES)?,
            "optimize" => self.settings.no_optimize = !flag()?,
            "error-exits" => self.settings.general_exits = choose(name, value, [("auto", false), ("general", true)])?,
            "line-info" => self.line_info = flag()?,
            "json" => self.json = flag()?,
            "print-after" => {
                self.print_after.push(choose(name, value, PASSES.iter().map(|pass| (pass.name, pass.name)))?)
            }
            _ => return Err(Error::usage(format!("unknown option `{name}`"))),
        }
        Ok(self)
    }

    /// Has `callback` called with the input once LLVM has read and verified it. On corrupt bitcode that may never
    /// end, so a caller that limits its process can allow that step less time than the rest.
    pub fn after_reading(&mut self, callback: fn(&[u8])) -> &mut Self {
        self.after_reading = Some(callback);
        self
    }
}

fn is_extension_name(name: &str) -> bool {
    name.strip_prefix("SPV_")
        .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}

fn choose<T>(option: &str, value: &str, choices: impl IntoIterator<Item = (impl AsRef<str>, T)>) -> Result<T, Error> {
    let mut names = Vec::new();
    for (name, choice) in choices {
        if name.as_ref() == value {
            return Ok(choice);
        }
        names.push(name.as_ref().to_owned());
    }
    Err(Error::usage(format!("unknown {option} `{value}`; expected one of {}", names.join(", "))))
}
