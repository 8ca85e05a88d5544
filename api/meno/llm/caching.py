"""Where a prompt is marked for the provider's cache.

Writing to the cache costs more than plain reading, so only what the next prompt repeats is marked: the system
message and the earlier turns. The last message never is. It holds this turn's memories and guidance, and
comes back without them.
"""

from collections.abc import Sequence

from meno.llm.protocol import Message


def cache_points(messages: Sequence[Message], role: str) -> list[int]:
    """The places of the system message, and of the last two earlier turns of this role.

    The older of the two is where the last prompt wrote, and the newer is where this one does.
    """
    earlier = [(at, message) for at, message in enumerate(messages[:-1]) if message.content.strip()]
    system = [at for at, message in earlier if message.role == "system"]
    return system[-1:] + [at for at, message in earlier if message.role == role][-2:]
