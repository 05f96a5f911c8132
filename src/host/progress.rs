//! How far a dispatch has come. It only reads, so it works while reviewers submit.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::dispatch::{ActiveDispatch, DispatchState};
use crate::contract::AuditTask;
use crate::ingest;
use crate::plan::Packet;
use crate::store::{Artifacts, HostFile, Store};
use crate::support::time::IsoTime;
use crate::support::{files, text};

/// What `dispatch-status` prints.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum DispatchStatus {
    Known(Progress),
    Unknown(NoDispatch),
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum NoDispatch {
    NoActiveDispatch,
    MissingResultMap { run_id: String },
}

#[derive(Serialize, JsonSchema)]
pub struct Progress {
    run_id: String,
    dispatch_status: DispatchState,
    created_at: IsoTime,
    total_packets: usize,
    completed_packets: usize,
    total_tasks: usize,
    completed_tasks: usize,
    missing_tasks: usize,
    packets: Vec<PacketProgress>,
}

#[derive(Serialize, JsonSchema)]
struct PacketProgress {
    packet_id: String,
    task_count: usize,
    completed_count: usize,
    missing_task_ids: Vec<String>,
}

impl DispatchStatus {
    pub fn read(artifacts: &Artifacts) -> anyhow::Result<Self> {
        let path = artifacts.host_file(HostFile::ActiveDispatch);
        if !path.exists() {
            return Ok(Self::Unknown(NoDispatch::NoActiveDispatch));
        }
        let ActiveDispatch { run_id, created_at, status, .. } = files::read_json(&path)?;
        let found = artifacts.review_run(&run_id).ok();
        let Some((folder, run)) = found.filter(|(folder, _)| folder.result_map().exists()) else {
            return Ok(Self::Unknown(NoDispatch::MissingResultMap { run_id }));
        };
        let held_back = folder.read_held_back();
        let is_offered = |task: &AuditTask| !held_back.contains(&task.task_id);
        let open = ingest::open_packets(&Store::open(&artifacts.database())?, &run)?;
        let open: HashMap<_, _> = open.iter().map(|packet| (&packet.id, packet)).collect();
        let offered_part = |packet: &Packet| {
            let offered = packet.tasks().into_iter().filter(is_offered);
            let lenses: Vec<_> = offered.map(|task| task.lens).collect();
            (!lenses.is_empty()).then(|| packet.narrowed(|_, lens| lenses.contains(lens)))
        };
        let progress = |packet: Packet| {
            let open = open.get(&packet.id).into_iter().flat_map(|it| it.tasks());
            let missing =
                open.filter(|task| is_offered(task) && ingest::result_of(&folder, task).is_err());
            let missing_task_ids: Vec<_> = missing.map(|task| task.task_id).collect();
            let task_count = packet.lenses().len();
            let completed_count = task_count - missing_task_ids.len();
            PacketProgress {
                packet_id: packet.id.clone(),
                task_count,
                completed_count,
                missing_task_ids,
            }
        };
        let packets: Vec<_> = run.packets.iter().filter_map(offered_part).map(progress).collect();
        let total_tasks = packets.iter().map(|it| it.task_count).sum();
        let completed_tasks = packets.iter().map(|it| it.completed_count).sum();
        Ok(Self::Known(Progress {
            run_id,
            dispatch_status: status,
            created_at,
            total_packets: packets.len(),
            completed_packets: packets.iter().filter(|it| it.missing_task_ids.is_empty()).count(),
            total_tasks,
            completed_tasks,
            missing_tasks: total_tasks - completed_tasks,
            packets,
        }))
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Known(it) => format!(
                "Dispatch {} is {}: {} of {} answered.",
                it.run_id,
                it.dispatch_status,
                it.completed_packets,
                text::count(it.total_packets, "packet")
            ),
            Self::Unknown(_) => "No dispatch is under way; next-step begins one.".to_owned(),
        }
    }
}
