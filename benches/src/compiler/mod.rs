//! What a compile costs.

pub mod code_size;
pub mod corpus;
pub mod footprint;
pub mod scaling;
mod shapes;
pub mod threads;

use crate::Result;
use crate::settings::Settings;

/// The chosen modules of the corpus's `julia-*` folders.
fn module_names(settings: &Settings) -> Result<Vec<String>> {
    settings.select(harness::corpus::names().into_iter().filter(|name| name.starts_with("julia-")), String::clone)
}
