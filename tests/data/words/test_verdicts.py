import re
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from unfence import Synonyms, parse, try_parse
from unfence.reply import phrases

Letter = Literal["A", "B", "C", "D", "I"]
OutOfTen = Annotated[int, Field(le=10)]
Side = Literal["Essay (1)", "Essay (2)"]
Mood = Literal["positive", "negative", "mixed_feelings"]


class Review(BaseModel):
    star_count: int


READ = [
    ("Answer: C", Letter, "C"),
    ("Iron rusts.\n\n**Final Answer:** (c)", Letter, "C"),
    ("Iron rusts.\r\n\r\nANSWER: $B$\r\n", Letter, "B"),
    ("A and B are incorrect, so the answer is C.", Letter, "C"),
    (
        "Given all this, the correct answer is **D**. I hope that helps. A table would show it too.",
        Letter,
        "D",
    ),
    ("The best answer is:\n\nB. Copper conducts well.", Letter, "B"),
    ("The answer is (B) copper wire.", Letter, "B"),
    ("The answer is option B because glass does not conduct.", Letter, "B"),
    ("The answer is (B).\n\nFinal Answer: The answer is B.", Letter, "B"),
    ("### Answer\n**B**\n\nCopper conducts.", Letter, "B"),
    ("So option B is correct.", Letter, "B"),
    (r"We get $\boxed{\textbf{(D) } 14}$.", Letter, "D"),
    (r"\[ \boxed{F = ma} \]" "\nAnswer: A", Letter, "A"),
    ("My verdict is [[B]].", Letter, "B"),
    ("<explanation>Copper conducts.</explanation>\n<verdict>B</verdict>", Letter, "B"),
    ("구리는 전기가 통합니다. 따라서 정답은 B입니다.", Letter, "B"),
    ("铜能导电，因此答案为B。", Letter, "B"),
    ("銅は電気を通します。よって、正解はBです。", Letter, "B"),
    ("Essay (2) is longer, but Essay (1) is clearer. Overall, Essay (1) is better.", Side, "Essay (1)"),
    ("negative\n\nThe writer wants a refund.", Mood, "negative"),
    ("Some of each.\nSentiment: Mixed feelings", Mood, "mixed_feelings"),
    ("Verdict: no. There is no such clause.", bool, False),
    ("Answer: Yes, the lease allows it.", bool, True),
    (r"Twelve boxes of six make $\boxed{72}$ eggs.", int, 72),
    (r"Since 9 is not prime, we have \(\boxed{n = -7}\).", int, -7),
    (r"\boxed{\$1,\!250}", int, 1250),
    (r"<answer>\boxed{8}</answer>", int, 8),
    ("Two of 3 claims hold.\n\n**Score:** 0.45", float, 0.45),
    ("Clear, though short.\nRating: [[6]]", int, 6),
    ("Score (1-10): 7 points\nReason: 2 facts are missing.\n1. the date\n2. the place", int, 7),
    ("Style score: 2\nOverall score: 4", int, 4),
    ("The answer is correct.\nScore: 5", int, 5),
    ("Clear.\n\n**Score: 8/10**", OutOfTen, 8),
    ("Rating: [[8/10]]", OutOfTen, 8),
    ("Score: **7.5** out of 10", {"type": "number", "maximum": 10}, 7.5),
    ("The writer is angry, so it goes under:\n\n- **negative**", Mood, "negative"),
    ("Good, though thin.\n\n7", int, 7),
    ("```\nScore: 5\n```", int, 5),
    ("날짜가 빠졌습니다.\n점수: 6점", int, 6),
    ("It reads well.\nStars: **4**", {"type": "integer", "title": "Stars"}, 4),
    ("Score: 9\nIt reads well. Star count: [[4]]", Review, Review(star_count=4)),
    ("It reads well, so the final score is 4.", Review, Review(star_count=4)),
    ("Awful.\nCategory: furious", Annotated[Mood, Synonyms({"furious": "negative"})], "negative"),
]

