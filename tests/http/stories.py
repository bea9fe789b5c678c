"""The story of tests/clients over HTTP, with progress and a cancellation: stories.py BINARY DIRECTORY direct|nginx"""

import asyncio
import sys
from contextlib import asynccontextmanager, nullcontext, suppress
from pathlib import Path
from urllib.parse import urlsplit

import clients
import proxy
from processes import BEARER, TOKEN, serving
from story import Story, exchanges

CLIENTS = ["python-legacy", "python-auto", "npm", "npm-2026-07-28"]


@asynccontextmanager
async def relay(url, is_open):
    """Yields another URL for the CalDAV server, at which requests wait while `is_open` is not set."""

    async def copy(reader, writer):
        with suppress(ConnectionError):
            while chunk := await reader.read(65536):
                await is_open.wait()
                writer.write(chunk)
        writer.close()

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    async with await asyncio.start_server(connect, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"


class RemoteStory(Story):
    def __init__(self, client, directory, certificate, has_proxy):
        super().__init__(client, directory)
        self.certificate, self.has_proxy = certificate, has_proxy
        self.server_answers = asyncio.Event()
        self.server_answers.set()

    @asynccontextmanager
    async def connect(self, binary, variables):
        async with relay(variables["CALDAV_URL"], self.server_answers) as url:
            with (
                serving([binary], variables | {"CALDAV_URL": url, "CALDAV_HTTP_HOSTS": proxy.NAME}) as inner,
                proxy.documented(inner, self.certificate) if self.has_proxy else nullcontext(inner) as outer,
            ):
                url = f"{'https' if self.has_proxy else 'http'}://{outer}/mcp"
                server = clients.Http(url, BEARER, str(self.certificate))
                async with clients.connect(self.client, server, self.when_asked) as call:
                    yield call
        assert TOKEN not in self.trace()

    def trace(self):
        return next(self.traces.iterdir()).read_text()

    async def chapters(self):
        await super().chapters()
        event = await self.hears_of_progress()
        await self.cancels_an_edit(event)

    async def hears_of_progress(self):
        """The call can end only once a report has arrived, so nothing on the way holds it back."""

        def on_progress(message):
            assert "Waiting for the calendar server" in message, message
            self.server_answers.set()

        self.server_answers.clear()
        reply = await self.call("create_event", {"summary": "Tea", "start": "2036-02-04T16:00"}, on_progress)
        return reply["structuredContent"]["id"]

    async def cancels_an_edit(self, event):
        self.server_answers.clear()
        is_waiting, before = asyncio.Event(), len(self.trace())
        edit = asyncio.create_task(self.call("update_event", {"id": event, "summary": "Coffee"}, lambda _: is_waiting.set()))
        await is_waiting.wait()
        edit.cancel()
        with suppress(asyncio.CancelledError):
            await edit
        sign = "notifications/cancelled" if self.client in ("python-legacy", "npm") else '{"hangup":'
        while sign not in self.trace()[before:]:
            await asyncio.sleep(0.02)
        self.server_answers.set()
        # It needs the same lock, so it would come after the other edit.
        assert (await self.result("update_event", id=event, location="Garden"))["event"]["summary"] == "Tea"
        assert not any("Coffee" in request.get("body", "") for request, _ in exchanges(self.trace()))


def main(binary, directory, way):
    certificate = proxy.make_certificate(Path(directory))
    for client in CLIENTS:
        story = RemoteStory(client, Path(directory), certificate, has_proxy=way == "nginx")
        asyncio.run(asyncio.wait_for(story.tell(binary), timeout=120))
        print(f"{client}, {way}: the story ran to its end", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
