"""What a start tells the operator: the model, where the data is, and who can get in. It holds no secret."""

import logging
from urllib.parse import urlsplit

from meno.settings import Settings

log = logging.getLogger(__name__)


def _reachable_from_outside(settings: Settings) -> bool:
    return settings.trust_proxy or not settings.loopback_only


def _spends_a_key(settings: Settings) -> bool:
    """The vendors' keys are never sent to a server named in `MENO_LLM_BASE_URL`."""
    return bool(settings.llm_api_key) if settings.llm_base_url else settings.has_hosted_model


def _daily_limit(settings: Settings) -> str:
    if settings.rate_limits and settings.service_daily_turns:
        return f"The limit is {settings.service_daily_turns:,} model calls a day."
    return "There is no daily limit."


def who_can_get_in(settings: Settings) -> str:
    if settings.access_code:
        who = "Anyone with the access code, and those already in."
    elif _reachable_from_outside(settings):
        who = "Anyone who can reach the server."
    else:
        who = "Anyone on this machine, or through a proxy or tunnel to it."
    how = "Guests are allowed." if settings.guests else "Each needs an account."
    if settings.access_code and (settings.lti_platforms or settings.oidc_domain):
        who += " So can those whom their school signs in."
    return f"{who} {how} {_daily_limit(settings)}"


def open_door_warning(settings: Settings) -> str | None:
    if settings.access_code or not (_reachable_from_outside(settings) and _spends_a_key(settings)):
        return None
    return (
        f"Anyone who can reach this server can spend your API key. {_daily_limit(settings)} "
        "Set MENO_ACCESS_CODE, and set MENO_SERVICE_DAILY_TURNS to what you can afford."
    )


def _provider(settings: Settings) -> str:
    if settings.llm_base_url:
        # Not the path, where some gateways keep a token.
        return f"at {urlsplit(settings.llm_base_url).netloc}"
    if settings.has_hosted_model:
        return "from Anthropic" if settings.anthropic_api_key else "from OpenAI"
    return "built in"


def _data(settings: Settings) -> str:
    directory = settings.data_dir.absolute()
    if settings.database_url is None:
        place = str(directory)
    else:
        place = f"PostgreSQL, with an index in {directory}" if settings.uses_data_dir else "PostgreSQL"
    if not settings.backup_hours:
        return f"{place}, with no scheduled backups"
    return f"{place}, backed up every {settings.backup_hours} h to {settings.backups.absolute()}"


def log_overview(settings: Settings, model_name: str) -> None:
    log.info("Model: %s, %s", model_name, _provider(settings))
    log.info("Data: %s", _data(settings))
    log.info("Access: %s", who_can_get_in(settings))
    if warning := open_door_warning(settings):
        log.warning("%s", warning)
