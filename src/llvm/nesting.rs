//! Finds deep nesting in LLVM text before the parser does, which would overflow the stack or take quadratic time.

use super::types::MAX_NESTING;
use rustc_hash::FxHashMap;

pub fn is_too_deep(text: &[u8]) -> bool {
    // A constant takes two brackets for each level: one in its type, and one around its elements.
    bracket_depth(text) > 2 * MAX_NESTING || has_deep_named_types(&String::from_utf8_lossy(text))
}

fn bracket_depth(text: &[u8]) -> usize {
    let (mut depth, mut deepest, mut closer) = (0usize, 0, None);
    for &byte in text {
        match (closer, byte) {
            (Some(end), _) if byte == end => closer = None,
            (None, b'"') => closer = Some(b'"'),
            (None, b';') => closer = Some(b'\n'),
            (None, b'(' | b'[' | b'{' | b'<') => depth += 1,
            (None, b')' | b']' | b'}' | b'>') => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Reads definitions as LLVM prints them, one to a line, in any order.
fn has_deep_named_types(text: &str) -> bool {
    let (mut users, mut waiting, mut level) = (FxHashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
    for (name, body) in text.lines().filter_map(|line| line.trim_start().strip_prefix('%')?.split_once("= type")) {
        let index = waiting.len();
        let fields = body.split('%').skip(1).filter_map(|rest| rest.split([',', ']', '}']).next());
        let count = fields.map(|field| users.entry(field.trim()).or_default().push(index)).count();
        waiting.push((name.trim(), count));
        if count == 0 {
            level.push(index);
        }
    }
    // Each round takes the types whose fields have all been taken.
    for _ in 0..=MAX_NESTING {
        for index in std::mem::take(&mut level) {
            for user in users.remove(waiting[index].0).unwrap_or_default() {
                waiting[user].1 -= 1;
                if waiting[user].1 == 0 {
                    level.push(user);
                }
            }
        }
    }
    !level.is_empty()
}
