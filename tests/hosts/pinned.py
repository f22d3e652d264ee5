"""The hosts that are tested, installed into .hosts/ on first need."""

import functools
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
HERMES = "0.19.0"
NPM = {
    "claude": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.3"),
    "opencode": ("opencode-ai", "1.19.5"),
    "gemini": ("@google/gemini-cli", "0.72.0"),
    "copilot": ("@github/copilot", "1.0.102"),
    "pi": ("@earendil-works/pi-coding-agent", "1.10.0"),
    "openclaw": ("openclaw", "2026.9.6"),
}
NEED_INSTALL_SCRIPTS = ("claude", "codex", "opencode")
NODE = "24.16.0"  # the oldest that OpenClaw runs on; pi needs 22.19
NAMES = ("hermes", *NPM)
# Read at import: each test then moves HOME, where pip and npm find their settings.
_OUTSIDE = dict(os.environ)
WANTED = _OUTSIDE.get("VECMEM_TEST_HOSTS", "").replace(",", " ").split() or NAMES
assert set(WANTED) <= set(NAMES), f"HOSTS takes {' '.join(NAMES)}"


def _install(folder, commands, stamp="", environment=_OUTSIDE):
    ready = folder / ".ready"
    if ready.exists() and ready.read_text() == stamp:
        return
    for _ in range(2):  # a registry's hiccup should not fail the run
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for command in commands:
            done = subprocess.run(
                command, env=environment, cwd=folder, capture_output=True, text=True, timeout=1200
            )
            if done.returncode:
                break
        else:
            ready.write_text(stamp)
            return
    raise RuntimeError(f"could not install {folder.name}:\n{done.stderr[-3000:]}")


def _python_for_hermes():
    if sys.version_info < (3, 14):
        return sys.executable
    found = [path for minor in (13, 12, 11) if (path := shutil.which(f"python3.{minor}"))]
    assert found, f"Hermes {HERMES} needs Python 3.11 to 3.13"
    return found[0]


def hermes(*, with_vecmem=False):
    """Hermes alone, or in one environment with this checkout."""
    folder = ROOT / ".hosts" / f"hermes-{HERMES}{'-with-vecmem' * with_vecmem}"
    pip = [folder / "bin/python", "-m", "pip", "install", "--quiet", f"hermes-agent=={HERMES}"]
    pins = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    commands = [[_python_for_hermes(), "-m", "venv", folder], pip + ["-e", ROOT] * with_vecmem]
    _install(folder, commands, pins * with_vecmem)
    return folder / "bin/hermes"


@functools.cache
def node_folder():
    """The folder of a Node.js that every host runs on: the one on PATH, or conda-forge's."""
    if node := shutil.which("node", path=_OUTSIDE["PATH"]):
        said = subprocess.run([node, "--version"], capture_output=True, text=True, check=True)
        major, minor, _ = map(int, said.stdout.strip().lstrip("v").split("."))
        if (major == 24 and minor >= 16) or (major, minor) >= (26, 1):
            return Path(node).parent
    micromamba = shutil.which("micromamba", path=_OUTSIDE["PATH"])
    assert micromamba, f"the hosts need Node.js {NODE}: put it on PATH, or install micromamba"
    folder = ROOT / ".hosts" / f"node-{NODE}"
    create = [micromamba, "create", "--yes", "--quiet", "--prefix", folder / "env"]
    _install(folder, [[*create, "--channel", "conda-forge", f"nodejs={NODE}"]])
    return folder / "env/bin"


def from_npm(name):
    package, version = NPM[name]
    folder = ROOT / ".hosts" / f"{name}-{version}"
    # Its install script runs under a scratch HOME, with only what npm needs to reach its registry.
    passed = ("PATH", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    environment = {key: value for key, value in _OUTSIDE.items() if key.upper().startswith(passed)}
    environment["PATH"] = os.pathsep.join([str(node_folder()), environment["PATH"]])
    command = ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund"]
    if name not in NEED_INSTALL_SCRIPTS:
        command.append("--ignore-scripts")
    command.append(f"{package}@{version}")
    _install(folder, [command], environment=environment | {"HOME": str(folder / "home")})
    return folder / "node_modules/.bin" / name
