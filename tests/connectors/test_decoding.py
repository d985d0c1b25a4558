import pytest

from connectors.decoding import decode
from connectors.errors import InputError

WESTERN = ["é", "ü", "€", "café", "aè", "5 €", "“quoted”", "it\u2019s", "«Größe» ändern…"]
OTHERS = ["", "保存", "Привет 💥", "\x1b[31mred\x1b[0m", "a\0b", "+AGE-", '<meta charset="windows-1252"> é']
SURROUNDINGS = ["{}", "Bug ID,Summary\n1,{}\n", 'key = "{}"\n', "plain text\n" * 30_000 + "{}\n"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1252", WESTERN), *((name, WESTERN + OTHERS) for name in ("utf-8", "utf-8-sig", "utf-16"))],
)
def test_text_comes_out_exactly_however_short_it_is_or_late_its_first_accent(encoding, words):
    for text in (around.format(word) for around in SURROUNDINGS for word in words):
        assert decode(text.encode(encoding), "file") == text


def test_what_is_not_text_is_refused_by_name():
    with pytest.raises(InputError, match=r"shot\.png is not text"):
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "shot.png")
