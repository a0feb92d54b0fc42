//! Links LLVM's readers and verifier statically, and gives the build an identity.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";

fn ask(llvm_config: &Path, arguments: &[&str]) -> Option<String> {
    let output = Command::new(llvm_config).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn find_llvm_config() -> PathBuf {
    env::var_os(PREFIX_VARIABLE)
        .map(|prefix| Path::new(&prefix).join("bin/llvm-config"))
        .into_iter()
        .chain(["llvm-config-22".into(), "llvm-config".into()])
        .find(|candidate| ask(candidate, &["--version"]).is_some_and(|version| version.starts_with("22.")))
        .unwrap_or_else(|| {
            panic!(
                "LLVM 22 was not found. Run `make build` in a clone, or install conda-forge's llvmdev 22 \
                 or Debian's llvm-22-dev and set {PREFIX_VARIABLE} to its prefix."
            )
        })
}

/// `llvm-config --system-libs` also names zlib, zstd and libxml2, which nothing we call uses.
fn link_llvm() {
    let llvm_config = find_llvm_config();
    let answer = |arguments: &[&str]| ask(&llvm_config, arguments).expect("LLVM 22 must have its static libraries");
    println!("cargo:rerun-if-env-changed={PREFIX_VARIABLE}");
    println!("cargo:rustc-env=SPIRVGEN_LLVM_VERSION={}", answer(&["--version"]));
    println!("cargo:rustc-link-search=native={}", answer(&["--libdir"]));
    for file in
        answer(&["--link-static", "--libnames", "irreader", "bitwriter", "analysis", "target"]).split_whitespace()
    {
        let name = file.trim_start_matches("lib").trim_end_matches(".a").trim_end_matches(".lib");
        println!("cargo:rustc-link-lib=static:-bundle={name}");
    }
    let system: &[&str] = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos" | "freebsd") => &["c++"],
        Ok("windows") => &["stdc++", "ole32", "uuid", "psapi", "shell32", "advapi32", "ntdll"],
        _ => &["stdc++"],
    };
    for library in system {
        println!("cargo:rustc-link-lib=dylib={library}");
    }
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) {
    if path.is_file() {
        return fs::read(path).expect("a readable source file").hash(hasher);
    }
    let mut entries: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries.iter().for_each(|entry| hash_tree(entry, hasher));
}

fn main() {
    link_llvm();
    // Julia caches compiled kernels, so two builds of one version must be told apart.
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hasher);
    println!("cargo:rerun-if-changed=src");
    println!("cargo:rustc-env=SPIRVGEN_BUILD_ID={:016x}", hasher.finish());
}
