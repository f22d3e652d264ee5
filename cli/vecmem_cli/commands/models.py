"""model list, add, use and remove."""

from typing import Annotated

from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Argument
from vecmem_cli.views import models

Name = Annotated[str, Argument("A catalogue name, a Hugging Face repository, or a folder.", "NAME")]


def model_list(shell: Shell) -> Reply:
    """List the catalogue, and the models that have been added.

    Examples:
      vecmem model list
    """
    found = shell.memory.models()
    return Reply({"models": found}, lambda screen: models.listing(screen, found))


def model_add(shell: Shell, *, name: Name) -> Reply:
    """Fetch a model, and export it to ONNX if its publisher has not.

    Examples:
      vecmem model add nli
      vecmem model add sentence-transformers/all-MiniLM-L12-v2
      vecmem model add ./my-model
    """
    with shell.progress() as progress:
        entry = shell.memory.add_model(name, progress=progress)
    return Reply(entry, lambda screen: models.added(screen, entry))


def model_use(shell: Shell, *, name: Name) -> Reply:
    """Embed the store again with another model. Recall works meanwhile.

    If it is cut short, run it again: it goes on where it stopped.

    Examples:
      vecmem model use multilingual
      vecmem model use default
    """
    with shell.progress() as progress:
        done = shell.memory.use_model(name, progress=progress)
    return Reply(done, lambda screen: models.switched(screen, done), done.notices)


def model_remove(shell: Shell, *, name: Name) -> Reply:
    """Delete the files that `model add` made.

    Examples:
      vecmem model remove nli
    """
    entry = shell.memory.remove_model(name)
    return Reply(entry, lambda screen: screen.line(("Removed ", "green"), entry.name))
