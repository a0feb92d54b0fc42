//! What a program means: a group runs it in step, and a work-item that exits drops out.
//!
//! The model shares no code with the compiler. It refuses a program that OpenCL or LLVM leaves undefined, so neither the
//! generator nor shrinking can blame the compiler for one.

use std::collections::BTreeMap;

use super::expression::{Cast, Expr, Op, Predicate, Query, Type, Variable};
use super::memory::{Access, Memory, Moment, address};
use super::program::{Arguments, Array, Collective, Exit, LANES, Program, SLOTS, Scope, Space, Statement};

/// The error names what is undefined.
pub type Defined<T> = Result<T, &'static str>;

/// A loop that takes more is thought not to end.
const MAX_ROUNDS: usize = 1000;

/// Some work-items of a group, by their local index.
type Items = Vec<usize>;

struct Item {
    local: [u64; 3],
    now: Moment,
    lane: u64,
    live: bool,
    /// `None` before the first assignment, and for an unspecified value.
    variables: Vec<Option<u64>>,
}

struct Group<'a> {
    program: &'a Program,
    arguments: &'a Arguments,
    memory: &'a mut Memory,
    id: [u64; 3],
    items: Vec<Item>,
    /// For each loop that this function is in, those who have left it.
    left: Vec<Items>,
    in_callee: bool,
}

/// The ids in a box of these sizes, with x running fastest.
fn ids([x, y, z]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..x * y * z).map(move |index| [index % x, index / x % y, index / x / y])
}

/// For each group, the global index of each of its work-items.
pub fn groups(program: &Program) -> Vec<Vec<usize>> {
    let shape = &program.shape;
    let index = |group: [u64; 3], local: [u64; 3]| {
        let [x, y, z] = [0, 1, 2].map(|axis| group[axis] * shape.group[axis] + local[axis]);
        (x + shape.items()[0] * (y + shape.items()[1] * z)) as usize
    };
    ids(shape.groups).map(|group| ids(shape.group).map(|local| index(group, local)).collect()).collect()
}

/// The buffers after a launch. Their [`Array::Places`] is taken as given.
pub fn run(program: &Program, arguments: &Arguments, buffers: &[Vec<u64>]) -> Defined<Vec<Vec<u64>>> {
    let mut memory = Memory::new(program, buffers);
    for (group, (id, members)) in ids(program.shape.groups).zip(groups(program)).enumerate() {
        let item = |(local, item): (_, usize)| {
            let place = buffers[Array::Places as usize][item];
            let now = Moment { item, group, sub_group: place / LANES, ..Moment::default() };
            Item { local, now, lane: place % LANES, live: true, variables: Vec::new() }
        };
        let items: Vec<_> = ids(program.shape.group).zip(members).map(item).collect();
        let all = (0..items.len()).collect();
        Group { program, arguments, memory: &mut memory, id, items, left: Vec::new(), in_callee: false }
            .block(&program.body, all)?;
    }
    Ok(memory.buffers())
}

