"""The exception for invalid input."""


class InputError(Exception):
    """Invalid input, with a stable `code` and a `message` that states the cause.

    `message` is safe to display and log, because it never quotes free text from the input.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def check_size_limit(subject: str, size_bytes: int, limit_bytes: int) -> None:
    """Raise `too_large` if `size_bytes` exceeds the limit. `subject` starts the message."""
    if size_bytes > limit_bytes:
        raise InputError(
            "too_large", f"{subject} is larger than the limit of {limit_bytes:,} bytes."
        )
