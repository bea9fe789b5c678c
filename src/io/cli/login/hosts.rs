//! Tells the user how to connect each MCP host. The instructions hold no secret.

use crate::io::terminal::shell_word;
use serde_json::json;
use std::path::Path;

/// The line for each host. Each names the settings file, since a host may not pass on the
/// variables that led to it.
pub fn instructions(program: &Path, settings: &Path) -> String {
    let entry = json!({
        "command": program.to_string_lossy(),
        "env": {"CALDAV_CONFIG": settings.to_string_lossy()},
    });
    let desktop = json!({"mcpServers": {"calendar": entry}});
    let program = shell_word(program);
    let variable = format!("CALDAV_CONFIG={}", shell_word(settings));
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

/// The warning that the lines will stop working, if the program runs from a launcher's cache.
pub fn warning_about(program: &Path) -> Option<String> {
    let folders: Vec<_> = program
        .iter()
        .map(|folder| folder.to_string_lossy())
        .collect();
    let install = folders
        .windows(2)
        .find_map(|pair| match (&*pair[0], &*pair[1]) {
            (_, "_npx") => Some("npm install --global"),
            (_, "dlx") => Some("pnpm add --global"),
            (".cache" | "Caches", "pipx") => Some("pipx install"),
            (_, folder) if folder.starts_with("bunx-") => Some("bun add --global"),
            (_, folder)
                if folder.starts_with("archive-v") || folder.starts_with("environments-v") =>
            {
                Some("uv tool install")
            }
            _ => None,
        })?;
    Some(format!(
        "Warning: this copy of caldav-mcp is in a launcher's cache, so the lines above stop \
         working when that is cleaned. Install the package with `{install}`, and put the path of \
         that copy in them. The login is kept."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_in_a_launchers_cache_gets_a_warning() {
        let warning = |path: &str| warning_about(Path::new(path)).unwrap_or_default();
        assert!(
            warning("/home/a/.cache/uv/archive-v0/Xy/bin/caldav-mcp").contains("uv tool install")
        );
        assert!(warning("/home/a/.npm/_npx/1f/node_modules/x/caldav-mcp").contains("npm install"));
        assert_eq!(
            warning("/home/a/.local/share/uv/tools/caldav-mcp/bin/caldav-mcp"),
            ""
        );
        assert_eq!(
            warning("/home/a/.local/share/pipx/venvs/caldav-mcp/bin/caldav-mcp"),
            ""
        );
    }
}
