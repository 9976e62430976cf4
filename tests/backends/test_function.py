import asyncio

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from loopback import openai_chunk

from unfence import AsyncClient, BackendError, ask
from unfence.backends import Usage


def test_a_returned_response_keeps_its_ending_and_usage(converse):
    counts = {"input_tokens": 3, "output_tokens": 4, "total_tokens": 7}
    said = [
        AIMessage(text, response_metadata={"finish_reason": reason}, usage_metadata=counts)
        for text, reason in [("- 1\n- 2", "length"), ("[1, 2, 3]", "stop")]
    ]
    run = converse(GenericFakeChatModel(messages=iter(said)).invoke, "Count.", list[int])
    assert (run.value, run.usage) == ([1, 2, 3], Usage(6, 8))


def test_a_librarys_chunks_are_streamed():
    async def main():
        model = GenericFakeChatModel(messages=iter(['["a", "b"]']))
        return [event async for event in AsyncClient(model.astream).stream("Spell.", list[str])]

    first, *_, done = asyncio.run(main())
    assert (first.data, done.run.value) == (["a"], ["a", "b"])


def test_an_error_among_the_chunks_is_raised():
    chunks = [openai_chunk(content="[1]"), {"error": {"message": "crashed"}}]
    with pytest.raises(BackendError, match="crashed"):
        ask(lambda messages: iter(chunks), "Count.")
