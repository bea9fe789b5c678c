//! The event loop for Streamable HTTP.

use super::{Fatal, Settings};

pub fn serve(settings: Settings, address: &str) -> Result<(), Fatal> {
    let _ = (&settings.http_token, &settings.http_hosts);
    Err(Fatal(format!("Serving HTTP on {address} is not available.")))
}
