//! What a reviewer is told about a packet, whether a run launches it or a host does.

use super::Scope;
use crate::contract::Outline;

use crate::plan::{self, CodeIndex, Excerpts, Packet, PacketFile, ReviewerKind, Task};
use crate::prompt::{self, Delivery, Presentation};
use crate::source::{SourceFile, SourceText};

pub struct Briefing<'a> {
    scope: &'a Scope,
    packet: &'a Packet,
    /// With their credentials masked.
    sources: Vec<SourceText>,
    anchors_only: bool,
    excerpts: Excerpts,
    pub anchors: Option<Outline>,
}

/// For a model that is given one large file, or only its anchors.
fn anchors(
    scope: &Scope,
    packet: &Packet,
    sources: &[SourceText],
    anchors_only: bool,
) -> Option<Outline> {
    let ([file], [source]) = (&packet.files[..], sources) else { return None };
    ((anchors_only || packet.is_large())
        && packet.task == Task::Review
        && scope.kind == ReviewerKind::Model)
        .then(|| plan::outline(&file.source, &source.text, &scope.inventory, &packet.claims))
}

/// `sources` is the text of the packet's files, in their order.
pub fn briefing<'a>(
    scope: &'a Scope,
    packet: &'a Packet,
    sources: &'a [SourceText],
    anchors_only: bool,
) -> Briefing<'a> {
    let mask = |(file, source): (&PacketFile, &SourceText)| SourceText {
        text: scope.rule_set.mask_source(&file.source.path, &source.text),
        hash: source.hash,
    };
    let sources: Vec<_> = packet.files.iter().zip(sources).map(mask).collect();
    let anchors = anchors(scope, packet, &sources, anchors_only);
    let taken = packet.estimated_tokens() + super::passes::brief(scope).len() as u64 / 4;
    let room = scope.lanes.prompt_tokens(packet.tier()).saturating_sub(taken);
    let read = |file: &SourceFile| scope.context_text(file);
    let mut excerpts = match packet.task {
        Task::Change => plan::callers(packet, room, &scope.inventory, read),
        Task::Review => plan::definitions(packet, room, &CodeIndex::new(&scope.inventory, &read)),
        Task::Flows | Task::Recheck | Task::Verify(_) => Excerpts::default(),
    };
    for (path, excerpt) in &mut excerpts.by_path {
        excerpt.text = scope.rule_set.mask_source(path, &excerpt.text);
    }
    Briefing { scope, packet, sources, anchors_only, excerpts, anchors }
}

impl Briefing<'_> {
    /// `feedback` says why the previous answer was rejected.
    pub fn prompt(&self, feedback: &[String], delivery: Delivery) -> anyhow::Result<String> {
        let Self { scope, packet, ref sources, .. } = *self;
        let root = &scope.layout.root;
        let prompt = prompt::review(&prompt::Request {
            packet,
            definitions: &scope.lenses,
            brief: super::passes::brief(scope),
            context: &plan::describe(packet, &scope.inventory, root),
            project_notes: scope
                .settings
                .project_notes
                .as_deref()
                .filter(|notes| !notes.is_empty()),
            sources,
            excerpts: &self.excerpts,
            presentation: Presentation::of(self.anchors.as_ref(), self.anchors_only),
            feedback,
            root,
            delivery,
        })?;
        let (material, tasks) = prompt::split_tasks(&prompt);
        Ok(scope.tree.repeated_secrets().mask(material).into_owned() + tasks)
    }
}
