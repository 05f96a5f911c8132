//! How many reviewers a host should run at once. It launches them itself, so no window can slide.

use super::status::LaneOutlook;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wave {
    pub size: u32,
    /// The tokens of a wave that is made of the largest packets.
    pub estimated_tokens: u64,
}

/// `tokens` has the estimate of each packet that is waiting, and may be empty if none is planned.
pub fn wave(outlook: &LaneOutlook, margin: f64, host_cap: Option<u32>, tokens: &[u64]) -> Wave {
    let mut tokens = tokens.to_vec();
    tokens.sort_unstable_by(|a, b| b.cmp(a));
    let totals = tokens.iter().scan(0_u64, |total, &more| {
        *total = total.saturating_add(more);
        Some(*total)
    });
    let totals: Vec<_> = totals.collect();
    let usable = |limit: u64| (limit as f64 * margin) as u64;
    let fitting = |limit| totals.partition_point(|&total| total <= usable(limit)) as u64;
    let planned = |bound: Option<u64>| bound.filter(|_| !totals.is_empty());
    let bounds = [
        Some(u64::from(outlook.opening_window)),
        outlook.cooldown_until.map(|_| 1),
        host_cap.map(u64::from),
        outlook.limits.requests_per_minute.map(usable),
        planned(outlook.limits.input_tokens_per_minute.map(fitting)),
        planned(Some(totals.len() as u64)),
    ];
    let size = bounds.into_iter().flatten().min().unwrap_or(1).max(1);
    Wave {
        size: u32::try_from(size).unwrap_or(u32::MAX),
        estimated_tokens: totals.get(size as usize - 1).copied().unwrap_or(0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::quota::RateLimits;

    #[test]
    fn the_tightest_bound_decides() {
        let size = |requests_per_minute, input_tokens_per_minute, cap, cooling: bool| {
            let outlook = LaneOutlook {
                opening_window: 8,
                learned_window: None,
                at_limit: false,
                cooldown_until: cooling.then(Default::default),
                last_throttle: None,
                streak: 0,
                limits: RateLimits {
                    requests_per_minute,
                    input_tokens_per_minute,
                    ..Default::default()
                },
                discovered: None,
            };
            let wave = wave(&outlook, 0.5, cap, &[10, 40, 20, 30, 5]);
            (wave.size, wave.estimated_tokens)
        };
        assert_eq!(size(None, None, None, false), (5, 105));
        assert_eq!(size(None, None, Some(4), false), (4, 100));
        assert_eq!(size(Some(7), None, None, false), (3, 90));
        assert_eq!(size(None, Some(150), None, false), (2, 70));
        assert_eq!(size(None, Some(2), None, false), (1, 40));
        assert_eq!(size(None, None, None, true), (1, 40));
    }
}
