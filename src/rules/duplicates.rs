//! Leaves one hit for each flaw.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::rule::{Detector, Hit};

/// Where flows of one category meet at a sink, or carry the same string or the same variable from
/// one source, only the most severe is kept.
pub fn drop_weaker_flows(hits: &mut Vec<Hit>, text: &str) {
    hits.sort_by_key(|hit| (Reverse((hit.rule.severity, hit.rule.confidence)), hit.span.start));
    let (mut sinks, mut values) = (HashSet::new(), HashSet::new());
    hits.retain(|hit| {
        let Some(trace) = &hit.trace else { return true };
        let category = &hit.rule.category;
        let value = match &trace.built {
            Some(built) => (built.start, None, None),
            None => (trace.source.start, text.get(trace.value.clone()), trace.assigned_at),
        };
        let is_new_value = values.insert((value, category));
        sinks.insert((hit.span.clone(), category)) && is_new_value
    });
}

/// A credential that a `secret` rule knows by its form is not listed again for how it is used.
pub fn drop_known_secrets(hits: &mut Vec<Hit>) {
    let is_secret = |hit: &Hit| matches!(hit.rule.detector, Detector::Secret(_));
    let secrets = hits.iter().filter(|hit| is_secret(hit));
    // Secrets never overlap, so the last to start before a hit ends is the only one to check.
    let known: BTreeMap<_, _> = secrets.map(|it| (it.span.start, (it.span.end, it.rule))).collect();
    hits.retain(|hit| {
        let nearest = known.range(..hit.span.end).next_back();
        is_secret(hit)
            || !nearest.is_some_and(|(_, (end, rule))| {
                hit.span.start < *end && rule.category == hit.rule.category
            })
    });
}

/// Drops a hit that overlaps one of a more severe rule of its category, or of a category that it yields
/// to. This compares every pair, so the hits must have been capped.
pub fn drop_overlaps(hits: &mut Vec<Hit>, text: &str) {
    let all = hits.clone();
    // Hits that begin on different lines are apart: a call's span takes in its whole callback.
    let meet = |one: &Hit, other: &Hit| {
        let (first, second) =
            if one.span.start <= other.span.start { (one, other) } else { (other, one) };
        second.span.start < first.span.end
            && text.get(first.span.start..second.span.start).is_some_and(|it| !it.contains('\n'))
    };
    let outranks = |one: &Hit, other: &Hit| {
        let [ours, theirs] = [one.rule, other.rule].map(|it| (it.severity, it.confidence, &it.id));
        let defers = |from: &Hit, to: &Hit| from.rule.yields_to.contains(&to.rule.category);
        match (defers(other, one), defers(one, other)) {
            (true, false) => true,
            (false, true) => false,
            (mutual, _) => (mutual || one.rule.category == other.rule.category) && ours > theirs,
        }
    };
    hits.retain(|hit| !all.iter().any(|other| outranks(other, hit) && meet(other, hit)));
}
