//! Removes the `printf` calls that drivers disagree on. Afterwards each has a constant format of its own that
//! is not empty and has no `%s`, and each argument is a number of exactly the type that its conversion reads.
//!
//! ```text
//! printf("%s: %d", c ? "a" : "b", i64 n)      =>      if c { printf("a: %ld", n) } else { printf("b: %ld", n) }
//! ```

use crate::ir::*;
use crate::report::{Refusal, Report};
use crate::target::{Features, Target};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

/// How many calls one call may become, to cover the strings that it can be given.
const MAX_VARIANTS: usize = 256;

/// A place in a constant.
type Text = (GlobalId, u64);

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    let mut choices: FxHashMap<(usize, Value), Vec<Option<Vec<Text>>>> = FxHashMap::default();
    for (index, f) in module.functions.iter().enumerate() {
        for (call, inst) in f.find(|op| matches!(op, Op::PRINTF)) {
            let texts = |&arg: &Value| f[arg].ty.is_ptr().then(|| possible_texts(module, index, arg)).flatten();
            choices.insert((index, call), inst.args.iter().map(texts).collect());
        }
    }
    let mut printer = Printer { globals: &mut module.globals, formats: FxHashMap::default(), target };
    for (index, f) in module.functions.iter_mut().enumerate().filter(|_| !choices.is_empty()) {
        f.rewrite(
            |_, inst| matches!(inst.op, Op::PRINTF),
            |b, call| {
                let args = b.f[call].args.clone();
                let printed = printer.choose(b, &args, &choices[&(index, call)], &mut Vec::new());
                printed.unwrap_or_else(|refusal| report.refuse(refusal, b.loc));
                (b.f[call].op, b.f[call].args) = (Op::Const(0), Values::new());
                Rewrite::Remove
            },
        );
    }
    report.changed("printf calls given exact formats", choices.len());
}

/// C widens a Float32 argument, and OpenCL does not on a device without Float64.
pub fn pass_floats_unwidened(f: &mut Function) {
    f.rewrite(
        |_, inst| matches!(inst.op, Op::PRINTF),
        |b, call| {
            for (index, arg) in b.f[call].args.clone().into_iter().enumerate() {
                b.f[call].args[index] = match (b.f[arg].op, b.ty(arg)) {
                    (Op::FloatCast, Type::Double) => b.f[arg].args[0],
                    (Op::Const(bits), Type::Double) => {
                        b.constant(Type::Float, (f64::from_bits(bits) as f32).to_bits().into())
                    }
                    _ => arg,
                };
            }
            Rewrite::Keep
        },
    );
}

/// Every constant that a pointer can point into, if they can all be found.
fn possible_texts(module: &Module, function: usize, pointer: Value) -> Option<Vec<Text>> {
    let (mut texts, mut seen, mut work) = (Vec::new(), FxHashSet::default(), vec![(function, pointer, 0u64)]);
    while let Some((index, pointer, outer_offset)) = work.pop() {
        let f = &module.functions[index];
        let (base, offset) = f.base_and_offset(pointer);
        let offset = offset.wrapping_add(outer_offset);
        if !seen.insert((index, base, offset)) {
            continue;
        }
        (seen.len() <= 4 * MAX_VARIANTS).then_some(())?;
        match (f[base].op, f.params().iter().position(|&param| param == base)) {
            (Op::Global(id), _) if module[id].read_only => texts.push((id, offset)),
            (Op::Const(_), _) => {}
            (Op::Freeze, _) => work.push((index, f[base].args[0], offset)),
            (Op::Select, _) => work.extend(f[base].args[1..].iter().map(|&arg| (index, arg, offset))),
            (Op::Param, None) => work.extend(f.param_inputs().of(base).map(|input| (index, input, offset))),
            (Op::Param, Some(position)) if f.kernel.is_none() => {
                for (caller_index, caller) in module.functions.iter().enumerate() {
                    let calls = caller.calls().filter(|(_, callee)| callee.index() == index);
                    work.extend(calls.map(|(call, _)| (caller_index, caller[call].args[position], offset)));
                }
            }
            (Op::Load(_), _) => {
                let Op::Global(table) = f[f.base(f[base].args[0])].op else { return None };
                let table = Some(&module[table]).filter(|table| table.read_only)?;
                for entry in &table.pointers {
                    module[entry.target]
                        .read_only
                        .then(|| texts.push((entry.target, offset.wrapping_add_signed(entry.addend))))?;
                }
            }
            _ => return None,
        }
    }
    texts.sort_unstable();
    texts.dedup();
    (!texts.is_empty()).then_some(texts)
}

