//! Decides which comments to post and to edit, from the report and the comments that there are.

use std::collections::HashSet;
use std::path::Path;

use super::ActionKind;
use super::diff::{Diff, Position};
use super::marker::{Marker, State};
use super::service::{Comment, Edit};
use super::wording::{self, Tally};
use crate::findings::Defect;
use crate::plan::ReviewerKind;
use crate::report::{Report, Status};

/// Each comment notifies people, and GitHub allows 80 new ones a minute.
const MAX_OPEN_COMMENTS: usize = 50;

#[derive(Default)]
pub struct Plan<'a> {
    pub edits: Vec<Edit<'a>>,
    pub new: Vec<NewComment<'a>>,
    /// The introduced findings that only the summary can show.
    pub unplaced: Vec<&'a Defect>,
    pub tally: Tally,
}

pub struct NewComment<'a> {
    pub defect: &'a Defect,
    pub position: Position,
    pub body: String,
}

/// `comments` are our own. `folder` leads from the top of the checkout to the audited root.
pub fn plan<'a>(
    report: &'a Report,
    folder: &Path,
    diff: &Diff,
    comments: &'a [Comment],
) -> Plan<'a> {
    let inline = comments.iter().filter(|it| it.is_inline);
    let mut unclaimed: Vec<_> =
        inline.filter_map(|it| Some((it, Marker::read(&it.body)?))).collect();
    let findings = claim(report, &mut unclaimed);
    let mut room = MAX_OPEN_COMMENTS
        .saturating_sub(findings.iter().filter(|(it, own)| it.stands() && own.is_some()).count());

    let mut plan = Plan::default();
    for (defect, own) in findings {
        match (defect.stands(), defect.is_new()) {
            (true, true) => plan.tally.introduced.push(defect.finding.severity),
            (true, false) => plan.tally.older += 1,
            (false, _) => {}
        }
        match own {
            Some((comment, marker)) if defect.stands() => {
                let body = wording::comment(defect);
                let is_open = marker.state == State::Open;
                let kind = if is_open { ActionKind::Update } else { ActionKind::Reopen };
                plan.edits.extend((!comment.says(&body)).then_some(Edit { comment, kind, body }));
            }
            Some((comment, marker)) if marker.state == State::Open => {
                let body = wording::closed(&comment.body, marker, State::Withdrawn);
                plan.edits.push(Edit { comment, kind: ActionKind::Withdraw, body });
            }
            None if defect.stands() && defect.is_new() => {
                match position(defect, folder, diff).filter(|_| room > 0) {
                    Some(position) => {
                        room -= 1;
                        let body = wording::comment(defect);
                        plan.new.push(NewComment { defect, position, body });
                    }
                    None => plan.unplaced.push(defect),
                }
            }
            _ => {}
        }
    }

    let resolved: HashSet<_> = report.resolved.iter().map(|it| Marker::of(it).id).collect();
    for (comment, marker) in unclaimed {
        // The rules cannot vouch for a model's finding, nor an incomplete audit for any.
        let was_looked_for = report.status == Status::Complete
            && (report.review.kind == ReviewerKind::Model || !marker.is_from_model);
        match marker.state {
            State::Open if was_looked_for || resolved.contains(&marker.id) => {
                plan.tally.fixed += 1;
                let body = wording::closed(&comment.body, marker, State::Fixed);
                plan.edits.push(Edit { comment, kind: ActionKind::MarkFixed, body });
            }
            State::Open => plan.tally.unchecked += 1,
            State::Fixed => plan.tally.fixed += 1,
            State::Withdrawn => {}
        }
    }
    plan
}

type Marked<'a> = (&'a Comment, Marker);

/// Gives each finding its comment: the one with its id, or else one about the same code.
fn claim<'a>(
    report: &'a Report,
    comments: &mut Vec<Marked<'a>>,
) -> Vec<(&'a Defect, Option<Marked<'a>>)> {
    let mut take = |is_same: &dyn Fn(&Marker) -> bool| {
        comments.iter().position(|(_, it)| is_same(it)).map(|index| comments.remove(index))
    };
    let mut findings = Vec::new();
    for defect in &report.findings {
        let id = Marker::of(defect).id;
        findings.push((defect, take(&|it| it.id == id)));
    }
    for (defect, own) in findings.iter_mut().filter(|(it, own)| it.stands() && own.is_none()) {
        let Marker { code, is_from_model, .. } = Marker::of(defect);
        *own = take(&|it| it.code == code && it.is_from_model == is_from_model);
    }
    findings
}

fn position(defect: &Defect, folder: &Path, diff: &Diff) -> Option<Position> {
    let place = defect.finding.affected_files.first()?;
    diff.position(folder.join(&place.path).to_str()?, place)
}
