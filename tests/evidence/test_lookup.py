import json
import unicodedata

import pytest

import unfence


def support(value, source):
    span = unfence.try_parse(json.dumps({"it": value}), source=source).evidence["it",].source
    return span and source[span.start : span.end]


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("value", "source", "found"),
    [
        ("new york", "Fly to NEW\r\n  York.", "NEW\r\n  York"),
        ("art", "A party for art lovers", "art"),
        ("O'Neil", "Ask O’Neil", "O’Neil"),
        ('the "Ritz"', "at the «Ritz» now", "the «Ritz»"),
        ("Café", decomposed("é, le café noir"), decomposed("café")),
        ("STRASSE 5", "ﬁrst: Straße 5", "Straße 5"),
        ("istanbul", "İstanbul'da", "İstanbul"),
        ("ABC-12", "型番ＡＢＣ－１２です", "ＡＢＣ－１２"),
        ("software", "\ufeffsoft\u00adware", "soft\u00adware"),
        ("7pm", "at 7 pm", "7 pm"),
        ("서울", "내일 서울에서 만나요", "서울"),
        ("김민수", decomposed("저는 김민수입니다"), decomposed("김민수")),
        ("서울 특별시", "서울특별시로", "서울특별시"),
        ("Apple", "Apple을 샀다", "Apple"),
        ("北京", "我明天去北京开会", "北京"),
        ("ガス", "ｶﾞｽを止めた", "ｶﾞｽ"),
        ("เชียงใหม่", "ฉันจะไปเชียงใหม่พรุ่งนี้", "เชียงใหม่"),
        ("दिल्ली", "मैं दिल्ली में हूँ", "दिल्ली"),
        ("القاهرة", "أسكن بالقاهرة", "القاهرة"),
        ("חיפה", "אני גר בחיפה", "חיפה"),
        ("if x:\n  run(a,b)", "def f():\r\n\tif x:\r\n\t\trun(a, b)\r\n", "if x:\r\n\t\trun(a, b)"),
        (1500, "costs $1,500.00 now", "1,500.00"),
        (1234.5, "kostet 1.234,50 €", "1.234,50"),
        (1500000, "1\u202f500\u202f000 habitants", "1\u202f500\u202f000"),
        (150000, "Rs 1,50,000", "1,50,000"),
        (3.5, "3,5 kg", "3,5"),
        (0.5, "add .5 l", ".5"),
        (-5, "it is −5°C", "−5"),
        (5, "pages 3-5", "5"),
        (7, "at 07:30", "07"),
        (12, "24.12.2025", "12"),
        (2, "ids 1,2,3", "2"),
        (42, "عمره ٤٢ سنة", "٤٢"),
        (4, "예약은4명", "4"),
        (2, "a table for Two", "Two"),
        (125, "one hundred and twenty-five guests", "one hundred and twenty-five"),
        (6, "rate it five six", "six"),
        (1500000, "about 1.5 million", "1.5 million"),
        (305, "共三百零五人", "三百零五"),
        (35000, "3만 5천원", "3만 5천"),
        (15000, "月薪一万五", "一万五"),
        (2024, "二〇二四年", "二〇二四"),
        (200, "票价100，200人", "200"),
        (1500, "１，５００円", "１，５００"),
        (19, "ковид-19", "19"),
        (5, "3시-5시", "5"),
        (5, "3°-5°", "5"),
        (-5, "温度-5度", "-5"),
        ("Acme", "an Acme™ anvil", "Acme"),
        (5, "дом №5", "5"),
        ("1500", "1,500 seats", "1,500"),
    ],
)
def test_a_value_is_found_as_the_source_spells_it(value, source, found):
    assert support(value, source) == found


@pytest.mark.parametrize(
    ("value", "source"),
    [
        ("art", "a party"),
        ("user", "user_id"),
        ("york new", "new york"),
        ("cafe", "café"),
        ("", "anything"),
        (" ", "a b"),
        ("a", ""),
        ("5", "3.5 or 1,500 or B5"),
        ("007", "agent 7"),
        ("김민", "김민수입니다"),
        ("울", "서울에서"),
        ("か", "が"),
        ("दिल", "दिल्ली"),
        (5, "15, 3.5, 50 and -5"),
        (500, "1,500"),
        (52, "a B52"),
        (-5, "3-5"),
        (-19, "ковид-19"),
        (15000, "一万零五"),
        (102, "10²"),
        (1, "someone"),
        (20, "twenty-five"),
    ],
)
def test_a_piece_of_a_word_or_number_is_no_support(value, source):
    assert support(value, source) is None
