//! How to connect each MCP host. The lines hold no secret.

use crate::io::terminal::shell_word;
use serde_json::json;
use std::path::Path;

/// Each names the settings file, since a host may not pass on the variables that led to it.
pub fn instructions(program: &Path, settings: &Path) -> String {
    let entry = json!({"command": program.to_string_lossy(), "env": {"CALDAV_CONFIG": settings.to_string_lossy()}});
    let desktop = json!({"mcpServers": {"calendar": entry}});
    let (program, variable) = (shell_word(program), format!("CALDAV_CONFIG={}", shell_word(settings)));
    format!(
        "\
Connect your assistant with its line below, or restart it if it is connected already.

Claude Code
  claude mcp add --scope user calendar --env {variable} -- {program}
Codex
  codex mcp add calendar --env {variable} -- {program}
Gemini CLI
  gemini mcp add --scope user --env {variable} calendar {program}
Claude Desktop, in claude_desktop_config.json
  {desktop}

To see your week now: caldav-mcp agenda"
    )
}
