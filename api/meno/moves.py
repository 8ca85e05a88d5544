"""Keeps the import paths of earlier releases working. Meno's own code uses today's paths only."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import cast

# Where each released module is now, below `meno`.
MODULES = {
    "allocator": "runtime.allocator",
    "background": "runtime.background",
    "cli.migration": "cli.ledger_move",
    "cli.session": "cli.context",
    "data_directory": "runtime.data_directory",
    "dates": "core.dates",
    "deployment": "ops.deployment",
    "errors": "core.errors",
    "fields": "core.fields",
    "json_input": "core.json_input",
    "languages": "core.languages",
    "ledger.cards": "ledger.queries.cards",
    "ledger.conversations": "ledger.queries.conversations",
    "ledger.counts": "ledger.queries.counts",
    "ledger.credentials": "ledger.queries.credentials",
    "ledger.encodings": "ledger.queries.encodings",
    "ledger.exchanges": "ledger.queries.exchanges",
    "ledger.facts": "ledger.queries.facts",
    "ledger.filters": "ledger.queries.filters",
    "ledger.holdings": "ledger.queries.holdings",
    "ledger.journey": "ledger.queries.timeline",
    "ledger.learners": "ledger.queries.learners",
    "ledger.notes": "ledger.queries.notes",
    "ledger.outbox": "ledger.queries.outbox",
    "ledger.paging": "ledger.queries.paging",
    "ledger.partitions": "ledger.queries.partitions",
    "ledger.postgres": "ledger.postgres.ledger",
    "ledger.postgres_connection": "ledger.postgres.connection",
    "ledger.postgres_failures": "ledger.postgres.failures",
    "ledger.postgres_opening": "ledger.postgres.opening",
    "ledger.postgres_peers": "ledger.postgres.peers",
    "ledger.postgres_rows": "ledger.postgres.rows",
    "ledger.postgres_text": "ledger.postgres.text",
    "ledger.snapshot": "ledger.sqlite.snapshot",
    "ledger.soundness": "ledger.sqlite.soundness",
    "ledger.sqlite": "ledger.sqlite.ledger",
    "ledger.sqlite_files": "ledger.sqlite.files",
    "ledger.sqlite_rows": "ledger.sqlite.rows",
    "ledger.usage": "ledger.queries.usage",
    "ledger.write_ahead_log": "ledger.sqlite.write_ahead_log",
    "locks": "runtime.locks",
    "logs": "runtime.logs",
    "measurements": "runtime.measurements",
    "memory.breaker": "indexes.sync.breaker",
    "memory.catalogue": "memory.recall.catalogue",
    "memory.dense": "memory.recall.dense",
    "memory.embedding": "search.embedding",
    "memory.export_markdown": "transfer.export_markdown",
    "memory.exporting": "transfer.exporting",
    "memory.feeder": "indexes.sync.feeder",
    "memory.follower": "indexes.sync.follower",
    "memory.import_formats": "transfer.readers.meno_json",
    "memory.import_records": "transfer.records",
    "memory.importing": "transfer.importing",
    "memory.indexes.choose": "indexes.choose",
    "memory.indexes.chroma": "indexes.chroma.embedded",
    "memory.indexes.chroma_api": "indexes.chroma.api",
    "memory.indexes.chroma_cloud": "indexes.chroma.cloud",
    "memory.indexes.chroma_collections": "indexes.chroma.collections",
    "memory.indexes.chroma_files": "indexes.chroma.files",
    "memory.indexes.chroma_layout": "indexes.chroma.layout",
    "memory.indexes.chroma_server": "indexes.chroma.server",
    "memory.indexes.dashvector": "indexes.dashvector.index",
    "memory.indexes.dashvector_api": "indexes.dashvector.api",
    "memory.indexes.json_api": "indexes.json_api",
    "memory.indexes.local_files": "indexes.local_files",
    "memory.indexes.pgvector": "indexes.pgvector.index",
    "memory.indexes.pgvector_pool": "indexes.pgvector.pool",
    "memory.indexes.pgvector_table": "indexes.pgvector.table",
    "memory.indexes.protocol": "indexes.protocol",
    "memory.indexes.qdrant_collection": "indexes.qdrant.collection",
    "memory.indexes.qdrant_local": "indexes.qdrant.local",
    "memory.indexes.qdrant_server": "indexes.qdrant.server",
    "memory.indexes.remote": "indexes.remote",
    "memory.indexes.rows": "indexes.rows",
    "memory.indexes.sqlite_vec": "indexes.sqlite_vec",
    "memory.indexes.turns": "indexes.one_at_a_time",
    "memory.indexing": "indexes.sync.indexing",
    "memory.keywords": "search.keywords",
    "memory.merging": "transfer.merging",
    "memory.mistakes": "memory.wording.mistakes",
    "memory.note_claims": "memory.notes.claims",
    "memory.note_clauses": "memory.notes.clauses",
    "memory.note_setup": "memory.notes.tools",
    "memory.note_wording": "memory.notes.extraction",
    "memory.notebook": "memory.notes.notebook",
    "memory.periods": "memory.wording.periods",
    "memory.pieces": "search.pieces",
    "memory.ranking": "memory.recall.ranking",
    "memory.recall": "memory.recall.search",
    "memory.small_talk": "memory.wording.small_talk",
    "memory.terms": "search.terms",
    "memory.traits": "memory.wording.traits",
    "memory.wording": "memory.wording.questions",
    "model_settings": "settings.models",
    "ops.company": "ops.replicas",
    "ops.migration": "ops.ledger_move",
    "ops.progress": "runtime.reporting",
    "set_aside": "runtime.set_aside",
    "store_settings": "settings.stores",
    "tutor.asking": "tutor.context",
    "tutor.models.anthropic_api": "llm.anthropic_api",
    "tutor.models.builtin.child": "llm.builtin.child",
    "tutor.models.builtin.connection": "llm.builtin.connection",
    "tutor.models.builtin.convert": "llm.builtin.convert",
    "tutor.models.builtin.engine": "llm.builtin.engine",
    "tutor.models.builtin.fetch": "llm.builtin.fetch",
    "tutor.models.builtin.line": "llm.builtin.queue",
    "tutor.models.builtin.model": "llm.builtin.model",
    "tutor.models.builtin.repetition": "llm.builtin.repetition",
    "tutor.models.builtin.source": "llm.builtin.source",
    "tutor.models.builtin.supervisor": "llm.builtin.supervisor",
    "tutor.models.choose": "llm.choose",
    "tutor.models.hosted": "llm.hosted",
    "tutor.models.measured": "llm.measured",
    "tutor.models.openai_api": "llm.openai_api",
    "tutor.models.protocol": "llm.protocol",
    "tutor.models.provider": "llm.provider",
    "tutor.models.reasoning": "llm.reasoning",
    "tutor.models.streaming": "llm.streaming",
    "tutor.models.tokens": "llm.tokens",
    "tutor.running": "tutor.active_turns",
    "vocabulary": "core.vocabulary",
    "web.account": "web.routes.account",
    "web.account_models": "web.models.account_requests",
    "web.backups": "web.routes.backups",
    "web.chat": "web.routes.chat",
    "web.conversations": "web.routes.conversations",
    "web.highlighting": "web.rendering.highlighting",
    "web.learning": "web.routes.learning",
    "web.markdown": "web.rendering.markdown",
    "web.me": "web.routes.me",
    "web.memories": "web.routes.memories",
    "web.notes": "web.routes.notes",
    "web.pages": "web.routes.pages",
    "web.problems": "web.failures",
    "web.request_models": "web.models.requests",
    "web.runner": "web.routes.runner",
    "web.status": "web.routes.status",
    "web.transfer": "web.routes.transfer",
}

# Released names that are spelt otherwise now, or live elsewhere, under the module that would hold them today.
NAMES = {
    "indexes.sync.follower": {"Standing": "indexes.sync.follower:IndexStatus"},
    "learning.problems": {"TOP_HINT": "learning.ladder:TOP_HINT", "is_stuck": "learning.ladder:is_stuck"},
    "ledger.queries.encodings": {
        "Summary": "ledger.queries.encodings:Outline",
        "summaries": "ledger.queries.encodings:outlines",
    },
    "llm.builtin.queue": {"Line": "llm.builtin.queue:RequestQueue"},
    "llm.provider": {
        "classify": "llm.diagnosis:classify",
        "LONGEST_RETRY_AFTER_SECONDS": "llm.diagnosis:LONGEST_RETRY_AFTER_SECONDS",
    },
    "memory.notes.notebook": {"import_notes": "transfer.importing:import_notes"},
    "memory.recall.ranking": {
        "standing": "memory.recall.ranking:merit",
        "wording": "memory.recall.ranking:duplicate_key",
    },
    "transfer.records": {
        "CardRecord": "ledger.learner_data.cards:CardRecord",
        "ConversationRecord": "ledger.learner_data.conversations:ConversationRecord",
        "NoteRecord": "ledger.learner_data.notes:NoteRecord",
        "ReviewRecord": "ledger.learner_data.cards:ReviewRecord",
    },
    "ops.backup": {"BACKUP_SCRATCH": "ledger.archive:BACKUP_SCRATCH"},
    "runtime.reporting": {"Reading": "runtime.reporting:ReportingReader"},
    "transfer.importing": {"Progress": "transfer.importing:ImportProgress"},
    "tutor.context": {"Setting": "tutor.context:TurnContext", "setting_for": "tutor.context:context_for"},
    "tutor.prompt": {"Situation": "tutor.context:TurnContext", "TEMPLATES": "tutor.templates:TEMPLATES"},
    "tutor.reply": {"WITHHELD": "tutor.guard:OWN_HINT"},
    "tutor.turn": {"SHORTENED": "tutor.sections.conversation:SHORTENED"},
    "web.routes.learning": {
        "ProgressArguments": "web.routes.progress:ProgressArguments",
        "report": "web.routes.progress:report",
    },
    "web.failures": {"Problem": "web.failures:Failure", "problem_for": "web.failures:failure_for"},
}

# Released methods that are spelt otherwise now: the class, the old name and the new.
METHODS = {
    "indexes.sync.follower": [("Follower", "standing", "status")],
    "ledger.peers": [("Peers", "has_company", "others_attend"), ("NoPeers", "has_company", "others_attend")],
    "ledger.postgres.peers": [("PostgresPeers", "has_company", "others_attend")],
    "memory.recall.ranking": [("Weights", "most_standing", "most_merit")],
}

_OLD_PACKAGES = {old.rpartition(".")[0] for old in MODULES}


def _load(path: str) -> ModuleType:
    return import_module(f"meno.{path}")


def _public_names(path: str) -> list[str]:
    """For `import *`, which would otherwise pass over the names that have moved."""
    names = [*vars(_load(path)), *NAMES.get(path, {})]
    if path in MODULES:
        names += vars(_load(MODULES[path]))
    return sorted({name for name in names if not name.startswith("_")})


def _moved_name(path: str, name: str) -> object:
    """For a module that lacks the name. A package may stand where a released module stood."""
    if name == "__all__":
        return _public_names(path)
    if target := NAMES.get(path, {}).get(name):
        module, _, attribute = target.partition(":")
        return getattr(_load(module), attribute)
    # `from package import submodule` asks for the attribute first, and must not load the released module.
    if (
        path in MODULES
        and not name.startswith("__")
        and not _exists(f"meno.{path}.{name}", _load(path).__path__)
    ):
        return getattr(_load(MODULES[path]), name)
    raise AttributeError(f"module 'meno.{path}' has no attribute {name!r}")


def _exists(name: str, folders: Sequence[str] | None) -> ModuleSpec | None:
    """A folder that an upgrade left with only `__pycache__` in it does not count."""
    spec = PathFinder.find_spec(name, folders)
    return spec if spec and spec.origin else None


class _Alias(Loader):
    """The old path gives the very module of the new one, so classes and patches are shared."""

    def exec_module(self, module: ModuleType) -> None:
        if new := MODULES.get(module.__name__.removeprefix("meno.")):
            sys.modules[module.__name__] = _load(new)


def _with_moved_names(spec: ModuleSpec, path: str) -> ModuleSpec:
    run = cast(Loader, spec.loader).exec_module

    def exec_module(module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_moved_name, path)
        run(module)
        for name, old, new in METHODS.get(path, ()):
            owner = getattr(module, name)
            setattr(owner, old, getattr(owner, new))

    vars(spec.loader)["exec_module"] = exec_module
    return spec


class _Finder(MetaPathFinder):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, below = fullname.partition(".")
        moved = below in MODULES or below in NAMES or below in METHODS
        if package != "meno" or not (moved or below in _OLD_PACKAGES):
            return None
        if spec := _exists(fullname, path):
            return _with_moved_names(spec, below) if moved else spec
        return ModuleSpec(fullname, _Alias(), is_package=not moved)


def install() -> None:
    sys.meta_path.insert(0, _Finder())
