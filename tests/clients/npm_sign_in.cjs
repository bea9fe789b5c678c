// An npm client with OAuth, driven by sign_in.py: npm_sign_in.cjs URL REVISION
// Each line on stdin is [COMMAND, ARGUMENT], and is answered with {result}. Before that, {open} may ask for a browser.
const { once } = require("node:events");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");

const [url, revision] = process.argv.slice(2);
const isModern = revision >= "2026";
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = isModern
  ? require("@modelcontextprotocol/client")
  : Object.assign({}, ...["index", "streamableHttp", "auth"].map((name) => require(`@modelcontextprotocol/sdk/client/${name}.js`)));

const write = (message) => console.log(JSON.stringify(message));
const callback = createServer((_request, response) => response.end()).listen(0, "127.0.0.1").unref();
const saved = {};
let client, spoiled, redirected;

const authProvider = {
  get redirectUrl() {
    return `http://127.0.0.1:${callback.address().port}/callback`;
  },
  get clientMetadata() {
    return { client_name: "story", redirect_uris: [this.redirectUrl], token_endpoint_auth_method: "none" };
  },
  redirectToAuthorization(address) {
    redirected = once(callback, "request");
    write({ open: address });
  },
};
for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
  authProvider[name] = () => saved[name];
  authProvider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => void (saved[name] = value);
}

function spoilingFetch(address, options) {
  const headers = new Headers(options?.headers);
  if (headers.get("Authorization") === `Bearer ${spoiled}`) headers.set("Authorization", `Bearer ${spoiled}x`);
  return fetch(address, { ...options, headers });
}

const commands = {
  async connect() {
    const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider, fetch: spoilingFetch });
    client = new Client({ name: "story", version: "1" }, isModern ? { versionNegotiation: { mode: "auto" } } : {});
    try {
      await client.connect(transport);
      return transport.protocolVersion;
    } catch (error) {
      if (!(error instanceof UnauthorizedError) || saved.tokens) throw error;
      const [request] = await redirected;
      const answer = new URL(request.url, authProvider.redirectUrl).searchParams;
      await transport.finishAuth(isModern ? answer : answer.get("code"));
      return commands.connect();
    }
  },
  spoil() {
    spoiled = saved.tokens.access_token;
  },
  async call(count) {
    const calls = Array.from({ length: count }, () => client.callTool({ name: "list_events", arguments: {} }));
    return (await Promise.all(calls)).map((result) => result.structuredContent);
  },
  close: () => client.close(),
};

async function main() {
  for await (const line of createInterface({ input: process.stdin })) {
    const [name, argument] = JSON.parse(line);
    write({ result: await commands[name](argument) });
  }
}

main();
