"""English word forms: which words say nothing, and which are one word."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

import apsw

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are aren as at be because been before being both
    but by can cannot could couldn d did didn do does doesn doing don during each else few for
    from had hadn has hasn have haven having he her here hers herself him himself his how i if in
    into is isn it its itself just ll m may me might more most much must my myself no nor not of
    on once only onto or other our ours ourselves own please re s same shall she should shouldn so
    some such t than that the their theirs them themselves then there these they this those
    through to too until upon us ve very was wasn we were weren what when where whether which
    while who whom whose why will with would wouldn you your yours yourself yourselves
    """.split()
)

_IRREGULAR_FORMS = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught child:children choose:chose,chosen come:came draw:drew,drawn drink:drank
    drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found
    fly:flew,flown foot:feet forget:forgot,forgotten freeze:froze,frozen get:got,gotten
    give:gave,given go:went,gone,goes grow:grew,grown hear:heard hide:hid,hidden hold:held
    index:indices keep:kept know:knew,known lead:led learn:learnt lose:lost make:made man:men
    mean:meant meet:met mouse:mice pay:paid ride:rode,ridden run:ran say:said see:saw,seen
    sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept
    speak:spoke,spoken spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken
    teach:taught tell:told think:thought throw:threw,thrown tooth:teeth understand:understood
    wake:woke wear:wore,worn win:won woman:women write:wrote,written
"""
_BASE_FORM = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR_FORMS.split())
    for form in forms.split(",")
}


@cache
def _porter() -> tuple[apsw.Connection, Any]:
    # SQLite's stemmer never changes its output, so an index stays valid across upgrades.
    # The tokenizer lives only as long as its connection.
    connection = apsw.Connection(":memory:")
    return connection, connection.fts5_tokenizer("porter", ["ascii"])


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The form under which a lower-case word is indexed."""
    if not (word.isascii() and word.isalpha()):
        return word
    (root,) = _porter()[1](
        _BASE_FORM.get(word, word).encode(),
        apsw.FTS5_TOKENIZE_DOCUMENT,
        None,
        include_offsets=False,
        include_colocated=False,
    )
    # Porter gives "deploi" for deploy but "deploy" for deployment.
    return str(root[:-1] + "i" if len(root) > 3 and root.endswith("y") else root)
