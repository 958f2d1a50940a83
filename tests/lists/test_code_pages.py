import pytest

from linkcheck import LinkcheckError


@pytest.mark.parametrize(("word", "encoding"), [("Москва", "cp1251"), ("Αθηνα", "cp1253"), ("ירושלים", "cp1255")])
def test_another_scripts_code_page_is_refused_until_it_is_named(check, tmp_path, word, encoding):
    (path := tmp_path / "list.csv").write_bytes(f"city,url\n{word},https://a.invalid/{word}\n".encode(encoding))
    with pytest.raises(LinkcheckError, match="--encoding"):
        check(file=path)
    [result] = check(file=path, encoding=encoding)
    assert (result.input, result.extra["city"]) == (f"https://a.invalid/{word}", word)


def test_western_words_with_many_accents_need_no_name(check, tmp_path):
    words = "Jääkiekko þæði créée ÷÷÷÷÷ Größe"
    (path := tmp_path / "list.csv").write_bytes(f"note,url\n{words},https://a.invalid/\n".encode("cp1252"))
    assert check(file=path)[0].extra["note"] == words
