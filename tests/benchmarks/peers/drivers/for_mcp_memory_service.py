import asyncio
import os
from functools import cached_property

from mcp_memory_service import Memory, SqliteVecMemoryStorage, generate_content_hash


class Store:
    def __init__(self, mode):
        self.mode, self.wait = mode, asyncio.new_event_loop().run_until_complete
        self.storage = SqliteVecMemoryStorage(os.path.abspath("memories.db"))
        self.wait(self.storage.initialize())

    @cached_property
    def service(self):
        from mcp_memory_service.services.memory_service import MemoryService

        return MemoryService(self.storage)

    def add(self, record):
        return self.wait(self.service.store_memory(record["text"]))["memory"]["content_hash"]

    def add_all(self, records):
        memories = [Memory(r["text"], generate_content_hash(r["text"])) for r in records]
        assert all(stored for stored, _ in self.wait(self.storage.store_batch(memories)))

    def search(self, query, limit):
        found = self.wait(self.storage.search_memories(query, mode=self.mode, limit=limit))
        assert "error" not in found, found
        return [hit["content_hash"] for hit in found["memories"]]

    def verify(self):
        assert "ONNX" in type(self.storage.embedding_model).__name__, "the model is not loaded"
