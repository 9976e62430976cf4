import pytest

from unfence import Span
from unfence.reply.scan import outline_of
from unfence.result import Trail


def about(reply, part="X"):
    start = reply.index(part)
    return outline_of(reply, None, Trail()), Span(start, start + len(part))


@pytest.mark.parametrize(
    ("reply", "alone", "first", "last"),
    [
        ("X", True, True, True),
        ("\ufeff<think>hm</think>\n X \n<|im_end|>", True, True, True),
        ("```json\nX\n```\n", True, True, True),
        ("Here:\r\n  ```\r\n  X\r\n  ```\r\n", True, False, True),
        ("```X```\nDone.", True, True, False),
        ("```\nX\nY\n```", True, False, False),
        ("It is X", False, False, True),
        ("X, I think.", False, True, False),
    ],
)
def test_where_a_part_stands(reply, alone, first, last):
    outline, span = about(reply)
    assert (outline.stands_alone(span), outline.starts_with(span), outline.ends_with(span)) == (
        alone,
        first,
        last,
    )
    assert outline.is_whole(span) == (first and last)


@pytest.mark.parametrize(
    ("reply", "quoted"), [("> X", True), ("Use `X` here", True), ("`a` and X", False), ("> a\nX", False)]
)
def test_quotations(reply, quoted):
    outline, span = about(reply)
    assert outline.in_quotation(span.start) == quoted


def test_prose_reaches_to_the_blocks_on_either_side():
    outline, span = about("One.\n```\na\n```\nThat failed. Try this:\n```\nX\n```\nOK? Bye.\n```\nb\n```")
    assert outline.before(span).last_sentences == ("That failed.", "Try this:")
    assert outline.before(span).ends_in_colon
    assert outline.after(span).first_sentence == "OK?"
    assert [each.text.strip() for each in outline.prose()] == [
        "One.",
        "That failed. Try this:",
        "OK? Bye.",
        "",
    ]


def test_long_reasoning_does_not_part_words_from_what_they_introduce():
    outline, span = about(f"수정했습니다。코드：<think>{'hm ' * 900}</think>\nX")
    assert outline.before(span).last_sentence == "코드："
    assert not outline.after(span)
