import asyncio
import gc
from contextlib import aclosing

import httpx2
import pytest

from meno.llm.chunks import read_chunks


@pytest.mark.parametrize(
    ("pause", "wanted"), [(0, 2), (60, 2), (60, 1)], ids=["ends", "stays open", "stopped"]
)
def test_a_body_that_outlasts_its_reply_is_let_go_with_no_error_in_the_log(pause, wanted):
    errors, chunks = [], []

    async def body():
        yield b'data: {"id": "c"}\n\ndata: [DONE]\n\n'
        for _ in range(5):
            await asyncio.sleep(pause)

    async def read():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))
        response = httpx2.Response(200, content=body(), request=httpx2.Request("POST", "http://127.0.0.1"))
        async with aclosing(read_chunks(response)) as stream:
            async for chunk in stream:
                chunks.append(chunk)
                if wanted == 1:
                    break
        # Abandoned generators are closed by tasks, whose errors are reported when they are collected.
        for _ in range(20):
            await asyncio.sleep(0)
        gc.collect()

    asyncio.run(read())
    assert (chunks, errors) == ([{"id": "c"}, None][:wanted], [])
