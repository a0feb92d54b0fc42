//! Intel's GPU compiler builds the corpus. That shows that it takes a module, not that the result is right.
//! These tests are ignored unless `make test-drivers` asks for them.

use std::fs;
use std::process::Command;

use harness::{Settings, Trial, corpus, finish, must};

const DEVICES: [(&str, Settings); 2] = [("pvc", &[]), ("dg2-g10", &[("feature", "no-fp64")])];

pub fn tests() -> Vec<Trial> {
    let test = |(device, settings), name: String| {
        harness::test(format!("ocloc::{device}/{name}"), move || build(&name, device, settings)).with_ignored_flag(true)
    };
    DEVICES.into_iter().flat_map(|device| corpus::names().into_iter().map(move |name| test(device, name))).collect()
}

fn build(name: &str, device: &str, settings: Settings) {
    let module = corpus::bitcode(name);
    let spirv = match harness::compile(&module, settings) {
        Ok(spirv) => spirv,
        // A module that the device's features rule out must be refused, and for that reason.
        Err(message) => {
            return assert!(message.contains("fp64") && harness::compile(&module, &[]).is_ok(), "{message}");
        }
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.spv"), spirv).unwrap();
    let arguments = ["compile", "-spirv_input", "-file", "in.spv", "-device", device];
    must(finish(Command::new("ocloc").args(arguments).current_dir(&folder)).success());
}
