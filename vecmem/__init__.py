"""Local long-term memory for coding agents. `__all__` is the whole public surface."""

from __future__ import annotations

__version__ = "0.1.0"

TYPE_CHECKING = False  # hooks import this package, and importing `typing` would slow them
if TYPE_CHECKING:
    from vecmem.api import Vecmem
    from vecmem.archive.pruning import Pruned
    from vecmem.backups import Backup
    from vecmem.browsing import Detail, Listing
    from vecmem.checking import Checked, Fault
    from vecmem.config import Config
    from vecmem.conflicts.detection import Contradiction
    from vecmem.conflicts.scanning import Comparison
    from vecmem.conflicts.settling import Conflict
    from vecmem.context.handoffs import Handoff
    from vecmem.context.injection import HotContext
    from vecmem.errors import VecmemError
    from vecmem.lifecycle import Purged
    from vecmem.memory import Memory
    from vecmem.model_choice import ModelEntry, Switched
    from vecmem.projects import Project
    from vecmem.recall.answer import Hit, Hits
    from vecmem.recall.exchange import Partner
    from vecmem.recall.scoring import Explanation
    from vecmem.records import CURRENT, Kind, Layer, Place, Privacy, Revision, Tier, Use
    from vecmem.serial import to_json
    from vecmem.status import Status
    from vecmem.storing import Reclassified, Stored
    from vecmem.transfer.exporting import Exported, Records
    from vecmem.transfer.importing import Imported, Problem

__all__ = [
    "CURRENT",
    "Backup",
    "Checked",
    "Comparison",
    "Config",
    "Conflict",
    "Contradiction",
    "Detail",
    "Explanation",
    "Exported",
    "Fault",
    "Handoff",
    "Hit",
    "Hits",
    "HotContext",
    "Imported",
    "Kind",
    "Layer",
    "Listing",
    "Memory",
    "ModelEntry",
    "Partner",
    "Place",
    "Privacy",
    "Problem",
    "Project",
    "Pruned",
    "Purged",
    "Reclassified",
    "Records",
    "Revision",
    "Status",
    "Stored",
    "Switched",
    "Tier",
    "Use",
    "Vecmem",
    "VecmemError",
    "to_json",
]

# Each name's module is imported on first use.
_MODULES = {
    "api": "Vecmem",
    "archive.pruning": "Pruned",
    "backups": "Backup",
    "browsing": "Detail Listing",
    "checking": "Checked Fault",
    "config": "Config",
    "conflicts.detection": "Contradiction",
    "conflicts.scanning": "Comparison",
    "conflicts.settling": "Conflict",
    "context.handoffs": "Handoff",
    "context.injection": "HotContext",
    "errors": "VecmemError",
    "lifecycle": "Purged",
    "memory": "Memory",
    "model_choice": "ModelEntry Switched",
    "projects": "Project",
    "recall.answer": "Hit Hits",
    "recall.exchange": "Partner",
    "recall.scoring": "Explanation",
    "records": "CURRENT Kind Layer Place Privacy Revision Tier Use",
    "serial": "to_json",
    "status": "Status",
    "storing": "Reclassified Stored",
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
