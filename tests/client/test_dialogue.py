import pickle
from typing import Literal

import pytest
from pydantic import BaseModel, ValidationInfo, create_model, field_validator

import unfence
from unfence import AttemptsExhausted, BackendError, Client, Code, Done, Limits, Partial, Retry, TargetError
from unfence.backends import Reply, Usage
from unfence.testing import Scripted

GOOD = '{"level": "high"}'
BAD = '{"level": "awful"}'
WORSE = '{"level": "dire"}'


class Alarm(BaseModel):
    level: Literal["low", "high"]


class Site(BaseModel):
    alarm: Alarm


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def feedback(reply):
    return user(unfence.try_parse(reply, Alarm).error.feedback)


def conversations(model):
    return [request.messages for request in model.requests]


def run(model, target=Alarm, prompt="Rate it.", **options):
    return Client(model, **{"shape": "none", **options}).run(prompt, target)


def busy(**details):
    return BackendError("HTTP 429", retryable=True, **details)


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr("time.sleep", waited.append)
    return waited


def test_a_repairable_reply_costs_no_second_call():
    reply = "Sure!\n```json\n{level: 'HIGH',}\n```"
    done = run(model := Scripted(reply))
    assert done.value == Alarm(level="high")
    assert conversations(model) == [[user("Rate it.")]]
    assert done.messages == [user("Rate it."), assistant(reply)]


def test_a_retry_holds_the_task_and_only_the_latest_failure():
    history = [{"role": "system", "content": "Be exact."}, user("Hi"), assistant("Hello"), user("Rate it.")]
    seen = []
    model = Scripted(*(Reply(text, "stop", Usage(10, 2)) for text in (BAD, WORSE, GOOD)))
    done = run(model, prompt=history, on_attempt=lambda attempt: seen.append((attempt, len(model.requests))))
    assert conversations(model) == [
        history,
        [*history, assistant(BAD), feedback(BAD)],
        [*history, assistant(WORSE), feedback(WORSE)],
    ]
    assert len(history) == 4
    assert [(request.temperature, request.max_tokens) for request in model.requests] == [(0, 4096)] * 3
    assert seen == list(zip(done.attempts, [1, 2, 3], strict=True))
    assert done.usage == Usage(30, 6)


def test_exhaustion_holds_every_reply_and_can_be_pickled():
    with pytest.raises(AttemptsExhausted) as caught:
        run(Scripted(None, "No idea.", BAD))
    error = pickle.loads(pickle.dumps(caught.value))
    assert [(attempt.number, attempt.reply, attempt.error.kind) for attempt in error.attempts] == [
        (1, None, "no_answer"),
        (2, "No idea.", "no_answer"),
        (3, BAD, "invalid"),
    ]
    assert (error.kind, error.reply) == ("invalid", BAD)


@pytest.mark.parametrize(
    "replies",
    [
        [BAD] * 6,
        [BAD, WORSE] * 3,
        [None, "", " "] * 2,
        ["x y z " * 900 + c + "1 2 3 " * 900 + "." for c in "abcdef"],
    ],
    ids=["same", "alternating", "empty", "differing only where shortened"],
)
def test_no_request_is_sent_twice(replies):
    with pytest.raises(AttemptsExhausted):
        run(model := Scripted(replies), attempts=6, temperature=None)
    assert len({str(messages) for messages in conversations(model)}) == 6


@pytest.mark.parametrize("again", [BAD, '{"level": "Awful"}'])
def test_a_value_that_is_refused_twice_is_quoted_no_more(again):
    run(model := Scripted(BAD, again, GOOD))
    second, third = (messages[-1]["content"] for messages in conversations(model)[1:])
    assert second.endswith('- level: got "awful"; use one of "low", "high"')
    assert third.endswith('- level: use one of "low", "high"')
    assert [request.stuck for request in model.requests] == [None, None, "text"]


@pytest.mark.parametrize(
    ("refused", "rule"),
    [('{"score": 84}', "score: must be at most 5"), ('{"tags": [1, 1]}', "tags: must be without repeats")],
)
def test_a_number_or_list_that_is_refused_twice_is_asked_for_afresh(refused, rule):
    target = {"type": "object", "properties": {"score": {"maximum": 5}, "tags": {"uniqueItems": True}}}
    model = Scripted(refused, refused, "{}")
    Client(model, shape="none").ask("Rate it.", target)
    _, second, third = conversations(model)
    assert second[1] == assistant(refused)
    assert third == [user(f"Rate it.\n\nFollow these rules:\n- {rule}")]
    assert model.requests[2].stuck == "value"


