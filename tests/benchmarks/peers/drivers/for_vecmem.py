from vecmem import Vecmem


class Store:
    def __init__(self, mode):
        self.memory, self.counts_uses = Vecmem(download=False), mode == "uses"

    def add(self, record):
        return self.memory.store(**record).id

    def add_all(self, records):
        assert self.memory.import_records(records).imported == len(records)

    def search(self, query, limit):
        return [hit.id for hit in self.memory.recall(query, limit, reinforce=self.counts_uses)]

    def verify(self):
        status = self.memory.status()
        assert status.vectors["hot"] == status.total, status
