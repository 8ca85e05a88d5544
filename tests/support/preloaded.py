"""What every forked server has done already. Only the process that they are forked from imports this."""

import gc
from functools import cache
from importlib import import_module

# Only imported: a runtime with threads of its own does not survive a fork once it has been started.
_MODULES = (
    "meno.cli",
    "meno.server",
    "meno.web.app",
    "meno.indexes.chroma.embedded",
    "meno.ledger.postgres.opening",
    "meno.llm.openai_api",
    "alembic.command",
    "chromadb.api.rust",
    "httpcore2",
    "openai.resources.chat",
    "tests.support.forking",
)


def _preload():
    for module in _MODULES:
        import_module(module)

    from meno.memory.curriculum import Curriculum
    from meno.search import embedding, subject
    from tests.support import once, vectors

    once.compile_routes_when_called(setattr)
    vectors.embed_once(setattr)
    # It has no threads: it runs on its caller's.
    embedding.OnnxEmbedder = cache(embedding.OnnxEmbedder)
    embedding.OnnxEmbedder("int8")
    Curriculum.load = cache(Curriculum.load)
    Curriculum.load(None)
    # Reads every language's stop words.
    subject.foreign_stop_words("¿Por qué?")


gc.disable()
_preload()
# Walking the inherited objects would copy every page that holds one.
gc.freeze()
gc.enable()
