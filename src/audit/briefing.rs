//! What a reviewer is told about a packet, whether a run launches it or a host does.

use super::Scope;
use crate::contract::FileAnchors;
use crate::plan::{self, Packet};
use crate::prompt::{self, Delivery, Presentation};
use crate::source::SourceText;

pub struct Briefing<'a> {
    scope: &'a Scope,
    packet: &'a Packet,
    sources: &'a [SourceText],
    anchors_only: bool,
    pub anchors: Option<FileAnchors>,
}

impl Scope {
    /// `sources` is the text of the packet's files, in their order.
    pub fn briefing<'a>(
        &'a self,
        packet: &'a Packet,
        sources: &'a [SourceText],
        anchors_only: bool,
    ) -> Briefing<'a> {
        let anchors = self.anchors(packet, sources, anchors_only);
        Briefing { scope: self, packet, sources, anchors_only, anchors }
    }
}

impl Briefing<'_> {
    /// `feedback` says why the previous answer was rejected.
    pub fn prompt(&self, feedback: &[String], delivery: Delivery) -> anyhow::Result<String> {
        let Self { scope, packet, sources, .. } = *self;
        let root = &scope.layout.root;
        prompt::review(&prompt::Request {
            packet,
            definitions: &scope.lenses,
            context: &plan::describe(packet, &scope.inventory, root),
            project_notes: scope
                .settings
                .project_notes
                .as_deref()
                .filter(|notes| !notes.is_empty()),
            sources,
            presentation: Presentation::of(self.anchors.as_ref(), self.anchors_only),
            feedback,
            root,
            delivery,
        })
    }
}
