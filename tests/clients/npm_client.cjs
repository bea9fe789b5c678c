// The npm clients, driven by clients.py with one JSON message a line. The first names the revision and the server.
// For each {call} it writes the result. Before that it may write {progress} or {question}, and read {answer} or {cancel}.
const { createInterface } = require("node:readline");

const write = (message) => console.log(JSON.stringify(message));

// Version 1 of the SDK ends at 2025-11-25.
function legacy(server, capabilities, elicit) {
  const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
  const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");
  const client = new Client({ name: "story", version: "1" }, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, elicit);
  const transport = server.url ? http(StreamableHTTPClientTransport, server) : new StdioClientTransport(server);
  transport.setProtocolVersion ??= (version) => (transport.protocolVersion = version);
  const callTool = (call, options) => client.callTool(call, undefined, options);
  return { client, transport, callTool, version: () => transport.protocolVersion };
}

function modern(server, capabilities, elicit) {
  const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
  const client = new Client({ name: "story", version: "1" }, { capabilities, versionNegotiation: { mode: "auto" } });
  client.setRequestHandler("elicitation/create", elicit);
  const transport = http(StreamableHTTPClientTransport, server);
  const callTool = (call, options) => client.callTool(call, options);
  return { client, transport, callTool, version: () => client.getNegotiatedProtocolVersion() };
}

function http(Transport, { url, headers }) {
  return new Transport(new URL(url), { requestInit: { headers } });
}

async function main() {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const read = async () => JSON.parse((await lines.next()).value ?? "null");
  let answer, running;
  const elicit = (request) => {
    write({ question: request.params.message });
    return new Promise((resolve) => (answer = resolve));
  };

  const { revision, ...server } = await read();
  const era = revision < "2026" ? legacy : modern;
  const { client, transport, callTool, version } = era(server, { elicitation: {} }, elicit);
  await client.connect(transport);
  write({ version: version() });
  // The client checks results against the output schemas once it has listed them.
  await client.listTools();

  for (let message = await read(); message; message = await read()) {
    if (message.answer) {
      answer(message.answer);
    } else if (message.cancel) {
      running.abort();
    } else {
      const { signal } = (running = new AbortController());
      const onprogress = message.wantsProgress ? (report) => write({ progress: report.message }) : undefined;
      callTool(message.call, { signal, onprogress }).then(write, (error) => {
        if (!signal.aborted) throw error;
        write({ cancelled: true });
      });
    }
  }
  await transport.terminateSession?.();
  await client.close();
}

main();
