"""A strict double of DashVector's REST API, written from its documentation.

It refuses whatever is undocumented. Its lag is counted in reads, not seconds, so that no test depends on time.
"""

import operator
import re
import threading
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from tests.support.json_server import JsonServer

KEY = "sk-dash-secret"
_MOST_DOCS = 1024
_COMPARISON = re.compile(r"(\w{1,32}) (=|<|<=|>|>=) (?:(-?\d+)|'([0-9a-f]*)')")
_OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FITS = {
    "STRING": lambda value: isinstance(value, str),
    "INT": lambda value: isinstance(value, int) and -(2**31) <= value < 2**31,
    "LONG": lambda value: isinstance(value, int) and -(2**63) <= value < 2**63,
}


class RefusalError(Exception):
    pass


def _require(condition, code):
    if not condition:
        raise RefusalError(code)


@dataclass
class Collection:
    description: dict
    status: str = "INITIALIZED"
    docs: dict = field(default_factory=dict)

    def problem_with(self, doc):
        schema = self.description["fields_schema"]
        if not re.fullmatch(r"[A-Za-z0-9_\-!@#$%+=.]{1,64}", doc["id"]):
            return -2016
        if len(doc["vector"]) != self.description["dimension"]:
            return -2019
        return 0 if all(_FITS[schema[name]](value) for name, value in doc["fields"].items()) else -2020

    def matching(self, condition):
        docs = list(self.docs.values())
        for clause in condition.split(" and ") if condition else ():
            parsed = _COMPARISON.fullmatch(clause)
            _require(parsed and parsed[1] in self.description["fields_schema"], -2015)
            name, compare, value = (
                parsed[1],
                _OPERATORS[parsed[2]],
                int(parsed[3]) if parsed[3] else parsed[4],
            )
            _require(_FITS[self.description["fields_schema"][name]](value), -2015)
            docs = [doc for doc in docs if compare(doc["fields"][name], value)]
        return docs

    def query(self, body):
        _require(body.keys() <= {"vector", "topk", "filter", "output_fields"}, -2999)
        _require(1 <= (topk := body.get("topk", 10)) <= _MOST_DOCS, -2041)
        docs = self.matching(body.get("filter"))
        scores = np.zeros(len(docs))
        if "vector" in body:
            _require(len(body["vector"]) == self.description["dimension"], -2019)
            matrix = np.array([doc["vector"] for doc in docs]).reshape(-1, len(body["vector"]))
            scores = 1 - matrix @ body["vector"] / np.linalg.norm(matrix, axis=1) / np.linalg.norm(
                body["vector"]
            )
        return [{"id": docs[n]["id"], "score": round(scores[n], 4)} for n in scores.argsort()[:topk]]


class DashVectorDouble(JsonServer):
    def __init__(self):
        super().__init__()
        self.collections = {}
        # Reads that do not yet show a change.
        self.lag = 1
        # Whether a refusal has an HTTP status of its own, or only a code in the envelope.
        self.statuses = False
        # Given to the last document of each write, in place of storing it.
        self.document_code = 0
        self._changes = deque()
        self._reads = 0
        self._lock = threading.Lock()

    def _later(self, change):
        self._changes.append((self._reads, change))

    def _read(self):
        self._reads += 1
        while self._changes and self._changes[0][0] + self.lag < self._reads:
            self._changes.popleft()[1]()

    def _create(self, body):
        _require(re.fullmatch(r"[\w-]{3,32}", body["name"]), -2042)
        _require(body["name"] not in self.collections, -2025)
        _require(len(self.collections) < 2 and 2 <= body["dimension"] <= 20_000, -2999)
        _require((body["metric"], body["dtype"]) == ("cosine", "FLOAT"), -2999)
        _require(all(re.fullmatch(r"[\w-]{1,32}", name) for name in body["fields_schema"]), -2044)
        # As on the international service.
        _require("LONG" not in body["fields_schema"].values(), -2017)
        made = self.collections[body["name"]] = Collection(body)
        self._later(lambda: setattr(made, "status", "SERVING"))

    def _upsert(self, collection, docs):
        _require(docs, -2005)
        _require(len(docs) <= _MOST_DOCS, -2036)
        codes = [collection.problem_with(doc) for doc in docs]
        codes[-1] = codes[-1] or self.document_code
        taken = {doc["id"]: doc for doc, code in zip(docs, codes, strict=True) if not code}
        self._later(lambda: collection.docs.update(taken))
        return [{"doc_op": "insert", "id": d["id"], "code": c} for d, c in zip(docs, codes, strict=True)]

    def _delete(self, collection, ids):
        _require(1 <= len(ids) <= _MOST_DOCS, -2967)
        self._later(lambda: [collection.docs.pop(one, None) for one in ids])
        return [{"doc_op": "delete", "id": one, "code": 0} for one in ids]

    def _output(self, request):
        _require(len(request.content) <= 2 * 1024 * 1024, -2970)
        _require(route := re.fullmatch(r"/v1/collections(?:/([^/]+)(.*))?", request.path), -2999)
        name, action = route[1], (request.method, route[2])
        if action in (("GET", ""), ("POST", "/query")):
            self._read()
        if name is None:
            return self._create(request.body) if request.method == "POST" else list(self.collections)
        _require(collection := self.collections.get(name), -2021)
        if action == ("GET", ""):
            return collection.description | {"status": collection.status}
        if action == ("DELETE", ""):
            collection.status = "DROPPING"
            return self._later(lambda: self.collections.pop(name))
        _require(collection.status == "SERVING", -2030)
        if action == ("POST", "/docs/upsert"):
            return self._upsert(collection, request.body["docs"])
        if action == ("DELETE", "/docs"):
            return self._delete(collection, request.body["ids"])
        _require(action == ("POST", "/query"), -2999)
        return collection.query(request.body)

    def answer(self, request):
        if (key := request.headers.get("dashvector-auth-token")) != KEY:
            # Neither the status nor the code is documented.
            return 401 if self.statuses else 200, {"code": -2980, "message": f"Bad token {key}"}
        try:
            with self._lock:
                output = self._output(request)
        except RefusalError as refusal:
            return 400 if self.statuses else 200, {"code": refusal.args[0], "message": "Refused"}
        return 200, {"code": 0, "message": "Success"} | ({} if output is None else {"output": output})
