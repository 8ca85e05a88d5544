"""Chroma Cloud's key and published quotas, in front of a real Chroma server."""

import requests

from tests.support.json_server import JsonServer

KEY = "ck-cloud-secret"
MOST_RECORDS = 300


def _predicates(where):
    clauses = (where or {}).get("$and") or (where or {}).get("$or")
    return sum(map(_predicates, clauses)) if clauses else len(where or ())


def _longest(texts):
    return max((len(str(text).encode()) for text in texts), default=0)


def _over_quota(action, body):
    fields = body.get("metadatas") or []
    vectors = body.get("embeddings") or body.get("query_embeddings") or []
    used = {
        "records per write": (len(body.get("ids") or ()), MOST_RECORDS),
        "results per query": (body.get("n_results", 0), MOST_RECORDS),
        "results per get": (body.get("limit") or MOST_RECORDS + 1 if action == "get" else 0, MOST_RECORDS),
        "id bytes": (_longest(body.get("ids") or ()), 128),
        "metadata keys": (max(map(len, fields), default=0), 32),
        "metadata key bytes": (_longest(key for one in fields for key in one), 36),
        "metadata value bytes": (_longest(value for one in fields for value in one.values()), 8182),
        "collection name bytes": (len(body.get("name", "")), 128),
        "collection metadata bytes": (_longest((body.get("metadata") or {}).values()), 256),
        "predicates": (_predicates(body.get("where")), 8),
        "dimensions": (
            max((len(v) * 3 // 16 if isinstance(v, str) else len(v) for v in vectors), default=0),
            4096,
        ),
    }
    return [name for name, (amount, quota) in used.items() if amount > quota]


class CloudProxy(JsonServer):
    def __init__(self, chroma_url):
        super().__init__()
        self._chroma_url = chroma_url
        # What the key gives access to, if not what the real server says.
        self.identity = None

    def answer(self, request):
        if request.headers.get("x-chroma-token") != KEY:
            return 403, {"error": "AuthError", "message": "Permission denied."}
        if self.identity and request.path.endswith("/auth/identity"):
            return 200, self.identity
        if exceeded := _over_quota(request.path.rpartition("/")[2], request.body):
            return 422, {"error": "ChromaError", "message": f"Quota exceeded: {exceeded}"}
        reply = requests.request(
            request.method,
            self._chroma_url + request.path,
            data=request.content,
            headers={"content-type": "application/json"},
            timeout=60,
        )
        return reply.status_code, reply.content
