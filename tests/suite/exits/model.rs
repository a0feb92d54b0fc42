//! What a program means: a group runs it in step, and a work-item that fails drops out.

use super::program::{GROUP, ITEMS, SLOTS, Source, Statement, TABLE, Uniform, fails};

#[derive(Debug, PartialEq)]
pub struct Results {
    pub slots: Vec<u32>,
    pub counters: Vec<u32>,
    /// How often each work-item reported a failure.
    pub reports: Vec<u32>,
}

impl Default for Results {
    fn default() -> Self {
        let [slots, counters, reports] = [ITEMS * SLOTS, SLOTS, ITEMS].map(|length| vec![0; length as usize]);
        Self { slots, counters, reports }
    }
}

struct Group<'a> {
    results: &'a mut Results,
    id: u32,
    argument: u32,
    rate: u32,
    states: Vec<u32>,
    shared: Vec<u32>,
}

pub fn run(program: &[Statement], argument: u32, rate: u32) -> Results {
    let mut results = Results::default();
    for id in 0..ITEMS / GROUP {
        let states: Vec<_> = (id * GROUP..).take(GROUP as usize).collect();
        let mut group = Group { results: &mut results, id, argument, rate, shared: states.clone(), states };
        group.block(program, &(0..GROUP as usize).collect::<Vec<_>>(), 0);
    }
    results
}

impl Group<'_> {
    fn global(&self, item: usize) -> usize {
        (self.id * GROUP) as usize + item
    }

    fn number(&self, source: Source, item: usize, round: u32) -> u32 {
        match source {
            Source::State => self.states[item],
            Source::LocalId => item as u32,
            Source::Uniform(Uniform::Argument) => self.argument,
            Source::Uniform(Uniform::GroupId) => self.id,
            Source::Uniform(Uniform::Round) => round,
            Source::Uniform(Uniform::Loaded(index)) => TABLE[index as usize],
            Source::Uniform(Uniform::Shared(index)) => self.shared[index as usize],
        }
    }

    fn block(&mut self, statements: &[Statement], items: &[usize], round: u32) {
        for statement in statements {
            let live: Vec<_> =
                items.iter().copied().filter(|&item| self.results.reports[self.global(item)] == 0).collect();
            match statement {
                Statement::If(source, odd, even) => {
                    let (these, those): (Vec<_>, _) =
                        live.iter().partition(|&&item| self.number(*source, item, round) % 2 == 1);
                    self.block(odd, &these, round);
                    self.block(even, &those, round);
                }
                Statement::Repeat(source, body) => {
                    let counts: Vec<_> =
                        live.iter().map(|&item| (item, self.number(*source, item, round) % 4)).collect();
                    for round in 0..4 {
                        let going: Vec<_> = counts.iter().filter(|(_, count)| round < *count).map(|it| it.0).collect();
                        self.block(body, &going, round);
                    }
                }
                Statement::Call(body) => self.block(body, &live, round),
                Statement::SubGroupSum => {
                    let sum = live.iter().fold(0u32, |sum, &item| sum.wrapping_add(self.states[item]));
                    live.iter().for_each(|&item| self.states[item] = self.states[item].wrapping_add(sum));
                }
                _ => {
                    if let Statement::Exchange(_) = statement {
                        live.iter().for_each(|&item| self.shared[item] = self.states[item]);
                    }
                    live.iter().for_each(|&item| self.step(statement, item, round));
                }
            }
        }
    }

    fn step(&mut self, statement: &Statement, item: usize, round: u32) {
        let (state, global) = (self.states[item], self.global(item));
        match *statement {
            Statement::Stir(salt) => self.states[item] = state.wrapping_mul(3).wrapping_add(salt) ^ round,
            Statement::Store(slot) => self.results.slots[global * SLOTS as usize + slot as usize] = state,
            Statement::Count(slot) => {
                let counter = &mut self.results.counters[slot as usize];
                *counter = counter.wrapping_add(state);
            }
            Statement::Exchange(distance) => {
                self.states[item] = state.wrapping_add(self.shared[(item + distance as usize) % GROUP as usize]);
            }
            Statement::Check { source, salt, .. } if fails(self.number(source, item, round), salt, self.rate) => {
                self.results.reports[global] += 1;
            }
            Statement::Check { divides: true, .. } => self.states[item] = state / 3 + 1,
            Statement::Check { .. } => self.states[item] = state.wrapping_add(TABLE[state as usize % TABLE.len()]),
            _ => {}
        }
    }
}
