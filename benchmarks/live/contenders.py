"""The ways of asking that are compared. Each imports its library late, in an environment of its own.

All get the same prompt, target, temperature, token cap and number of attempts. Giving up on a reply is an
outcome, and so is a server's refusal to take tools. Other trouble with the server ends the run.
"""

from __future__ import annotations

import json
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError
from task import ATTEMPTS, MAX_TOKENS, TEMPERATURE, Outcome, Task

NO_TOOL_SUPPORT = "does not support tools"
PATIENCE = 900  # Seconds for one call.


def with_unfence(url: str, model: str, task: Task, quoted: bool | str = False, **options: object) -> Outcome:
    import unfence

    fair = {"attempts": ATTEMPTS, "max_tokens": MAX_TOKENS, "temperature": TEMPERATURE, "timeout": PATIENCE}
    client = unfence.Client(f"ollama/{model}", base_url=url, log=False, **fair, **options)
    target = unfence.Tools(task.tools) if task.tools else task.schema or task.target
    evidence = {}
    if quoted:
        fields = {name: held | {"x-quoted": quoted} for name, held in target["properties"].items()}
        target = target | {"properties": fields}
    if task.source:
        evidence = {"source": task.source, "confidence": True}
    try:
        run = client.run(task.prompt, target, **evidence)
    except unfence.AttemptsExhausted as error:
        return Outcome(None, *_spent(error.attempts))
    if task.tools:
        return Outcome([_call(call.name, call.arguments) for call in run.value.calls], *_spent(run.attempts))
    confidence = {path[0]: found.confidence for path, found in run.evidence.items()} if evidence else {}
    return Outcome(run.value if task.schema else run.value.model_dump(), *_spent(run.attempts), confidence)


def _spent(attempts: Sequence[Any]) -> tuple[int, int]:
    return len(attempts), sum(each.usage.input_tokens + each.usage.output_tokens for each in attempts)


def with_instructor(url: str, model: str, task: Task) -> Outcome:
    import instructor
    import openai
    from instructor.core import IncompleteOutputException, InstructorRetryException

    client = instructor.from_provider(
        f"ollama/{model}", base_url=f"{url}/v1", mode=instructor.Mode.JSON_SCHEMA
    )
    tokens = []
    client.on("completion:response", lambda response: tokens.append(response.usage.total_tokens))
    try:
        value = client.create(
            messages=[{"role": "user", "content": task.prompt}],
            response_model=task.target,
            max_retries=ATTEMPTS - 1,
            max_tokens=MAX_TOKENS,
            temperature=TEMPERATURE,
        )
    except (IncompleteOutputException, InstructorRetryException) as error:
        if isinstance(error.__cause__, openai.APIError):
            raise
        return Outcome(None, len(tokens), sum(tokens))
    return Outcome(value.model_dump(mode="json"), len(tokens), sum(tokens))


def with_pydantic_ai(url: str, model: str, task: Task) -> Outcome:
    import pydantic_ai as ai
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.providers.ollama import OllamaProvider

    agent = ai.Agent(
        OllamaModel(model, provider=OllamaProvider(base_url=f"{url}/v1")),
        output_type=[str, ai.DeferredToolRequests] if task.tools else ai.NativeOutput(task.target),
        # A call that needs approval is validated, and then handed back instead of being run.
        tools=[ai.Tool(tool, requires_approval=True) for tool in task.tools],
        retries=ATTEMPTS - 1,
        model_settings={"max_tokens": MAX_TOKENS, "temperature": TEMPERATURE},
    )
    with ai.capture_run_messages() as messages:
        try:
            output = agent.run_sync(task.prompt).output
        except ai.UnexpectedModelBehavior:
            output = None
        except ai.ModelHTTPError as error:
            if NO_TOOL_SUPPORT not in str(error):
                raise
            output = None
    tokens = [message.usage.total_tokens for message in messages if message.kind == "response"]
    spent = len(tokens), sum(tokens)
    if output is None:
        return Outcome(None, *spent)
    if not task.tools:
        return Outcome(output.model_dump(mode="json"), *spent)
    asked = [] if isinstance(output, str) else output.approvals
    return Outcome([_call(call.tool_name, call.args_as_dict()) for call in asked], *spent)


def through_v1(url: str, model: str, task: Task) -> Outcome:
    """One request in OpenAI's protocol, with no repair and no retry. It may go to a gateway."""
    body = {"model": model, "messages": [{"role": "user", "content": task.prompt}]}
    body |= {"max_tokens": MAX_TOKENS, "temperature": TEMPERATURE}
    if task.tools:
        body["tools"] = [_definition(tool) for tool in task.tools]
    else:
        wanted = {"name": task.target.__name__, "schema": task.target.model_json_schema()}
        body["response_format"] = {"type": "json_schema", "json_schema": wanted}
    try:
        response = _post(f"{url}/v1/chat/completions", body)
    except urllib.error.HTTPError as error:
        if error.code != 422 and NO_TOOL_SUPPORT not in error.read().decode():
            raise
        return Outcome(None, 1, 0)
    message, tokens = response["choices"][0]["message"], response["usage"]["total_tokens"]
    try:
        if not task.tools:
            value = task.target.model_validate_json(message["content"], strict=True)
            return Outcome(value.model_dump(mode="json"), 1, tokens)
        tools = {tool.__name__: TypeAdapter(tool) for tool in task.tools}
        calls = [call["function"] for call in message.get("tool_calls") or ()]
        for call in calls:
            tools[call["name"]].validate_json(call["arguments"], strict=True)
    except (ValidationError, KeyError):
        return Outcome(None, 1, tokens)
    return Outcome([_call(call["name"], json.loads(call["arguments"])) for call in calls], 1, tokens)


def _definition(tool: Callable[..., None]) -> dict[str, Any]:
    parameters = TypeAdapter(tool).json_schema()
    return {
        "type": "function",
        "function": {"name": tool.__name__, "description": tool.__doc__, "parameters": parameters},
    }


def _call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "arguments": arguments}


def _post(url: str, body: dict[str, Any]) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return json.load(response)


CONTENDERS: dict[str, Callable[[str, str, Task], Outcome]] = {
    "unfence": with_unfence,
    "quoted": partial(with_unfence, quoted=True),
    "or-null": partial(with_unfence, quoted="or_null"),
    "pydantic-ai": with_pydantic_ai,
    "instructor": with_instructor,
    "v1": through_v1,
    **{f"shape-{shape}": partial(with_unfence, shape=shape) for shape in ("none", "system", "after")},
    **{f"{mode}-nested": partial(with_unfence, mode=mode) for mode in ("json", "text")},
    **{f"{mode}-flat": partial(with_unfence, mode=mode, flat=True) for mode in ("schema", "json", "text")},
}
