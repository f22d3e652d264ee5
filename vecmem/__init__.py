"""Local long-term memory for coding agents. `__all__` is the whole public surface."""

from __future__ import annotations

__version__ = "0.1.0"

TYPE_CHECKING = False  # hooks import this package, and importing `typing` would slow them
if TYPE_CHECKING:
    from vecmem.api.vecmem import Vecmem
    from vecmem.conflicts.comparing import Comparison
    from vecmem.conflicts.detection import Contradiction, Repeat
    from vecmem.conflicts.settling import Conflict
    from vecmem.core.config import Config
    from vecmem.core.errors import VecmemError
    from vecmem.core.jsonable import to_json
    from vecmem.core.records import (
        CURRENT,
        Kind,
        Layer,
        LearntCue,
        Place,
        Privacy,
        Revision,
        Tier,
        Use,
    )
    from vecmem.curation.duplicates import Duplicates, Group
    from vecmem.curation.editing import Edited
    from vecmem.curation.joining import Joined
    from vecmem.curation.undoing import Batch, Undone
    from vecmem.injection.glance import may_have_notes
    from vecmem.injection.hot_context import HotContext
    from vecmem.injection.reasons import Reason
    from vecmem.memories.browsing import Detail, Listing, Stream
    from vecmem.memories.conversations import Thread, Threads, Transcript
    from vecmem.memories.lifecycle import Credited, Purged
    from vecmem.memories.memory import Memory
    from vecmem.memories.selecting import Changed
    from vecmem.memories.told import Injected, Injection, Injections
    from vecmem.recall.answer import Hit, Hits
    from vecmem.recall.exchange import Partner
    from vecmem.recall.scoring import Explanation
    from vecmem.remember.handoffs import Handoff
    from vecmem.remember.storing import Reclassified, Stored
    from vecmem.store.monitor import Monitor
    from vecmem.sync.engine import RemoteSynced, Synced, SyncFailure
    from vecmem.sync.remotes import RemoteAdded
    from vecmem.transfer.exporting import Exported, Records
    from vecmem.transfer.importing import Imported, Problem
    from vecmem.upkeep.backups import Backup
    from vecmem.upkeep.checking import Checked
    from vecmem.upkeep.inspecting import Fault
    from vecmem.upkeep.models import ModelEntry, Switched
    from vecmem.upkeep.pruning import Pruned
    from vecmem.upkeep.status import Status
    from vecmem.upkeep.usefulness import Usefulness
    from vecmem.workspace.managing import Project
    from vecmem.workspace.remote_states import RemoteState

__all__ = [
    "CURRENT",
    "Backup",
    "Batch",
    "Changed",
    "Checked",
    "Comparison",
    "Config",
    "Conflict",
    "Contradiction",
    "Credited",
    "Detail",
    "Duplicates",
    "Edited",
    "Explanation",
    "Exported",
    "Fault",
    "Group",
    "Handoff",
    "Hit",
    "Hits",
    "HotContext",
    "Imported",
    "Injected",
    "Injection",
    "Injections",
    "Joined",
    "Kind",
    "Layer",
    "LearntCue",
    "Listing",
    "Memory",
    "ModelEntry",
    "Monitor",
    "Partner",
    "Place",
    "Privacy",
    "Problem",
    "Project",
    "Pruned",
    "Purged",
    "Reason",
    "Reclassified",
    "Records",
    "RemoteAdded",
    "RemoteState",
    "RemoteSynced",
    "Repeat",
    "Revision",
    "Status",
    "Stored",
    "Stream",
    "Switched",
    "SyncFailure",
    "Synced",
    "Thread",
    "Threads",
    "Tier",
    "Transcript",
    "Undone",
    "Use",
    "Usefulness",
    "Vecmem",
    "VecmemError",
    "may_have_notes",
    "to_json",
]

# Each name's module is imported on first use.
_MODULES = {
    "api.vecmem": "Vecmem",
    "curation.duplicates": "Duplicates Group",
    "curation.editing": "Edited",
    "curation.undoing": "Batch Undone",
    "memories.selecting": "Changed",
    "upkeep.pruning": "Pruned",
    "upkeep.backups": "Backup",
    "memories.browsing": "Detail Listing Stream",
    "upkeep.checking": "Checked",
    "upkeep.inspecting": "Fault",
    "core.config": "Config",
    "conflicts.detection": "Contradiction Repeat",
    "conflicts.comparing": "Comparison",
    "conflicts.settling": "Conflict",
    "remember.handoffs": "Handoff",
    "injection.glance": "may_have_notes",
    "injection.hot_context": "HotContext",
    "core.errors": "VecmemError",
    "memories.lifecycle": "Credited Purged",
    "injection.reasons": "Reason",
    "memories.conversations": "Thread Threads Transcript",
    "memories.told": "Injected Injection Injections",
    "store.monitor": "Monitor",
    "memories.memory": "Memory",
    "upkeep.models": "ModelEntry Switched",
    "curation.joining": "Joined",
    "workspace.managing": "Project",
    "recall.answer": "Hit Hits",
    "recall.exchange": "Partner",
    "recall.scoring": "Explanation",
    "core.records": "CURRENT Kind Layer LearntCue Place Privacy Revision Tier Use",
    "core.jsonable": "to_json",
    "upkeep.usefulness": "Usefulness",
    "sync.engine": "RemoteSynced Synced SyncFailure",
    "sync.remotes": "RemoteAdded",
    "workspace.remote_states": "RemoteState",
    "upkeep.status": "Status",
    "remember.storing": "Reclassified Stored",
    "transfer.exporting": "Exported Records",
    "transfer.importing": "Imported Problem",
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(__import__(f"vecmem.{module}", fromlist=[name]), name)
    raise AttributeError(f"module 'vecmem' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
