"""Add the verdict library, the templates, the static files and the client's source to the wheel."""

import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        subprocess.run(["make", "core", "vendor"], cwd=root, check=True)
        client_entries = (root / "bench-client").iterdir()
        client_paths = [path for path in client_entries if not path.name.startswith("build")]
        for path in [root / "templates", root / "static", *client_paths]:
            build_data["force_include"][str(path)] = f"app/bundled/{path.relative_to(root)}"
        build_data["artifacts"].append("app/libtruesector.so")
        # The library is loaded with ctypes, so the wheel suits any Python on this platform.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
