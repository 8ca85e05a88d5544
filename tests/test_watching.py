"""Statistics, metrics, logs, quotas and the doctor."""

import json
import logging
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from meno.cli import main
from meno.ops.backup import write_backup
from meno.ops.statistics import bytes_in
from meno.runtime import logs
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.scripted_llm import Reply
from tests.support.server import eventually

TOKEN = "a-long-admin-token"


def test_the_directory_is_weighed_while_an_index_is_moved_out_of_it(tmp_path, monkeypatch):
    (tmp_path / "ledger").write_text("kept")
    segment = tmp_path / "segment"
    segment.mkdir()
    scandir, listed = os.scandir, []

    def gone_once_seen(path):
        if Path(path) == segment and segment.exists():
            listed.append(path)
            segment.rmdir()
        return scandir(path)

    monkeypatch.setattr(os, "scandir", gone_once_seen)
    assert bytes_in(tmp_path) == len("kept")
    assert listed


def test_stats_count_what_happened_and_hold_no_learners_text(ada, outsider, llm, service, tmp_path):
    outsider.remember(
        *({"question": f"q{n}", "answer": "a", "language": "my secret lang"} for n in range(60))
    )
    ada.chat("How do I sort a list of tuples?")
    [memory] = ada.chat("How can I sort tuples in a list backwards?")["recalled"]
    ada.chat("Now I understand pointers", agent_type="strict", language="C")
    llm.script(Reply(status=401))
    ada.chat("What is a socket?", 502)
    write_backup(service.ledger, service.settings.data_dir, tmp_path / "backup.tar.gz")
    stats = ada.get("/stats")
    assert stats["memory_store"] == {
        "total_memories": 63,
        "status": "operational",
        "learners": 2,
        "by_agent_type": {"normal": 62, "strict": 1},
        "by_language": {"python": 2, "c": 1, "other": 60},
        "by_tier": {"conversation": 0, "short_term": 52, "long_term": 1, "archive": 10},
    }
    assert stats["growth"][-1] == {"day": datetime.now(UTC).date().isoformat(), "exchanges": 63}
    assert (stats["recall"]["hit_rate"], stats["recall"]["average_similarity"]) == (
        0.25,
        round(memory["similarity"], 3),
    )
    assert (stats["replies"]["count"], stats["replies"]["today"], stats["model"]["errors_by_kind"]) == (
        3,
        3,
        {"auth": 1},
    )
    assert (
        stats["model"]["prompt_tokens"] and stats["storage"]["bytes"] and stats["recall"]["latency_ms"]["p95"]
    )
    assert stats["backup"]["age_seconds"] is not None
    metrics = ada.request("GET", "/metrics").text
    samples = {s.name: s.value for family in text_string_to_metric_families(metrics) for s in family.samples}
    assert (samples["meno_memories"], samples["meno_recall_seconds_count"]) == (63, 4)
    assert not any(word in metrics + json.dumps(stats) for word in ("secret", "tuples", ada.id))


@pytest.mark.parametrize("deployed", [{"host": "0.0.0.0"}, {"trust_proxy": True}, {}])
def test_only_the_admin_token_unlocks_a_deployed_server(open_service, deployed):
    app = create_app(open_service(admin_token=TOKEN, **deployed))
    stranger, admin = Learner(app), Learner(app, TOKEN)
    assert stranger.get("/stats") == {"memory_store": {"total_memories": 0, "status": "operational"}}
    stranger.get("/metrics", 401)
    assert "storage" in admin.get("/stats") and admin.request("GET", "/metrics").status_code == 200


def test_a_deployed_server_without_a_token_shows_only_the_total(open_service):
    stranger = Learner(create_app(open_service(host="0.0.0.0")))
    assert list(stranger.get("/stats")) == ["memory_store"]
    stranger.get("/metrics", 401)


def test_daily_quotas_outlast_a_restart_and_an_erasure(open_service, llm):
    limits = {"rate_limits": True, "learner_daily_turns": 2, "service_daily_turns": 3}
    service = open_service(**limits)
    ada = Learner(create_app(service))
    llm.script(Reply(status=401))
    ada.chat("a failure is not counted", 502), ada.chat("one"), ada.chat("two")
    service.close()
    app = create_app(open_service(**limits))
    refusal = Learner(app, ada.token).chat("three", 429)
    assert "limit of 2" in refusal["detail"] and 0 < refusal["retry_after"] <= 86_400
    Learner(app, ada.token).delete("/api/me")
    Learner(app).chat("the third of all")
    assert "This server" in Learner(app).chat("the fourth", 429)["detail"]


def test_logs_are_json_with_request_ids_and_no_text(live_server, llm):
    ada = Learner(live_server.url)
    ada.get("/api/memories/zebra-words", 404)
    llm.script(Reply(status=401))
    request_id = ada.request("POST", "/api/chat", json={"message": "zebra\nwords"}).headers["X-Request-Id"]

    def lines():
        return [
            line
            for line in map(json.loads, live_server.log.splitlines())
            if line.get("request_id") == request_id
        ]

    eventually(lambda: any(line["message"] == "POST /api/chat" and line["status"] == 502 for line in lines()))
    assert "zebra" not in live_server.log


def test_a_logged_exception_leaves_out_its_message():
    words = "zebra"
    with pytest.raises(ValueError) as caught:
        int(words)
    record = logging.LogRecord(
        "meno", logging.ERROR, "", 0, "Failed", None, (ValueError, caught.value, caught.tb)
    )
    trace = json.loads(logs.Lines(as_json=True).format(record))["trace"]
    assert trace.endswith("ValueError") and "zebra" not in trace


@pytest.mark.sqlite_only
def test_the_doctor_says_what_to_fix(service, ada, llm):
    def doctor():
        model = {"MENO_LLM_BASE_URL": llm.base_url, "MENO_LLM_MODEL": "scripted"}
        result = CliRunner(env={"MENO_DATA_DIR": str(service.settings.data_dir), **model}).invoke(
            main, ["doctor"]
        )
        return result.exit_code, {line.split()[1]: line for line in result.stdout.splitlines()}

    ada.chat("What is a tuple?")
    service.close()
    status, found = doctor()
    assert (status, found["index"][:2], "meno backup" in found["ledger"]) == (0, "ok", True)
    (service.settings.data_dir / "chroma.sqlite3").write_bytes(b"")
    ledger = service.ledger.path
    ledger.write_bytes(damaged := ledger.read_bytes().replace(b"tuple?", b"table?"))
    llm.script(Reply(status=401))
    status, found = doctor()
    assert (status, ledger.read_bytes()) == (1, damaged)
    assert "meno restore" in found["ledger"] and "meno reindex" in found["index"] and "key" in found["model"]
