// The npm client, driven by clients.py: `node npm_client.cjs BINARY`, one JSON message a line.
// It reads {name, arguments} and writes the result. Before that it may write {question} and read the answer.
const { createInterface } = require("node:readline");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main() {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const read = async () => JSON.parse((await lines.next()).value ?? "null");
  const write = (message) => console.log(JSON.stringify(message));

  const client = new Client({ name: "story", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, (request) => {
    write({ question: request.params.message });
    return read();
  });
  const transport = new StdioClientTransport({ command: process.argv[2], env: process.env });
  transport.setProtocolVersion = (version) => write({ version });
  await client.connect(transport);
  // The client checks results against the output schemas once it has listed them.
  await client.listTools();

  for (let call = await read(); call; call = await read()) {
    write(await client.callTool(call));
  }
  await client.close();
}

main();