/// One `%...` of a format.
#[derive(Default)]
struct Conversion {
    /// The flags, width and precision, as written.
    modifiers: String,
    bits: u32,
    kind: u8,
}

impl Conversion {
    /// Parses what follows a `%`, and advances past it.
    fn parse(rest: &mut &[u8]) -> Option<Self> {
        let mut take = |set: &[u8]| rest.split_off(..rest.iter().take_while(|byte| set.contains(byte)).count());
        let modifiers = String::from_utf8_lossy(take(b"-+ #.0123456789")?).into_owned();
        let bits = match take(b"hlzjt")? {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let kind = *rest.split_off_first().filter(|kind| b"diouxXfFeEgGaAcsp%".contains(kind))?;
        Some(Self { modifiers, bits, kind })
    }

    fn width_and_precision(&self) -> (usize, Option<usize>) {
        let number = |digits: &str| digits.trim_start_matches(['-', '+', ' ', '#']).parse().unwrap_or(0).min(1 << 16);
        let (width, precision) =
            self.modifiers.split_once('.').map_or((&*self.modifiers, None), |(it, rest)| (it, Some(rest)));
        (number(width), precision.map(number))
    }
}

fn bad_format(why: &str) -> Refusal {
    Refusal::new(
        format!("a `printf` call: {why}"),
        "Use a literal format, with one scalar argument for each conversion.",
    )
}

struct Printer<'a> {
    globals: &'a mut Vec<Global>,
    formats: FxHashMap<Vec<u8>, GlobalId>,
    target: &'a Target,
}

