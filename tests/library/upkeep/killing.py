"""Run an operation once for each of its steps, killing it there.

    python killing.py TEMPLATE_HOME OUTPUT_FOLDER 'memory.prune()'

A step is the moment before and after each commit of a write, each VACUUM and checkpoint, each
file that is created, renamed or removed, and each statement that begins with one of the words
given after the operation. Run n leaves its home in OUTPUT_FOLDER/n;
the last one is the run that was not killed.
"""

import itertools
import os
import re
import shutil
import signal
import sys
import traceback

import apsw

import vecmem
import vecmem.api.vecmem  # these are loaded before the forks, so that each is quick
import vecmem.archive.files
import vecmem.privacy.vault
import vecmem.upkeep.pruning
import vecmem_models.embedder  # noqa: F401


def die_at(step, home, verbs):
    steps, state = itertools.count(1), {"writing": False, "due": False}

    def reach():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_statement(cursor, statement, bindings):
        verb = re.sub(r"--.*", "", statement).strip().upper()
        if state["due"] or verb.startswith(("VACUUM", "PRAGMA WAL_CHECKPOINT", *verbs)):
            state["due"] = False
            reach()
        if verb.startswith("BEGIN IMMEDIATE"):
            state["writing"] = True
        elif verb == "COMMIT" and state["writing"]:
            state.update(writing=False, due=True)
            reach()
        return True

    def on_event(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in ("os.rename", "os.remove")) and home in str(arguments[0]):
            reach()

    apsw.connection_hooks.append(
        lambda sql: sql.filename.endswith("db.sqlite") and sql.set_exec_trace(on_statement)
    )
    sys.addaudithook(on_event)


def main(template, output, operation, *verbs):
    for step in itertools.count(1):
        home = shutil.copytree(template, os.path.join(output, str(step)))
        if not (child := os.fork()):
            try:
                die_at(step, home, verbs)
                eval(operation, {"memory": vecmem.Vecmem(home)})
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code != -signal.SIGKILL:
            sys.exit(code)


main(*sys.argv[1:])
