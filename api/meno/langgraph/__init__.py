"""One learner's memories and notes as a LangGraph store. It needs the extra: `meno-tutor[langgraph]`."""

from meno.api_client import ApiError

try:
    from meno.langgraph.store import MenoStore
except ModuleNotFoundError as error:
    error.add_note("Meno's LangGraph store needs: pip install 'meno-tutor[langgraph]'")
    raise

__all__ = ["ApiError", "MenoStore"]
