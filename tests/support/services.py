"""Real Solr, ActiveMQ, PostgreSQL and Redis servers on loopback, which a test can kill, freeze and restart."""

import contextlib
import itertools
import json
import os
import queue
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psycopg
import redis
import requests
import stomp

TOOLS = Path(os.environ.get("WEBJIG_TEST_TOOLS") or Path.home() / ".cache/webjig")
ACTIVEMQ_HOME = Path("/usr/share/activemq")
USER, PASSWORD = "solr", "SolrRocks"
# Salted SHA-256 of PASSWORD, as Solr's basic authentication stores it.
SOLR_CREDENTIALS = "IV0EHq1OnNrj6gvRCwvFwTrZ1+z1oBbnQdiVC3otuq0= Ndd7LKvVBAaZIF0QAVi1ekCfAJXr1GGfLtRUXhgrF8c="
QUICK_JVM = "-XX:TieredStopAtLevel=1"
# Below the ports that Linux hands out by itself. A SolrCloud also listens 1,000 above its own.
_PORTS = range(21_000, 22_000)
_port_claims: list[socket.socket] = []


def free_port() -> int:
    """One that no other test gets while this process lives, even if its server is slow to start, or is down."""
    for port in _PORTS:
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0webjig test port {port}")  # a name that only one process can have
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
        else:
            _port_claims.append(claim)
            return port
    raise AssertionError(f"no port is free in {_PORTS}")


def wait_until(condition: Callable[[], Any], what: str = "the condition", seconds: float = 90) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return result


def consume_until(sinks: Any, url: str, to: str, condition: Callable[[], Any]) -> Any:
    """Gives the consumer's report. With `idle`, it could end before a slow broker has sent anything."""
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        consuming = pool.submit(sinks.consume, url, to, stop=stop)
        try:
            wait_until(lambda: consuming.done() or condition(), "the queue's messages")
        finally:
            stop.set()
    return consuming.result()


@dataclass(frozen=True)
class Certificate:
    """Self-signed, for 127.0.0.1. The key store's password is PASSWORD."""

    pem: Path
    key_store: Path

    @classmethod
    def make(cls, folder: Path) -> "Certificate":
        pem, key, store = folder / "cert.pem", folder / "key.pem", folder / "keys.p12"
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=webjig -addext subjectAltName=IP:127.0.0.1"
        for arguments in (
            [*request.split(), "-keyout", key, "-out", pem],
            ["pkcs12", "-export", "-in", pem, "-inkey", key, "-out", store, "-passout", f"pass:{PASSWORD}"],
        ):
            subprocess.run(["openssl", *arguments], check=True, capture_output=True)
        return cls(pem, store)


