//! Tasks that a script has put in a run's `pending-audit-tasks.json`, turned into packets.

use std::collections::{HashMap, HashSet};

use anyhow::ensure;

use crate::audit::Scope;
use crate::contract::{AuditTask, Claim};
use crate::plan::{self, LensVersions, Packet, PacketFile, PacketLimits};
use crate::store::AttemptDir;
use crate::support::{files, text};

const FAULTS_IN_AN_ERROR: usize = 50;

/// The list as it is on disk, whoever wrote it.
pub(super) struct Listed<'a> {
    folder: &'a AttemptDir,
    tasks: Vec<AuditTask>,
}

impl<'a> Listed<'a> {
    pub fn read(folder: &'a AttemptDir) -> anyhow::Result<Option<Self>> {
        let path = folder.pending_tasks();
        let tasks = path.exists().then(|| files::read_json(&path)).transpose()?;
        Ok(tasks.map(|tasks| Self { folder, tasks }))
    }

    pub fn ids(&self) -> HashSet<&str> {
        self.tasks.iter().map(|task| task.task_id.as_str()).collect()
    }

    /// The listed tasks that `packets` do not hold as they are written.
    pub fn foreign_to(&self, packets: &[Packet]) -> Vec<&AuditTask> {
        let known = packets.iter().flat_map(Packet::tasks).map(|it| (it.task_id.clone(), it));
        let known: HashMap<_, _> = known.collect();
        let is_known = |task: &AuditTask| known.get(&task.task_id).is_some_and(|it| same(it, task));
        self.tasks.iter().filter(|task| !is_known(task)).collect()
    }

    /// `packets`, changed and added to so that they hold every listed task. The new ones get the
    /// leads and the open findings that `due` has for their files.
    pub fn worked_into(
        &self,
        packets: &[Packet],
        due: &[Packet],
        scope: &Scope,
        lens_versions: &LensVersions,
    ) -> anyhow::Result<Vec<Packet>> {
        let foreign = self.foreign_to(packets);
        self.check(&foreign, scope, lens_versions)?;
        let replaced: HashSet<_> = foreign.iter().map(|task| &task.task_id).collect();
        let mut packets = keeping(packets, |task| !replaced.contains(&task.task_id));
        let mut taken: HashSet<_> = packets.iter().map(|packet| packet.id.clone()).collect();
        for tasks in by_unit(foreign) {
            let mut packet = packet_of(tasks, due, scope);
            let stem = packet.id.clone();
            let mut serial = 1;
            while !taken.insert(packet.id.clone()) {
                serial += 1;
                packet.id = format!("{stem}-{serial}");
            }
            packets.push(packet);
        }
        Ok(packets)
    }

    fn check(
        &self,
        foreign: &[&AuditTask],
        scope: &Scope,
        lens_versions: &LensVersions,
    ) -> anyhow::Result<()> {
        let mut seen = HashSet::new();
        let repeated = self.tasks.iter().filter(|task| !seen.insert(&task.task_id));
        let repeated = repeated.map(|task| (task, "another task has this id".to_owned()));
        let faulty = foreign.iter().flat_map(|&task| {
            faults(task, scope, lens_versions).into_iter().map(move |it| (task, it))
        });
        let lines =
            repeated.chain(faulty).map(|(task, fault)| format!("{:?}: {fault}", task.task_id));
        let lines: Vec<_> = lines.collect();
        ensure!(
            lines.is_empty(),
            "nothing was prepared; fix {} in {}:\n{}",
            text::count(lines.len(), "error"),
            self.folder.pending_tasks().display(),
            text::join(lines.iter().take(FAULTS_IN_AN_ERROR), "\n")
        );
        Ok(())
    }
}

/// What is left of `packets` with only the tasks that are `wanted`.
pub(super) fn keeping(packets: &[Packet], wanted: impl Fn(&AuditTask) -> bool) -> Vec<Packet> {
    let part = |packet: &Packet| {
        let lenses: Vec<_> = packet.tasks().into_iter().filter(&wanted).map(|it| it.lens).collect();
        (!lenses.is_empty()).then(|| packet.narrowed(|_, lens| lenses.contains(lens)))
    };
    packets.iter().filter_map(part).collect()
}

