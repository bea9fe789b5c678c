"""The official MCP clients behind one interface: `call(tool, arguments)` gives the result as it was on the wire.

`when_asked` is called with each question, and then the person says yes. A third argument of `call` is called at each
report of progress. Cancelling the task that awaits a call cancels it in the client.
"""

import asyncio
import json
import os
import ssl
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx2
from mcp.client.streamable_http import streamable_http_client

import mcp

YES = {"action": "accept", "content": {"confirm": True}}
LEGACY, MODERN = "2025-11-25", "2026-07-28"


@dataclass
class Stdio:
    command: str
    env: dict


@dataclass
class Http:
    url: str
    headers: dict
    certificate: str


def connect(name, server, when_asked):
    """`name` is npm, npm-2026-07-28, or python- and a mode of that client."""
    if name.startswith("npm"):
        return npm_client(name.removeprefix("npm").removeprefix("-") or LEGACY, server, when_asked)
    return python_client(name.removeprefix("python-"), server, when_asked)


@asynccontextmanager
async def python_client(mode, server, when_asked):
    async def elicit(_context, params):
        when_asked(params.message)
        return mcp.types.ElicitResult(**YES)

    async with AsyncExitStack() as stack:
        if isinstance(server, Http):
            trust = ssl.create_default_context(cafile=server.certificate)
            http = httpx2.AsyncClient(headers=server.headers, verify=trust, trust_env=False, timeout=60)
            transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
        else:
            transport = mcp.StdioServerParameters(**asdict(server))
        client = await stack.enter_async_context(mcp.Client(transport, mode=mode, elicitation_callback=elicit))
        # "auto" falls back to the handshake without a word.
        assert client.protocol_version == (LEGACY if mode == "legacy" else MODERN), client.protocol_version
        await client.list_tools()

        async def call(tool, arguments, on_progress=None):
            async def report(_progress, _total, message):
                on_progress(message)

            result = await client.call_tool(tool, arguments, progress_callback=on_progress and report)
            return result.model_dump(by_alias=True)

        yield call


@asynccontextmanager
async def npm_client(revision, server, when_asked):
    script = Path(__file__).with_name("npm_client.cjs")
    pipe = asyncio.subprocess.PIPE
    trust = {"NODE_EXTRA_CA_CERTS": server.certificate} if isinstance(server, Http) else {}
    node = await asyncio.create_subprocess_exec("node", script, stdin=pipe, stdout=pipe, env=os.environ | trust)

    def write(message):
        node.stdin.write(json.dumps(message).encode() + b"\n")

    async def read(on_progress=None):
        while True:
            match json.loads(await node.stdout.readline()):
                case {"question": question}:
                    when_asked(question)
                    write({"answer": YES})
                case {"progress": message}:
                    on_progress(message)
                case message:
                    return message

    async def call(tool, arguments, on_progress=None):
        write({"call": {"name": tool, "arguments": arguments}, "wantsProgress": bool(on_progress)})
        try:
            return await read(on_progress)
        except asyncio.CancelledError:
            write({"cancel": True})
            assert await read(on_progress) == {"cancelled": True}
            raise

    write({"revision": revision, **asdict(server)})
    try:
        assert await read() == {"version": revision}
        yield call
    finally:
        node.stdin.close()
    assert await node.wait() == 0
