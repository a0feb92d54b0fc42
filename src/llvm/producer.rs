//! Reads which LLVM wrote a bitcode file. LLVM's reader only tells when it fails, and not always then.

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: u64) -> Option<u64> {
        (0..width.min(64)).try_fold(0, |value, index| {
            let bit = self.bytes.get(self.position / 8)? >> (self.position % 8) & 1;
            self.position += 1;
            Some(value | u64::from(bit) << index)
        })
    }

    /// A number in chunks of `width` bits, where the top bit of a chunk says that another follows.
    fn variable(&mut self, width: u64) -> Option<u64> {
        let (mut value, more) = (0, 1 << (width - 1));
        for shift in (0..32).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }

    fn expect(&mut self, width: u64, value: u64) -> Option<()> {
        (self.fixed(width)? == value).then_some(())
    }
}

/// The version in the identification block, such as `18.1.7jl`, if the file starts as LLVM's writer starts it.
pub fn version(bitcode: &[u8]) -> Option<String> {
    const CHAR6: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    const IDENTIFICATION_BLOCK: u64 = 13;
    let wrapper_size = Bits { bytes: bitcode, position: 64 }.fixed(32).filter(|_| !bitcode.starts_with(b"BC"));
    let mut bits = Bits { bytes: bitcode.get(wrapper_size.unwrap_or(0) as usize..)?, position: 32 };
    bits.expect(2, 1)?;
    bits.expect(8, IDENTIFICATION_BLOCK)?;
    let id_width = bits.variable(4)?;
    bits.position = 96;
    // The definition of an abbreviation: the literal 1, then an array of 6-bit characters.
    for (width, value) in [(id_width, 2), (5, 3), (1, 1), (8, 1), (1, 0), (3, 3), (1, 0), (3, 4)] {
        bits.expect(width, value)?;
    }
    let abbreviated = bits.fixed(id_width)? == 4;
    if !abbreviated {
        bits.expect(6, 1)?;
    }
    let length = bits.variable(6)?.min(64);
    let mut next = || if abbreviated { Some(CHAR6[bits.fixed(6)? as usize]) } else { Some(bits.variable(6)? as u8) };
    let name: String = (0..length).map(|_| next().map(char::from)).collect::<Option<_>>()?;
    name.strip_prefix("LLVM").map(str::to_owned)
}
