"""Whether the libraries that the settings ask for are installed, found out without loading them."""

from importlib.util import find_spec
from typing import Literal

from meno.core.errors import SetupError
from meno.runtime.extras import how_to_install
from meno.settings import Settings

Extra = Literal["lti", "oidc"]
_MODULES: dict[Extra, tuple[str, ...]] = {"lti": ("pylti1p3",), "oidc": ("authlib", "requests")}


def lacking(extra: Extra) -> str | None:
    """What to tell the operator, if the extra is not installed."""
    if all(find_spec(module) for module in _MODULES[extra]):
        return None
    return f"This needs the extra `{extra}`, which is not installed. Run: {how_to_install(extra)}"


def require_extras(settings: Settings) -> None:
    if settings.lti_platforms and (fault := lacking("lti")):
        raise SetupError(f"MENO_LTI_PLATFORMS: {fault}")
    if settings.oidc_issuer and (fault := lacking("oidc")):
        raise SetupError(f"MENO_OIDC_ISSUER: {fault}")
