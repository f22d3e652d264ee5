"""Other programs' exports, made up in their formats."""

import io
import json
import zipfile
from contextlib import closing

import apsw
import openpyxl

AT = 1_773_482_400  # 2026-03-14 10:00 UTC
ISO = "2026-03-14T10:00:00.000000Z"


class Gpt:
    """A ChatGPT conversation. Each message follows the last, unless it names its parent."""

    def __init__(self, id="c1", **more):
        self.last = "root"
        self.mapping = {"root": {"id": "root", "parent": None, "children": [], "message": None}}
        self._own = {"title": "Ports", "create_time": AT + 0.5, "conversation_id": id} | more

    def say(self, role, *parts, after=None, type="text", **more):
        parent, id = after or self.last, f"m{len(self.mapping)}"
        message = {
            "id": id,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": AT + len(self.mapping) + 0.25,
            "content": {"content_type": type, "parts": list(parts)},
            "recipient": "all",
            "metadata": {},
        }
        self.mapping[id] = {"id": id, "parent": parent, "children": [], "message": message | more}
        self.mapping[parent]["children"].append(id)
        self.last = id
        return id

    def json(self):
        return {"mapping": self.mapping, "current_node": self.last} | self._own


def gpt_exchange(id="c1", prompt="Which port?", reply="8080."):
    chat = Gpt(id)
    chat.say("user", prompt)
    chat.say("assistant", reply)
    return chat.json()


def claude_message(id, sender, text, **more):
    blocks = [{"type": "text", "text": text}]
    return {"uuid": id, "sender": sender, "created_at": ISO, "text": text, "content": blocks} | more


def claude_chat(*messages, id="c1"):
    return {"uuid": id, "name": "Ports", "created_at": ISO, "chat_messages": list(messages)}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with io.BytesIO() as raw:
        with zipfile.ZipFile(raw, "w", method) as bundle:
            for name, content in files.items():
                bundle.writestr(
                    name, content if isinstance(content, bytes) else json.dumps(content)
                )
        return raw.getvalue()


def workbook(*sheets, hidden=(), epoch=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    book.epoch = epoch or book.epoch
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
    with io.BytesIO() as raw:
        book.save(raw)
        return raw.getvalue()


def database(**tables):
    """Each table is a list of rows, and has a column for every key that they have."""
    with closing(apsw.Connection(":memory:")) as db:
        db.execute("PRAGMA page_size = 512")
        for table, rows in tables.items():
            names = list(dict.fromkeys(name for row in rows for name in row))
            db.execute(f"CREATE TABLE {table} ({', '.join(names)})")
            marks = ", ".join("?" * len(names))
            values = [[row.get(name) for name in names] for row in rows]
            db.executemany(f"INSERT INTO {table} VALUES ({marks})", values)
        return db.serialize("main")
