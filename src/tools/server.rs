//! Serves the source tools to an agent over MCP. The agent starts this program for that.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::{Deserialize, Serialize};

use super::definitions::{Definition, SERVER_NAME, definitions};
use super::source_tools::SourceTools;
use super::{Catalog, FileRead};
use crate::process;
use crate::support::files;

const ARGUMENT: &str = "--serve-source-tools";

/// How an agent starts the server.
pub struct ServerCommand {
    pub program: String,
    pub args: Vec<String>,
}

impl ServerCommand {
    /// The server appends a line to `log` for each read.
    pub fn new(root: &Path, catalog: &Path, log: &Path) -> io::Result<Self> {
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        let args =
            [ARGUMENT.to_owned()].into_iter().chain([root, catalog, log].map(shown)).collect();
        Ok(Self { program: shown(&process::own_program()?), args })
    }
}

#[derive(Serialize, Deserialize)]
struct LogLine {
    source_read: FileRead,
}

/// The reads in a log, among whatever else it holds.
pub fn logged_reads(log: &str) -> impl Iterator<Item = FileRead> {
    log.lines().filter_map(|line| Some(serde_json::from_str::<LogLine>(line).ok()?.source_read))
}

/// Does the whole work of the server, if this process was started as one.
pub fn run_if_server() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|it| it == ARGUMENT)?;
    let [root, catalog, log] =
        <[PathBuf; 3]>::try_from(Vec::from_iter(arguments.map(PathBuf::from))).ok()?;
    Some(serve(root, &catalog, &log).map_or_else(
        |error| {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    ))
}

fn serve(root: PathBuf, catalog: &Path, log: &Path) -> anyhow::Result<()> {
    let catalog = if catalog.exists() { files::read_json(catalog)? } else { Catalog::scan(&root)? };
    let log =
        File::options().create(true).append(true).open(log).context("cannot log the reads")?;
    let server = Server { tools: SourceTools::new(root, catalog)?, log };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        Ok(server.serve(rmcp::transport::stdio()).await?.waiting().await.map(drop)?)
    })
}

struct Server {
    tools: SourceTools,
    log: File,
}

impl Server {
    fn call(&self, request: CallToolRequestParams) -> anyhow::Result<String> {
        let (text, read) =
            self.tools.call(&request.name, request.arguments.unwrap_or_default().into())?;
        if let Some(source_read) = read {
            (&self.log)
                .write_all((serde_json::to_string(&LogLine { source_read })? + "\n").as_bytes())?;
        }
        Ok(text)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(SERVER_NAME, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |Definition { name, description, schema }| {
            let schema = schema.as_object().cloned().unwrap_or_default();
            Tool::new(name, description, schema)
                .with_annotations(ToolAnnotations::new().read_only(true))
        };
        Ok(ListToolsResult::with_all_items(definitions().map(tool).into()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match self.call(request) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}
