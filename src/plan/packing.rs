//! Groups files into packets, folder by folder.

use super::packet::PROMPT_TOKENS;
use super::{Packet, PacketFile};

/// A reviewer repeats each path once a lens in its answer, so many tiny files are not free.
const MAX_FILES: usize = 40;

#[derive(Debug, Clone, Copy)]
pub struct PacketLimits {
    pub lines: u32,
    /// What the model's context leaves for the prompt.
    pub tokens: u64,
}

#[derive(Default, Clone, Copy)]
struct Size {
    files: usize,
    lines: u64,
    tokens: u64,
}

impl Size {
    fn with(self, files: &[PacketFile]) -> Self {
        files.iter().fold(self, |size, file| Self {
            files: size.files + 1,
            lines: size.lines + u64::from(file.source.lines),
            tokens: size.tokens + file.estimated_tokens(),
        })
    }

    fn fits(self, limits: PacketLimits) -> bool {
        self.files <= MAX_FILES
            && self.lines <= u64::from(limits.lines)
            && self.tokens + PROMPT_TOKENS <= limits.tokens
    }
}

/// Puts each file in exactly one packet. A file over the limits gets a packet of its own.
pub fn pack(mut files: Vec<PacketFile>, limits: PacketLimits) -> Vec<Packet> {
    files.sort_by(|a, b| (a.folder(), &a.source.path).cmp(&(b.folder(), &b.source.path)));
    let mut packets = Vec::new();
    let (mut open, mut size) = (Vec::new(), Size::default());
    for folder in files.chunk_by(|a, b| a.folder() == b.folder()) {
        let well_filled = size.lines * 2 >= u64::from(limits.lines);
        let mut start_afresh = well_filled && !size.with(folder).fits(limits);
        for file in folder.chunks(1) {
            if !Size::default().with(file).fits(limits) {
                packets.push(Packet::new(file.to_vec()));
                continue;
            }
            if std::mem::take(&mut start_afresh) || !size.with(file).fits(limits) {
                packets.push(Packet::new(std::mem::take(&mut open)));
                size = Size::default();
            }
            size = size.with(file);
            open.extend_from_slice(file);
        }
    }
    packets.push(Packet::new(open));
    packets.retain(|packet| !packet.files.is_empty());
    packets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::fixtures::packet_file;

    fn packed(files: &[(&str, usize)]) -> Vec<Vec<String>> {
        let files = files.iter().map(|(path, lines)| packet_file(path, &"x\n".repeat(*lines)));
        let limits = PacketLimits { lines: 100, tokens: 100_000 };
        pack(files.collect(), limits).iter().map(Packet::paths).collect()
    }

    #[test]
    fn a_folder_stays_together_when_it_can() {
        let packets = packed(&[("a/1", 60), ("b/1", 30), ("b/2", 30), ("c/1", 10)]);
        assert_eq!(packets, [vec!["a/1"], vec!["b/1", "b/2", "c/1"]]);
    }

    #[test]
    fn a_large_file_is_isolated_and_its_neighbours_stay_together() {
        let packets = packed(&[("a/1", 10), ("a/2", 500), ("a/3", 10)]);
        assert_eq!(packets, [vec!["a/2"], vec!["a/1", "a/3"]]);
    }
}
