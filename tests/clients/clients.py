"""The official MCP clients behind one interface: `call(tool, arguments)` gives the result as it was on the wire.

`when_asked` is called with each question, and then the person says yes.
"""

import asyncio
import json
import os
from contextlib import asynccontextmanager
from pathlib import Path

import mcp

YES = {"action": "accept", "content": {"confirm": True}}
LEGACY, MODERN = "2025-11-25", "2026-07-28"


def connect(name, binary, variables, when_asked):
    if name == "npm":
        return npm_client(binary, variables, when_asked)
    return python_client(name.removeprefix("python-"), binary, variables, when_asked)


@asynccontextmanager
async def python_client(mode, binary, variables, when_asked):
    async def elicit(_context, params):
        when_asked(params.message)
        return mcp.types.ElicitResult(**YES)

    server = mcp.StdioServerParameters(command=binary, env=variables)
    async with mcp.Client(server, mode=mode, elicitation_callback=elicit) as client:
        # "auto" falls back to the handshake without a word.
        assert client.protocol_version == (LEGACY if mode == "legacy" else MODERN), client.protocol_version
        await client.list_tools()

        async def call(tool, arguments):
            return (await client.call_tool(tool, arguments)).model_dump(by_alias=True)

        yield call


@asynccontextmanager
async def npm_client(binary, variables, when_asked):
    script = Path(__file__).with_name("npm_client.cjs")
    pipe = asyncio.subprocess.PIPE
    node = await asyncio.create_subprocess_exec(
        "node", script, binary, stdin=pipe, stdout=pipe, env=os.environ | variables
    )

    async def read():
        return json.loads(await node.stdout.readline())

    async def exchange(message):
        node.stdin.write(json.dumps(message).encode() + b"\n")
        return await read()

    async def call(tool, arguments):
        reply = await exchange({"name": tool, "arguments": arguments})
        if "question" in reply:
            when_asked(reply["question"])
            reply = await exchange(YES)
        return reply

    assert await read() == {"version": LEGACY}
    yield call
    node.stdin.close()
    assert await node.wait() == 0
