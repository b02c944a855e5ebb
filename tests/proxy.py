"""The production topology as plain processes, from the files that Compose uses."""

import contextlib
import re
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.paths import ROOT
from tests.processes import accepts_connections, find_free_port, wait_until
from tests.servers import Site

TEMPLATE = ROOT / "deploy/nginx.conf.template"
PLACEHOLDER = re.compile(r"\$\{(\w+)\}")


class Deployment:
    """`replicas` sites on one database behind nginx, at `url`; trust `certificate` to reach it."""

    def __init__(self, directory, database_url, replicas=2, **variables):
        self.https_port, self.http_port = find_free_port(), find_free_port()
        self.url = f"https://localhost:{self.https_port}"
        variables = {
            "TRUESECTOR_URL": self.url,
            "TRUESECTOR_SECRET_KEY": secrets.token_hex(32),
            "TRUESECTOR_TRUSTED_PROXIES": "127.0.0.1",
            **variables,
        }
        self.sites = [
            Site(directory / f"site-{n}", database_url, **variables) for n in range(replicas)
        ]

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            # Launched concurrently, as by Compose, to test that migrations are serialised.
            for site in self.sites:
                site.launch()
                stack.callback(site.kill)
            for site in self.sites:
                wait_until(site.is_ready, "a replica")
            self.state_directory = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="proxy-"))
            )
            self.state_directory.chmod(0o755)  # Started by root, nginx's workers run as nobody.
            self.certificate = str(self.state_directory / "fullchain.pem")
            self.log = self.state_directory / "access.log"
            self.create_certificate()
            nginx = stack.enter_context(self.start_nginx())
            stack.callback(nginx.terminate)
            wait_until(lambda: nginx.poll() or accepts_connections(self.https_port), "nginx")
            assert nginx.poll() is None
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def create_certificate(self):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
            "-subj /CN=localhost -addext subjectAltName=DNS:localhost "
            "-keyout privkey.pem -out fullchain.pem"
        )
        subprocess.run(command.split(), cwd=self.state_directory, check=True, capture_output=True)

    def start_nginx(self):
        values = {
            "TRUESECTOR_URL": self.url,
            "PROXY_HTTP_LISTEN": f"127.0.0.1:{self.http_port}",
            "PROXY_HTTPS_LISTEN": f"127.0.0.1:{self.https_port}",
            "PROXY_STATE_DIR": self.state_directory,
            "PROXY_TLS_DIR": self.state_directory,
            "PROXY_ACCESS_LOG": self.log,
            "PROXY_UPSTREAMS": " ".join(
                f"server 127.0.0.1:{site.port} max_fails=0;" for site in self.sites
            ),
        }
        config = self.state_directory / "nginx.conf"
        config.write_text(
            PLACEHOLDER.sub(lambda match: str(values[match[1]]), TEMPLATE.read_text())
        )
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        return subprocess.Popen([nginx, "-e", "stderr", "-c", config, "-g", "daemon off;"])
