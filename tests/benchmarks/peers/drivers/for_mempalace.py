from mempalace.config import MempalaceConfig
from mempalace.searcher import search_memories

WING, ROOM = "work", "general"


class Store:
    def __init__(self, mode):
        self.mode, self.palace = mode, MempalaceConfig().palace_path

    def add(self, record):
        from mempalace.mcp_server import tool_add_drawer  # a search need not pay for the server

        return tool_add_drawer(WING, ROOM, record["text"])["drawer_id"]

    def add_all(self, records):
        from mempalace.palace import get_collection

        get_collection(self.palace).upsert(
            ids=[record["id"] for record in records],
            documents=[record["text"] for record in records],
            metadatas=[{"wing": WING, "room": ROOM} for _ in records],
        )

    def search(self, query, limit):
        found = search_memories(query, self.palace, n_results=limit, candidate_strategy=self.mode)
        return [hit["drawer_id"] for hit in found["results"]]

    def verify(self):
        assert not search_memories("anything", self.palace).get("fallback")
