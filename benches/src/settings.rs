//! The command line.

use std::path::PathBuf;

use lexopt::prelude::*;

use crate::Result;

pub const USAGE: &str = "\
usage: benchmarks compile|scaling|threads|footprint|size|kernels|build|chart... [OPTION]...
  --only TEXT        only the modules or kernels whose name holds TEXT
  --rounds N         rounds of interleaved measurements, 6 or more (15)
  --sizes A,B        kernels: 2^A and 2^B elements, from 8 to 30 (10,20,24, and 28 on a GPU)
  --cpu-clock        kernels: the process's CPU time instead of the device's clock, for a busy machine
  --set NAME=VALUE   an option for spirvgen
  --library FILE     another build of libspirvgen.so";

pub struct Settings {
    only: String,
    pub rounds: usize,
    pub sizes: Option<Vec<u32>>,
    pub cpu_clock: bool,
    pub options: Vec<(String, String)>,
    pub library: PathBuf,
}

impl Default for Settings {
    fn default() -> Self {
        let library = harness::path("target/release/libspirvgen.so");
        Self { only: String::new(), rounds: 15, sizes: None, cpu_clock: false, options: Vec::new(), library }
    }
}

impl Settings {
    /// The names of the benchmarks to run, and their settings.
    pub fn from_arguments() -> Result<(Vec<String>, Self)> {
        let (mut names, mut settings) = (Vec::new(), Self::default());
        let mut parser = lexopt::Parser::from_env();
        while let Some(argument) = parser.next()? {
            match argument {
                Value(name) => names.push(name.string()?),
                Long("only") => settings.only = parser.value()?.string()?,
                Long("rounds") => settings.rounds = parser.value()?.parse()?,
                Long("sizes") => {
                    settings.sizes = Some(parser.value()?.parse_with(|list| list.split(',').map(str::parse).collect())?)
                }
                Long("cpu-clock") => settings.cpu_clock = true,
                Long("set") => {
                    let option = parser.value()?.string()?;
                    let (name, value) = option.split_once('=').ok_or(USAGE)?;
                    settings.options.push((name.into(), value.into()));
                }
                Long("library") => settings.library = parser.value()?.into(),
                _ => return Err(USAGE.into()),
            }
        }
        // Fewer rounds give no 95% interval, and a field needs room for its three dimensions.
        let sizes_fit = settings.sizes.iter().flatten().all(|size| (8..=30).contains(size));
        if names.is_empty() || settings.rounds < 6 || !sizes_fit {
            return Err(USAGE.into());
        }
        Ok((names, settings))
    }

    /// The items that `--only` leaves. None at all is an error.
    pub fn select<T>(&self, items: impl IntoIterator<Item = T>, name: impl Fn(&T) -> String) -> Result<Vec<T>> {
        let chosen: Vec<_> = items.into_iter().filter(|item| name(item).contains(&self.only)).collect();
        if chosen.is_empty() { Err(format!("no name holds `{}`", self.only).into()) } else { Ok(chosen) }
    }
}
