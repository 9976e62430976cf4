"""One conversation through each official SDK, as its own manual shows it."""

import json
from dataclasses import dataclass, field

import anthropic
import ollama
import openai


@dataclass
class Answer:
    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    cut: bool = False
    tokens: tuple = field(default=(), compare=False)


class Caller:
    """`tools` are in the form of chat completions. `history` is in the SDK's own."""

    def __init__(self, served, prompt="Hello", *, stream, tools=(), schema=None, model="small", cap=None):
        self.url, self.http = served.url, served.http
        self.stream, self.schema, self.model, self.cap = stream, schema, model, cap
        self.functions = [tool["function"] for tool in tools]
        self.history = [{"role": "user", "content": prompt}]
        self.on_piece = lambda piece: None
        """Called with each piece of text or reasoning in a stream."""

    def _openai(self):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key="none", max_retries=0, http_client=self.http)


class Chat(Caller):
    errors = openai.APIError

    def ask(self):
        request = {"model": self.model, "messages": self.history, "max_tokens": self.cap}
        if self.functions:
            request["tools"] = [{"type": "function", "function": each} for each in self.functions]
        if self.schema:
            named = {"name": "answer", "schema": self.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        create = self._openai().chat.completions.create
        if self.stream:
            state = openai.lib.streaming.chat.ChatCompletionStreamState()
            for chunk in create(**request, stream=True, stream_options={"include_usage": True}):
                state.handle_chunk(chunk)
                for delta in (choice.delta for choice in chunk.choices):
                    self.on_piece(delta.content or getattr(delta, "reasoning_content", None))
        whole = state.current_completion_snapshot if self.stream else create(**request)
        message = whole.choices[0].message
        self.history.append(message)
        self._made = message.tool_calls or []
        return Answer(
            message.content or "",
            [(call.function.name, json.loads(call.function.arguments)) for call in self._made],
            getattr(message, "reasoning_content", ""),
            whole.choices[0].finish_reason == "length",
            (whole.usage.prompt_tokens, whole.usage.completion_tokens),
        )

    def give(self, *results):
        pairs = zip(self._made, results, strict=True)
        self.history += [{"role": "tool", "tool_call_id": call.id, "content": text} for call, text in pairs]


class Responses(Caller):
    errors = openai.APIError

    def ask(self):
        tools = [{"type": "function", **each} for each in self.functions]
        request = {"model": self.model, "input": self.history, "tools": tools, "max_output_tokens": self.cap}
        if self.schema:
            request["text"] = {"format": {"type": "json_schema", "name": "answer", "schema": self.schema}}
        whole = self._streamed(request) if self.stream else self._openai().responses.create(**request)
        openai.types.responses.Response.model_validate(whole.to_dict(warnings=False) | {"tools": []})
        self.history += whole.output
        self._made = [item for item in whole.output if item.type == "function_call"]
        return Answer(
            whole.output_text,
            [(call.name, json.loads(call.arguments)) for call in self._made],
            "".join(part.text for item in whole.output if item.type == "reasoning" for part in item.summary),
            whole.status == "incomplete",
            (whole.usage.input_tokens, whole.usage.output_tokens),
        )

    def _streamed(self, request):
        text, done = "", []
        with self._openai().responses.stream(**request) as events:
            for number, event in enumerate(events):
                assert event.sequence_number == number
                if event.type.endswith("_text.delta"):
                    self.on_piece(event.delta)
                text += event.delta if event.type == "response.output_text.delta" else ""
                done += [event.item.id] if event.type == "response.output_item.done" else []
        assert (text, done) == (event.response.output_text, [item.id for item in event.response.output])
        return event.response

    def give(self, *results):
        for call, text in zip(self._made, results, strict=True):
            self.history.append({"type": "function_call_output", "call_id": call.call_id, "output": text})


class Messages(Caller):
    errors = anthropic.APIError

    def ask(self):
        sdk = anthropic.Anthropic(base_url=self.url, api_key="none", max_retries=0, http_client=self.http)
        request = {"model": self.model, "messages": self.history, "max_tokens": self.cap or 1000}
        request["tools"] = [
            {"name": each["name"], "input_schema": each.get("parameters", {})} for each in self.functions
        ]
        if self.schema:
            request["output_config"] = {"format": {"type": "json_schema", "schema": self.schema}}
        whole = self._streamed(sdk, request) if self.stream else sdk.messages.create(**request)
        anthropic.types.Message.model_validate(whole.to_dict(warnings=False))
        self.history.append({"role": "assistant", "content": whole.content})
        self._made = [block for block in whole.content if block.type == "tool_use"]
        assert (whole.stop_reason == "tool_use") == bool(self._made)
        return Answer(
            "".join(block.text for block in whole.content if block.type == "text"),
            [(block.name, block.input) for block in self._made],
            "".join(block.thinking for block in whole.content if block.type == "thinking"),
            whole.stop_reason == "max_tokens",
            (whole.usage.input_tokens, whole.usage.output_tokens),
        )

    def _streamed(self, sdk, request):
        with sdk.messages.stream(**request) as events:
            for event in events:
                if event.type in ("text", "thinking"):
                    self.on_piece(getattr(event, event.type))
            return events.get_final_message()

    def give(self, *results):
        pairs = zip(self._made, results, strict=True)
        blocks = [{"type": "tool_result", "tool_use_id": use.id, "content": text} for use, text in pairs]
        self.history.append({"role": "user", "content": blocks})


class Ollama(Caller):
    errors = ollama.ResponseError

    def ask(self):
        request = {"format": self.schema, "options": {"num_predict": self.cap}, "stream": self.stream}
        request["tools"] = [{"type": "function", "function": each} for each in self.functions]
        lines = []
        with ollama.Client(self.url, trust_env=False, verify=False) as sdk:
            answer = sdk.chat(self.model, self.history, **request)
            for line in answer if self.stream else [answer]:
                self.on_piece(line.message.content or line.message.thinking)
                lines.append(line)
        assert [line.done for line in lines] == [False] * (len(lines) - 1) + [True]
        text, thinking = (
            "".join(line.message.get(key) or "" for line in lines) for key in ("content", "thinking")
        )
        made = [call for line in lines for call in line.message.tool_calls or ()]
        self.history.append({"role": "assistant", "content": text, "thinking": thinking, "tool_calls": made})
        calls = [(call.function.name, call.function.arguments) for call in made]
        last = lines[-1]
        return Answer(
            text, calls, thinking, last.done_reason == "length", (last.prompt_eval_count, last.eval_count)
        )

    def give(self, *results):
        self.history += [{"role": "tool", "content": text} for text in results]


CALLERS = [Chat, Responses, Messages, Ollama]
