"""Static files with content-hashed names, which browsers can cache indefinitely."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse

from whitenoise.storage import CompressedManifestStaticFilesStorage


class StaticStorage(CompressedManifestStaticFilesStorage):  # type: ignore[misc]
    # Django would also follow scripts' source maps, which are not shipped.
    patterns = (("*.css", (r"""(?P<matched>url\(['"]?\s*(?P<url>.*?)["']?\))""",)),)

    def stored_name(self, name: str) -> str:
        """Until `serve` has collected the files, they are served from their sources."""
        return str(self.hashed_files.get(name, name))

    def compress_files(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Skip the files that an earlier start compressed."""
        yield from super().compress_files(filterfalse(self._is_compressed, paths))

    def _is_compressed(self, path: str) -> bool:
        # WhiteNoise gives a compressed file its source's mtime, after it has written all of it.
        return bool(
            self.exists(f"{path}.gz")
            and self.get_modified_time(f"{path}.gz") == self.get_modified_time(path)
        )
