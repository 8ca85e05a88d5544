"""What a platform asks for when Meno is registered there."""

import json
from typing import Any

from meno.ledger.database import Ledger
from meno.ledger.queries import facts
from meno.ledger.records import new_id

_PUBLIC_KEY = "lti_public_key"


def public_key(ledger: Ledger) -> Any:
    """As a JWK. Platforms insist on one, but Meno signs nothing, so its private half is never kept."""
    with ledger.read() as connection:
        key = facts.get(connection, _PUBLIC_KEY)
    if key is None:
        from cryptography.hazmat.primitives.asymmetric import rsa
        from jwt.algorithms import RSAAlgorithm

        made = RSAAlgorithm.to_jwk(rsa.generate_private_key(65537, 2048).public_key(), as_dict=True)
        fresh = json.dumps(
            {"kty": "RSA", "alg": "RS256", "use": "sig", "kid": new_id(), "n": made["n"], "e": made["e"]}
        )
        with ledger.write(_PUBLIC_KEY) as connection:
            key = facts.get(connection, _PUBLIC_KEY) or fresh
            facts.put(connection, _PUBLIC_KEY, key)
    return json.loads(key)


def canvas_configuration(*, login_url: str, launch_url: str, key_set_url: str) -> dict[str, Any]:
    """For a developer key: a link in each course's menu, which opens a new window."""
    link = {
        "placement": "course_navigation",
        "message_type": "LtiResourceLinkRequest",
        "text": "Meno",
        "windowTarget": "_blank",
    }
    return {
        "title": "Meno",
        "description": "A programming tutor that remembers each learner.",
        "oidc_initiation_url": login_url,
        "target_link_uri": launch_url,
        "public_jwk_url": key_set_url,
        "scopes": [],
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "privacy_level": "name_only",
                "settings": {"text": "Meno", "placements": [link]},
            }
        ],
    }
