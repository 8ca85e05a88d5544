"""Spares each short test the compiling that a server does once in its life."""

from functools import cache, partial

import sqlalchemy
from werkzeug.routing import Rule


class _StatementCache(dict):
    """SQLAlchemy keys a compiled statement by its engine's own dialect object. Here the dialect's name will do."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


def compile_once(patch):
    shared = partial(sqlalchemy.create_engine, execution_options={"compiled_cache": _StatementCache()})
    for ledger in ("sqlite", "postgres"):
        patch.setattr(f"meno.ledger.{ledger}.ledger.create_engine", shared)

    # Each route compiles two functions that build its address, and few are ever called.
    compile_builder = Rule._compile_builder

    def when_called(rule, append_unknown=True):
        builder = cache(partial(compile_builder, rule, append_unknown))
        return lambda self, /, **values: builder()(self, **values)

    patch.setattr(Rule, "_compile_builder", when_called)
