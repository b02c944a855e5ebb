"""Ports and polling for servers on loopback."""

import random
import socket
import time


def find_free_port():
    """Return an unused port below the ephemeral range, where a client socket could take it."""
    while True:
        port = random.SystemRandom().randrange(12000, 32768)
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return port


def accepts_connections(port):
    with socket.socket() as test_socket:
        return test_socket.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, description, timeout_s=180):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        time.sleep(0.05)
