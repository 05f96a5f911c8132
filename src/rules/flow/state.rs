//! What is known of values, and of the variables that hold them.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::rc::Rc;

use super::program::Id;

#[derive(Clone, Copy, PartialEq)]
pub struct Taint {
    pub source: Id,
    /// Where the value first became part of a string.
    pub built: Option<Id>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Origin {
    /// The value is constant, or has been sanitized.
    Clean,
    #[default]
    Unknown,
    Tainted(Taint),
}

impl Origin {
    fn rank(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::Unknown => 1,
            Self::Tainted(_) => 2,
        }
    }
}

#[derive(Clone, Default)]
pub struct Value {
    pub origin: Origin,
    /// For a string: its literal parts, with `_` for each of the others.
    pub text: Option<Rc<str>>,
}

impl Value {
    pub const CLEAN: Self = Self { origin: Origin::Clean, text: None };
    pub const UNKNOWN: Self = Self { origin: Origin::Unknown, text: None };

    pub fn tainted(source: Id) -> Self {
        Self { origin: Origin::Tainted(Taint { source, built: None }), text: None }
    }

    pub fn literal(text: &str) -> Self {
        Self { origin: Origin::Clean, text: Some(text.into()) }
    }

    pub fn taint(&self) -> Option<Taint> {
        match self.origin {
            Origin::Tainted(taint) => Some(taint),
            _ => None,
        }
    }

    /// The worse of two values that an expression may have.
    pub fn or(self, other: Self) -> Self {
        let (worse, better) =
            if other.origin.rank() > self.origin.rank() { (other, self) } else { (self, other) };
        Self { origin: worse.origin, text: worse.text.or(better.text) }
    }
}

/// The variables of one function, at one point of it.
#[derive(Clone, Default)]
pub struct State<'a> {
    pub places: BTreeMap<&'a str, Value>,
    /// No path leads to this point.
    pub is_dead: bool,
}

impl<'a> State<'a> {
    /// The fields and items of `place` that have values of their own.
    pub fn parts(&self, place: &str) -> impl Iterator<Item = (&'a str, &Value)> {
        // A name such as `user$` sorts between `user` and its parts, so the search starts at the dot.
        let prefix = format!("{place}.");
        let later = self.places.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
        later
            .map(|(name, value)| (*name, value))
            .take_while(move |(name, _)| name.starts_with(&prefix))
    }

    pub fn set(&mut self, place: &'a str, value: Value) {
        let stale: Vec<_> = self.parts(place).map(|(name, _)| name).collect();
        for name in stale {
            self.places.remove(name);
        }
        self.places.insert(place, value);
    }

    pub fn tainted_count(&self) -> usize {
        self.places.values().filter(|value| value.taint().is_some()).count()
    }

    /// Joins the states of two paths. `outer` are the states of the functions around this one.
    pub fn merge(&mut self, mut other: Self, outer: &[Self]) {
        if other.is_dead {
            return;
        }
        if self.is_dead {
            *self = other;
            return;
        }
        // A place that only one path has set keeps, on the other, the value that it inherits.
        let alone = |place: &str, value: Value| match outer
            .iter()
            .rev()
            .find_map(|state| state.places.get(place))
        {
            Some(inherited) => Some(value.or(inherited.clone())),
            None => (value.taint().is_some() || !place.contains('.')).then_some(value),
        };
        self.places.retain(|place, value| {
            let merged = match other.places.remove(place) {
                Some(theirs) => Some(value.clone().or(theirs)),
                None => alone(place, value.clone()),
            };
            merged.map(|merged| *value = merged).is_some()
        });
        let theirs = other.places.into_iter();
        self.places.extend(theirs.filter_map(|(place, value)| Some((place, alone(place, value)?))));
    }
}
