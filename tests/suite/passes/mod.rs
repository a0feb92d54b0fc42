//! The files of `tests/passes/PASS`, each with its snapshot and its results. `tests/passes/README.md` has the form.

mod run;

use std::path::{Path, PathBuf};
use std::{env, fs};

use harness::{Platform, Trial, must};
pub use run::Run;

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let mut entries: Vec<_> = must(fs::read_dir(folder)).map(|entry| must(entry).path()).collect();
    entries.sort();
    entries.into_iter()
}

pub fn tests() -> Vec<Trial> {
    let files = entries(harness::path("tests/passes")).filter(|path| path.is_dir()).flat_map(entries);
    let test = |file: PathBuf| {
        let [name, pass] = [&*file, file.parent()?].map(|path| path.file_stem().unwrap().display().to_string());
        (file.extension()? == "ll")
            .then(|| harness::test(format!("passes::{pass}/{name}"), move || check(&file, Some(&pass))))
    };
    let own =
        env::var_os("SPIRVGEN_CASE").map(|file| harness::test("passes::case", move || check(file.as_ref(), None)));
    files.filter_map(test).chain(own).collect()
}

#[derive(Default)]
struct Case<'a> {
    variants: Vec<Variant<'a>>,
    runs: Vec<Run>,
    platforms: Option<&'a str>,
}

/// One set of options, and what the compiler must give with it.
#[derive(Default)]
struct Variant<'a> {
    settings: Vec<(&'a str, &'a str)>,
    refused: Vec<&'a str>,
    /// Text that the disassembly must have, or must lack.
    spirv: Vec<(&'a str, bool)>,
}

impl<'a> Case<'a> {
    fn parse(text: &'a str) -> Self {
        let mut case = Self::default();
        for line in text.lines().filter_map(|line| line.strip_prefix(";; ")) {
            let (key, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            if key == "options" || case.variants.is_empty() {
                case.variants.push(Variant::default());
            }
            let variant = case.variants.last_mut().expect("a variant");
            match key {
                "options" => variant.settings.extend(rest.split_whitespace().map(|it| it.split_once('=').expect(it))),
                "refused" => variant.refused.push(rest),
                "has" | "lacks" => variant.spirv.push((rest, key == "has")),
                "platforms" => case.platforms = Some(rest),
                "run" => case.runs.push(Run::new(rest)),
                _ => case.runs.last_mut().expect("`run` before its arguments").add(key, rest),
            }
        }
        assert!(!case.variants.is_empty(), "the file expects nothing");
        case
    }

    fn runs_here(&self) -> bool {
        let here = format!("{:?}", Platform::current());
        !self.runs.is_empty() && self.platforms.is_none_or(|names| names.split(' ').any(|name| name == here))
    }
}

fn disassemble(spirv: &[u8]) -> String {
    let file = must(tempfile::NamedTempFile::new());
    must(fs::write(&file, spirv));
    must(String::from_utf8(must(harness::finish(harness::tool("peers", "spirv-dis").arg(file.path())).success())))
}

/// A file of no pass has no snapshot.
fn check(file: &Path, pass: Option<&str>) {
    let text = must(fs::read_to_string(file));
    let case = Case::parse(&text);
    for Variant { settings, refused, spirv: wanted } in &case.variants {
        let compiled = harness::compile(&text, settings);
        if !refused.is_empty() {
            let message = compiled.err().unwrap_or_else(|| panic!("with {settings:?}: not refused"));
            assert!(refused.iter().all(|words| message.contains(words)), "want {refused:?} in:\n{message}");
            continue;
        }
        let spirv = must(compiled.map_err(|why| format!("with {settings:?}: {why}")));
        // What the options allow is what the SPIR-V shows, and the CUDA device's options are forced.
        if !wanted.is_empty() && Platform::current() != Platform::PoclCuda {
            let listing = disassemble(&spirv);
            for (words, present) in wanted {
                assert_eq!(listing.contains(words), *present, "with {settings:?}: `{words}` in\n{listing}");
            }
        }
        if case.runs_here() && Platform::current().can_run(settings) {
            let launches: Vec<_> = case.runs.iter().map(|run| run.launch.clone()).collect();
            let outcomes = must(harness::launch(&spirv, &launches).map_err(|why| format!("with {settings:?}: {why}")));
            let wrong: Vec<_> = case.runs.iter().zip(&outcomes).flat_map(|(run, got)| run.differences(got)).collect();
            assert!(wrong.is_empty(), "with {settings:?}:\n{}", wrong.join("\n"));
        }
    }
    // Last, so that only what is right can be blessed.
    if let Some((pass, variant)) = pass.zip(case.variants.iter().find(|variant| variant.refused.is_empty())) {
        let mut options = spirvgen::Options::default();
        for (name, value) in variant.settings.iter().chain([&("print-after", pass)]) {
            must(options.set(name, value));
        }
        let after = must(spirvgen::legalize(text.as_bytes(), &options)).message;
        expect_test::expect_file![file.with_extension("snap")].assert_eq(&after);
    }
}
