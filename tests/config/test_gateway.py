from threading import Thread

from django.http import StreamingHttpResponse

from app.config.gateway import CONNECTION_COUNT, Gateway


def test_unfinished_downloads_do_not_block_other_requests():
    gateway = Gateway(lambda environ, start_response: StreamingHttpResponse([b"a", b"b"]))
    bodies = []

    def interleave_downloads():
        streams = [iter(gateway({}, None)) for _ in range(CONNECTION_COUNT + 1)]
        first_chunks = list(map(next, streams))
        for first_chunk, stream in zip(first_chunks, streams, strict=True):
            bodies.append(first_chunk + b"".join(stream))
            stream.close()

    # The gateway replaces its thread's database connection, and blocks if none is idle.
    thread = Thread(target=interleave_downloads, daemon=True)
    thread.start()
    thread.join(timeout=30)

    assert bodies == [b"ab"] * (CONNECTION_COUNT + 1)
