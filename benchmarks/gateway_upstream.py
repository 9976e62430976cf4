"""A model server for the gateway's benchmarks. It answers at once, in OpenAI's protocol, with the prompt.

    python benchmarks/gateway_upstream.py PORT

The model's name may hold settings, as in `size=20,pause=0.1,seed=3,finish=length`: a stream then comes in
pieces of up to 20 characters, a tenth of a second apart.
"""

import asyncio
import json
import random
import sys

from aiohttp import web

USAGE = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
HEAD = {"id": "chatcmpl-0", "created": 0, "model": "echo"}


def event(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return f"data: {json.dumps(HEAD | {'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n".encode()


async def chat(request):
    body = await request.json()
    settings = dict(pair.split("=") for pair in body["model"].split(",") if "=" in pair)
    text = body["messages"][0]["content"]
    text = text if isinstance(text, str) else text[0]["text"]
    finish_reason = settings.get("finish", "stop")
    if not body.get("stream"):
        message = {"role": "assistant", "content": text}
        choices = [{"index": 0, "message": message, "finish_reason": finish_reason}]
        return web.json_response(HEAD | {"object": "chat.completion", "choices": choices, "usage": USAGE})
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    chance = random.Random(settings.get("seed", "") + text)
    while text:
        size = chance.randint(1, int(settings.get("size", 8)))
        await response.write(event({"content": text[:size]}))
        await asyncio.sleep(float(settings.get("pause", 0)))
        text = text[size:]
    await response.write_eof(event({}, finish_reason) + b"data: [DONE]\n\n")
    return response


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", chat)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None, backlog=2048)
