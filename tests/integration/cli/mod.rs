//! The built binary, as a shell or an MCP host runs it.

mod agenda_and_tools;
mod cache_directory;
mod check;
mod commands;
mod history;
mod http_client;
mod login;
mod machine_zone;
mod session_cookies;
mod settings_file;
mod stdio;
mod transfer;
