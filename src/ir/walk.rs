//! Walks of a graph of blocks, functions or globals. None recurses: a graph may have 100,000 nodes, and the stack 1 MB.

use super::{EntityRef, EntitySet};

/// The nodes that `roots` reach, each after those that it leads to, but for the edges that close a cycle.
pub fn postorder<K: EntityRef, I: Iterator<Item = K>>(
    roots: impl IntoIterator<Item = K>,
    successors: impl Fn(K) -> I,
) -> Vec<K> {
    let (mut seen, mut order, mut stack) = (EntitySet::new(), Vec::with_capacity(16), Vec::with_capacity(16));
    for root in roots {
        if seen.insert(root) {
            stack.push((root, successors(root)));
        }
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(|&next| seen.insert(next)) {
                Some(next) => stack.push((next, successors(next))),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// The nodes that `roots` reach, themselves included.
pub fn reachable<K: EntityRef, I: Iterator<Item = K>>(
    roots: impl IntoIterator<Item = K>,
    successors: impl Fn(K) -> I,
) -> EntitySet<K> {
    let (mut seen, mut work) = (EntitySet::new(), Vec::from_iter(roots));
    while let Some(node) = work.pop() {
        if seen.insert(node) {
            work.extend(successors(node));
        }
    }
    seen
}

pub fn set_of<K: EntityRef>(members: impl IntoIterator<Item = K>) -> EntitySet<K> {
    let mut set = EntitySet::new();
    set.extend(members);
    set
}
