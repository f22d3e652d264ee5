"""`Vecmem`, put together from each family of methods.

A method hands over to the module that does the work, and imports it only then, so that a
command pays for nothing that it does not use.
"""

from vecmem.api.agents import Agents
from vecmem.api.conflicts import Conflicts
from vecmem.api.curating import Curating
from vecmem.api.looking import Looking
from vecmem.api.remembering import Remembering
from vecmem.api.syncing import Syncing
from vecmem.api.transfer import Transfer
from vecmem.api.upkeep import Upkeep


class Vecmem(Remembering, Looking, Curating, Conflicts, Agents, Transfer, Syncing, Upkeep):
    """A store, seen from a working folder. Safe to share between threads.

    `home` defaults to VECMEM_HOME or ~/.vecmem, and is made on first use. `cwd` decides the
    current project. `model` (or VECMEM_MODEL) names a folder to load the model from, and
    `download=False` keeps the default one from being fetched. `unlock=False` is for imports in the
    background: the key is sought only if they need it. Failures raise `VecmemError`.
    """
