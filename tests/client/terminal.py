"""The client on a pseudo-terminal."""

import contextlib
import os
import termios


def run_on_terminal(client, *arguments, input_text="", columns=80, **variables):
    """Return the exit status and everything written to the terminal."""
    master_fd, slave_fd = os.openpty()
    termios.tcsetwinsize(slave_fd, (24, columns))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave_fd)
    environment = client.environment | {"TERM": "xterm"} | variables
    screen = b""
    with client.start(*arguments, env=environment, **streams) as process:
        os.close(slave_fd)
        os.write(master_fd, input_text.encode())
        # Linux reports the end of a pseudo-terminal's output as EIO.
        with contextlib.suppress(OSError):
            while chunk := os.read(master_fd, 65536):
                screen += chunk
    os.close(master_fd)
    return process.returncode, screen.decode().replace("\r\n", "\n")