def test_a_reply_that_a_check_refuses_twice_stays_in_view():
    def check(alarm):
        if alarm.level == "low":
            raise ValueError("that is too low")

    run(model := Scripted('{"level": "low"}', '{"level": "low"}', GOOD), check=check)
    assert conversations(model)[2][1] == assistant('{"level": "low"}')


def test_a_new_mistake_is_not_being_stuck():
    run(model := Scripted(BAD, WORSE, GOOD))
    assert not any(request.stuck for request in model.requests)


LOOP = Reply('{"level": "' + "ha " * 50, "length")


def test_a_loop_is_not_shown_to_the_model():
    run(model := Scripted(LOOP, GOOD))
    assert conversations(model)[1] == [user("Rate it.\n\nDo not repeat yourself.")]


def test_a_refused_value_before_a_loop_still_gets_its_feedback():
    run(model := Scripted(Reply(BAD + "\n" * 200, "length"), GOOD))
    [asked] = conversations(model)[1]
    assert feedback(BAD)["content"] in asked["content"]


@pytest.mark.parametrize(
    ("second", "third_request"), [(LOOP, ("loop", 0.5)), (BAD, ("text", 0)), ("No idea.", (None, 0))]
)
def test_what_follows_a_loop(second, third_request):
    run(model := Scripted(LOOP, second, GOOD))
    asked = [(request.stuck, request.temperature) for request in model.requests]
    assert asked == [(None, 0), ("loop", 0), third_request]


@pytest.mark.parametrize(
    ("failures", "temperatures"), [([BAD] * 3, [0, 0, 0, 0.5]), (["No idea."] * 2, [0, 0, 0.5])]
)
def test_a_retry_that_would_repeat_an_earlier_one_is_warmed(failures, temperatures):
    run(model := Scripted(*failures, GOOD), attempts=4)
    assert [request.temperature for request in model.requests] == temperatures


def test_a_long_reply_is_shortened_for_the_retry_alone():
    long = " ".join(map(str, range(20_000)))
    done = run(model := Scripted(long, GOOD))
    echo = model.requests[1].messages[1]["content"]
    assert (echo[:5], echo[-5:], len(echo) < 4100) == ("0 1 2", "19999", True)
    assert done.attempts[0].reply == long


def test_a_reply_that_cannot_be_encoded_can_be_sent_back():
    run(model := Scripted("\ud83d", GOOD))
    assert model.requests[1].messages[1] == assistant("\\ud83d")


@pytest.mark.parametrize(
    ("cut", "caps"),
    [
        ('{"level": "hi', [100, 200]),
        ("<think>Let me see", [100, 200]),
        ('{"level": "' + "ha " * 200, [100, 100]),
        ('{"level":' + "\n" * 200, [100, 100]),
    ],
)
def test_a_cut_reply_raises_the_cap_unless_it_loops(cut, caps):
    done = run(model := Scripted(Reply(cut, "length"), GOOD), max_tokens=100)
    assert done.attempts[0].error.kind == "truncated"
    assert [request.max_tokens for request in model.requests] == caps


@pytest.mark.parametrize("before", [[], ["No idea."]])
def test_a_reply_that_used_up_the_cap_is_asked_for_again_in_the_same_words(before):
    cut = Reply('{"level": "hi', "length", Usage(10, 100))
    run(model := Scripted(*before, cut, GOOD), max_tokens=100)
    *_, first, second = model.requests
    assert (second.messages, second.max_tokens, second.temperature) == (
        first.messages,
        200,
        first.temperature,
    )


@pytest.mark.parametrize(("used", "options"), [(40, {}), (100, {"raise_max_tokens": False})])
def test_a_cut_that_more_tokens_will_not_mend_is_told(used, options):
    cut = Reply('{"level": "hi', "length", Usage(10, used))
    run(model := Scripted(cut, GOOD), max_tokens=100, **options)
    assert "cut off" in model.requests[1].messages[-1]["content"]


def test_a_refusal_stops_at_once():
    with pytest.raises(AttemptsExhausted, match="I will not") as caught:
        run(Scripted(Reply("I will not.", "refusal")))
    assert (caught.value.kind, len(caught.value.attempts)) == ("refused", 1)


