//! A conversation on disk. Its log says what an attempt spent and answered, and its saved turns
//! let the next attempt at the same prompt go on where this one was interrupted.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Protocol;
use super::turn::{Stop, Turn};
use crate::contract::{Ending, Outcome, Usage};
use crate::provider::backend::CallTool;
use crate::provider::ending::{PromptCheck, Reply};
use crate::provider::{Request, answer};
use crate::source;
use crate::store::{Attempt, AttemptDir};
use crate::support::files;
use crate::tools::FileRead;

/// What the tools showed longer ago than this is too likely to have changed.
const MAX_AGE: Duration = Duration::from_hours(36);
const MAX_CALLS_A_TURN: usize = 20;

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    steps: u32,
    history: Vec<Value>,
    reads: Vec<FileRead>,
}

/// A line of the attempt's log.
#[derive(Serialize, Deserialize)]
struct Entry<T> {
    turn: T,
    reads: Vec<FileRead>,
}

pub struct Conversation {
    pub system: String,
    pub prompt: String,
    saved: Saved,
    path: PathBuf,
    log: File,
}

impl Conversation {
    pub fn open(request: &Request, system: String, prompt: String) -> anyhow::Result<Self> {
        let (folder, home) = (request.folder(), request.artifacts.conversations());
        files::write_atomic(&folder.prompt(), prompt.as_bytes())?;
        let is_old = |entry: &fs::DirEntry| {
            entry
                .metadata()
                .and_then(|it| it.modified())
                .is_ok_and(|it| it.elapsed().is_ok_and(|age| age > MAX_AGE))
        };
        fs::read_dir(&home)
            .into_iter()
            .flatten()
            .flatten()
            .filter(is_old)
            .for_each(|it| drop(fs::remove_file(it.path())));
        let name =
            blake3::hash(format!("{}\0{system}\0{prompt}", request.attempt.reviewer).as_bytes());
        let path = home.join(&name.to_hex()[..32]);
        let saved = files::read_json(&path).unwrap_or_default();
        Ok(Self { system, prompt, saved, path, log: File::create_new(folder.stdout())? })
    }

    pub fn steps(&self) -> u32 {
        self.saved.steps
    }

    pub fn history(&self) -> &[Value] {
        &self.saved.history
    }

    pub fn log(&mut self, turn: &Turn) -> anyhow::Result<()> {
        let line = serde_json::to_string(&Entry { turn, reads: self.saved.reads.clone() })? + "\n";
        Ok(self.log.write_all(line.as_bytes())?)
    }

    /// Runs the tools that `turn` calls, and saves both.
    pub fn answer_calls(
        &mut self,
        protocol: Protocol,
        turn: Turn,
        call_tool: CallTool,
    ) -> anyhow::Result<()> {
        let (Saved { steps, history, reads }, mut calls) = (&mut self.saved, 0);
        history.extend(protocol.follow_up(turn, &mut |name, arguments| {
            calls += 1;
            let call = || {
                anyhow::ensure!(
                    calls <= MAX_CALLS_A_TURN,
                    "make at most {MAX_CALLS_A_TURN} calls at once"
                );
                call_tool(name, serde_json::from_str(arguments)?)
            };
            let (text, read) = call().map_err(|error| format!("{error:#}"))?;
            reads.extend(read);
            Ok(text)
        }));
        *steps += 1;
        self.path.parent().into_iter().try_for_each(fs::create_dir_all)?;
        files::write_json(&self.path, &self.saved)
    }

    pub fn forget(self) {
        // A file that cannot be removed now is removed once it is old.
        let _ = fs::remove_file(self.path);
    }
}

/// What the log in `folder` amounts to. An answer that came in whole counts, whatever `failure` followed.
pub fn reply(attempt: &Attempt, folder: &AttemptDir, failure: Option<Ending>) -> Reply {
    let read = |path: PathBuf| files::read_text(&path, source::MAX_BYTES).unwrap_or_default();
    let mut entries: Vec<Entry<Turn>> =
        read(folder.stdout()).lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let mut usage = Usage::default();
    entries.iter().for_each(|entry| usage += entry.turn.usage());
    let least_input =
        entries.iter().filter_map(|entry| entry.turn.input_tokens).filter(|&it| it > 0).min();
    let fragments = entries.iter().flat_map(|entry| answer::fragments(&entry.turn.text)).collect();
    let Entry { turn, reads } =
        entries.pop().unwrap_or(Entry { turn: Turn::default(), reads: Vec::new() });
    let tasks = attempt.packet.tasks();
    let mut given = answer::find(&turn.text).into_answer();
    for result in given.iter_mut().filter_map(Value::as_array_mut).flatten() {
        answer::restore_task_fields(result, &tasks);
    }
    let ending = match (turn.stop, &given) {
        (Some(Stop::Answered), Ok(_)) => Ending::new(Outcome::Success, ""),
        (Some(Stop::Answered), Err(problem)) => Ending::new(Outcome::BadOutput, problem),
        (Some(Stop::OutputLimit), _) => {
            Ending::new(Outcome::BadOutput, "the answer was cut off at the limit on output")
        }
        (Some(Stop::ContextFull), _) => {
            Ending::new(Outcome::ContextTooLong, "the model's context filled up")
        }
        (Some(Stop::Refused), _) => Ending::new(Outcome::Refused, "the model refused to answer"),
        (Some(Stop::Tools) | None, _) => failure
            .unwrap_or_else(|| Ending::new(Outcome::Killed, "the run ended before the answer")),
    };
    let prompt = PromptCheck::new(&read(folder.prompt()), least_input);
    Reply { answer: given.ok(), fragments, prompt, reads, ..Ending { usage, ..ending }.into() }
}
