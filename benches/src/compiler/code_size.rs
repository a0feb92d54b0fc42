//! The size of the machine code that Intel's GPU compiler makes of each back end's output, for Ponte Vecchio.

use std::fs;
use std::process::Command;

use elf::ElfBytes;
use elf::endian::AnyEndian;

use crate::back_end::{BackEnd, Guarded};
use crate::settings::Settings;
use crate::{Result, table};

/// The bytes of all functions.
fn machine_code(spirv: &[u8]) -> Result<u64> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("in.spv"), spirv)?;
    let arguments = ["compile", "-spirv_input", "-file", "in.spv", "-device", "pvc"];
    harness::finish(Command::new("ocloc").args(arguments).current_dir(&folder)).success()?;
    let binary = fs::read(folder.path().join("in_pvc.bin"))?;
    let (sections, names) = ElfBytes::<AnyEndian>::minimal_parse(&binary)?.section_headers_with_strtab()?;
    let (sections, names) = sections.zip(names).ok_or("a binary without sections")?;
    let is_code = |name: u32| names.get(name as usize).is_ok_and(|name| name.starts_with(".text"));
    Ok(sections.iter().filter(|section| is_code(section.sh_name)).map(|section| section.sh_size).sum())
}

pub fn run(settings: &Settings) -> Result<()> {
    let (back_ends, mut ratios) = (Guarded::load(settings, "intel-gpu"), Vec::new());
    table::start("Bytes of code for Ponte Vecchio", &["module", "spirvgen", "translator", "LLVM back end", "ratio"]);
    for name in super::module_names(settings)? {
        let module = harness::corpus::bitcode(&name);
        let size = |back_end| machine_code(&back_ends.compile(back_end, &module)?);
        let peers = [BackEnd::Translator, BackEnd::Llvm].map(|peer| size(peer).ok());
        let Some(smaller) = peers.into_iter().flatten().min() else { continue };
        let ours = size(BackEnd::Spirvgen)?;
        let ratio = ours as f64 / smaller as f64;
        let [translator, llvm] = peers.map(table::or_dash);
        table::row([name, ours.to_string(), translator, llvm, format!("{ratio:.2}")]);
        ratios.push(ratio);
    }
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    table::row([
        format!("mean of {}", ratios.len()),
        String::new(),
        String::new(),
        String::new(),
        format!("{mean:.2}"),
    ]);
    Ok(())
}
