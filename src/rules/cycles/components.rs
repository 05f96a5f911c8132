//! Strongly connected components, by Kosaraju's two passes. Neither recurses, so any depth is safe.

/// For each of `count` nodes, a number that it shares with just those that it both reaches and is
/// reached from. Every end of an edge is below `count`.
pub fn components(count: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    let (mut forward, mut backward) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for (from, to) in edges {
        forward[from].push(to);
        backward[to].push(from);
    }
    let (mut finished, mut is_seen) = (Vec::with_capacity(count), vec![false; count]);
    let mut stack = Vec::new();
    let mut first_visit = |node: &usize| !std::mem::replace(&mut is_seen[*node], true);
    for root in 0..count {
        stack.extend(Some(root).filter(&mut first_visit));
        while let Some(&node) = stack.last() {
            match forward[node].pop() {
                Some(next) => stack.extend(Some(next).filter(&mut first_visit)),
                None => finished.extend(stack.pop()),
            }
        }
    }
    let mut component = vec![None; count];
    for root in finished.into_iter().rev() {
        stack.push(root);
        while let Some(node) = stack.pop() {
            if component[node].is_none() {
                component[node] = Some(root);
                stack.append(&mut backward[node]);
            }
        }
    }
    component.into_iter().flatten().collect()
}
