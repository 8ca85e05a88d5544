"""Runs the app under gunicorn: workers with many threads, and only one while it must own the data directory."""

import gc
import logging
import mmap
import resource
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from meno.core.errors import SetupError, StorageError
from meno.ops.deployment import require_fit_to_serve
from meno.ops.overview import log_overview
from meno.runtime import allocator, data_directory
from meno.runtime.background import Background
from meno.settings import Settings
from meno.web.front.worker import FrontWorker, Served

if TYPE_CHECKING:
    from meno.service import Service
    from meno.web.front.bridge import Bridge

log = logging.getLogger(__name__)

# After draining: to store the replies that were cut off, snapshot the ledger and seal the index.
_CLOSING_SECONDS = 9
_OPEN_FILES = 16384
# Between a worker's attempts to reach PostgreSQL.
_RETRY_SECONDS = 1


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._service: Service | None = None
        self._retrying: Background | None = None
        # One byte that the master and all its workers share: whether any of them has ever served.
        self._has_served = mmap.mmap(-1, 1)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self._address = f"{host}:{settings.port}"
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self._address,
            # Stated, so that WEB_CONCURRENCY has no say.
            "workers": self._settings.workers,
            "worker_class": FrontWorker,
            # It also covers starting up, which may download the embedding model.
            "timeout": 300,
            "graceful_timeout": self._settings.drain_seconds + _CLOSING_SECONDS,
            "worker_tmp_dir": "/dev/shm" if Path("/dev/shm").is_dir() else None,
            "control_socket_disable": True,
            "loglevel": "warning",
            "worker_exit": self._close,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Served:
        # Starting makes millions of objects that last, and each collection would walk through them again.
        gc.disable()
        # Imported after the fork, which native runtimes do not survive.
        from meno.web.front.bridge import Bridge

        bridge = Bridge(self._settings)
        try:
            self._open(bridge)
        except (SetupError, StorageError) as error:
            if not (self._settings.database_url and self._has_served[0]):
                print(f"Error: {error}", file=sys.stderr)
                # Gunicorn then ends the whole server.
                sys.exit(Arbiter.WORKER_BOOT_ERROR)
            # These settings have worked, so the fault is an outage, which the other workers outlast too.
            self._retrying = Background("opening", lambda: self._retry(bridge), _RETRY_SECONDS)
            self._retrying.start()
        gc.freeze()
        gc.enable()
        return Served(bridge, self._settings, self._stop_replies)

    def _open(self, bridge: "Bridge") -> None:
        from meno.service import Service
        from meno.web.app import create_app

        self._service = Service(self._settings)
        bridge.app = create_app(self._service)
        self._service.start_upkeep()
        is_first, self._has_served[0] = not self._has_served[0], 1
        log.info("Meno is serving at http://%s", self._address)
        if is_first:
            log_overview(self._settings, self._service.model.status().name)

    def _retry(self, bridge: "Bridge") -> bool:
        try:
            if self._service is None:
                self._open(bridge)
        except (SetupError, StorageError) as error:
            log.error("Answering 503 until this worker can start. %s", error)
        return False

    def _stop_replies(self) -> None:
        """They are stored as stopped."""
        if self._service is not None:
            self._service.tutor.running.stop_all()

    def _close(self, arbiter: Any, worker: Any) -> None:
        if self._retrying is not None:
            self._retrying.stop()
        if self._service is not None:
            self._service.close()


def serve(settings: Settings) -> None:
    allocator.limit_arenas()
    require_fit_to_serve(settings)
    if settings.uses_data_dir:
        # The worker takes the lock for good; trying it here gives the refusal before the port is bound.
        data_directory.claim(settings.data_dir).release()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    _Server(settings).run()
