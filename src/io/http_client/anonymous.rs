//! Requests that carry no credentials, for finding a server before there are any.

use super::Certificates;
use super::connection::{Agents, failure};
use crate::dav::{Failure, Response};
use std::io::Read;
use std::time::Duration;
use ureq::Proxy;
use ureq::http::{self, header};
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY: u64 = 64 << 10;

/// Sends requests without credentials. It follows no redirect, and reads only the start of a body.
pub struct AnonymousClient(Agents);

impl AnonymousClient {
    pub fn new(certificates: Certificates, proxy: Option<&Proxy>) -> Self {
        Self(Agents::new(certificates, proxy, TIMEOUT))
    }

    /// Asks for the current user, which any CalDAV server answers or wants a login for.
    pub fn propfind(&self, url: &Url) -> Result<Response, Failure> {
        let body = r#"<propfind xmlns="DAV:"><prop><current-user-principal/></prop></propfind>"#;
        let head = http::Request::builder()
            .method("PROPFIND")
            .header("Depth", "0");
        self.send(
            head.header(header::CONTENT_TYPE, "application/xml"),
            url,
            body,
        )
    }

    /// Posts a form that is already URL-encoded.
    pub fn post(&self, url: &Url, form: &str) -> Result<Response, Failure> {
        let head = http::Request::builder().method("POST");
        self.send(
            head.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded"),
            url,
            form,
        )
    }

    fn send(
        &self,
        head: http::request::Builder,
        url: &Url,
        body: &str,
    ) -> Result<Response, Failure> {
        let request = head
            .uri(url.as_str())
            .body(body)
            .map_err(|_| Failure::NotSent)?;
        // Nothing here is tried twice, so it must not fail on a connection that has gone stale.
        let mut reply = self
            .0
            .with_new_connections()
            .run(request)
            .map_err(failure)?;
        let mut response = Response::new(reply.status().as_u16());
        for (name, value) in reply.headers() {
            response =
                response.with_header(name.as_str(), String::from_utf8_lossy(value.as_bytes()));
        }
        let mut body = Vec::new();
        reply
            .body_mut()
            .as_reader()
            .take(MAX_BODY)
            .read_to_end(&mut body)
            .map_err(|error| failure(error.into()))?;
        Ok(response.with_body(body))
    }
}
