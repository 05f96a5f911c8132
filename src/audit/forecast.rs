//! What a plan will take, where that can be told.

use std::time::Duration;

use crate::config::Settings;
use crate::plan::Packet;
use crate::provider::Lane;
use crate::store::History;

/// An answer is about this share of its prompt.
const ANSWER_SHARE: f64 = 0.08;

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
    let costs = loaded().map(|(prospect, (_, tokens))| Some(prospect.price(settings)? * tokens));
    let times = loaded().map(|(prospect, &(count, tokens))| prospect.seconds(count, tokens));
    let longest =
        times.collect::<Option<Vec<_>>>().map(|times| times.into_iter().fold(0.0, f64::max));
    Forecast {
        cost_usd: costs.sum::<Option<f64>>().map(f64::abs),
        duration: longest.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
    }
}

impl Prospect<'_> {
    /// Dollars for each estimated token: as earlier attempts were billed, else at the listed prices.
    fn price(&self, settings: &Settings) -> Option<f64> {
        self.history.cost_per_token.or_else(|| {
            let prices = settings.quota.models.get(self.lane.model.as_ref()?)?;
            let output = prices.output_usd_per_million.unwrap_or(0.0) * ANSWER_SHARE;
            Some((prices.input_usd_per_million? + output) / 1e6)
        })
    }

    fn seconds(&self, packets: f64, tokens: f64) -> Option<f64> {
        let waves = (packets / f64::from(self.window)).max(1.0);
        let limit = self.lane.spec.limits.input_tokens_per_minute.filter(|&limit| limit > 0);
        let paced = limit.map_or(0.0, |limit| 60.0 * tokens / limit as f64);
        Some((self.history.seconds_per_packet? * waves).max(paced))
    }
}
