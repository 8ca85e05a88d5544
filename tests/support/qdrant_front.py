"""Qdrant's REST routes over the official client's local mode, with Qdrant Cloud's rule on filters."""

import re
import threading
from collections import defaultdict

from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

from tests.support.json_server import JsonServer


def _error(status, words):
    return status, {"status": {"error": words}}


class QdrantFront(JsonServer):
    key = "qdrant-secret"

    def __init__(self):
        super().__init__()
        self.engine = QdrantClient(":memory:")
        self._indexed = defaultdict(set)
        self.optimizers = {}
        self.may_manage = True
        self._lock = threading.Lock()

    def _result(self, name, method, action, body):
        engine, wanted = self.engine, models.Filter(**body["filter"]) if body.get("filter") else None
        match method, action:
            case "GET", "/exists":
                return {"exists": engine.collection_exists(name)}
            case "GET", "":
                return engine.get_collection(name)
            case "PUT", "":
                self._indexed.pop(name, None)
                return engine.create_collection(name, models.CreateCollection(**body).vectors)
            case "PATCH", "":
                self.optimizers[name] = body["optimizers_config"]
                return True
            case "DELETE", "":
                return engine.delete_collection(name)
            case "PUT", "/index":
                self._indexed[name].add(body["field_name"])
                return {"status": "completed"}
            case "PUT", "/points":
                return engine.upsert(name, models.Batch(**body["batch"]))
            case "POST", "/points/delete":
                return engine.delete(name, wanted or body["points"])
            case "POST", "/points/query":
                options = {option: body[option] for option in ("using", "limit", "with_payload")}
                return engine.query_points(name, body["query"]["nearest"], query_filter=wanted, **options)
            case "POST", "/points/scroll":
                points, offset = engine.scroll(name, wanted, body["limit"], offset=body.get("offset"))
                return {"points": points, "next_page_offset": offset}
        raise NotImplementedError(method, action)

    def answer(self, request):
        if request.headers.get("api-key") != self.key:
            return _error(403, "Invalid api-key")
        if request.method == "PATCH" and not self.may_manage:
            return _error(403, "Forbidden")
        name, action = re.fullmatch(r"/collections/?([^/?]*)([^?]*).*", request.path).groups()
        body = request.body
        with self._lock:
            if not name:
                return 200, {"status": "ok", "result": to_jsonable_python(self.engine.get_collections())}
            needs_it = (request.method, action) not in (("PUT", ""), ("GET", "/exists"))
            if needs_it and not self.engine.collection_exists(name):
                return _error(404, "Not found")
            if {one["key"] for one in (body.get("filter") or {}).get("must", ())} - self._indexed[name]:
                return _error(400, "Index required but not found")
            result = self._result(name, request.method, action, body)
        return 200, {"status": "ok", "result": to_jsonable_python(result)}
