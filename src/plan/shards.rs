//! Splits a plan between machines. Each machine computes the same split on its own.

use std::cmp::Reverse;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Packet, PacketFile};

const MAX_SHARDS: u32 = 4096;
/// Packets stay whole unless the smallest shard is this far below the largest.
const TOLERATED_GAP_PERCENT: u64 = 3;

/// `I/N`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// All the shards of the same split.
    pub fn siblings(self) -> impl Iterator<Item = Self> {
        (1..=self.count).map(move |index| Self { index, ..self })
    }

    /// Returns this shard's share of the files of `packets`.
    pub fn share(self, mut packets: Vec<Packet>) -> Vec<PacketFile> {
        let mut shares = vec![Share::default(); self.count as usize];
        packets.sort_by_cached_key(|it| {
            (Reverse(it.files.iter().map(weight).sum::<u64>()), it.id.clone())
        });
        for packet in packets {
            if let Some(lightest) = shares.iter_mut().min_by_key(|share| share.weight) {
                packet.files.into_iter().for_each(|file| lightest.take(file));
            }
        }
        while even_out(&mut shares).is_some() {}
        shares.into_iter().nth(self.index as usize - 1).unwrap_or_default().files
    }
}

#[derive(Clone, Default)]
struct Share {
    files: Vec<PacketFile>,
    weight: u64,
}

impl Share {
    fn take(&mut self, file: PacketFile) {
        self.weight += weight(&file);
        self.files.push(file);
    }
}

fn weight(file: &PacketFile) -> u64 {
    file.estimated_tokens().max(1)
}

/// Moves one file from the heaviest share to the lightest, if that narrows their gap.
fn even_out(shares: &mut [Share]) -> Option<()> {
    let heaviest = (0..shares.len()).max_by_key(|&it| shares[it].weight)?;
    let lightest = (0..shares.len()).min_by_key(|&it| shares[it].weight)?;
    let gap = shares[heaviest].weight - shares[lightest].weight;
    let source =
        Some(&mut shares[heaviest]).filter(|it| gap * 100 > it.weight * TOLERATED_GAP_PERCENT)?;
    let light_enough = source.files.iter().map(weight).enumerate().filter(|&(_, it)| it < gap);
    let (index, moved) = light_enough.min_by_key(|&(_, it)| it.abs_diff(gap / 2))?;
    source.weight -= moved;
    let file = source.files.remove(index);
    shares[lightest].take(file);
    Some(())
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard.filter(|it| (1..=it.count).contains(&it.index) && it.count <= MAX_SHARDS).ok_or_else(
            || format!("expected I/N, such as 1/3, with I from 1 to N, and N at most {MAX_SHARDS}"),
        )
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::fixtures::packet_file;

    #[test]
    fn every_file_is_assigned_once_and_the_shares_are_even() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..20 {
            let files: Vec<_> = (0..120)
                .map(|it| packet_file(&format!("f{it}"), &"x = 1\n".repeat(random.usize(1..60))))
                .collect();
            let packets: Vec<_> =
                files.chunks(random.usize(1..70)).map(|it| Packet::new(it.to_vec())).collect();
            let split = Shard { index: 1, count: random.u32(1..6) };
            let shares: Vec<_> =
                split.siblings().map(|shard| shard.share(packets.clone())).collect();
            let mut assigned: Vec<_> = shares.iter().flatten().map(|it| &it.source.path).collect();
            assigned.sort();
            assert!(assigned.len() == files.len() && assigned.windows(2).all(|it| it[0] != it[1]));
            let weights = || shares.iter().map(|share| share.iter().map(weight).sum::<u64>());
            assert!(weights().max().unwrap() * 10 <= weights().min().unwrap() * 11);
        }
    }
}