def test_a_busy_service_uses_no_attempt_and_enters_no_prompt(waits):
    model = Scripted(busy(), busy(), busy(retry_after=9), GOOD)
    assert len(run(model, attempts=1).attempts) == 1
    assert conversations(model) == [[user("Rate it.")]] * 4
    assert waits == [pytest.approx(0.44, abs=0.07), pytest.approx(0.88, abs=0.14), 9]


def test_waiting_has_an_end(waits):
    with pytest.raises(BackendError, match="429"):
        run(Scripted([busy()] * 3), busy_retries=2)
    assert len(waits) == 2


def test_a_retry_that_overflows_goes_without_the_failed_reply():
    run(model := Scripted(BAD, BackendError("too long", kind="too_long"), GOOD))
    assert conversations(model)[2] == [
        user(f"Rate it.\n\nYou answered this before. {feedback(BAD)['content']}")
    ]


def test_a_check_runs_once_an_attempt_and_its_words_are_feedback():
    seen = []

    def check(alarm):
        seen.append(alarm.level)
        if alarm.level == "low":
            raise ValueError("the roof is on fire")

    run(model := Scripted(BAD, '{"level": "low"}', GOOD), check=check)
    assert seen == ["low", "high"]
    assert "the roof is on fire" in model.requests[2].messages[-1]["content"]


def test_a_check_that_returns_false_fails():
    with pytest.raises(AttemptsExhausted) as caught:
        run(Scripted(GOOD), check=lambda alarm: alarm.level == "low", attempts=1)
    assert caught.value.kind == "check"


def test_other_exceptions_pass_through():
    with pytest.raises(KeyError):
        run(Scripted(GOOD), check=lambda alarm: {}["x"])
    with pytest.raises(ValueError, match="mine"):
        run(Scripted(ValueError("mine")))


def test_parsing_options_go_through():
    class Known(BaseModel):
        level: str

        @field_validator("level")
        @classmethod
        def known(cls, level, info: ValidationInfo):
            return info.context[level]

    assert run(Scripted(GOOD), Known, context={"high": "H"}).value.level == "H"
    assert run(Scripted(f'{{"level": "low"}}\n\n{GOOD}'), pick="last").value.level == "high"
    assert len(run(Scripted('{"level": "HIGH"}', GOOD), repair=False).attempts) == 2


def test_analyse_first():
    model = Scripted(Reply("It is bad.", "stop", Usage(5, 5)), BAD, GOOD, modes=["schema"])
    done = run(model, analyse_first=True, temperature=0.7)
    formatting = [
        user("Rate it."),
        assistant("It is bad."),
        user("Now give that answer in the wanted form. Add nothing and leave nothing out."),
    ]
    assert conversations(model) == [
        [user("Rate it.\n\nThink this through and answer in plain words.")],
        formatting,
        [*formatting, assistant(BAD), feedback(BAD)],
    ]
    assert [(r.mode, r.temperature, r.schema is None) for r in model.requests] == [
        ("text", 0.7, True),
        ("schema", 0, False),
        ("schema", 0, False),
    ]
    assert (done.analysis, len(done.attempts), done.usage) == ("It is bad.", 2, Usage(5, 5))


def test_half_an_analysis_is_never_formatted():
    model = Scripted(Reply("First, the", "length"), "It is bad.", GOOD)
    done = run(model, analyse_first=True)
    assert [attempt.error and attempt.error.kind for attempt in done.attempts] == ["truncated", None]
    assert "First, the" not in str(model.requests[2].messages)


@pytest.mark.parametrize(
    ("target", "reply", "mode"),
    [
        (Alarm, GOOD, "json"),
        (list[int], "[1]", "text"),
        (Alarm | None, GOOD, "text"),
        (None, GOOD, "json"),
        (Code("python"), "```python\nx = 1\n```", "text"),
    ],
)
def test_auto_passes_over_a_mode_that_would_force_an_object(target, reply, mode):
    assert run(Scripted(reply, modes=["json", "text"]), target).attempts[0].mode == mode


def test_the_users_stop_sequence_is_no_proof_of_an_end():
    model = Scripted(Reply("[1, 2", "stop"), "[1, 2, 3]")
    assert run(model, list[int], options={"stop": [", 3"]}).value == [1, 2, 3]


@pytest.mark.parametrize("free", ["Lovelace, I think.", '{"who": "Lovelace"}'])
def test_the_shape_is_told_once_a_grammar_proves_not_to_hold(free):
    class Named(BaseModel):
        surname: str

    model = Scripted(free, '{"surname": "Lovelace"}', modes=["schema"])
    run(model, Named, shape="auto")
    assert "surname" in str(model.requests[1].messages[:-2])