impl Printer<'_> {
    /// Branches on which text each argument points to. `chosen` holds the choices so far.
    fn choose(
        &mut self,
        b: &mut Builder,
        args: &[Value],
        choices: &[Option<Vec<Text>>],
        chosen: &mut Vec<Option<Text>>,
    ) -> Result<(), Refusal> {
        let mut variants = 1;
        let affordable =
            |texts: &&Vec<Text>| (variants * texts.len() <= MAX_VARIANTS).then(|| variants *= texts.len()).is_some();
        let choices: Vec<Option<&Vec<Text>>> =
            choices.iter().map(Option::as_ref).scan(affordable, |fits, it| Some(it.filter(fits))).collect();
        let done = (variants > 1).then(|| b.f.add_block(&[]));
        for variant in 0..variants {
            let (mut rest, mut matches) = (variant, b.bool(true));
            chosen.clear();
            for (&arg, texts) in args.iter().zip(&choices) {
                chosen.push(texts.map(|texts| texts[rest % texts.len()]));
                if let (Some(Some((id, offset))), Some(texts @ [_, _, ..])) = (chosen.last(), texts.map(Vec::as_slice))
                {
                    let start = b.f.global(*id, b.ty(arg).space().expect("a text is a pointer"));
                    let text = b.offset(start, *offset);
                    let same = b.cmp(Cmp::Eq, arg, text);
                    (matches, rest) = (b.and(matches, same), rest / texts.len());
                }
            }
            let Some(done) = done else { return self.print(b, args, chosen) };
            let (this, next) = (b.f.add_block(&[]), if variant + 1 == variants { done } else { b.f.add_block(&[]) });
            b.branch(matches, this, next);
            b.enter(this);
            self.print(b, args, chosen)?;
            b.jump(done, &[]);
            b.enter(next);
        }
        Ok(())
    }

    fn text(&self, (id, offset): Text) -> Vec<u8> {
        (offset..u64::MAX).map(|at| self.globals[id.index()].contents.byte(at)).take_while(|&byte| byte != 0).collect()
    }

    fn print(&mut self, b: &mut Builder, args: &[Value], texts: &[Option<Text>]) -> Result<(), Refusal> {
        let source = self.text(texts[0].ok_or_else(|| bad_format("its format is not a constant"))?);
        let (mut rest, mut format, mut values) = (&source[..], Vec::new(), Values::new());
        let mut inputs = args.iter().copied().zip(texts).skip(1);
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' {
                format.push(byte);
                continue;
            }
            let conversion =
                Conversion::parse(&mut rest).ok_or_else(|| bad_format("its format has an unsupported conversion"))?;
            if conversion.kind == b'%' {
                format.extend(b"%%");
                continue;
            }
            let (arg, text) = inputs.next().ok_or_else(|| bad_format("it has too few arguments"))?;
            let (width, precision) = conversion.width_and_precision();
            match (conversion.kind, text) {
                (b's', &Some(text)) => {
                    let mut text = self.text(text);
                    text.truncate(precision.unwrap_or(usize::MAX));
                    let padding = vec![b' '; width.saturating_sub(text.len())];
                    let padded =
                        if conversion.modifiers.contains('-') { [text, padding] } else { [padding, text] }.concat();
                    format.extend(
                        padded.into_iter().flat_map(|byte| std::iter::repeat_n(byte, 1 + usize::from(byte == b'%'))),
                    );
                }
                (b's', None) if b.ty(arg).is_ptr() && conversion.modifiers.is_empty() => {
                    self.emit(b, std::mem::take(&mut format), &std::mem::take(&mut values));
                    self.print_characters(b, arg);
                }
                _ => {
                    let (spelling, value) = self
                        .number(b, &conversion, arg)
                        .ok_or_else(|| bad_format("an argument does not suit its conversion"))?;
                    format.extend(spelling.bytes());
                    values.push(value);
                }
            }
        }
        self.emit(b, format, &values);
        Ok(())
    }

    fn number(&self, b: &mut Builder, conversion: &Conversion, arg: Value) -> Option<(String, Value)> {
        let Conversion { modifiers, bits, kind } = conversion;
        let (kind, ty) = (char::from(*kind), b.ty(arg));
        if "fFeEgGaA".contains(kind) {
            let wide = if self.target.has(Features::FP64) { Type::Double } else { Type::Float };
            return ty.is_float().then(|| (format!("%{modifiers}{kind}"), b.op(Op::FloatCast, wide, &[arg])));
        }
        (kind != 's' && !ty.is_float()).then_some(())?;
        let (signed, value) = ("di".contains(kind) && ty != Type::BOOL, b.bits_of(arg));
        // Julia's `@printf("%d", 1)` passes 64 bits, and means them all.
        let bits = if *bits == 32 && kind != 'c' { ty.bits().clamp(32, 64).next_power_of_two() } else { *bits };
        let value = b.resize(value, Type::int(bits), signed);
        let value = b.resize(value, Type::int(bits.max(32)), signed);
        let length = if bits == 64 { "l" } else { "" };
        Some((
            if kind == 'p' { format!("%#{modifiers}{length}x") } else { format!("%{modifiers}{length}{kind}") },
            value,
        ))
    }

    fn print_characters(&mut self, b: &mut Builder, text: Value) {
        b.do_while(&[text], |b, state| {
            let character = b.load(Type::I8, state[0], Align::new(1), Flags::NONE);
            let (more, character) = (b.cmp(Cmp::Ne, character, 0), b.unsigned(character, Type::I32));
            b.if_then(more, |b| self.emit(b, b"%c".to_vec(), &[character]));
            (more, smallvec![b.offset(state[0], 1)])
        });
    }

    fn emit(&mut self, b: &mut Builder, format: Vec<u8>, values: &[Value]) {
        if format.is_empty() {
            return;
        }
        let number = self.formats.len();
        let id = *self.formats.entry(format).or_insert_with_key(|format| {
            let zeroed = Global::zeroed(
                &format!("spirvgen.format.{number}"),
                Space::Constant,
                format.len() as u64 + 1,
                Type::I8,
            );
            self.globals.push(Global { read_only: true, contents: format.clone().into(), ..zeroed });
            GlobalId::new(self.globals.len() - 1)
        });
        let format = b.f.global(id, Space::Constant);
        b.op(Op::PRINTF, Type::I32, &[&[format], values].concat());
    }
}
