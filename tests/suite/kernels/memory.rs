//! The model's memory, which notices a race and a read of what was never written.

use super::expression::Op;
use super::model::Defined;
use super::program::{Array, Program, Space};

/// Who makes an access, and after how many barriers.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Moment {
    pub item: usize,
    pub group: usize,
    pub sub_group: u64,
    pub barriers: usize,
    pub sub_group_barriers: usize,
}

impl Moment {
    fn follows(&self, earlier: &Self) -> bool {
        let in_sub_group = self.sub_group == earlier.sub_group && self.sub_group_barriers > earlier.sub_group_barriers;
        self.item == earlier.item || self.group == earlier.group && (self.barriers > earlier.barriers || in_sub_group)
    }
}

#[derive(Clone, Default)]
struct Word {
    value: Option<u64>,
    write: Option<Moment>,
    /// Those since the write.
    reads: Vec<Moment>,
    atomics: Vec<(Op, Moment)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// It may race with others of the same operation, since their order does not show in the word.
    Atomic(Op),
}

pub struct Memory {
    /// For each array its length, and the words of all its instances.
    arrays: [(usize, Vec<Word>); Array::ALL.len()],
}

/// The model's value of a pointer.
pub fn address(array: Array, index: u64) -> u64 {
    (array as u64) << 32 | index
}

impl Memory {
    pub fn new(program: &Program, buffers: &[Vec<u64>]) -> Self {
        let shape = &program.shape;
        let words = |array: Array| {
            let length = array.length(shape) as usize;
            let unwritten = |instances: u64| vec![Word::default(); length * instances as usize];
            let written = |&value| Word { value: Some(value), ..Word::default() };
            match array.space() {
                Space::Global => (length, buffers[array as usize].iter().map(written).collect()),
                Space::Local => (length, unwritten(shape.groups.iter().product())),
                Space::Private => (length, unwritten(shape.item_count())),
            }
        };
        Self { arrays: Array::ALL.map(words) }
    }

    pub fn buffers(&self) -> Vec<Vec<u64>> {
        let values = |(_, words): &(_, Vec<Word>)| words.iter().filter_map(|word| word.value).collect();
        self.arrays[..Array::BUFFERS].iter().map(values).collect()
    }

    pub fn access(&mut self, pointer: u64, access: Access, now: Moment) -> Defined<&mut Option<u64>> {
        let (array, index) = (Array::ALL[(pointer >> 32) as usize], pointer as u32 as usize);
        let (length, words) = &mut self.arrays[array as usize];
        let instance = match array.space() {
            Space::Global => 0,
            Space::Local => now.group,
            Space::Private => now.item,
        };
        let word = words[instance * *length..][..*length].get_mut(index).ok_or("an access out of bounds")?;

        let reads = if access == Access::Read { &[][..] } else { &word.reads };
        let atomics = word.atomics.iter().filter(|(op, _)| access != Access::Atomic(*op)).map(|(_, moment)| moment);
        if !word.write.iter().chain(reads).chain(atomics).all(|earlier| now.follows(earlier)) {
            return Err("a race");
        }
        match access {
            Access::Read => word.reads.push(now),
            Access::Write => *word = Word { value: word.value, write: Some(now), ..Word::default() },
            Access::Atomic(op) => word.atomics.push((op, now)),
        }
        Ok(&mut word.value)
    }
}
