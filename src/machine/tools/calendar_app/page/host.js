// JSON-RPC with the host, by postMessage.

const host = {
  /** @type {{serverTools?: object, openLinks?: object}} */
  capabilities: {},
  /** @type {Map<number, {resolve: (result: unknown) => void, reject: (error: Error) => void}>} */
  waiting: new Map(),
  lastId: 0,
};

/** @param {object} message */
function post(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/** @param {string} method @param {object} params @returns {Promise<unknown>} */
function askHost(method, params) {
  const id = ++host.lastId;
  post({ id, method, params });
  return new Promise((resolve, reject) => host.waiting.set(id, { resolve, reject }));
}

/**
 * @param {Record<string, (params: never) => void>} listeners The handler of each notification, by its method.
 * @param {(context: HostContext) => void} adopt
 */
async function connect(listeners, adopt) {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method === undefined) {
      if (error) host.waiting.get(id)?.reject(new Error(error.message));
      else host.waiting.get(id)?.resolve(result);
      host.waiting.delete(id);
    } else if (id === undefined) {
      listeners[method]?.(/** @type {never} */ (params ?? {}));
    } else if (method === "ping" || method === "ui/resource-teardown") {
      post({ id, result: {} });
    } else {
      post({ id, error: { code: -32601, message: "Unknown method." } });
    }
  });
  const hello = { protocolVersion: "2026-01-26", appInfo: { name: "caldav-mcp", version: "1" }, appCapabilities: {} };
  const answer = /** @type {{hostCapabilities?: object, hostContext?: HostContext}} */ (
    await askHost("ui/initialize", hello)
  );
  host.capabilities = answer.hostCapabilities ?? {};
  adopt(answer.hostContext ?? {});
  post({ method: "ui/notifications/initialized" });
  const root = document.documentElement;
  const report = () => post({ method: "ui/notifications/size-changed", params: { height: root.offsetHeight } });
  new ResizeObserver(report).observe(root);
}

/** Gives the data of a tool's result, or throws the text of its error. @param {ToolResult} result @returns {unknown} */
function contentOf({ isError, structuredContent, content }) {
  if (isError) throw new Error(content?.[0]?.text || "The call failed.");
  try {
    // Some hosts strip the structured content. The last block of text has the same.
    return structuredContent ?? JSON.parse(content?.findLast(({ text }) => text)?.text ?? "");
  } catch {
    throw new Error("The host passed on no data.");
  }
}

/** @param {"show_calendar" | "get_event" | "get_task"} name @param {object} args */
async function callTool(name, args) {
  if (!host.capabilities.serverTools) throw new Error("This host does not let the view ask for more.");
  return contentOf(/** @type {ToolResult} */ (await askHost("tools/call", { name, arguments: args })));
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
