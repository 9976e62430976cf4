"""The ways of asking that are compared. Each imports its library late, in an environment of its own.

All get the same prompt, target, temperature, token cap and number of attempts. Giving up on a reply is an
outcome; trouble with the server is not, and ends the run.
"""

from __future__ import annotations

import json
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from families import Task
from pydantic import BaseModel, ValidationError

ATTEMPTS = 3
MAX_TOKENS = 200
TEMPERATURE = 0


@dataclass(frozen=True)
class Outcome:
    value: BaseModel | None
    calls: int


def with_unfence(url: str, model: str, task: Task, **options: object) -> Outcome:
    import unfence

    fair = {"attempts": ATTEMPTS, "max_tokens": MAX_TOKENS, "temperature": TEMPERATURE}
    client = unfence.Client(f"ollama/{model}", base_url=url, log=False, **fair, **options)
    try:
        run = client.run(task.prompt, task.family.target)
    except unfence.AttemptsExhausted as error:
        return Outcome(None, len(error.attempts))
    return Outcome(run.value, len(run.attempts))


def with_instructor(url: str, model: str, task: Task, mode: str | None = None) -> Outcome:
    import instructor
    import openai
    from instructor.core import IncompleteOutputException, InstructorRetryException

    chosen = instructor.Mode[mode] if mode else None
    client = instructor.from_provider(f"ollama/{model}", base_url=f"{url}/v1", mode=chosen)
    calls = []
    client.on("completion:kwargs", lambda *args, **kwargs: calls.append(kwargs))
    try:
        value = client.create(
            messages=[{"role": "user", "content": task.prompt}],
            response_model=task.family.target,
            max_retries=ATTEMPTS - 1,
            max_tokens=MAX_TOKENS,
            temperature=TEMPERATURE,
        )
    except (IncompleteOutputException, InstructorRetryException) as error:
        if isinstance(error.__cause__, openai.APIError):
            raise
        value = None
    return Outcome(value, len(calls))


def with_pydantic_ai(url: str, model: str, task: Task) -> Outcome:
    from pydantic_ai import Agent, NativeOutput, UnexpectedModelBehavior, capture_run_messages
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.providers.ollama import OllamaProvider

    agent = Agent(
        OllamaModel(model, provider=OllamaProvider(base_url=f"{url}/v1")),
        output_type=NativeOutput(task.family.target),
        retries=ATTEMPTS - 1,
        model_settings={"max_tokens": MAX_TOKENS, "temperature": TEMPERATURE},
    )
    with capture_run_messages() as messages:
        try:
            value = agent.run_sync(task.prompt).output
        except UnexpectedModelBehavior:
            value = None
    return Outcome(value, sum(message.kind == "response" for message in messages))


def by_hand(url: str, model: str, task: Task) -> Outcome:
    """The usual recipe: JSON mode, a template in the system turn, slice to the braces, feed back errors."""
    messages = [
        {"role": "system", "content": f"Respond only with JSON in this format: {task.family.template}"},
        {"role": "user", "content": task.prompt},
    ]
    options = {"temperature": TEMPERATURE, "num_predict": MAX_TOKENS}
    for calls in range(1, ATTEMPTS + 1):
        body = {"model": model, "messages": messages, "format": "json", "stream": False, "options": options}
        with urllib.request.urlopen(f"{url}/api/chat", json.dumps(body).encode()) as response:
            reply = json.load(response)["message"]["content"]
        try:
            sliced = reply[reply.find("{") : reply.rfind("}") + 1]
            return Outcome(task.family.target.model_validate_json(sliced), calls)
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            messages.append({"role": "assistant", "content": reply})
            messages.append(
                {"role": "user", "content": f"That was invalid: {problems}. Send corrected JSON."}
            )
    return Outcome(None, ATTEMPTS)


CONTENDERS: dict[str, Callable[[str, str, Task], Outcome]] = {
    "unfence": with_unfence,
    "pydantic-ai": with_pydantic_ai,
    "instructor": with_instructor,
    "instructor-schema": partial(with_instructor, mode="JSON_SCHEMA"),
    "recipe": by_hand,
    **{f"shape-{shape}": partial(with_unfence, shape=shape) for shape in ("none", "system", "after")},
    **{f"{mode}-nested": partial(with_unfence, mode=mode) for mode in ("json", "text")},
    **{f"{mode}-flat": partial(with_unfence, mode=mode, flat=True) for mode in ("schema", "json", "text")},
}
