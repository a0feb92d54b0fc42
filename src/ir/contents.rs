//! The first contents of a global variable. Long stretches of zeros take no room.

use super::{Global, Relocation};
use std::ops::Range;

/// Up to this many zeros between other bytes are written out.
const MAX_GAP: u64 = 256;

#[derive(Clone, Default)]
pub struct Contents {
    /// In order, each with its offset, which is a multiple of 8.
    runs: Vec<(u64, Vec<u8>)>,
}

pub enum Part {
    Zeros(u64),
    Bytes(Range<u64>),
    Pointer(Relocation),
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self { runs: vec![(0, bytes)] }
    }
}

impl Contents {
    /// Sets the bits of `data`. No call may have a lower offset than the one before.
    pub fn append(&mut self, offset: u64, data: &[u8]) {
        if data.iter().all(|&byte| byte == 0) {
            return;
        }
        let end = self.runs.last().map_or(0, |(start, bytes)| start + bytes.len() as u64);
        if offset > end + MAX_GAP {
            self.runs.push((offset & !7, Vec::new()));
        } else if self.runs.is_empty() {
            self.runs.push((0, Vec::new()));
        }
        let (start, bytes) = self.runs.last_mut().expect("there is a run by now");
        let place = (offset - *start) as usize;
        bytes.resize(bytes.len().max(place + data.len()), 0);
        for (byte, new) in bytes[place..].iter_mut().zip(data) {
            *byte |= new;
        }
    }

    pub fn is_zero(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn byte(&self, offset: u64) -> u8 {
        let run = self.runs[..self.runs.partition_point(|run| run.0 <= offset)].last();
        run.and_then(|(start, bytes)| bytes.get((offset - start) as usize)).copied().unwrap_or(0)
    }
}

impl Global {
    /// The little-endian number that the variable starts with at `offset`.
    pub fn read(&self, offset: u64, size: u64) -> u64 {
        (0..size).fold(0, |bits, index| bits | u64::from(self.contents.byte(offset + index)) << (8 * index))
    }

    /// The first `size` bytes, in order. But for those beside a pointer, each part starts at a multiple of 8.
    pub fn parts(&self, size: u64) -> Vec<Part> {
        let span = |(start, bytes): &(u64, Vec<u8>)| {
            let end = (start + bytes.len() as u64).next_multiple_of(8);
            *start..if end + MAX_GAP >= size { size } else { end }
        };
        let mut runs = self.contents.runs.iter().map(span).peekable();
        let mut pointers = self.pointers.iter().peekable();
        let (mut parts, mut done) = (Vec::new(), 0);
        while done < size {
            let limit = pointers.peek().map_or(size, |pointer| pointer.offset);
            while runs.next_if(|run| run.end <= done).is_some() {}
            let run = runs.peek().map_or(size..size, Range::clone);
            let (part, end) = match pointers.next_if(|pointer| pointer.offset == done) {
                Some(&pointer) => (Part::Pointer(pointer), done + 8),
                None if run.start <= done => (Part::Bytes(done..run.end.min(limit)), run.end.min(limit)),
                None => (Part::Zeros(run.start.min(limit) - done), run.start.min(limit)),
            };
            parts.push(part);
            done = end;
        }
        parts
    }
}
