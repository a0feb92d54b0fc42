//! The command-line tool, as a shell meets it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use harness::{Finished, Settings, Trial, corpus, finish, must};
use tempfile::TempDir;

use crate::support::{DIRECT, assert_says, kernel, product};

pub fn tests() -> Vec<Trial> {
    harness::tests![
        help_and_its_page_name_the_same_options,
        prints_its_version,
        bad_usage_ends_with_2,
        each_flag_reaches_the_library,
        dash_is_a_standard_stream,
        paths_may_hold_spaces_and_unicode,
        printed_ir_goes_to_standard_error,
        a_refusal_leaves_no_output_and_keeps_an_old_one,
        a_failed_write_keeps_the_old_output,
        names_a_file_that_it_cannot_read_or_write,
        writes_through_a_link_and_keeps_permissions,
        refuses_an_endless_input,
        stops_a_reader_that_spins,
        survives_a_crash_of_the_reader,
    ]
}

const CASE: &str = "julia-1.12/barrier_checked_scan";

/// A folder with [`CASE`] as `in.bc`, to run command lines in.
pub struct Shell(TempDir);

impl Shell {
    pub fn new() -> Self {
        let shell = Self(tempfile::tempdir().unwrap());
        shell.write("in.bc", corpus::bitcode(CASE));
        shell
    }

