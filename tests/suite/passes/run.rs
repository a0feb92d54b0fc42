//! A `run` line with its arguments and results.

use harness::{Arg, Launch, Outcome, must};
use num_bigint::{BigInt, Sign};

use crate::number::{FLOATS, Type};

/// `None` stands for any value.
type Element = (Type, Option<BigInt>);

pub struct Run {
    pub launch: Launch,
    /// For each buffer.
    expected: Vec<Vec<Element>>,
    stdout: String,
}

fn parse_type(word: &str) -> Option<Type> {
    let float = FLOATS.into_iter().find(|float| float.to_string() == word);
    float.or_else(|| word.strip_prefix('i')?.parse().ok().map(Type::Int))
}

fn parse_value(of: Type, word: &str) -> Option<BigInt> {
    Some(match (word.strip_prefix("0x"), of) {
        _ if word == "_" => return None,
        (Some(digits), _) => BigInt::parse_bytes(digits.as_bytes(), 16).expect(word),
        (None, Type::Int(_)) => of.wrap(&word.parse().expect(word)),
        (None, _) => of.encode(word.parse().expect(word)),
    })
}

/// `of` is the type until a word names another.
fn parse_elements(mut of: Option<Type>, words: &str) -> Vec<Element> {
    let mut elements = Vec::new();
    for word in words.split_whitespace() {
        if let Some(next) = parse_type(word) {
            of = Some(next);
            continue;
        }
        let (of, (word, count)) = (of.expect("a type before a value"), word.split_once('*').unwrap_or((word, "1")));
        elements.extend(vec![(of, parse_value(of, word)); must(count.parse())]);
    }
    elements
}

fn size(of: Type) -> usize {
    of.bits() as usize / 8
}

fn bytes(elements: &[Element]) -> Vec<u8> {
    let padded = |(of, value): &Element| {
        let mut bytes = value.as_ref().expect("a value, not `_`").to_bytes_le().1;
        bytes.resize(size(*of), 0);
        bytes
    };
    elements.iter().flat_map(padded).collect()
}

impl Run {
    pub fn new(line: &str) -> Self {
        let (kernel, sizes) = line.split_once(' ').unwrap_or((line, "1/1"));
        let (items, group) = sizes.split_once('/').expect("ITEMS/GROUP");
        let [items, group] = [items, group].map(|sizes| sizes.split('x').map(|size| must(size.parse())).collect());
        let launch = Launch { items, group, ..Launch::new(kernel, [], [], []) };
        Self { launch, expected: Vec::new(), stdout: String::new() }
    }

    pub fn add(&mut self, key: &str, rest: &str) {
        let argument = match key {
            "prints" => return self.stdout += &format!("{rest}\n"),
            "offset" => {
                return self
                    .launch
                    .offset
                    .iter_mut()
                    .zip(rest.split('x'))
                    .for_each(|(id, word)| *id = must(word.parse()));
            }
            "local" => Arg::Local(must(rest.parse())),
            "value" => Arg::bytes(&bytes(&parse_elements(None, rest))),
            "buffer" | "array" => {
                let (before, after) = rest.split_once("->").unwrap_or((rest, rest));
                let before = parse_elements(None, before);
                let (contents, after) = (bytes(&before), parse_elements(Some(before[0].0), after));
                assert_eq!(after.iter().map(|(of, _)| size(*of)).sum::<usize>(), contents.len(), "size of `{rest}`");
                self.expected.push(after);
                let array = Arg::value([0, before.len() as u64]);
                if key == "array" { array.pointing(0, &contents) } else { Arg::buffer(&contents) }
            }
            _ => panic!("unknown line `{key} {rest}`"),
        };
        self.launch.args.push(argument);
    }

    pub fn differences(&self, outcome: &Outcome) -> Vec<String> {
        let (kernel, mut differences) = (&self.launch.kernel, Vec::new());
        for (buffer, (expected, got)) in self.expected.iter().zip(&outcome.buffers).enumerate() {
            let mut rest = &got[..];
            for (index, &(of, ref want)) in expected.iter().enumerate() {
                let got = BigInt::from_bytes_le(Sign::Plus, rest.split_off(..size(of)).expect("a whole buffer"));
                let show = |bits: &BigInt| match of {
                    Type::Int(_) => format!("{} ({bits:#x})", of.value(bits, true)),
                    _ => format!("{:?}", of.decode(bits)),
                };
                if let Some(want) = want.as_ref().map(show).filter(|want| *want != show(&got)) {
                    differences
                        .push(format!("{kernel}, buffer {buffer}, element {index}: got {}, want {want}", show(&got)));
                }
            }
        }
        if outcome.stdout != self.stdout {
            differences.push(format!("{kernel} printed {:?}, want {:?}", outcome.stdout, self.stdout));
        }
        differences
    }
}