fn same(known: &AuditTask, task: &AuditTask) -> bool {
    let paths = |task: &AuditTask| task.file_paths.iter().cloned().collect::<HashSet<_>>();
    (&known.unit_id, &known.pass_id, &known.lens) == (&task.unit_id, &task.pass_id, &task.lens)
        && known.rationale == task.rationale
        && paths(known) == paths(task)
}

/// The path as the inventory spells it.
fn spelled(path: &str, scope: &Scope) -> String {
    match scope.inventory.file(path) {
        Some(_) => path.to_owned(),
        None => path.replace('\\', "/").trim_start_matches("./").to_owned(),
    }
}

fn faults(task: &AuditTask, scope: &Scope, lens_versions: &LensVersions) -> Vec<String> {
    let mut faults = Vec::new();
    let ids = [("task_id", &task.task_id), ("unit_id", &task.unit_id), ("pass_id", &task.pass_id)];
    for (name, id) in ids {
        if id.trim().is_empty() || id.contains(char::is_control) {
            faults.push(format!("{name} must be one line of text"));
        }
    }
    if task.is_verification() {
        faults.push("only next-step makes verifications; leave this task out".to_owned());
    }
    if !lens_versions.versions.contains_key(&task.lens) {
        let lenses = text::join(lens_versions.versions.keys(), ", ");
        faults.push(format!("{} is not a lens of this run, which has {lenses}", task.lens));
    }
    if task.file_paths.is_empty() {
        faults.push("file_paths is empty".to_owned());
    }
    for path in task.file_paths.iter().filter(|it| scope.file(&spelled(it, scope)).is_none()) {
        faults.push(format!("{path:?} is no file in scope; `audit-code explain PATH` says why"));
    }
    faults
}

/// The tasks of a unit go together, but a packet has only one for each lens.
fn by_unit(tasks: Vec<&AuditTask>) -> Vec<Vec<&AuditTask>> {
    let mut groups: Vec<Vec<&AuditTask>> = Vec::new();
    let (mut counts, mut places) = (HashMap::new(), HashMap::new());
    for task in tasks {
        let nth = counts.entry((&task.unit_id, &task.lens)).and_modify(|it| *it += 1).or_insert(0);
        let place = *places.entry((&task.unit_id, *nth)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(task),
            None => groups.push(vec![task]),
        }
    }
    groups
}

fn packet_of(tasks: Vec<&AuditTask>, due: &[Packet], scope: &Scope) -> Packet {
    let mut files: Vec<PacketFile> = Vec::new();
    for task in &tasks {
        let paths = task.file_paths.iter().map(|path| spelled(path, scope));
        for source in paths.filter_map(|path| scope.inventory.shared(&path)) {
            let lens = task.lens.clone();
            match files.iter_mut().find(|file| file.source.path == source.path) {
                Some(file) if file.lenses.contains(&lens) => {}
                Some(file) => file.lenses.push(lens),
                None => files.push(PacketFile { source: source.clone(), lenses: vec![lens] }),
            }
        }
    }
    let about = |claims: fn(&Packet) -> &Vec<Claim>| {
        let is_asked = |claim: &&Claim| {
            let mut files = files.iter().filter(|file| file.source.path == claim.location.path);
            files.any(|file| file.lenses.contains(&claim.lens))
        };
        let reviews = due.iter().filter(|packet| !packet.is_verification());
        reviews.flat_map(claims).filter(is_asked).cloned().collect()
    };
    let (claims, open_findings) = (about(|it| &it.claims), about(|it| &it.open_findings));
    // Packing decides whether a lone file is a large one.
    let limits = PacketLimits { lines: scope.settings.packet_target_lines, tokens: u64::MAX };
    let mut packet = match files.len() {
        1 => plan::pack(files, &scope.inventory, limits).pop().unwrap_or_default(),
        _ => Packet::new(files),
    };
    (packet.claims, packet.open_findings) = (claims, open_findings);
    packet.written = tasks.into_iter().cloned().collect();
    packet
}
