//! Decides what is reviewed, through which lenses, and together with what.

mod brief;
mod callers;
mod code_index;
mod default_lenses;
mod definitions;
mod description;
mod edit;
mod excerpts;
mod flows;
mod graph_bundle;
mod hint;
mod leads;
mod lenses;
mod metrics;
mod outline;
mod packet;
mod packing;
mod ranges;
mod risk;
mod shards;
mod task;
mod verification;
mod view;

pub use brief::{brief, is_brief_source};
pub use callers::callers;
pub use code_index::CodeIndex;
use default_lenses::default_lenses;
pub use definitions::definitions;
pub use description::{ReviewPacket, describe};
pub use edit::{Edit, EditExtent};
pub use excerpts::Excerpts;
pub use flows::{Flow, flow_packets, flows};
pub use graph_bundle::GraphBundle;
pub use hint::ModelHint;
pub use lenses::{LensVersions, Lenses, ReviewerKind};
#[cfg(test)]
pub use metrics::PlanMetrics;
pub use metrics::metrics;
pub use outline::outline;
pub use packet::{Packet, PacketFile};
pub use packing::{PacketLimits, pack};
pub use ranges::{Lines, merge_ranges};
pub use shards::Shard;
pub use task::Task;
pub use view::View;

#[cfg(test)]
pub mod fixtures {
    use super::*;
    use crate::contract::Lens;
    use crate::source::{ContentHash, FileKind, Language, SourceFile, SourceText};
    use crate::support::text;

    pub fn source_text(text: &str) -> SourceText {
        SourceText { text: text.to_owned(), hash: ContentHash::of(text.as_bytes()) }
    }

    pub fn packet_file(path: &str, text: &str) -> PacketFile {
        let source = SourceFile {
            path: path.to_owned(),
            language: Language::of(path, text),
            kind: if path.contains("test") { FileKind::Test } else { FileKind::Source },
            hash: source_text(text).hash,
            lines: text::line_count(text),
            bytes: text.len() as u64,
            signals: crate::source::Signals::scan(Language::of(path, text), text),
            role: Default::default(),
        };
        PacketFile::whole(source.into(), vec![Lens::Security, Lens::Correctness])
    }

    pub fn packet_of(files: &[(&str, &str)]) -> Packet {
        Packet::new(files.iter().map(|(path, text)| packet_file(path, text)).collect())
    }
}
