"""A relay on loopback that makes the server seem far away, and counts round trips."""

import contextlib
import socket
import threading
import time


class Distance:
    def __init__(self, port: int, round_trip_seconds: float) -> None:
        self.server_port, self.delay = port, round_trip_seconds
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.origin = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        # The longest chain of requests of which each was sent after the reply to the one before had begun.
        self.round_trips = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            client, _ = self.listener.accept()
            server = socket.create_connection(("127.0.0.1", self.server_port))
            waiting: list[int] = []
            for source, sink in ((client, server), (server, client)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.relay, args=(source, sink, source is client, waiting), daemon=True).start()

    def relay(self, source: socket.socket, sink: socket.socket, is_request: bool, waiting: list[int]) -> None:
        """`waiting` holds the place in its chain of the connection's unanswered request."""
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                if is_request and not waiting:
                    waiting.append(self.round_trips + 1)
                    time.sleep(self.delay)
                elif not is_request and waiting:
                    self.round_trips = max(self.round_trips, waiting.pop())
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