impl Group<'_> {
    /// Gives those of `active` that reach the end.
    fn block(&mut self, statements: &[Statement], mut active: Items) -> Defined<Items> {
        for statement in statements {
            if !active.is_empty() {
                active = self.statement(statement, active)?;
            }
        }
        Ok(active)
    }

    fn statement(&mut self, statement: &Statement, active: Items) -> Defined<Items> {
        match statement {
            Statement::Branch(selector, arms) => {
                let mut through = Items::new();
                for (arm, items) in arms.iter().zip(self.split(selector, arms.len(), active)?) {
                    through.extend(self.block(arm, items)?);
                }
                return Ok(through);
            }
            Statement::Loop { midway, halves } => return self.repeat(midway.as_ref(), halves, active),
            Statement::Break => {
                self.left.last_mut().ok_or("a break outside a loop")?.extend(active);
                return Ok(Items::new());
            }
            Statement::Exit(Exit::Quiet | Exit::Return) if self.in_callee => return Err("a return in a callee"),
            Statement::Exit(exit) => {
                for item in active {
                    self.items[item].live = false;
                    let report = address(Array::Reports, self.items[item].now.item as u64);
                    *self.word(item, report, Access::Write)? = Some(u64::from(*exit != Exit::Quiet));
                }
                return Ok(Items::new());
            }
            Statement::Call { results, body, .. } => return self.call(results, body, active),
            Statement::Barrier(scope) => {
                for team in self.teams(*scope, &active)? {
                    // What a work-item wrote before its exit is ordered too, since its moment stays behind.
                    for item in team {
                        let now = &mut self.items[item].now;
                        *(if *scope == Scope::Group { &mut now.barriers } else { &mut now.sub_group_barriers }) += 1;
                    }
                }
            }
            Statement::Collective { scope, collective, value, result } => {
                for team in self.teams(*scope, &active)? {
                    self.collective(*scope, collective, value, *result, &team)?;
                }
            }
            _ => active.iter().try_for_each(|&item| self.step(statement, item))?,
        }
        Ok(active)
    }

    fn split(&mut self, selector: &Expr, ways: usize, active: Items) -> Defined<Vec<Items>> {
        let mut parts = vec![Items::new(); ways];
        for item in active {
            parts[(self.value(selector, item)? as usize).min(ways - 1)].push(item);
        }
        Ok(parts)
    }

    fn repeat(&mut self, midway: Option<&Expr>, halves: &[Vec<Statement>; 2], active: Items) -> Defined<Items> {
        let mut starts = match midway {
            Some(condition) => self.split(condition, 2, active)?,
            None => vec![active, Items::new()],
        };
        self.left.push(Items::new());
        let mut going = Items::new();
        for _ in 0..MAX_ROUNDS {
            for (half, starting) in halves.iter().zip(&mut starts) {
                going.append(starting);
                going = self.block(half, going)?;
            }
            if going.is_empty() {
                return Ok(self.left.pop().expect("this loop"));
            }
        }
        Err("a loop that does not end")
    }

    fn call(&mut self, results: &[Variable], body: &[Statement], active: Items) -> Defined<Items> {
        let (private, passed) = (address(Array::Private, 0), address(Array::Passed, 0));
        let mut frames = BTreeMap::new();
        for &item in &active {
            frames.insert(item, (self.items[item].variables.clone(), self.read_words(item, passed)?));
            let copy = self.read_words(item, private)?;
            self.write_words(item, passed, &copy)?;
        }
        let caller = (std::mem::take(&mut self.left), std::mem::replace(&mut self.in_callee, true));
        let returned = self.block(body, active)?;
        (self.left, self.in_callee) = caller;
        for &item in &returned {
            let (variables, words) = frames.remove(&item).expect("a caller");
            let callees = std::mem::replace(&mut self.items[item].variables, variables);
            for &result in results {
                self.assign(item, result, callees.get(result.number).copied().flatten());
            }
            self.write_words(item, passed, &words)?;
        }
        Ok(returned)
    }

    /// Which group or sub-group `item` is in, and its place there.
    fn place(&self, scope: Scope, item: usize) -> (u64, u64) {
        if scope == Scope::Group { (0, item as u64) } else { (self.items[item].now.sub_group, self.items[item].lane) }
    }

    /// The live work-items, in order, of each group or sub-group that has an active one.
    fn teams(&self, scope: Scope, active: &Items) -> Defined<Vec<Items>> {
        let mut live: Items = (0..self.items.len()).filter(|&item| self.items[item].live).collect();
        live.sort_by_key(|&item| self.place(scope, item));
        let all = live.chunk_by(|&a, &b| self.place(scope, a).0 == self.place(scope, b).0);
        let teams: Vec<_> = all.filter(|team| active.contains(&team[0])).map(<[_]>::to_vec).collect();
        let whole = teams.concat().len() == active.len() && teams.concat().iter().all(|item| active.contains(item));
        if whole { Ok(teams) } else { Err("a barrier or collective that only some reach") }
    }

    fn collective(
        &mut self,
        scope: Scope,
        what: &Collective,
        value: &Expr,
        result: Variable,
        team: &Items,
    ) -> Defined<()> {
        let values = team.iter().map(|&item| self.value(value, item)).collect::<Defined<Vec<_>>>()?;
        let lanes: Vec<_> = team.iter().map(|&item| self.place(scope, item).1).collect();
        let of = value.of();
        let fold = |op, values: &[u64]| values.iter().try_fold(neutral(op, of), |all, &it| binary(op, of, all, it));
        let from = |lane: u64| lanes.iter().position(|&it| it == lane).map(|position| values[position]);
        let mut answers = Vec::new();
        for (position, &item) in team.iter().enumerate() {
            answers.push(match what {
                Collective::Reduce(op) => Some(fold(*op, &values)?),
                Collective::ScanInclusive(op) => Some(fold(*op, &values[..=position])?),
                Collective::ScanExclusive(op) => Some(fold(*op, &values[..position])?),
                Collective::All => Some(values.iter().all(|&it| it != 0).into()),
                Collective::Any => Some(values.iter().any(|&it| it != 0).into()),
                Collective::Ballot => Some((0..32).map(|lane| from(lane).unwrap_or(0) << lane).sum()),
                Collective::Broadcast(lane) if self.value(lane, item)? != self.value(lane, team[0])? => {
                    return Err("a broadcast from several lanes");
                }
                Collective::Broadcast(lane) | Collective::Shuffle(lane) => from(self.value(lane, item)?),
                Collective::ShuffleXor(mask) => from(self.value(mask, item)? ^ lanes[position]),
            });
        }
        for (&item, answer) in team.iter().zip(answers) {
            self.assign(item, result, answer);
        }
        Ok(())
    }

    /// A statement that each work-item does by itself.
    fn step(&mut self, statement: &Statement, item: usize) -> Defined<()> {
        match statement {
            Statement::Assign(variable, value) => {
                let value = self.value(value, item)?;
                self.assign(item, *variable, Some(value));
            }
            Statement::Store { pointer, value } => {
                let (pointer, value) = (self.value(pointer, item)?, self.value(value, item)?);
                *self.word(item, pointer, Access::Write)? = Some(value);
            }
            Statement::Copy { to, from, .. } => {
                let (to, from) = (self.value(to, item)?, self.value(from, item)?);
                if (1..SLOTS).contains(&to.abs_diff(from)) {
                    return Err("a copy that overlaps");
                }
                let words = self.read_words(item, from)?;
                self.write_words(item, to, &words)?;
            }
            Statement::Atomic { op, pointer, value, old } => {
                let (pointer, operand) = (self.value(pointer, item)?, self.value(value, item)?);
                let word = self.word(item, pointer, Access::Atomic(*op))?;
                let before = word.ok_or("an atomic on what was never written")?;
                *word = Some(binary(*op, value.of(), before, operand)?);
                self.assign(item, *old, Some(before));
            }
            _ => unreachable!("the group does {statement:?}"),
        }
        Ok(())
    }

    fn assign(&mut self, item: usize, variable: Variable, value: Option<u64>) {
        let variables = &mut self.items[item].variables;
        variables.resize(variables.len().max(variable.number + 1), None);
        variables[variable.number] = value;
    }

    fn word(&mut self, item: usize, pointer: u64, access: Access) -> Defined<&mut Option<u64>> {
        self.memory.access(pointer, access, self.items[item].now)
    }

    fn read_words(&mut self, item: usize, start: u64) -> Defined<Vec<Option<u64>>> {
        (start..start + SLOTS).map(|pointer| self.word(item, pointer, Access::Read).copied()).collect()
    }

    fn write_words(&mut self, item: usize, start: u64, words: &[Option<u64>]) -> Defined<()> {
        if words.contains(&None) && Array::ALL[(start >> 32) as usize].space() != Space::Private {
            return Err("a copy of what was never written");
        }
        for (pointer, &word) in (start..).zip(words) {
            *self.word(item, pointer, Access::Write)? = word;
        }
        Ok(())
    }

    fn value(&mut self, expr: &Expr, item: usize) -> Defined<u64> {
        Ok(match expr {
            Expr::Constant(_, bits) => *bits,
            Expr::Variable(variable) => {
                self.items[item].variables.get(variable.number).copied().flatten().ok_or("an unspecified value")?
            }
            Expr::Argument(argument) => self.arguments[*argument as usize],
            Expr::Query(query, axis) => self.query(*query, *axis, &self.items[item]),
            Expr::Binary(op, operands) => {
                binary(*op, expr.of(), self.value(&operands[0], item)?, self.value(&operands[1], item)?)?
            }
            Expr::Compare(predicate, operands) => {
                let (a, b) = (self.value(&operands[0], item)?, self.value(&operands[1], item)?);
                compare(*predicate, operands[0].of(), a, b).into()
            }
            Expr::Cast(cast, to, operand) => match (cast, self.value(operand, item)?) {
                (Cast::SExt, bits) => to.wrap(operand.of().signed(bits) as u64),
                (Cast::UIToFP, bits) => (bits as f32).to_bits().into(),
                (Cast::Trunc | Cast::ZExt | Cast::Bitcast, bits) => to.wrap(bits),
            },
            Expr::Select(operands) => {
                let [condition, then, otherwise] = &**operands;
                let (chosen, other) =
                    if self.value(condition, item)? == 1 { (then, otherwise) } else { (otherwise, then) };
                if !matches!(other, Expr::Variable(_)) {
                    self.value(other, item)?;
                }
                self.value(chosen, item)?
            }
            Expr::Element(array, index) => match self.value(index, item)? {
                index if index < array.length(&self.program.shape) => address(*array, index),
                _ => return Err("an index out of bounds"),
            },
            Expr::Load(_, pointer) => {
                let pointer = self.value(pointer, item)?;
                self.word(item, pointer, Access::Read)?.ok_or("a read of what was never written")?
            }
        })
    }

    fn query(&self, query: Query, axis: usize, item: &Item) -> u64 {
        let shape = &self.program.shape;
        match query {
            Query::GlobalId => shape.offset[axis] + self.id[axis] * shape.group[axis] + item.local[axis],
            Query::LocalId => item.local[axis],
            Query::GroupId => self.id[axis],
            Query::GlobalOffset => shape.offset[axis],
            Query::GlobalSize => shape.items()[axis],
            Query::LocalSize => shape.group[axis],
            Query::NumGroups => shape.groups[axis],
            Query::SubGroupId => item.now.sub_group,
            Query::SubGroupLocalId => item.lane,
            Query::SubGroupSize => self.items.iter().filter(|it| it.now.sub_group == item.now.sub_group).count() as u64,
            Query::NumSubGroups => self.items.iter().filter(|it| it.lane == 0).count() as u64,
        }
    }
}

