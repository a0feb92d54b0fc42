//! Random kernels in a small structured language. Each work-item has one number, its state, that statements stir.

use fastrand::Rng;

/// A group is also one sub-group.
pub const GROUP: u32 = 8;
pub const ITEMS: u32 = 2 * GROUP;
/// How many words of output each work-item has, and how many counters they all share.
pub const SLOTS: u32 = 4;
pub const TABLE: [u32; 4] = [2, 3, 1, 6];

/// A number that all live work-items of a group agree on.
#[derive(Clone, Copy, Debug)]
pub enum Uniform {
    Argument,
    GroupId,
    /// The count of the innermost loop, or 0.
    Round,
    /// An element of [`TABLE`], from device memory.
    Loaded(u32),
    /// What one work-item last put in local memory.
    Shared(u32),
}

/// A number that decides a branch or a loop.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Uniform(Uniform),
    State,
    LocalId,
}

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Return,
    Unreachable,
    Trap,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Stir(u32),
    Store(u32),
    Count(u32),
    /// Puts the state in local memory, between two barriers, and adds a neighbour's.
    Exchange(u32),
    Barrier,
    /// Shuffles the state to the same work-item, and adds the states of all that are live in the sub-group.
    SubGroupSum,
    /// Reports and leaves if [`fails`] says so. What follows would fault for a work-item that did: a load, or a division.
    Check {
        source: Source,
        salt: u32,
        exit: Exit,
        divides: bool,
    },
    /// By the source's lowest bit.
    If(Source, Vec<Statement>, Vec<Statement>),
    /// As often as the source's two lowest bits say.
    Repeat(Source, Vec<Statement>),
    Call(Vec<Statement>),
}

pub const SPREAD: u32 = 0x9E37_79B1;

/// `rate` is a kernel argument: at 0 nobody fails, and at 256 everybody does.
pub fn fails(number: u32, salt: u32, rate: u32) -> bool {
    (number ^ salt).wrapping_mul(SPREAD) >> 24 < rate
}

#[derive(Clone, Copy)]
struct Place {
    depth: u8,
    /// Whether all live work-items get here together, so that a barrier is allowed.
    together: bool,
    in_callee: bool,
    /// Whether branches around barriers may depend on memory, which a failed work-item cannot read.
    reads_memory: bool,
    has_sub_groups: bool,
    fails_together: bool,
}

pub fn reads_memory(seed: u64) -> bool {
    seed % 3 == 2
}

pub fn generate(seed: u64) -> Vec<Statement> {
    let mut random = Rng::with_seed(seed);
    let place = Place {
        depth: 0,
        together: true,
        in_callee: false,
        reads_memory: reads_memory(seed),
        has_sub_groups: seed % 4 == 3,
        fails_together: seed % 7 == 6,
    };
    let first = check(&mut random, place);
    // Drivers treat simple kernels and intricate ones differently.
    let length = random.usize(1..6);
    let mut program = block(&mut random, place, length);
    program.insert(random.usize(..program.len()), first);
    // Where the last barrier stands in a branch, ways from different barriers meet in the tail.
    program.extend((seed % 5 < 3).then_some(Statement::Exchange(1)));
    program.extend(block(&mut random, Place { together: false, ..place }, seed as usize % 2));
    program.push(Statement::Store(0));
    program
}

/// The program less one statement, which has `skip` others before it in the text. `None` if there are too few.
pub fn without(program: &[Statement], skip: &mut usize) -> Option<Vec<Statement>> {
    let mut smaller = program.to_vec();
    for (index, statement) in smaller.iter_mut().enumerate() {
        if *skip == 0 {
            smaller.remove(index);
            return Some(smaller);
        }
        *skip -= 1;
        let blocks = match statement {
            Statement::If(_, odd, even) => vec![odd, even],
            Statement::Repeat(_, body) | Statement::Call(body) => vec![body],
            _ => continue,
        };
        if blocks.into_iter().any(|block| without(block, skip).map(|less| *block = less).is_some()) {
            return Some(smaller);
        }
    }
    None
}

fn uniform(random: &mut Rng, place: Place) -> Source {
    Source::Uniform(match random.u8(..if place.reads_memory { 6 } else { 3 }) {
        0 => Uniform::Argument,
        1 => Uniform::GroupId,
        2 => Uniform::Round,
        3 => Uniform::Loaded(random.u32(..TABLE.len() as u32)),
        _ => Uniform::Shared(random.u32(..GROUP)),
    })
}

fn varying(random: &mut Rng) -> Source {
    if random.bool() { Source::State } else { Source::LocalId }
}

fn check(random: &mut Rng, place: Place) -> Statement {
    let source = if random.u8(..4) == 0 || place.fails_together { uniform(random, place) } else { varying(random) };
    // Only the kernel's own `ret` is an exit.
    let exit = [Exit::Unreachable, Exit::Trap, Exit::Return][random.usize(..if place.in_callee { 2 } else { 3 })];
    Statement::Check { source, salt: random.u32(..), exit, divides: random.bool() }
}

fn block(random: &mut Rng, place: Place, length: usize) -> Vec<Statement> {
    (0..length).map(|_| statement(random, place)).collect()
}

fn statement(random: &mut Rng, place: Place) -> Statement {
    let together = place.together && random.u8(..3) > 0;
    let (inner, length) = (Place { depth: place.depth + 1, together, ..place }, random.usize(1..4));
    let source = if together { uniform(random, place) } else { varying(random) };
    match random.u8(..if place.depth < 3 { 14 - place.depth } else { 9 }) {
        0 => Statement::Store(random.u32(..SLOTS)),
        1 => Statement::Count(random.u32(..SLOTS)),
        2..5 => check(random, place),
        5..7 if place.together => Statement::Exchange(random.u32(1..GROUP)),
        7 | 8 if place.together && place.has_sub_groups => Statement::SubGroupSum,
        7 if place.together => Statement::Barrier,
        5..9 => Statement::Stir(random.u32(..)),
        9 | 12 => Statement::If(source, block(random, inner, length), block(random, inner, length - 1)),
        10 => Statement::Call(block(random, Place { in_callee: true, together: place.together, ..inner }, length)),
        _ => Statement::Repeat(source, block(random, inner, length)),
    }
}
