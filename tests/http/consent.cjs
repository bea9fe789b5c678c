// Goes through the consent page in Chromium, on a screen 360 pixels wide: consent.cjs BINARY PUBLIC_NAME
// phone.py has started the server, and nginx on port 443 of loopback.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { createHash, randomBytes } = require("node:crypto");
const { once } = require("node:events");
const { createServer } = require("node:http");
const axe = require("axe-core");
const { chromium } = require("playwright-core");

const [binary, name] = process.argv.slice(2);
const verifier = randomBytes(32).toString("base64url");
const state = `"'><script>alert(1)</script>& é`;

/** Checks that the page fits the screen and is accessible in both colour schemes, and keeps pictures if asked to. */
async function inspect(page, label) {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, label);
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    assert.deepEqual(violations, [], label);
    const folder = process.env.CONSENT_SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/${label}-${colorScheme}.png`, fullPage: true });
  }
}

/** Makes a request as the client. Node cannot be told where the public name is, so it uses nginx's address. */
async function post(path, headers, body) {
  const response = await fetch(`https://127.0.0.1${path}`, { method: "POST", headers, body });
  assert.equal(response.status, 200);
  return response.json();
}

async function signIn(page, client) {
  const redirect_uri = `${client}/callback`;
  const query = {
    response_type: "code",
    client_id: "caldav-mcp",
    redirect_uri,
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
    resource: `https://${name}/mcp`,
    state,
  };
  const address = (changes) => `https://${name}/authorize?${new URLSearchParams({ ...query, ...changes })}`;
  const answer = async () => {
    await page.waitForURL(`${redirect_uri}?*`);
    return Object.fromEntries(new URL(page.url()).searchParams);
  };
  const submit = async (code) => {
    await page.getByLabel("Pairing code").fill(code);
    await page.getByRole("button", { name: "Allow" }).tap();
  };

  await page.goto(`${client}/?${new URLSearchParams({ frame: address() })}`);
  assert.equal(await page.mainFrame().childFrames()[0].locator("form").count(), 0, "the page can be framed");

  await page.goto(address({ code_challenge_method: "plain" }));
  await inspect(page, "refusal");

  await page.goto(address({ scope: "read" }));
  await inspect(page, "read-only");
  await page.getByRole("link", { name: "Cancel" }).tap();
  assert.deepEqual(await answer(), { error: "access_denied", state, iss: `https://${name}` });

  await page.goto(address());
  await inspect(page, "consent");
  await submit("0000-0000-0000-0000");
  await page.getByRole("alert").waitFor();
  await inspect(page, "wrong-code");

  const [pairingCode] = execFileSync(binary, ["pair"], { encoding: "utf8" }).match(/(\w{4}-){3}\w{4}/);
  await submit(`${pairingCode.toLowerCase()} `);
  const { code, ...rest } = await answer();
  assert.deepEqual(rest, { state, iss: `https://${name}` });

  const form = new URLSearchParams({ grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri });
  const tokens = await post("/token", {}, form);
  assert.equal(tokens.scope, "read write");
  const hello = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: {} });
  const { result } = await post("/mcp", { Authorization: `Bearer ${tokens.access_token}` }, hello);
  assert.equal(result.serverInfo.name, "caldav-mcp");
}

async function main() {
  // The client's own site, which can also try to frame the page.
  const client = createServer((request, response) => {
    const frame = new URL(request.url, "http://localhost").searchParams.get("frame");
    response.setHeader("Content-Type", "text/html").end(frame ? `<iframe src="${frame}"></iframe>` : "Back");
  }).listen(0, "127.0.0.1");
  await once(client, "listening");
  const args = [`--host-resolver-rules=MAP ${name} 127.0.0.1`, "--disable-gpu"];
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium-headless-shell", args });
  try {
    const phone = { viewport: { width: 360, height: 740 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };
    const page = await browser.newPage({ ...phone, ignoreHTTPSErrors: true });
    page.setDefaultTimeout(120_000);
    await signIn(page, `http://127.0.0.1:${client.address().port}`);
    console.log("Chromium signed in at 360 pixels, behind nginx");
  } finally {
    await browser.close();
    client.close();
  }
}

main();
