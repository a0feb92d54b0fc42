//! Times spirvgen and its output beside the stock back ends. `docs/performance.md` has the method.

pub mod back_end;
pub mod child;
pub mod compiler;
pub mod kernels;
mod measure;
mod peers;
pub mod settings;
mod table;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
