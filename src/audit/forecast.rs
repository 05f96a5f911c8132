//! What a plan will take, where that can be told.

use std::time::Duration;

use crate::config::{ProviderName, Settings};
use crate::contract::Prices;
use crate::plan::Packet;
use crate::provider::Lane;
use crate::store::History;

/// For each token of a prompt, the uncached input, cached input and output of a review that needs
/// no tools, and of one that takes several turns, reasons at length and has its findings verified.
const LEAST_USE: [f64; 3] = [1.0, 0.0, 0.08];
const MOST_USE: [f64; 3] = [2.5, 8.0, 0.6];

/// What is known of one lane before a run.
pub struct Prospect<'a> {
    pub lane: &'a Lane,
    pub history: History,
    /// How many workers it will bear at once.
    pub window: u32,
}

#[derive(Debug, Default, PartialEq)]
pub struct Forecast {
    pub cost_usd: Option<f64>,
    pub cost_range_usd: Option<[f64; 2]>,
    pub duration: Option<Duration>,
}

/// Shares each packet among the lanes that take its tier, by their windows.
pub fn forecast(packets: &[Packet], prospects: &[Prospect], settings: &Settings) -> Forecast {
    let mut loads = vec![(0.0, 0.0); prospects.len()];
    for packet in packets {
        let tier = packet.tier();
        let room =
            |it: &Prospect| if it.lane.spec.takes(tier) { f64::from(it.window) } else { 0.0 };
        let all_room: f64 = prospects.iter().map(room).sum();
        for (prospect, (count, tokens)) in prospects.iter().zip(&mut loads) {
            *count += room(prospect) / all_room;
            let read = packet.estimated_tokens().min(prospect.lane.prompt_tokens);
            *tokens += room(prospect) / all_room * read as f64;
        }
    }
    let loaded = || prospects.iter().zip(&loads).filter(|(_, (count, _))| *count > 0.0);
    let cost = |price: &dyn Fn(&Prospect) -> Option<f64>| {
        let costs = loaded().map(|(prospect, (_, tokens))| Some(price(prospect)? * tokens));
        costs.sum::<Option<f64>>().map(f64::abs)
    };
    let [least, most] = [0, 1].map(|end| cost(&|it| Some(it.price_range(settings)?[end])));
    let times = loaded().map(|(prospect, &(count, tokens))| prospect.seconds(count, tokens));
    let longest =
        times.collect::<Option<Vec<_>>>().map(|times| times.into_iter().fold(0.0, f64::max));
    Forecast {
        cost_usd: cost(&|it| {
            it.history.cost_per_token.or(it.lane.spec.prices.map(|it| price_of(it, LEAST_USE)))
        }),
        cost_range_usd: least.zip(most).map(Into::into),
        duration: longest.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
    }
}

fn price_of(prices: Prices, [input, cached, output]: [f64; 3]) -> f64 {
    (input * prices.input + cached * prices.cached_input + output * prices.output) / 1e6
}

impl Prospect<'_> {
    /// Dollars for each estimated token: around what earlier attempts were billed, else by the price
    /// of the model, or of the models that its agent may choose.
    fn price_range(&self, settings: &Settings) -> Option<[f64; 2]> {
        if let Some(billed) = self.history.cost_per_token {
            return Some([billed * 0.7, billed * 1.5]);
        }
        let usual = match self.lane.provider {
            ProviderName::ClaudeCode => Some(["claude-sonnet-5", "claude-opus-5"]),
            ProviderName::Codex => Some(["gpt-6-sol", "gpt-5.6"]),
            _ => None,
        };
        let usual = |end: usize| settings.quota.prices(usual?[end]);
        let prices = |end| self.lane.spec.prices.or_else(|| usual(end));
        Some([price_of(prices(0)?, LEAST_USE), price_of(prices(1)?, MOST_USE)])
    }

    fn seconds(&self, packets: f64, tokens: f64) -> Option<f64> {
        let waves = (packets / f64::from(self.window)).max(1.0);
        let limit = self.lane.spec.limits.input_tokens_per_minute.filter(|&limit| limit > 0);
        let paced = limit.map_or(0.0, |limit| 60.0 * tokens / limit as f64);
        Some((self.history.seconds_per_packet? * waves).max(paced))
    }
}