    pub fn run(&self, line: &str) -> Finished {
        let script = format!("spirvgen() {{ \"$0\" \"$@\"; }}; {line}");
        let tool = product(env!("CARGO_BIN_EXE_spirvgen").as_ref());
        finish(Command::new("sh").args(["-c", &script]).arg(tool).current_dir(&self.0))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    #[track_caller]
    fn output(&self, line: &str) -> Vec<u8> {
        must(self.run(line).success())
    }

    #[track_caller]
    fn text(&self, line: &str) -> String {
        String::from_utf8(self.output(line)).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, status: i32, parts: &[&str]) {
        let finished = self.run(line);
        assert_eq!((finished.code(), finished.stdout.len()), (Some(status), 0), "{line}: {}", finished.stderr);
        assert_says(&finished.stderr, parts);
    }
}

fn from_the_library(module: &[u8], settings: Settings) -> Vec<u8> {
    must(spirvgen::compile(module, &harness::options(settings))).data
}

fn expected() -> Vec<u8> {
    from_the_library(&corpus::bitcode(CASE), &[])
}

fn help_and_its_page_name_the_same_options() {
    fn options(text: &str) -> std::collections::BTreeSet<&str> {
        let words = text.split(|it: char| !it.is_ascii_lowercase() && it != '-');
        words.filter(|word| word.starts_with("--") && !word.ends_with('-')).collect()
    }
    let shell = Shell::new();
    let help = shell.text("spirvgen --help");
    assert_says(&help, &["spirvgen compile", "spirvgen legalize", "spirvgen inspect", "--driver"]);
    assert_eq!(shell.text("spirvgen compile --help"), help);
    let page = fs::read_to_string(harness::path("docs/options.md")).unwrap();
    let rows = page.split("\n## ").next().unwrap().lines().filter_map(|row| row.strip_prefix("| `"));
    let flags = rows.map(|row| if row.contains("`--") { row.to_owned() } else { format!("--{row}") });
    assert_eq!(options(&help), options(&flags.chain([" --output --help --version".into()]).collect::<String>()));
}

fn prints_its_version() {
    assert_says(&Shell::new().text("spirvgen --version"), &[spirvgen::VERSION, "LLVM 22."]);
}

fn bad_usage_ends_with_2() {
    let shell = Shell::new();
    for (arguments, cause) in [
        ("", "no command"),
        ("build in.bc", "unknown command `build`"),
        ("compile -o out", "no input"),
        ("compile in.bc", "no output"),
        ("compile in.bc -o", "missing argument"),
        ("compile in.bc more.bc -o out", "more.bc"),
        ("compile in.bc -o out -o other", "more than one output"),
        ("compile in.bc -o ./in.bc", "replace the input"),
        ("compile in.bc -o out --fast", "--fast"),
        ("compile in.bc -o out --json", "only inspect"),
        ("compile in.bc -o out --spirv-version 1.7", "1.6"),
        ("compile in.bc -o out --feature no-fp8", "int64-atomics"),
        ("compile in.bc -o out --extension cl_khr_fp16", "SPV_"),
        ("compile in.bc -o out --driver cuda", "pocl-cuda"),
        ("compile in.bc -o out --print-after all", "integers"),
    ] {
        shell.fails(&format!("spirvgen {arguments}"), 2, &[cause, "--help"]);
    }
    assert_eq!(shell.text("ls -A"), "in.bc\n");
}

fn each_flag_reaches_the_library() {
    const FLOAT_ADD: &str = "SPV_EXT_shader_atomic_float_add";
    let shell = Shell::new();
    let flags: [(&str, &str, Settings); 7] = [
        (CASE, "--spirv-version=1.2", &[("spirv-version", "1.2")]),
        (CASE, "--driver pocl-cuda", &[("driver", "pocl-cuda")]),
        (CASE, "--error-exits general", &[("error-exits", "general")]),
        (CASE, "--line-info", &[("line-info", "true")]),
        ("julia-1.12/float_half", "--feature fp16", &[("feature", "fp16")]),
        ("julia-1.12/atomic_add_f32", &format!("--extension {FLOAT_ADD}"), &[("extension", FLOAT_ADD)]),
        (
            "bench-group-256/mapreduce_sum_f32",
            "--driver pocl --no-optimize",
            &[("driver", "pocl"), ("optimize", "false")],
        ),
    ];
    for (case, flag, settings) in flags {
        let module = corpus::bitcode(case);
        shell.write("in.bc", &module);
        let spirv = shell.output(&format!("spirvgen compile in.bc -o - {flag}"));
        assert!(spirv == from_the_library(&module, settings), "{flag}");
        assert!(spirv != from_the_library(&module, &settings[..settings.len() - 1]), "{flag} changes nothing");
    }
}

fn dash_is_a_standard_stream() {
    let shell = Shell::new();
    assert!(shell.output("cat in.bc | spirvgen compile - -o - | cat") == expected());
    assert!(shell.output("spirvgen compile /dev/stdin -o /dev/stdout < in.bc | cat") == expected());
    assert_says(&shell.text("spirvgen legalize - < in.bc"), &["define spir_kernel"]);
    assert_eq!(shell.text("ls -A"), "in.bc\n");
}

fn paths_may_hold_spaces_and_unicode() {
    let line = r#"bad=$(printf '\377'); mkdir 'mes données'; cp in.bc "mes données/∇ $bad.bc"
        spirvgen compile "mes données/∇ $bad.bc" -o 'mes données/∇ u.spv' && cat 'mes données/∇ u.spv'"#;
    assert!(Shell::new().output(line) == expected());
}

fn printed_ir_goes_to_standard_error() {
    let finished = Shell::new().run("spirvgen compile in.bc -o - --print-after spaces");
    assert_says(&finished.stderr, &["define spir_kernel"]);
    assert!(must(finished.success()) == expected());
}

fn a_refusal_leaves_no_output_and_keeps_an_old_one() {
    let shell = Shell::new();
    shell.write("in.bc", kernel("call void @jl_gc_collect(), !dbg !20", "declare void @jl_gc_collect()"));
    shell.write("old", "as it was");
    for line in ["compile in.bc -o new", "compile in.bc -o old", "legalize in.bc -o old", "inspect in.bc"] {
        shell.fails(&format!("spirvgen {line}"), 1, &["in.bc", "jl_gc_collect", DIRECT]);
    }
    assert_eq!(shell.text("ls -A; cat old"), "in.bc\nold\nas it was");
}

/// The limit on a file's size stands in for a disk that fills up halfway.
fn a_failed_write_keeps_the_old_output() {
    let shell = Shell::new();
    shell.write("old", "as it was");
    shell.fails("trap '' XFSZ; ulimit -f 1; spirvgen compile in.bc -o old", 1, &["cannot write old"]);
    assert_eq!(shell.text("ls -A; cat old"), "in.bc\nold\nas it was");
}

fn names_a_file_that_it_cannot_read_or_write() {
    let shell = Shell::new();
    shell.fails("spirvgen compile missing.bc -o out", 1, &["cannot read missing.bc", "No such file"]);
    shell.fails("spirvgen compile . -o out", 1, &["cannot read .", "directory"]);
    shell.fails("spirvgen compile in.bc -o missing/out", 1, &["cannot write missing/out", "No such file"]);
    shell.fails("spirvgen compile in.bc -o .", 1, &["cannot write .", "directory"]);
    shell.fails("spirvgen compile in.bc -o - > /dev/full", 1, &["cannot write standard output"]);
    assert_eq!(shell.text("ls -A"), "in.bc\n");
}

fn writes_through_a_link_and_keeps_permissions() {
    let shell = Shell::new();
    let (link, real) = (shell.0.path().join("link"), shell.0.path().join("real"));
    shell.write("real", [0; 1 << 16]);
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink("real", &link).unwrap();
    assert!(shell.output("spirvgen compile in.bc -o link && cat real") == expected());
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

fn refuses_an_endless_input() {
    Shell::new().fails("spirvgen compile /dev/zero -o out", 1, &["64 MB"]);
}

/// The shell's limit would end the process with SIGKILL, so the other signal shows that the tool's own came first.
fn stops_a_reader_that_spins() {
    let (shell, mut module) = (Shell::new(), corpus::bitcode("julia-1.12/control_printf"));
    module[599] ^= 1;
    shell.write("in.bc", module);
    shell.fails("ulimit -t 10; spirvgen compile in.bc -o out", 1, &["probably corrupt", "SIGXCPU"]);
}

/// Flips one bit after another, until LLVM's reader has crashed on one.
fn survives_a_crash_of_the_reader() {
    let (shell, module) = (Shell::new(), corpus::bitcode(CASE));
    let crashed = (64..module.len()).step_by(7).any(|at| {
        let mut corrupt = module.clone();
        corrupt[at] ^= 1 << (at % 8);
        shell.write("in.bc", corrupt);
        let finished = shell.run("ulimit -v 1000000; ulimit -t 5; spirvgen compile in.bc -o -");
        let refused = finished.code() == Some(1) && finished.stderr.starts_with("spirvgen: in.bc: ");
        assert!(refused || finished.code() == Some(0), "byte {at}: {:?}\n{}", finished.status, finished.stderr);
        finished.stderr.contains("probably corrupt") && finished.stderr.contains("signal")
    });
    assert!(crashed, "no flipped bit crashed the reader, so nothing was tested");
}
