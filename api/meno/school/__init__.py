"""School sign-in. `lti` and `oidc` load their libraries, so import them only when they are used."""
