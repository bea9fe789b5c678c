// The test host's page. `?setup=` takes JSON with the tool's `args`, and the host's `context` and `capabilities`.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

// What a host applies to a view that declares no policy. The bridge applies none.
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

const setup = JSON.parse(new URLSearchParams(location.search).get("setup") ?? "{}");
const { args = {}, context, capabilities = { serverTools: {}, openLinks: {} } } = setup;
const frame = document.querySelector("iframe");
const darkness = matchMedia("(prefers-color-scheme: dark)");
const theme = () => (darkness.matches ? "dark" : "light");
const hostContext = { theme: theme(), locale: navigator.language, ...context };
const bridge = new AppBridge(null, { name: "test-host", version: "1" }, capabilities, { hostContext });
const seen = { calls: [], links: [] };
Object.assign(window, { bridge, seen });

async function call(params) {
  // A test that holds a call back reads the header, since Firefox does not show it the body.
  const body = JSON.stringify(params);
  const response = await fetch("call", { method: "POST", body, headers: { "x-call": encodeURIComponent(body) } });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

bridge.oncalltool = (params) => {
  seen.calls.push(params);
  return call(params);
};
bridge.onopenlink = async ({ url }) => {
  seen.links.push(url);
  return { isError: Boolean(setup.refusesLinks) };
};
bridge.onsizechange = ({ height }) => {
  frame.style.height = `${height}px`;
};
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: args });
  const result = await call({ name: "show_calendar", arguments: args });
  seen.given = result.structuredContent;
  // `strips` names what a host may leave out of the first result.
  for (const field of setup.strips ?? []) result[field] = field === "content" ? [] : undefined;
  await bridge.sendToolResult(result);
};
darkness.addEventListener("change", () => bridge.sendHostContextChange({ theme: theme() }));

const page = await (await fetch("view")).text();
await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
frame.srcdoc = page.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${POLICY}">`);
