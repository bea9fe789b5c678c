// A test host on loopback: it runs the binary, and serves a page that shows its view through the official bridge.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { buildSync } from "esbuild";

const SOURCES = new URL("../../../src/machine/tools/calendar_app/", import.meta.url);
const entryPoints = [fileURLToPath(new URL("browser.js", import.meta.url))];
const script = buildSync({ entryPoints, bundle: true, minify: true, format: "esm", write: false }).outputFiles[0].text;

export function pageFromSource() {
  const read = (name) => readFileSync(new URL(name, SOURCES), "utf8");
  const pieces = read("page.rs").matchAll(/^ +(include_str!\()?"(.*)"\)?,$/gm);
  return [...pieces].map(([, isFile, text]) => (isFile ? read(text) : text)).join("");
}

export async function startHost(args, variables) {
  const client = new Client({ name: "test-host", version: "1" });
  const env = { CALDAV_EXTRA_TOOLS: "true", ...variables };
  await client.connect(new StdioClientTransport({ command: process.env.VIEW_BINARY, args, env }));
  const { tools } = await client.listTools();
  const { resourceUri: uri } = tools.find(({ name }) => name === "show_calendar")._meta.ui;
  const resource = (await client.readResource({ uri })).contents[0].text;
  const call = (params) => {
    // The bridge leaves this to the host.
    const visibility = tools.find(({ name }) => name === params.name)?._meta?.ui?.visibility ?? ["app"];
    if (!visibility.includes("app")) throw new Error("That tool is for the model alone.");
    return client.callTool(params);
  };
  const routes = {
    "": () => ["text/html", readFileSync(new URL("index.html", import.meta.url))],
    "browser.js": () => ["text/javascript", script],
    view: () => ["text/plain", process.env.VIEW_FROM_SOURCE ? pageFromSource() : resource],
    call: async (request) => ["application/json", JSON.stringify(await call(await json(request)))],
  };
  // Other pages in the same browser can reach loopback too.
  const prefix = `/${randomUUID()}/`;
  const server = createServer(async (request, response) => {
    const route = Object.entries(routes).find(([name]) => request.url.split("?")[0] === prefix + name)?.[1];
    if (!route) return response.writeHead(404).end();
    try {
      const [type, body] = await route(request);
      response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(body);
    } catch (error) {
      response.writeHead(502).end(error.message);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    server.close().closeAllConnections();
    return client.close();
  };
  return { url: `http://127.0.0.1:${server.address().port}${prefix}`, resource, call, stop };
}
