//! Decides when work may launch: windows, cooldowns, retries and what is learned.