fn neutral(op: Op, of: Type) -> u64 {
    match op {
        Op::UMin => of.wrap(u64::MAX),
        Op::SMin => of.wrap(u64::MAX) >> 1,
        Op::SMax => 1 << (of.bits() - 1),
        _ => 0,
    }
}

fn binary(op: Op, of: Type, a: u64, b: u64) -> Defined<u64> {
    let (signed_a, signed_b) = (of.signed(a), of.signed(b));
    let (float_a, float_b) = (f32::from_bits(a as u32), f32::from_bits(b as u32));
    let float = |result: f32| match result.classify() {
        std::num::FpCategory::Nan | std::num::FpCategory::Subnormal => Err("a float that is left to the device"),
        _ => Ok(u64::from(result.to_bits())),
    };
    Ok(of.wrap(match op {
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem if signed_b <= 0 => return Err("a divisor that is not positive"),
        Op::LShr if b >= of.bits().into() => return Err("a shift by the whole width"),
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::LShr => a >> b,
        Op::UDiv => a / b,
        Op::URem => a % b,
        Op::SDiv => (signed_a / signed_b) as u64,
        Op::SRem => (signed_a % signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::FAdd => float(float_a + float_b)?,
        Op::FMul => float(float_a * float_b)?,
    }))
}

fn compare(predicate: Predicate, of: Type, a: u64, b: u64) -> bool {
    let (signed_a, signed_b) = (of.signed(a), of.signed(b));
    match predicate {
        Predicate::Eq => a == b,
        Predicate::Ne => a != b,
        Predicate::Ult => a < b,
        Predicate::Ule => a <= b,
        Predicate::Ugt => a > b,
        Predicate::Uge => a >= b,
        Predicate::Slt => signed_a < signed_b,
        Predicate::Sle => signed_a <= signed_b,
        Predicate::Sgt => signed_a > signed_b,
        Predicate::Sge => signed_a >= signed_b,
    }
}
