"""The scope that a token needs for each route. A route that is not named here needs `all`."""

from collections.abc import Mapping

from werkzeug.exceptions import Forbidden

from meno.ledger.queries.credentials import Credential, Scope

# None of these calls the model, exports, deletes in bulk or touches the account.
_ROUTES: Mapping[Scope, tuple[str, ...]] = {
    "read": (
        "conversations.latest",
        "conversations.read",
        # Each tool then makes a request of its own, which is held to its route's scope.
        "mcp.serve",
        "me.me",
        "me.quotas",
        "memories.read",
        "memories.recent",
        "memories.search",
        "memories.summary",
        "notes.every",
        "notes.former",
        "problems.brief",
        "problems.latest",
        "problems.read",
    ),
    "write": ("memories.store", "memories.edit", "notes.add", "notes.correct"),
    "delete": ("memories.delete", "notes.delete"),
}
SCOPE_OF = {endpoint: scope for scope, endpoints in _ROUTES.items() for endpoint in endpoints}


def require_scope(who: Credential, endpoint: str | None) -> None:
    needed = SCOPE_OF.get(endpoint or "", "all")
    if needed not in who.scopes and "all" not in who.scopes:
        raise Forbidden(
            f"This needs a token with the scope “{needed}”, and this one has only “{', '.join(who.scopes)}”. "
            "Make another on Meno's account page."
        )