def test_a_code_target():
    broken, whole = "```python\ndef add(a, b:\n    return a + b\n```", "def add(a, b):\n    return a + b"
    model = Scripted(broken, f"```python\n{whole}\n```")
    target = Code("python", defines=["add"])
    assert unfence.ask(model, "Add.", target).strip() == whole
    task = user("Add.\n\nAnswer with the complete python code in one fenced block. It must define add.")
    assert conversations(model)[1] == [
        task,
        assistant(broken),
        user(unfence.try_parse(broken, target).error.feedback),
    ]


def test_flat():
    model = Scripted('{"alarm_level": "awful"}', '{"alarm_level": "low"}')
    assert run(model, Site, flat=True).value == Site(alarm=Alarm(level="low"))
    assert list(model.requests[0].schema["properties"]) == ["alarm_level"]
    assert "alarm_level: " in model.requests[1].messages[-1]["content"]


def test_a_stream():
    events = list(Client(Scripted(BAD, GOOD)).stream("Rate it.", Alarm))
    partials = [(event.attempt, event.data) for event in events if isinstance(event, Partial)]
    [retry] = [at for at, event in enumerate(events) if isinstance(event, Retry)]
    assert (events[retry - 1], events[retry].error.kind) == (Partial(1, {"level": "awful"}), "invalid")
    assert partials[-1] == (2, {"level": "high"})
    assert len(set(map(str, partials))) == len(partials) > 2
    assert isinstance(events[-1], Done)
    assert events[-1].run.value == Alarm(level="high")


def test_an_endless_stream_is_refused():
    def endless(messages):
        yield "["
        while True:
            yield "1, "

    with pytest.raises(AttemptsExhausted) as caught:
        list(Client(endless, attempts=1, limits=Limits(size=500)).stream("Count.", list[int]))
    assert caught.value.kind == "too_large"


@pytest.mark.parametrize(
    ("arguments", "raised"),
    [
        ({"target": {"type": "nonsense"}}, TargetError),
        ({"target": Code("klingon")}, TargetError),
        ({"prompt": ""}, ValueError),
        ({"prompt": user("a lone message")}, TypeError),
        ({"prompt": [{"content": "no role"}]}, TypeError),
        ({"attempts": 0}, ValueError),
        ({"mode": "grammar"}, ValueError),
        ({"pick": "all"}, ValueError),
        ({"timeout": 0}, ValueError),
        ({"seed": 1}, TypeError),
        ({"options": {"num_predict": 5}}, ValueError),
        ({"base_url": "http://127.0.0.1:1"}, ValueError),
    ],
)
def test_the_callers_mistakes_cost_no_call(arguments, raised):
    with pytest.raises(raised):
        run(model := Scripted(GOOD), **arguments)
    assert not model.requests


@pytest.mark.parametrize(
    ("analysis", "kind"),
    [
        (Reply("The level is", "MAX_TOKENS"), "truncated"),
        (Reply("The level is", "max_output_tokens"), "truncated"),
        ("<think>The level is", "truncated"),
        (Reply("The level is", "SAFETY"), "refused"),
    ],
)
def test_an_analysis_is_judged_by_the_parsers_signs_of_a_cut(analysis, kind):
    with pytest.raises(AttemptsExhausted) as raised:
        unfence.ask(Scripted(analysis, GOOD), "Rate it.", Alarm, analyse_first=True, attempts=1)
    assert raised.value.kind == kind


@pytest.mark.parametrize("holder", ["options", "extra_body"])
def test_a_stop_sequence_among_nested_options_may_have_cut_the_answer(holder):
    model = Scripted(Reply("```python\ndef f():\n    x = 1\n", "stop"))
    with pytest.raises(AttemptsExhausted, match="truncated"):
        unfence.ask(model, "Write f.", Code("python"), options={holder: {"stop": ["\n\n"]}}, attempts=1)


def test_an_error_pickles_whatever_its_target_and_raw_response():
    model = Scripted(Reply("No.", raw=lambda: None))
    with pytest.raises(AttemptsExhausted) as raised:
        unfence.ask(model, "Rate it.", create_model("MadeAtRunTime", level=(str, ...)), attempts=1)
    [attempt] = pickle.loads(pickle.dumps(raised.value)).attempts
    assert (attempt.reply, attempt.error.kind) == ("No.", "no_answer")
