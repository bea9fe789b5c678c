//! How a server is reached.

use super::Credentials;
use ureq::Proxy;
use url::Url;

#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    pub credentials: Credentials,
    pub accepts_any_certificate: bool,
    pub proxy: Option<Proxy>,
}
