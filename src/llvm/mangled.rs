//! The little of Itanium name mangling that OpenCL's built-ins need. Types come from the call itself.

#[derive(Debug, PartialEq, Eq)]
pub struct Mangled<'a> {
    pub name: &'a str,
    /// Whether the first parameter, or what it points to or holds, is an unsigned integer.
    pub unsigned: bool,
}

/// Splits a leading decimal number from the rest.
fn number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

fn is_unsigned(mut codes: &str) -> Option<bool> {
    loop {
        codes = match codes.as_bytes() {
            [b'P' | b'V' | b'K' | b'r', ..] => &codes[1..],
            [b'U', ..] => number(&codes[1..]).and_then(|(length, rest)| rest.get(length..))?,
            [b'D', b'v', ..] => number(&codes[2..])?.1.strip_prefix('_')?,
            _ => return Some(codes.starts_with(['h', 't', 'j', 'm', 'y'])),
        };
    }
}

/// A name that is not mangled is returned whole.
pub fn parse(symbol: &str) -> Mangled<'_> {
    let parts = symbol.strip_prefix("_Z").and_then(number).and_then(|(length, rest)| {
        // A release of SPIRVIntrinsics.jl gave this one name a wrong length.
        const MISCOUNTED: &str = "__spirv_MemoryBarrier";
        rest.split_at_checked(if rest.starts_with(MISCOUNTED) { MISCOUNTED.len() } else { length })
    });
    let (name, codes) = parts.unwrap_or((symbol, ""));
    Mangled { name, unsigned: is_unsigned(codes).unwrap_or(false) }
}
