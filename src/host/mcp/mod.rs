//! The MCP server. Its tools run this program's own commands, so a host gets what a shell would,
//! and a command that crashes does not stop the server.

mod arguments;
mod command;
mod paging;
mod prompts;
mod resources;
mod target;
mod tools;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomNotification,
    CustomRequest, CustomResult, ErrorCode, GetPromptRequestParams, GetPromptResponse,
    Implementation, JsonObject, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use resources::Address;
pub use target::Target;
use tools::ServerState;

type Request = RequestContext<RoleServer>;

/// Serves one client on stdin and stdout, until it hangs up.
pub fn serve(home: Target) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let server = Server { state: Arc::new(ServerState::new(home)), is_shut_down: false.into() };
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context("the client did not open an MCP session"),
        }
    });
    // A command that is still at work finishes without us.
    runtime.shutdown_background();
    served
}

struct Server {
    state: Arc<ServerState>,
    is_shut_down: AtomicBool,
}

impl Server {
    /// Does work that blocks, while the server goes on answering.
    async fn offload<T: Send + 'static>(
        &self,
        work: impl FnOnce(&ServerState) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let state = self.state.clone();
        let done = tokio::task::spawn_blocking(move || work(&state)).await;
        done.unwrap_or_else(|panic| Err(panic.into())).map_err(|error| format!("{error:#}"))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let offers = ServerCapabilities::builder().enable_tools().enable_resources();
        ServerConfig::new(offers.enable_prompts().build())
            .with_server_info(Implementation::new("audit-code", env!("CARGO_PKG_VERSION")))
            .with_instructions(prompts::INSTRUCTIONS)
    }

    /// Older clients end with `shutdown` and `exit`, which MCP does not have.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: Request,
    ) -> Result<CustomResult, ErrorData> {
        if request.method != "shutdown" {
            let message = format!("there is no method {:?}", request.method);
            return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None));
        }
        self.is_shut_down.store(true, Ordering::Relaxed);
        Ok(CustomResult::new(JsonObject::new().into()))
    }

    async fn on_custom_notification(
        &self,
        notification: CustomNotification,
        _: NotificationContext<RoleServer>,
    ) {
        if notification.method == "exit" {
            // The server holds nothing: a command that is still at work finishes without it.
            std::process::exit(i32::from(!self.is_shut_down.load(Ordering::Relaxed)));
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: Request,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::find(&request.name).map_err(invalid)?;
        let arguments = request.arguments.unwrap_or_default();
        let result = match self.offload(move |state| tool(state, arguments)).await {
            Ok(answer) => CallToolResult::structured(answer.into()),
            Err(failure) => CallToolResult::error(vec![ContentBlock::text(failure)]),
        };
        Ok(result.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(resources::list()))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(resources::templates()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Request,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let address = Address::parse(&request.uri)
            .map_err(|error| ErrorData::resource_not_found(error.to_string(), None))?;
        let contents = self.offload(move |state| address.read(&state.home.layout()?)).await;
        let contents = contents.map_err(|failure| ErrorData::internal_error(failure, None))?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Request,
    ) -> Result<GetPromptResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        Ok(prompts::get(&request.name, arguments).map_err(invalid)?.into())
    }
}

fn invalid(error: anyhow::Error) -> ErrorData {
    ErrorData::invalid_params(format!("{error:#}"), None)
}
