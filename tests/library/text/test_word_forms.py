import pytest

from vecmem.text import languages
from vecmem.text.terms import as_asked, index_terms, query_roots, scan

FORMS = [
    ("Сертификаты обновляет дежурный инженер", "сертификат"),
    ("Сертификаты обновляет дежурный инженер", "дежурного инженера"),
    ("Τα πιστοποιητικά ανανεώνονται κάθε μήνα.", "πιστοποιητικό"),
    ("Błąd występuje po restarcie.", "blad"),
    ("Certyfikaty odnawia dyżurny inżynier.", "certyfikat"),
    ("Die Zertifikate erneuert der diensthabende Ingenieur.", "Zertifikat"),
    ("Die Rechnung wird am Montag verschickt.", "Rechnungen"),
    ("Desplegamos los servicios cada lunes.", "desplegar"),
    ("Desplegamos los servicios cada lunes.", "¿cuándo hay que desplegar el servicio?"),
    ("Les certificats sont renouvelés par Ana.", "renouveler"),
    ("Le fatture sono inviate il lunedì.", "fattura"),
    ("Sertifikaları her ay bu ekip yeniliyor.", "sertifika"),
    ("Køen på Straße 7 i Đà Nẵng er sær", "koen strasse saer"),
]


def missing(note, query):
    held = as_asked(index_terms(note), query_roots(query)).split()
    return {term.text for term in scan(query, query=True)}.difference(held)


@pytest.mark.parametrize(("note", "query"), FORMS)
def test_another_form_or_spelling_is_the_same_word(note, query):
    assert missing(note, query) == set()


def test_a_root_counts_only_in_its_own_language():
    assert missing("Vamos a contar los pedidos de la semana.", "container") == {"contain"}


def test_english_has_no_roots():
    assert index_terms("Old workers die under load") == "old worker die under load"
    assert query_roots("why do the workers die?") == {}


def test_a_newer_stop_word_list_is_no_fault_of_the_store(no_model, memory, monkeypatch):
    note = "Die Rechnung wird am Montag verschickt."
    memory.store(note)
    stored = index_terms(note)
    monkeypatch.setattr(languages, "_listed", lambda language: frozenset())
    assert index_terms(note) != stored
    assert memory.check().faults == []
