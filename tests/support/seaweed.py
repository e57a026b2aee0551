"""SeaweedFS on free loopback ports: an S3 server, and an Iceberg catalog that is not Earmark's."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.ports import reserve_port
from support.server import isolated_environment
from support.web import Client, wait_until

ACCESS_KEY, SECRET_KEY = "test-key", "test-secret-key"
_PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


class Seaweed:
    """Has the S3 bucket `plain` and the catalog whose prefix is `lake`."""

    def __init__(self, folder):
        if not shutil.which("weed"):
            pytest.skip("SeaweedFS is not installed (conda-forge package seaweedfs)")
        self.folder, self.process = folder, None
        self.ports = {name: reserve_port() for name in [*_PORTS, "s3.port.iceberg"]}
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.catalog_uri = f"http://127.0.0.1:{self.ports['s3.port.iceberg']}"
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "t", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        (folder / "data").mkdir()

    def __enter__(self):
        try:
            self.start()
            self._shell("s3.bucket.create -name plain\ns3tables.bucket -create -name lake -account 000000000000\n")
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = "weed server -dir=data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none"
        command += " -master.volumeSizeLimitMB=64 -volume.max=100 -s3 -s3.config=s3.json"
        command += " -filer.localSocket=filer.sock -s3.localSocket=s3.sock"
        command += "".join(f" -{name}={port}" for name, port in self.ports.items())
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                command.split(), cwd=self.folder, env=isolated_environment(self.folder), stdout=log, stderr=log
            )
        wait_until(self._serves, "SeaweedFS", 180)

    def _serves(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
        with contextlib.suppress(OSError):
            return Client(self.catalog_uri).get("/v1/config").status == 200 and Client(self.endpoint).get("/status")

    def _shell(self, commands):
        addresses = [
            f"-{part}=127.0.0.1:{self.ports[f'{part}.port']}.{self.ports[f'{part}.port.grpc']}"
            for part in ("master", "filer")
        ]
        options = {"cwd": self.folder, "env": isolated_environment(self.folder), "capture_output": True, "timeout": 120}
        subprocess.run(["weed", "shell", *addresses], input=commands.encode(), check=True, **options)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None
            # No flag moves these, and a killed server leaves them.
            for part in ("master", "volume", "filer", "s3"):
                Path(f"/tmp/seaweedfs-{part}-grpc-{self.ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)
