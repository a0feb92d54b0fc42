//! Runs programs on the driver, and compares with the model.

use std::fmt::Write;
use std::time::Duration;

use harness::{Arg, Launch, Outcome, Settings, must};

use super::expression::I32;
use super::model::{self, Defined};
use super::program::{Arguments, Array, INPUT, LANES, Program, SubGroups};

/// Far more than a build takes, and short enough to shrink a hang.
const TIME_LIMIT: Duration = Duration::from_secs(60);

type Buffers = Vec<Vec<u64>>;

/// The buffers before a launch. `Places` has sub-groups as a driver might make them.
fn first_buffers(program: &Program) -> Buffers {
    let zeros = |array: &Array| vec![0; array.length(&program.shape) as usize];
    let mut buffers: Buffers = Array::ALL[..Array::BUFFERS].iter().map(zeros).collect();
    let mut random = fastrand::Rng::with_seed(0);
    buffers[Array::Input as usize] = (0..INPUT).map(|_| program.word.wrap(random.u64(..))).collect();
    let size = if let SubGroups::Required(size) = program.sub_groups { size } else { 8 };
    for members in model::groups(program) {
        for (index, item) in (0..).zip(members) {
            buffers[Array::Places as usize][item] = index / size * LANES + index % size;
        }
    }
    buffers
}

pub fn is_defined(program: &Program) -> Defined<()> {
    program.launches.iter().try_for_each(|it| model::run(program, it, &first_buffers(program)).map(drop))
}

fn launch(program: &Program, arguments: &Arguments) -> Launch {
    let buffer = |words: &Vec<u64>| match program.word {
        I32 => Arg::buffer(&words.iter().map(|&word| word as u32).collect::<Vec<_>>()),
        _ => Arg::buffer(words),
    };
    let shape = &program.shape;
    let mut args: Vec<_> = first_buffers(program).iter().map(buffer).collect();
    args.push(Arg::Local(local_size(program)));
    args.extend(arguments.map(Arg::value));
    let used = |sizes: [u64; 3]| sizes[..shape.dimensions].iter().map(|&size| size as usize).collect();
    let (items, group, offset) = (used(shape.items()), used(shape.group), shape.offset.map(|it| it as usize));
    Launch { items, group, offset, ..Launch::new(&format!("k{}", program.seed), [], [], args) }
}

fn local_size(program: &Program) -> usize {
    program.shape.group_size() as usize * program.word.bits() as usize / 8
}

pub struct Failure {
    pub why: String,
    /// Which of a program's launches it was, and the buffers that it should have left.
    pub launch: Option<(Arguments, Buffers)>,
}

impl Failure {
    /// Whether both are of a kind, such as wrong values or a failure of the driver.
    pub fn is_like(&self, other: &Self) -> bool {
        let first_word = |it: &Self| it.why.split(' ').find(|word| word.parse::<u64>().is_err()).map(str::to_owned);
        first_word(self) == first_word(other)
    }
}

/// Builds `module` once, and gives a verdict on each of its programs. A refusal, a crash or a hang is an error for all.
pub fn run(module: &str, programs: &[Program], settings: Settings) -> Result<Vec<Result<(), Failure>>, String> {
    let launches: Vec<_> =
        programs.iter().flat_map(|program| program.launches.iter().map(|it| launch(program, it))).collect();
    let outcomes = harness::launch_within(&harness::compile(module, settings)?, &launches, TIME_LIMIT)?;
    let mut rest = &outcomes[..];
    let verdict = |program: &Program| {
        let outcomes = rest.split_off(..program.launches.len()).expect("an outcome of each launch");
        program.launches.iter().zip(outcomes).try_for_each(|(arguments, outcome)| compare(program, arguments, outcome))
    };
    Ok(programs.iter().map(verdict).collect())
}

fn compare(program: &Program, arguments: &Arguments, outcome: &Outcome) -> Result<(), Failure> {
    let words = |index| match program.word {
        I32 => outcome.buffer::<u32>(index).into_iter().map(u64::from).collect(),
        _ => outcome.buffer(index),
    };
    let (got, mut before): (Buffers, _) = ((0..Array::BUFFERS).map(words).collect(), first_buffers(program));
    if program.sub_groups != SubGroups::Unused {
        let places = &got[Array::Places as usize];
        check_sub_groups(program, places).map_err(|why| Failure { why, launch: None })?;
        before[Array::Places as usize].clone_from(places);
    }
    let undefined = |why| Failure { why: format!("with the driver's sub-groups, the program has {why}"), launch: None };
    let want = model::run(program, arguments, &before).map_err(undefined)?;
    for (array, (got_words, wanted)) in Array::ALL.iter().zip(got.iter().zip(&want)) {
        let wrong: Vec<_> = (0..wanted.len()).filter(|&index| got_words[index] != wanted[index]).collect();
        if let Some(&index) = wrong.first() {
            let (got, wanted, count) = (got_words[index], wanted[index], wrong.len());
            let why = format!("{count} wrong in {array:?}; at {index}: got {got:#x}, want {wanted:#x}");
            return Err(Failure { why, launch: Some((*arguments, want)) });
        }
    }
    Ok(())
}

/// OpenCL leaves it open which work-items share a sub-group. They and their lanes must be numbered without gaps, and in
/// a group of one dimension, all but the last must be full.
fn check_sub_groups(program: &Program, places: &[u64]) -> Result<(), String> {
    for members in model::groups(program) {
        let mut sorted: Vec<_> = members.iter().map(|&item| places[item]).collect();
        sorted.sort();
        let sub_groups: Vec<_> = sorted.chunk_by(|a, b| a / LANES == b / LANES).collect();
        let full = match program.sub_groups {
            SubGroups::Required(size) => size as usize,
            _ => sub_groups[0].len(),
        };
        for (id, lanes) in sub_groups.iter().enumerate() {
            let is_numbered = (id as u64 * LANES..).zip(*lanes).all(|(want, &got)| got == want);
            let may_be_short = program.shape.dimensions > 1 || id + 1 == sub_groups.len();
            if !is_numbered || lanes.len() > full || lanes.len() < full && !may_be_short {
                return Err(format!("these are no sub-groups of {full}, as {LANES} * id + lane: {sorted:?}"));
            }
        }
    }
    Ok(())
}

/// The lines that make a module a case of `tests/passes`.
pub fn describe(program: &Program, failure: &Failure, settings: Settings) -> String {
    let list = |numbers: &[u64], between| numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(between);
    let (shape, before) = (&program.shape, first_buffers(program));
    let modelled = |arguments: &Arguments| (*arguments, must(model::run(program, arguments, &before)));
    let options: String = settings.iter().map(|(name, value)| format!(" {name}={value}")).collect();
    let mut text = format!(";; options{options}\n");
    for (arguments, after) in
        failure.launch.clone().map_or_else(|| program.launches.iter().map(modelled).collect(), |it| vec![it])
    {
        let [items, group, offset] =
            [shape.items(), shape.group, shape.offset].map(|it| list(&it[..shape.dimensions], "x"));
        _ = writeln!(text, ";; run k{} {items}/{group}\n;; offset {offset}", program.seed);
        for (before, after) in before.iter().zip(&after) {
            let change = if before == after { String::new() } else { format!(" -> {}", list(after, " ")) };
            _ = writeln!(text, ";; buffer {} {}{change}", program.word, list(before, " "));
        }
        _ = writeln!(text, ";; local {}", local_size(program));
        for argument in arguments {
            _ = writeln!(text, ";; value i64 {argument}");
        }
    }
    text
}
