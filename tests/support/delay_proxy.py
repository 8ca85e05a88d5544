"""A loopback TCP proxy that makes a server seem further away. It is a process of its own, with one thread."""

import multiprocessing
import select
import socket
import time
from collections import deque
from contextlib import contextmanager, suppress


def _relay(listener, port, delay):
    """Holds back what clients send, and passes answers on at once: one delay for each round trip."""
    partners, clients, held = {}, set(), deque()

    def pass_on(source, data):
        if source in partners and data:
            with suppress(OSError):
                partners[source].sendall(data)
        elif source in partners:
            for end in (partners.pop(partner := partners.pop(source)), partner):
                reading.discard(end)
                clients.discard(end)
                end.close()

    reading = {listener}
    while True:
        # `select`, because `poll` and `epoll` round a timeout up to a whole millisecond.
        wait = max(0, held[0][0] - time.monotonic()) if held else None
        for ready in select.select(reading, (), (), wait)[0]:
            if ready is listener:
                client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                partners |= {client: server, server: client}
                clients.add(client)
                reading |= {client, server}
            elif ready in reading:
                data = b""
                with suppress(OSError):
                    data = ready.recv(1 << 16)
                if not data:
                    reading.discard(ready)
                if ready in clients:
                    held.append((time.monotonic() + delay, ready, data))
                else:
                    pass_on(ready, data)
        while held and held[0][0] <= time.monotonic():
            pass_on(*held.popleft()[1:])


@contextmanager
def delayed(port, seconds):
    """Yields the port at which the loopback server on `port` answers that much later."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("fork").Process(target=_relay, args=(listener, port, seconds))
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()
            process.join()
