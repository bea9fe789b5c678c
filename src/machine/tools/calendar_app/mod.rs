//! The calendar view (MCP Apps): the tool whose result it shows, and its page.

mod colours;
mod legend;
mod page;
mod show;
mod tasks;

pub use page::PAGE;
pub use show::show;
