"""Each official client signs in, refreshes under three calls at once, and outlasts a restart: sign_in.py BINARY

A client is made to refresh by spoiling its access token on the way to the server.
"""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import httpx2
from clients import LEGACY, MODERN
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from owner import Owner

import mcp


class Python(httpx2.AsyncHTTPTransport):
    """The Python client, and the transport through which its requests pass."""

    def __init__(self, owner, revision):
        super().__init__()
        self.owner, self.revision = owner, revision
        self.token = self.spoiled = None
        self.stack, self.browsers = AsyncExitStack(), []
        self.auth = BrowserAuth("story", open_url=self.open_url)

    async def open_url(self, address):
        self.browsers.append(asyncio.create_task(asyncio.to_thread(self.owner.approve, address)))

    async def handle_async_request(self, request):
        self.token = request.headers.get("Authorization")
        if self.token and self.token == self.spoiled:
            headers = dict(request.headers) | {"authorization": f"{self.token}x"}
            request = httpx2.Request(request.method, request.url, headers=headers, content=request.content)
        return await super().handle_async_request(request)

    async def connect(self):
        http = await self.stack.enter_async_context(httpx2.AsyncClient(auth=self.auth, transport=self, timeout=60))
        transport = streamable_http_client(self.owner.url, http_client=http)
        mode = "legacy" if self.revision == LEGACY else "auto"
        self.client = await self.stack.enter_async_context(mcp.Client(transport, mode=mode))
        await asyncio.gather(*self.browsers)
        return self.client.protocol_version

    async def spoil(self):
        assert self.token not in (None, self.spoiled)
        self.spoiled = self.token

    async def call(self, count):
        results = await asyncio.gather(*(self.client.call_tool("list_events", {}) for _ in range(count)))
        return [result.structured_content for result in results]

    async def close(self):
        await self.stack.aclose()


class Npm:
    """The npm client of that revision, in npm_sign_in.cjs."""

    def __init__(self, owner, revision):
        self.owner, self.revision, self.node = owner, revision, None

    async def ask(self, *command):
        if not self.node:
            script, pipe = Path(__file__).with_name("npm_sign_in.cjs"), asyncio.subprocess.PIPE
            self.node = await asyncio.create_subprocess_exec("node", script, self.owner.url, self.revision, stdin=pipe, stdout=pipe)
        self.node.stdin.write(json.dumps(command).encode() + b"\n")
        while "open" in (message := json.loads(await self.node.stdout.readline())):
            await asyncio.to_thread(self.owner.approve, message["open"])
        return message.get("result")

    async def connect(self):
        return await self.ask("connect")

    async def spoil(self):
        await self.ask("spoil")

    async def call(self, count):
        return await self.ask("call", count)

    async def close(self):
        await self.ask("close")


async def tell(owner, client):
    async def lists_events(count):
        results = await client.call(count)
        assert len(results) == count and all("events" in result for result in results), results

    assert await client.connect() == client.revision
    await lists_events(1)
    grants = owner.grants()
    await client.spoil()
    await lists_events(3)

    owner.restart()
    # A session ends with the server, and neither SDK begins a new one by itself. The tokens are kept.
    if client.revision == LEGACY:
        await client.close()
        await client.connect()
    await lists_events(1)
    await client.spoil()
    await lists_events(3)
    await client.close()
    assert (owner.approvals, len(grants), owner.grants()) == (1, 1, grants)
    if isinstance(client, Npm):
        client.node.stdin.close()
        assert await client.node.wait() == 0


def main(binary):
    login = {name: os.environ[name] for name in ["CALDAV_URL", "CALDAV_USERNAME", "CALDAV_PASSWORD"]}
    for kind in (Python, Npm):
        for revision in (LEGACY, MODERN):
            with Owner([binary], login) as owner:
                asyncio.run(asyncio.wait_for(tell(owner, kind(owner, revision)), timeout=120))
            print(f"{kind.__name__}, {revision}: signed in once, refreshed, and went on after a restart", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
