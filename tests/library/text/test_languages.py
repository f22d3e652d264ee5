import subprocess
import sys

import pytest

from vecmem.text.folding import fold
from vecmem.text.languages import is_english
from vecmem.text.terms import index_terms, scan

SENTENCES = [
    "La cafetería cierra a las tres de la tarde.",
    "¿por qué falla la prueba de inicio de sesión?",
    "Por que o teste de login não passa?",
    "Pourquoi le test de connexion échoue-t-il ?",
    "Warum schlägt der Test für die Anmeldung fehl?",
    "Perché il test di accesso non funziona?",
    "Waarom mislukt de test voor het inloggen?",
    "Dlaczego test logowania się nie udaje?",
    "Giriş testi neden bu kadar yavaş çalışıyor?",
    "Mengapa tes masuk ini selalu gagal?",
    "Tại sao bài kiểm tra đăng nhập bị lỗi?",
    "Varför går det inte att logga in?",
]


def asked(query):
    return [term.text for term in scan(query, query=True)]


@pytest.mark.parametrize("typed", [str, fold, str.upper])
@pytest.mark.parametrize("sentence", SENTENCES)
def test_another_language_is_told_however_it_is_typed(sentence, typed):
    assert not is_english(typed(sentence))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Zertifikat",
        "why do the workers die at night?",
        "workers die under load",
        "LA office os upgrade",
        "pros con list",
        "kafka grafana jira mongo ubuntu",
        "José Muñoz owns billing",
        "café menu",
        "y = sin(x) + de_dup(la, el)",
        "run `el gato de la casa`",
    ],
)
def test_english_and_whatever_cannot_be_told(text):
    assert is_english(text)


def test_another_script_is_not_english():
    assert not is_english("Сертификаты обновляет дежурный инженер")


@pytest.mark.parametrize(
    ("note", "query"),
    [
        SENTENCES[:2],
        ("Die Kantine ist für die Gäste nicht offen.", SENTENCES[4]),
        ("Le café de la gare est fermé.", SENTENCES[3]),
        ("Обед в столовой не для гостей.", "почему не работает вход в систему для админа?"),
    ],
)
def test_function_words_are_no_common_ground(note, query):
    assert not set(asked(query)) & set(index_terms(note).split())


@pytest.mark.parametrize("word", ["die", "con", "LA", "os", "ha", "sin"])
def test_english_keeps_what_is_a_function_word_elsewhere(word):
    assert word.lower() in asked(f"what about {word} here?")
    assert asked(word) == [word.lower()]


def test_a_query_of_listed_nouns_still_has_terms():
    assert asked("el estado del trabajo") == ["estado", "trabajo"]


def test_an_accent_sets_a_vietnamese_word_apart_from_a_listed_one():
    assert "loi" in asked(SENTENCES[10])


def test_a_plainly_english_prompt_loads_no_other_language():
    code = (
        "import sys; from vecmem.text.terms import scan;"
        "list(scan('why does the login test fail?', query=True));"
        "print({'stop_words', 'Stemmer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
