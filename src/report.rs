//! What the stages have to say: errors, and counts of what they changed.

use crate::ir::Loc;
use std::fmt::Write;

/// Something that cannot be compiled, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub what: String,
    pub hint: &'static str,
}

impl Refusal {
    pub fn new(what: impl Into<String>, hint: &'static str) -> Self {
        Self { what: what.into(), hint }
    }
}

/// One call in the user's source.
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub inlined: bool,
}

pub struct Change {
    pub pass: &'static str,
    pub what: &'static str,
    pub count: usize,
}

/// What was done to a kernel, or what stood in the way.
#[derive(PartialEq)]
pub struct Remark {
    pub kernel: String,
    pub what: String,
    pub loc: Loc,
}

#[derive(Default)]
pub struct Report {
    pub remarks: Vec<Remark>,
    pub errors: Vec<(Refusal, Loc)>,
    pub changes: Vec<Change>,
    /// The pass that is running.
    pub pass: &'static str,
}

/// More errors than this tell a user nothing new.
const MAX_ERRORS: usize = 200;
const MAX_PLACES: usize = 3;

impl Report {
    pub fn refuse(&mut self, refusal: Refusal, loc: Loc) {
        let repeats = self.errors.iter().filter(|(known, _)| *known == refusal).count();
        if repeats < MAX_PLACES && self.errors.len() < MAX_ERRORS {
            self.errors.push((refusal, loc));
        }
    }

    pub fn remark(&mut self, kernel: &str, what: impl Into<String>, loc: Loc) {
        let remark = Remark { kernel: kernel.to_owned(), what: what.into(), loc };
        if self.remarks.last() != Some(&remark) {
            self.remarks.push(remark);
        }
    }

    pub fn changed(&mut self, what: &'static str, count: usize) {
        if count == 0 {
            return;
        }
        match self.changes.iter_mut().find(|change| change.what == what && change.pass == self.pass) {
            Some(change) => change.count += count,
            None => self.changes.push(Change { pass: self.pass, what, count }),
        }
    }

    /// Every error, each with its calls printed as Julia prints a stack trace.
    pub fn describe_errors(&self, trace: impl Fn(Loc) -> Vec<Frame>) -> String {
        let mut paragraphs: Vec<String> = Vec::new();
        for (refusal, loc) in &self.errors {
            let mut text = format!("cannot compile {}\n", refusal.what);
            for (Frame { function, file, line, inlined }, depth) in trace(*loc).into_iter().zip(1..) {
                _ = writeln!(text, " [{depth}] {function}");
                if !file.is_empty() {
                    _ = writeln!(text, "   @ {file}:{line}{}", if inlined { " [inlined]" } else { "" });
                }
            }
            _ = write!(text, "hint: {}", refusal.hint);
            if !paragraphs.contains(&text) {
                paragraphs.push(text);
            }
        }
        paragraphs.join("\n\n")
    }
}
