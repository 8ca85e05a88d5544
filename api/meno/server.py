"""Runs the app under gunicorn: workers with many threads, and only one while it must own the data directory."""

import gc
import logging
import resource
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from meno.core.errors import SetupError
from meno.ops.deployment import require_fit_to_serve
from meno.runtime import allocator, data_directory
from meno.settings import Settings

if TYPE_CHECKING:
    from meno.service import Service

log = logging.getLogger(__name__)

# Threads beyond those for replies, so that health checks and pages never queue behind them.
_SPARE_THREADS = 32
# After draining: to store the replies that were cut off, snapshot the ledger and seal the index.
_CLOSING_SECONDS = 9
# The part of that which stopped replies get. A client that stalls is not waited for any longer.
_STOPPING_SECONDS = 3
_OPEN_FILES = 16384


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._service: Service | None = None
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self._address = f"{host}:{settings.port}"
        super().__init__()

    def load_config(self) -> None:
        threads = self._settings.max_streams + _SPARE_THREADS
        options = {
            "bind": self._address,
            # Stated, so that WEB_CONCURRENCY has no say.
            "workers": self._settings.workers,
            "worker_class": "gthread",
            "threads": threads,
            "worker_connections": threads + 1000,
            # It also covers starting up, which may download the embedding model.
            "timeout": 300,
            "graceful_timeout": self._settings.drain_seconds + _CLOSING_SECONDS,
            "post_worker_init": self._drain_on_sigterm,
            # Longer than a proxy keeps an idle connection, so that the proxy is the one to close it.
            "keepalive": 75,
            "worker_tmp_dir": "/dev/shm" if Path("/dev/shm").is_dir() else None,
            "control_socket_disable": True,
            "loglevel": "warning",
            "worker_exit": self._close,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # Starting makes millions of objects that last, and each collection would walk through them again.
        gc.disable()
        # Imported after the fork, which native runtimes do not survive.
        from meno.service import Service
        from meno.web.app import create_app

        try:
            self._service = Service(self._settings)
            app = create_app(self._service)
        except SetupError as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(Arbiter.WORKER_BOOT_ERROR)
        gc.freeze()
        gc.enable()
        self._service.start_upkeep()
        log.info("Meno is serving at http://%s", self._address)
        return app

    def _drain_on_sigterm(self, worker: Any) -> None:
        """Gunicorn lets replies finish. Those still running when time is up are stored as stopped."""

        # The worker's own copy: it gives up on connections while the master still allows time to close.
        worker.cfg.set("graceful_timeout", self._settings.drain_seconds + _STOPPING_SECONDS)

        def expire_unused_connections() -> None:
            # Gunicorn hurries kept-alive connections, but not those that have yet to send a request.
            for connection in worker.pending_conns:
                connection.timeout = 0

        def drain(number: int, frame: object) -> None:
            if self._service is not None:
                timer = threading.Timer(self._settings.drain_seconds, self._service.tutor.running.stop_all)
                timer.daemon = True
                timer.start()
            worker.handle_exit(number, frame)
            worker.method_queue.defer(expire_unused_connections)

        signal.signal(signal.SIGTERM, drain)

    def _close(self, arbiter: Any, worker: Any) -> None:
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
