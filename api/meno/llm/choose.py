"""Opens the model that the settings ask for.

Each SDK is imported only when it is chosen, because each takes tens of megabytes.
"""

from pydantic import SecretStr

from meno.llm import servers
from meno.llm.hosted import HostedModel
from meno.llm.protocol import Budget, ChatModel
from meno.llm.tokens import choose_budget
from meno.settings.models import ModelSettings

DEFAULT_ANTHROPIC_MODEL = "claude-sonnet-5-6"
DEFAULT_OPENAI_MODEL = "gpt-6.1-terra"

# Reasoning counts against the reply, so it has far more room than an answer needs.
VENDOR_BUDGET = Budget(prompt=24_000, memories=3000, reply=8000)
# Fits Ollama's default context of 4,096 tokens, beyond which it silently drops messages.
UNKNOWN_SERVER_BUDGET = Budget(prompt=2800, memories=800, reply=1200)


def open_model(settings: ModelSettings) -> ChatModel:
    """Returns without a network call. The built-in model gets ready in the background."""
    if settings.llm_base_url:
        return _openai_compatible(settings, settings.llm_api_key, UNKNOWN_SERVER_BUDGET)
    if settings.anthropic_api_key:
        return _anthropic(settings, settings.anthropic_api_key)
    if settings.openai_api_key:
        return _openai_compatible(settings, settings.openai_api_key, VENDOR_BUDGET)

    from meno.llm.builtin.model import BuiltinModel

    return BuiltinModel(settings)


def _openai_compatible(settings: ModelSettings, key: SecretStr | None, default: Budget) -> ChatModel:
    from meno.llm.openai_api import OpenAIProvider

    name = settings.llm_model or DEFAULT_OPENAI_MODEL
    takes_points = servers.takes_cache_points(settings.llm_base_url, name)
    budget = choose_budget(default, settings, takes_cache_points=takes_points)
    provider = OpenAIProvider(
        base_url=settings.llm_base_url,
        key=key.get_secret_value() if key else None,
        model=name,
        reply_tokens=budget.reply,
        connect_timeout=settings.llm_connect_timeout,
        extra_options=settings.llm_options,
        caches=settings.llm_prompt_cache,
    )
    sees = servers.sees_pictures(settings.llm_base_url, name)
    return HostedModel(name, provider, budget, settings, known_to_see=sees)


def _anthropic(settings: ModelSettings, key: SecretStr) -> ChatModel:
    from meno.llm.anthropic_api import AnthropicProvider

    name = settings.llm_model or DEFAULT_ANTHROPIC_MODEL
    budget = choose_budget(VENDOR_BUDGET, settings, takes_cache_points=True)
    provider = AnthropicProvider(
        key=key.get_secret_value(),
        model=name,
        reply_tokens=budget.reply,
        connect_timeout=settings.llm_connect_timeout,
        workspace_id=settings.anthropic_workspace_id,
        extra_options=settings.llm_options,
        caches=settings.llm_prompt_cache,
    )
    return HostedModel(name, provider, budget, settings, known_to_see=True)
