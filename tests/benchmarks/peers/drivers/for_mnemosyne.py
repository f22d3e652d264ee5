from mnemosyne import Mnemosyne


class Store:
    def __init__(self, mode):
        self.memory = Mnemosyne()

    def add(self, record):
        return self.memory.remember(record["text"])

    def add_all(self, records):
        items = [{"content": record["text"]} for record in records]
        assert len(self.memory.beam.remember_batch(items)) == len(records)

    def search(self, query, limit):
        return [hit["id"] for hit in self.memory.recall(query, top_k=limit)]

    def verify(self):
        texts, vectors = (
            self.memory.conn.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("working_memory", "memory_embeddings")
        )
        assert texts == vectors, f"{vectors} of {texts} are embedded"
