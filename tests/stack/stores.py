"""Real Redis, PostgreSQL and S3 servers on the loopback interface."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import boto3
import psycopg
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.stack.processes import Program, free_port, is_listening

_ROOT = Path(__file__).parents[2]
_PLACES = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), _ROOT / ".tools/bin"]


def find(program):
    return shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *map(str, _PLACES)]))


def missing():
    """Why the servers cannot be started, if they cannot."""
    programs = {"redis-server": "Redis", "initdb": "PostgreSQL", "weed": "SeaweedFS"}
    absent = [name for program, name in programs.items() if not find(program)]
    return f"{' and '.join(absent)} must be installed; see docs/testing.md" if absent else None


class Stores:
    def __init__(self):
        # Not pytest's folder, which PostgreSQL's own user could not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="stepnote-stores-"))
        self.folder.chmod(0o755)
        self._secret = secrets.token_hex(16)
        self._ports = {name: free_port() for name in ("redis", "postgres", "s3")}
        self._numbers = count()
        self.s3_url = f"http://127.0.0.1:{self._ports['s3']}"
        self.s3 = boto3.client(
            "s3",
            endpoint_url=self.s3_url,
            aws_access_key_id="tests",
            aws_secret_access_key=self._secret,
            region_name="us-east-1",
            config=Config(signature_version="s3v4", retries={"max_attempts": 0}),
        )

    def __enter__(self):
        with ExitStack() as started:
            started.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.seaweed = self._seaweed().start()
            started.callback(self.seaweed.kill)
            self.redis = self._redis().start()
            started.callback(self.redis.kill)
            self.postgres = self._postgres().start()
            started.callback(self.stop_postgres)
            self.redis.wait_until(lambda: is_listening(self._ports["redis"]))
            self.postgres.wait_until(self._postgres_answers)
            self.seaweed.wait_until(self._s3_stores)
            self._started = started.pop_all()
        return self

    def __exit__(self, *error):
        self._started.close()

    def variables(self):
        """For a database, a queue and a bucket that nobody has used."""
        number = next(self._numbers)
        with psycopg.connect(self._database_url("postgres"), autocommit=True) as connection:
            connection.execute(f"create database site{number}")
        return {
            "STEPNOTE_DATABASE__URL": self._database_url(f"site{number}"),
            "STEPNOTE_QUEUE__URL": f"redis://127.0.0.1:{self._ports['redis']}/{number}",
            "STEPNOTE_STORAGE__BUCKET": f"site{number}",
            "STEPNOTE_STORAGE__ENDPOINT": self.s3_url,
            "STEPNOTE_STORAGE__ACCESS_KEY": "tests",
            "STEPNOTE_STORAGE__SECRET_KEY": self._secret,
        }

    def empty_redis(self):
        with redis.Redis(port=self._ports["redis"]) as connection:
            connection.flushall()

    def redis_has_a_listener(self):
        """As an idle worker is."""
        with suppress(redis.ConnectionError), redis.Redis(port=self._ports["redis"]) as connection:
            return connection.info("clients")["blocked_clients"] > 0
        return False

    def stop_postgres(self):
        """As in a crash: it has to recover when it starts."""
        self.postgres.stop(signal.SIGQUIT)

    def start_postgres(self):
        self.postgres.start().wait_until(self._postgres_answers)

    def stop_s3(self):
        self.seaweed.kill()

    def start_s3(self):
        self.seaweed.start().wait_until(self._s3_stores)

    def _database_url(self, name):
        return f"postgresql://tests@127.0.0.1:{self._ports['postgres']}/{name}"

    def _postgres_answers(self):
        with suppress(psycopg.OperationalError):
            psycopg.connect(self._database_url("postgres")).close()
            return True
        return False

    def _s3_stores(self):
        with suppress(BotoCoreError, ClientError):
            with suppress(ClientError):
                self.s3.create_bucket(Bucket="probe")
            return self.s3.put_object(Bucket="probe", Key="probe", Body=b"probe")
        return False

    def _redis(self):
        options = f"--bind 127.0.0.1 --port {self._ports['redis']} --databases 256 --save"
        return Program([find("redis-server"), *options.split(), ""], self.folder / "redis.log")

    def _postgres(self):
        data, as_user = self.folder / "postgres", {"cwd": self.folder}
        data.mkdir()
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(data, "nobody")
            as_user["user"] = "nobody"
        setup = [find("initdb"), "-D", data, "-U", "tests", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(setup, check=True, capture_output=True, **as_user)
        options = f"-h 127.0.0.1 -p {self._ports['postgres']} -N 300 -k"
        command = [find("postgres"), "-D", data, *options.split(), ""]
        return Program(command, self.folder / "postgres.log", **as_user)

    def _seaweed(self):
        data = self.folder / "s3"
        data.mkdir()
        keys = [{"accessKey": "tests", "secretKey": self._secret}]
        identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write"]}
        (data / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = {
            "dir": data,
            "ip": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 4000,
            "volume.max": 1000,
            "volume.minFreeSpace": "0",
            "s3": "true",
            "s3.config": data / "s3.json",
            "s3.port": self._ports["s3"],
            "s3.port.iceberg": 0,
        }
        options |= {f"{part}.port": free_port() for part in ("master", "volume", "filer")}
        for part in ("master", "volume", "filer", "s3"):
            options[f"{part}.port.grpc"] = free_port()
        options |= {f"{part}.localSocket": data / f"{part}.sock" for part in ("filer", "s3")}
        flags = [f"-{name}={value}" for name, value in options.items()]
        return Program([find("weed"), "server", *flags], self.folder / "s3.log", cwd=data)
