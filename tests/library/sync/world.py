"""People and machines around one remote, of either kind."""

from tests.conftest import bytes_under, git, make_repository
from vecmem import Vecmem

ORIGIN = "git@example.org:acme/shop.git"
EVERY = {"history": True, "all_projects": True}


class FolderHub:
    """The same methods as `PostgresHub`."""

    def __init__(self, path):
        self.path = path

    def role(self, person):
        return person

    def location(self, person, audience=None):
        return str(self.path)

    def admit(self, vecmem, remote, person, level="writer"):
        pass

    def everything(self):
        return bytes_under(self.path)


class World:
    """Each machine has a store, and a clone of one repository to work in."""

    def __init__(self, folder, hub):
        self.folder, self.hub, self.machines, self._founder = folder, hub, [], None

    def machine(self, name, origin=ORIGIN):
        clone = make_repository(self.folder / name / "shop")
        if origin:
            git(clone, "remote", "add", "origin", origin)
        self.machines.append(Vecmem(self.folder / name / "home", cwd=clone))
        return self.machines[-1]

    def own(self, name, **options):
        """Another machine of one person."""
        memory = self.machine(name)
        memory.add_remote("own", self.hub.location("ann", "mine"), "mine", author="ann", **options)
        return memory

    def teammate(self, person, memory=None, **options):
        memory = memory or self.machine(person)
        if self._founder and self._founder[0] != person:
            self.hub.admit(self._founder[1], "team", person)
        location = self.hub.location(person, "team")
        memory.add_remote("team", location, "team", author=person, **options)
        self._founder = self._founder or (person, memory)
        return memory

    def close(self):
        for memory in self.machines:
            memory.close()


def sync(*machines):
    """Each in turn. Gives the last one's result."""
    for memory in machines:
        done = memory.sync()
        assert [remote.failures for remote in done.remotes if remote.failures] == []
    return done


def settle(*machines):
    """Until a whole round moves nothing."""
    for _ in range(8):
        done = [sync(memory) for memory in machines]
        if not any(each.pushed or each.pulled for each in done):
            return
    raise AssertionError("they never come to rest")


def texts(memory, **options):
    return {each.id: each.text for each in memory.list(**options)}