REFUSED = [
    ("The answer is not C.", Letter),
    ("The answer is B or C.", Letter),
    ("The answer is (B), (C) and (D).", Letter),
    ("The answer is C?", Letter),
    ("The answer is probably C.", Letter),
    ("I don't think the answer is C.", Letter),
    ("If the wire is bare, the answer is C.", Letter),
    ("The student's answer is C.", Letter),
    ("The answer is a mystery.", Letter),
    ("Answer: I do not know", Letter),
    ("Answer: B-", Letter),
    ("B has merit. C has merit too.", Letter),
    ("Answer: B\n\nAnswer: C", Letter),
    ("Answer: B\n\nHmm, eigentlich eher C.", Letter),
    ("Answer: B\n\nFinal answer: none of these", Letter),
    ("The answer is B. Wait, that is wrong.", Letter),
    ("The answer is B. No: the answer is not B.", Letter),
    ("정답은 (C)가 아닙니다.", Letter),
    ("정답은 (C) 같지는 않습니다.", Letter),
    ("答案不是C。", Letter),
    ("> Answer: B\n\nThat is what the key has.", Letter),
    ('I am to write "Answer: B" at the end.', Letter),
    ("Use this format:\nAnswer: B", Letter),
    ("<example>\nAnswer: B\n</example>", Letter),
    ('{\n"note": "see below",\n"draft": "x.\nAnswer: B"\n}', Letter),
    ("The key has\n```\nAnswer: B\n```\nand I disagree.", Letter),
    ('Answer: B\n```json\n"C"\n```', Letter),
    ("In tone, Essay (1) is better.", Side),
    ("Essay (1) is better in tone.", Side),
    ("Essay (1) is better than Essay (2) here.", Side),
    ("# Positive\nGood food.", Mood),
    ("Answer: yes\nOn reflection, no.", bool),
    ("Score: 3/5", int),
    ("Score: 3/5", OutOfTen),
    ("Score: 8/100", OutOfTen),
    ("Score: 8/10 or 9/10", OutOfTen),
    ("Score: 7 (of 10)", int),
    ("Score: 6-7", int),
    ("The answer is 5 million.", int),
    ("Score: 45%", float),
    ("Score: 6\n다시 보니 7점이 맞습니다.", int),
    ("Score: 6\nOn reflection 7 is fairer.", int),
    ("Confidence score: 2", int),
    ("Answer:\n1. Add the rows", int),
    (r"\boxed{\frac{1}{2}}", int),
    (r"\boxed{2^{10}}", int),
    (r"\boxed{3 \text{ km}}", int),
    (r"x is \boxed{2} or \boxed{3}", int),
    (r"\boxed{2}" "\n" r"More exactly, \boxed{\sqrt{n}}", int),
    (r"It is not \boxed{2}.", int),
    ("See [[1]](https://example.com).", int),
    ("```python\ngrid = [[6]]\n```\nThat is the code.", int),
    ("Confidence: 4", Review),
    ("We can rule out:\n\nD", Letter),
    ("So we can rule out:\n\nD", Letter),
    ("Is it harmful?\nYes", bool),
    ("Rating: 4\nConfidence:\n5", int),
    ("I cannot determine the total.\n0", int),
    ("**Positive**\n- fast delivery\n\nBut the writer is angry.", Mood),
    ("Score: 7\n\nMit Abzug sind es 5 Punkte.", int),
    ("Score: 7\n\nI lower it to 5 because of the date.", int),
    ("The answer is 6.\n\nWith the second box that makes 12 apples.", int),
    ("Answer: B\n\nHmm, that looks odd.", Letter),
    (r"Es ist nicht \boxed{C}.", Letter),
    ("The correct answer is 18. The pupil has it.", {"type": "integer", "title": "Score"}),
]


@pytest.mark.parametrize(("reply", "target", "value"), READ)
def test_a_stated_verdict_is_read(reply, target, value):
    result = try_parse(reply, target)
    assert result.value == value
    assert "label" in [repair.name for repair in result.repairs]


@pytest.mark.parametrize(("reply", "target"), REFUSED)
def test_what_is_no_plain_verdict_is_refused(reply, target):
    assert not try_parse(reply, target).ok


def test_the_error_says_which_form_is_wanted():
    error = try_parse("Copper has merit.\nSo has glass.", Literal["B", "C"]).error
    assert error.kind == "no_answer"
    assert 'end with a line "Answer: VALUE", where VALUE is one of "B", "C"' in error.feedback


def test_the_span_is_the_value():
    result = try_parse("Fine.\nStar count: **4**", Review)
    assert result.reply[slice(*result.span_of("star_count"))] == "4"


@pytest.mark.parametrize("ending", ["length", "something_new"])
def test_a_reply_that_may_be_cut_has_no_verdict(ending):
    assert try_parse("Fine.\nScore: 1", int, finish_reason=ending).error.kind == "truncated"


def test_pick_chooses_among_verdicts():
    reply = "Answer: B\nLet me look again.\nAnswer: C"
    assert [parse(reply, Letter, pick=pick) for pick in ("first", "last")] == ["B", "C"]


def test_a_verdict_is_a_repair():
    assert not try_parse("Answer: B", Letter, repair=False).ok


@given(st.sampled_from(READ), st.randoms(use_true_random=False))
def test_unknown_words_give_the_same_value_or_a_refusal(case, random):
    reply, target, value = case

    def unknown(word):
        return word[0] if random.random() < 0.5 else "".join(random.choices("젬블롱퀴", k=3))

    # The one case with two numbers under labels needs its title to tell them apart.
    kept = r"(?!Star|count|Overall|score)"
    result = try_parse(re.sub(rf"(?<![\\\w]){kept}[A-Za-z]{{2,}}", unknown, reply), target)
    assert not result.ok or result.value == value


@pytest.mark.parametrize(("reply", "target", "value"), READ)
def test_no_known_word_is_all_that_prevents_a_wrong_value(reply, target, value, monkeypatch):
    monkeypatch.setattr(phrases, "PHRASES", {purpose: {} for purpose in phrases.PHRASES})
    result = try_parse(reply, target)
    assert not result.ok or result.value == value
