from urllib.parse import quote

import pytest

from tests.support.web import page


@pytest.mark.parametrize(("word", "encoding"), [("Łódź", "cp1250"), ("šťáva", "cp1250"), ("Москва", "cp1251")])
def test_a_link_that_may_be_misread_is_never_broken(web, check, tmp_path, word, encoding):
    site = web.site({f"/{quote(word)}": page()})
    text = f"city,url\n{word},{site.url('/' + word)}\n{word},{site.url('/gone')}\n"
    (path := tmp_path / "list.csv").write_bytes(text.encode(encoding))
    misread, plain = check(file=path)
    assert (misread.reason, "--encoding" in misread.message, plain.reason) == ("uncertain_link", True, "not_found")
    named = check(file=path, encoding=encoding)[0]
    assert (named.reason, named.extra["city"]) == ("ok", word)


def test_western_words_need_no_name_and_the_summary_tells_of_the_guess(read):
    words = "Jääkiekko þæði créée ÷÷÷÷÷ Größe “5 €”"
    [link] = read(f"note,url\n{words},https://a.invalid/\n".encode("cp1252"))
    assert (link.extra["note"], link.terms, "--encoding" in link.ends.note) == (words, None, True)
