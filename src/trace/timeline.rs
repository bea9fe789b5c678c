//! Describes a trace for a person, with one line for each message, request and reply.

use super::format::{Reader, TraceError};
use super::replay::excerpt;
use crate::dav::Request;
use crate::machine::{FileRequest, FileResult, Input, Output};
use crate::mcp::ResponsePart;
use serde_json::Value;

/// Describes each step of a trace. An input's line has the step's number and the seconds since the
/// first step, and the outputs follow beneath it.
pub fn timeline(trace: &[u8]) -> Result<Vec<String>, TraceError> {
    let (header, mut reader) = Reader::open(trace)?;
    let mut lines = Vec::new();
    let mut number = 0;
    let mut first = None;
    while let Some(step) = reader.next_step()? {
        number += 1;
        let start = *first.get_or_insert(step.at);
        if number == 1 {
            let utc = start.instant().utc().iso();
            lines.push(format!(
                "caldav-mcp {}, from {utc}Z, viewer's zone {}",
                header.version, header.config.timezone
            ));
        }
        let seconds = step.at.0.saturating_sub(start.0) as f64 / 1000.0;
        lines.push(format!(
            "{number:>4} {seconds:>8.3}s  {}",
            describe_input(&step.input)
        ));
        for output in step.outputs.iter().flatten() {
            lines.push(format!("{:16}{}", "", describe_output(output)));
        }
    }
    Ok(lines)
}

fn describe_input(input: &Input) -> String {
    match input {
        Input::Line(line) => format!("client > {}", describe_message(line)),
        Input::LineTooLong => "client > a line that is too long".to_owned(),
        Input::ClientRequest(stream, request) => {
            let line = format!(
                "client > @{} {} {}",
                stream.0,
                request.method(),
                describe_message(request.body())
            );
            line.trim_end().to_owned()
        }
        Input::Hangup(stream) => format!("client > @{} hung up", stream.0),
        Input::Upload(file) => format!("client > a file of {} bytes", file.len()),
        Input::Closed => "client > closed".to_owned(),
        Input::Http(id, Ok(reply)) => format!(
            "server > #{} {}, {} bytes",
            id.0,
            reply.status,
            reply.body.len()
        ),
        Input::Http(id, Err(failure)) => format!("server > #{} failed: {failure:?}", id.0),
        Input::File(id, result) => format!("disk   > #{} {}", id.0, describe_file_result(result)),
        Input::Timeout => "timer".to_owned(),
        Input::ClockSet(wall) => format!("clock  > set to {}Z", wall.instant().utc().iso()),
    }
}

fn describe_output(output: &Output) -> String {
    match output {
        Output::Line(line) => format!("client < {}", describe_message(line.as_bytes())),
        Output::Http(id, request) => format!("server < #{} {}", id.0, describe_request(request)),
        Output::File(id, request) => {
            format!("disk   < #{} {}", id.0, describe_file_request(request))
        }
        Output::Cache(id, request) => {
            format!("cache  < #{} {}", id.0, describe_file_request(request))
        }
        Output::ClientResponse(stream, part) => {
            format!("client < @{} {}", stream.0, describe_part(part))
        }
        Output::Exit => "exit".to_owned(),
    }
}

fn describe_part(part: &ResponsePart) -> String {
    match (
        part,
        part.message()
            .map(|message| describe_message(message.as_bytes())),
    ) {
        (ResponsePart::Whole { status, .. }, Some(message)) => format!("{status} {message}"),
        (ResponsePart::Whole { status, .. }, None) => status.to_string(),
        (ResponsePart::Head(_), _) => "200, events follow".to_owned(),
        (ResponsePart::Text(_), message) => message.unwrap_or_else(|| "keep-alive".to_owned()),
        (ResponsePart::End, _) => "end".to_owned(),
    }
}

fn describe_request(request: &Request) -> String {
    let headers: String = ["Depth", "If-Match", "If-None-Match", "Destination"]
        .iter()
        .filter_map(|name| Some(format!(", {name}: {}", request.header(name)?)))
        .collect();
    let account = request
        .account
        .name()
        .map_or_else(String::new, |name| format!(", as {name}"));
    format!(
        "{} {}{headers}{account}",
        request.method.as_str(),
        request.url
    )
}

fn describe_file_request(request: &FileRequest) -> String {
    match request {
        FileRequest::Save { name, content } => format!("save {name}, {} bytes", content.len()),
        FileRequest::Load { name } => format!("load {name}"),
        FileRequest::Remove { name } => format!("remove {name}"),
        FileRequest::List => "list".to_owned(),
    }
}

fn describe_file_result(result: &FileResult) -> String {
    match result {
        FileResult::Done => "done".to_owned(),
        FileResult::Content(content) => format!("{} bytes", content.len()),
        FileResult::Names(names) => format!("{} files", names.len()),
        FileResult::Missing => "missing".to_owned(),
        FileResult::Failed(reason) => format!("failed: {reason}"),
    }
}

/// Summarises a JSON-RPC message in one short line, after its id in brackets.
fn describe_message(line: &[u8]) -> String {
    let Ok(message @ Value::Object(_)) = serde_json::from_slice(line) else {
        return excerpt(&String::from_utf8_lossy(line), 0);
    };
    let text = |pointer| message.pointer(pointer).and_then(Value::as_str);
    let shown = |pointer| {
        message
            .pointer(pointer)
            .map_or_else(String::new, Value::to_string)
    };
    let summary = match (
        text("/method"),
        text("/params/name"),
        text("/result/action"),
    ) {
        (Some(_), Some(tool), _) => format!("{tool} {}", shown("/params/arguments")),
        (Some(method), ..) => format!("{method} {}", shown("/params/message")),
        (.., Some(action)) => format!("{action} {}", shown("/result/content")),
        _ if message["error"].is_object() => format!("error {}", shown("/error/message")),
        _ if message["result"]["isError"] == true => {
            format!("tool error {}", shown("/result/content/0/text"))
        }
        _ if message["result"]["inputRequests"].is_object() => {
            format!("asks {}", shown("/result/inputRequests"))
        }
        _ => format!("result {}", shown("/result/structuredContent")),
    };
    let id = message
        .get("id")
        .map_or_else(String::new, |id| format!("[{id}] "));
    id + &excerpt(summary.trim_end(), 0)
}
