import os

from mem0 import Memory

USER = "user"


class Store:
    def __init__(self, mode):
        vectors = {"path": os.path.abspath("qdrant"), "on_disk": True, "embedding_model_dims": 384}
        model = {"model": "sentence-transformers/all-MiniLM-L6-v2"}
        self.memory = Memory.from_config(
            {
                "embedder": {"provider": "fastembed", "config": model},
                "vector_store": {"provider": "qdrant", "config": vectors},
                "llm": {"provider": "openai", "config": {"api_key": "never used"}},
            }
        )

    def add(self, record):
        return self.memory.add(record["text"], user_id=USER, infer=False)["results"][0]["id"]

    def add_all(self, records):
        messages = [{"role": "user", "content": record["text"]} for record in records]
        assert len(self.memory.add(messages, user_id=USER, infer=False)["results"]) == len(records)

    def search(self, query, limit):
        found = self.memory.search(query, top_k=limit, filters={"user_id": USER})
        return [hit["id"] for hit in found["results"]]

    def verify(self):
        assert self.memory.vector_store.keyword_search("anything") is not None, "BM25 is off"