class Service:
    """A server with its data in a folder of its own. It keeps port and data over a restart."""

    def __init__(self) -> None:
        # Not pytest's folder, which the postgres user may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix=f"webjig-{type(self).__name__.lower()}-"))
        self.port = free_port()
        self.environment: dict[str, str] = {}
        self.process: subprocess.Popen[bytes] | None = None
        self._numbers = itertools.count(1)

    def command(self) -> list[Any]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> None:
        """Returns once the server answers. Does nothing if it is running."""
        if self.process:
            return
        log = self.folder / "output.log"
        with log.open("ab") as output:
            self.process = process = subprocess.Popen(
                [str(word) for word in self.command()],
                cwd=self.folder,
                env=os.environ | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        wait_until(lambda: process.poll() is not None or self.is_ready(), type(self).__name__, 150)
        assert process.poll() is None, log.read_text()[-3000:]

    def kill(self) -> None:
        """kill -9."""
        if self.process:
            self._signal(signal.SIGSTOP)  # so that no child is born between the listing and the kill
            self._signal(signal.SIGKILL)
            self.process.wait()
            self.process = None

    def restart(self) -> None:
        self.kill()
        self.start()

    def freeze(self) -> None:
        """Connections are still accepted, and nothing is answered."""
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        self.freeze()
        try:
            yield
        finally:
            self.thaw()

    @contextlib.contextmanager
    def killed(self) -> Iterator[None]:
        self.kill()
        try:
            yield
        finally:
            self.start()

    def _signal(self, number: int) -> None:
        assert self.process
        for pid in _family(self.process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


def _family(pid: int) -> list[int]:
    family = [pid]
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            family += [member for child in listing.read_text().split() for member in _family(int(child))]
    return family


def solr_installations() -> list[Path]:
    """What scripts/install-solr installed, the newest first."""
    found = [TOOLS / name for name in ("solr-10", "solr-9") if (TOOLS / name / "bin/solr").exists()]
    assert found, f"there is no Solr in {TOOLS}: run scripts/install-solr"
    return found


class Solr(Service):
    """With a certificate, it wants TLS and the login USER, PASSWORD. Clouds are made without one."""

    def __init__(
        self, installation: Path | None = None, cloud: bool = False, certificate: Certificate | None = None
    ) -> None:
        super().__init__()
        self.installation = installation or solr_installations()[0]
        self.cloud = cloud
        self.base = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}/solr"
        self._access: dict[str, Any] = {}
        packaged = self.installation / "libexec/apache-solr"
        root = packaged if packaged.exists() else self.installation
        self.home = self.folder / "home"
        self._default_conf = root / "server/solr/configsets/_default/conf"
        shutil.copytree(self._default_conf, self.home / "configsets/_default/conf")
        shutil.copy(root / "server/solr/zoo.cfg", self.home)
        self.environment = {
            "SOLR_HOME": str(self.home),
            "SOLR_PID_DIR": str(self.folder),
            "SOLR_LOGS_DIR": str(self.folder / "logs"),
            "SOLR_HOST": "127.0.0.1",
            "SOLR_HOST_BIND": "127.0.0.1",
            "STOP_PORT": str(free_port()),
            "SOLR_ULIMIT_CHECKS": "false",
            "SOLR_OPTS": QUICK_JVM,
        }
        if (self.installation / "lib/jvm").exists():
            self.environment["SOLR_JAVA_HOME"] = str(self.installation / "lib/jvm")
        if certificate:
            self._secure(certificate)

    def _secure(self, certificate: Certificate) -> None:
        self._access = {"auth": (USER, PASSWORD), "verify": str(certificate.pem)}
        self.environment["SOLR_SSL_ENABLED"] = "true"
        for store in ("KEY", "TRUST"):
            self.environment[f"SOLR_SSL_{store}_STORE"] = str(shutil.copy(certificate.key_store, self.home))
            self.environment[f"SOLR_SSL_{store}_STORE_PASSWORD"] = PASSWORD
        plugin = {"class": "solr.BasicAuthPlugin", "blockUnknown": True}
        plugin["credentials"] = {USER: SOLR_CREDENTIALS}
        (self.home / "security.json").write_text(json.dumps({"authentication": plugin}))

    def command(self) -> list[Any]:
        if self.installation.name == "solr-9":
            mode = ["-c"] if self.cloud else []
        else:
            mode = [] if self.cloud else ["--user-managed"]
        solr = self.installation / "bin/solr"
        return [solr, "start", "-f", *mode, "--force", "-p", self.port, "-m", "512m"]

    def is_ready(self) -> bool:
        try:
            return self.get(f"{self.base}/admin/cores", timeout=5).ok
        except requests.RequestException:
            return False

    def get(self, url: str, timeout: float = 60, **parameters: Any) -> requests.Response:
        return requests.get(url, parameters, timeout=timeout, **self._access)

    def new_core(self) -> str:
        """The URL of an empty core, with a schema file of its own as Solr ships it."""
        name = f"core{next(self._numbers)}"
        shutil.copytree(self._default_conf, self.home / name / "conf")
        self.get(f"{self.base}/admin/cores", action="CREATE", name=name).raise_for_status()
        return f"{self.base}/{name}"

    def select(self, core: str, q: str = "*:*", **parameters: Any) -> list[dict[str, Any]]:
        """The documents that Solr itself finds."""
        reply = self.get(f"{core}/select", **{"q": q, "rows": 100_000, **parameters})
        assert reply.ok, reply.text
        return reply.json()["response"]["docs"]


ACTIVEMQ_XML = """<beans xmlns="http://www.springframework.org/schema/beans"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="
    http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
    http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
  <broker xmlns="http://activemq.apache.org/schema/core" useJmx="false" dataDirectory="{folder}/data">
    {settings}
    <transportConnectors>{connectors}</transportConnectors>
  </broker>
</beans>"""
ACTIVEMQ_SECURITY = """<plugins><simpleAuthenticationPlugin><users>
  <authenticationUser username="{user}" password="{password}" groups="users"/>
</users></simpleAuthenticationPlugin></plugins>
<sslContext><sslContext keyStore="file:{store}" keyStorePassword="{password}" keyStoreType="PKCS12"/>
</sslContext>"""


class ActiveMQ(Service):
    """With a certificate, it wants the login USER, PASSWORD, and speaks TLS on `tls_port`."""

    MAX_MESSAGE_BYTES = 1_000_000

    def __init__(self, certificate: Certificate | None = None) -> None:
        super().__init__()
        self.jms_port, self.tls_port = free_port(), free_port()
        uris = [f"tcp://127.0.0.1:{self.jms_port}"]
        settings = ""
        if certificate:
            uris.append(f"stomp+ssl://127.0.0.1:{self.tls_port}")
            settings = ACTIVEMQ_SECURITY.format(user=USER, password=PASSWORD, store=certificate.key_store)
        uris.append(f"stomp://127.0.0.1:{self.port}?wireFormat.maxDataLength={self.MAX_MESSAGE_BYTES}")
        connectors = "".join(f'<transportConnector uri="{uri}"/>' for uri in uris)
        xml = ACTIVEMQ_XML.format(folder=self.folder, settings=settings, connectors=connectors)
        (self.folder / "activemq.xml").write_text(xml)

    def command(self) -> list[Any]:
        places = {"home": ACTIVEMQ_HOME, "base": self.folder, "conf": self.folder, "data": self.folder}
        options = [QUICK_JVM, "-Xmx512m", *(f"-Dactivemq.{name}={path}" for name, path in places.items())]
        jar = ACTIVEMQ_HOME / "bin/activemq.jar"
        return ["java", *options, "-jar", jar, "start", f"xbean:file:{self.folder}/activemq.xml"]

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def url(self, name: str) -> str:
        return f"stomp://127.0.0.1:{self.port}/queue/{name}"

    @contextlib.contextmanager
    def subscription(self, destination: str) -> Iterator[Callable[[], list[tuple[dict[str, str], str]]]]:
        """Gives a function that takes the messages sent so far."""
        frames: queue.Queue[Any] = queue.Queue()
        listener = stomp.ConnectionListener()
        listener.on_message = listener.on_receipt = frames.put
        connection = stomp.Connection12([("127.0.0.1", self.port)], auto_content_length=False)
        connection.set_listener("test", listener)
        connection.connect(USER, PASSWORD, wait=True)
        connection.subscribe(destination, "1", receipt="subscribed")
        early = list(iter(lambda: _unless_receipt(frames.get(timeout=30)), None))

        def take() -> list[tuple[dict[str, str], str]]:
            # Messages keep their order, so a marker shows the end without any guess at a pause.
            marker = uuid.uuid4().hex
            connection.send(destination, marker, persistent="true")
            taken, early[:] = early[:], []
            while (frame := frames.get(timeout=60)).body != marker:
                taken.append(frame)
            return [(frame.headers, frame.body) for frame in taken]

        try:
            yield take
        finally:
            connection.disconnect(receipt="gone")

    def put(self, name: str, *bodies: bytes) -> None:
        """Sends messages to a queue, as any program might."""
        connection = stomp.Connection12([("127.0.0.1", self.port)])
        connection.connect(USER, PASSWORD, wait=True)
        for body in bodies:
            connection.send(f"/queue/{name}", body, persistent="true")
        connection.disconnect(receipt="gone")

    def drain(self, name: str) -> list[tuple[dict[str, str], str]]:
        """Takes every message from a queue, as (headers, body)."""
        with self.subscription(f"/queue/{name}") as take:
            return take()


def _unless_receipt(frame: Any) -> Any:
    return None if frame.cmd == "RECEIPT" else frame


class Postgres(Service):
    def __init__(self) -> None:
        super().__init__()
        self._bin = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self._as_user = []
        if os.getuid() == 0:
            shutil.chown(self.folder, "postgres")
            self._as_user = ["setpriv", "--reuid", "postgres", "--regid", "postgres", "--clear-groups"]
        options = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        initdb = [*self._as_user, self._bin / "initdb", *options]
        subprocess.run(initdb, cwd=self.folder, check=True, capture_output=True)

    def command(self) -> list[Any]:
        for lock in [self.folder / "data/postmaster.pid", *self.folder.glob(".s.PGSQL.*")]:
            lock.unlink(missing_ok=True)  # left by a kill
        options = ["-D", "data", "-p", self.port, "-h", "127.0.0.1", "-k", self.folder, "-F"]
        return [*self._as_user, self._bin / "postgres", *options]

    def _connect(self) -> psycopg.Connection:
        return psycopg.connect(host="127.0.0.1", port=self.port, user="postgres", autocommit=True)

    def is_ready(self) -> bool:
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self, options: str = "") -> str:
        """The SQLAlchemy URL of an empty database."""
        name = f"test{next(self._numbers)}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"postgresql+psycopg://postgres@127.0.0.1:{self.port}/{name}"


class Redis(Service):
    """Unless it is `durable`, a restart empties it."""

    def __init__(self, durable: bool = True) -> None:
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._durable = durable

    def command(self) -> list[Any]:
        persistence = ["--save", "", "--appendonly", "yes" if self._durable else "no"]
        return ["redis-server", "--bind", "127.0.0.1", "--port", self.port, *persistence]

    def is_ready(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False

    def keys(self) -> list[bytes]:
        with redis.Redis.from_url(self.url) as client:
            return client.keys()
