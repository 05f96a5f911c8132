//! How much a packet holds, and how much it may.

use std::iter::Sum;
use std::ops::{Add, Sub};

use crate::plan::PacketFile;
use crate::plan::packet::PROMPT_TOKENS;

/// However short the files are, a reviewer does not attend to more than this many.
pub const MAX_FILES: u64 = 100;

#[derive(Debug, Clone, Copy)]
pub struct PacketLimits {
    pub lines: u32,
    /// What the model's context leaves for the prompt.
    pub tokens: u64,
}

impl PacketLimits {
    fn source_tokens(self) -> u64 {
        self.tokens.saturating_sub(PROMPT_TOKENS)
    }
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Size {
    pub files: u64,
    lines: u64,
    tokens: u64,
}

impl Size {
    pub fn of(file: &PacketFile) -> Self {
        Self { files: 1, lines: file.weight_in_lines().into(), tokens: file.estimated_tokens() }
    }

    pub fn fits(self, limits: PacketLimits) -> bool {
        self.files <= MAX_FILES
            && self.lines <= limits.lines.into()
            && self.tokens <= limits.source_tokens()
    }

    /// The share that is taken of the lines or of the tokens, whichever is greater.
    pub fn fill(self, limits: PacketLimits) -> f64 {
        let lines = self.lines as f64 / f64::from(limits.lines.max(1));
        lines.max(self.tokens as f64 / limits.source_tokens().max(1) as f64)
    }

    /// Like [`Self::fill`], but the limit on files counts too.
    pub fn load(self, limits: PacketLimits) -> f64 {
        self.fill(limits).max(self.files as f64 / MAX_FILES as f64)
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, Self { files, lines, tokens }: Self) -> Self {
        Self { files: self.files + files, lines: self.lines + lines, tokens: self.tokens + tokens }
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, Self { files, lines, tokens }: Self) -> Self {
        Self { files: self.files - files, lines: self.lines - lines, tokens: self.tokens - tokens }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}
