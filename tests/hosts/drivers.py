"""How each real host is pointed at the scripted model, asked a question, and made to call a tool.

A driver also turns the host's telemetry and update checks off. Where the host can be made to do so
without a terminal, it has `fork`, `compact` and `delegate`.
"""

import json

from tests.hosts import pinned
from tests.hosts.model import DELEGATED, Call


class Driver:
    name = ""
    resume = ("--continue",)
    keeps_blocks = True
    skill = "Long-term memory across conversations"  # how the first request lists the skill

    def __init__(self, machine):
        self.machine, self.url = machine, machine.model.url
        self.program = pinned.hermes() if self.name == "hermes" else pinned.from_npm(self.name)
        self.configure()

    def ask(self, prompt, *options, calls=()):
        """The requests that reached the model."""
        return self.machine.turn(*self.command(prompt, *options), calls=calls)


class Claude(Driver):
    name = "claude"
    fork = "--continue", "--fork-session"
    allowed = "Write", "Bash", "mcp__plugin_vecmem_vecmem"

    def configure(self):
        self.machine.environment |= {
            "ANTHROPIC_API_KEY": "none",
            "ANTHROPIC_BASE_URL": self.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        (self.machine.user / ".claude").mkdir(exist_ok=True)

    def command(self, prompt, *options):
        permissions = "--permission-mode", "default", "--allowedTools", *self.allowed
        return self.program, "-p", prompt, *options, *permissions

    def tool(self, name, **arguments):
        return Call(f"mcp__plugin_vecmem_vecmem__{name}", arguments)

    def read(self, path):
        return Call("Read", {"file_path": path})

    def shell(self, command):
        return Call("Bash", {"command": command})

    def delegate(self):
        task = {"description": "Look", "prompt": DELEGATED, "run_in_background": False}
        return [Call("Agent", task)]

    def compact(self):
        self.ask("/compact", *self.resume)


class Codex(Driver):
    name = "codex"
    resume = "resume", "--last"
    skill = "vecmem:vecmem"
    sandbox = "-s", "workspace-write"

    def configure(self):
        self.machine.environment["SCRIPTED_KEY"] = "none"
        self.settings = self.machine.write(
            ".codex/config.toml",
            f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

# The scratch HOME is in the temporary folder, which the sandbox would otherwise leave open.
[sandbox_workspace_write]
exclude_slash_tmp = true
""",
        )

    @property
    def fork(self):
        (rollout,) = (self.machine.user / ".codex/sessions").rglob("rollout-*.jsonl")
        return "fork", rollout.stem[-36:]

    def command(self, prompt, *options):
        # The hooks are this test's own; a user approves them with /hooks.
        trusted = "--dangerously-bypass-hook-trust"
        return self.program, "exec", trusted, *self.sandbox, *options, prompt

    def tool(self, name, **arguments):
        return Call(name, arguments, "mcp__vecmem")

    def read(self, path):
        return self.shell(f"cat {path}")

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def delegate(self):
        """The subagent runs in the background, and ends with its parent."""
        return [
            Call("spawn_agent", {"message": DELEGATED}, "multi_agent_v1"),
            self.shell("sleep 15"),
        ]

    def compact(self):
        self.ask("Go on.", "-c", "model_auto_compact_token_limit=5", *self.resume)


class Hermes(Driver):
    name = "hermes"
    skill = None  # Hermes does not list a plugin's skills

    def configure(self):
        self.settings = self.machine.write(
            ".hermes/config.yaml",
            f"""\
# the user's own settings
model:
  provider: custom
  default: scripted
  base_url: {self.url}/v1
  api_key: none
  context_length: 200000
security:
  tirith_enabled: false
  allow_lazy_installs: false
""",
        )
        self._lines = 5

    def command(self, prompt, *options):
        return self.program, "chat", "-Q", "-q", prompt, *options

    def tool(self, name, **arguments):
        return Call(f"vecmem_{name}", arguments)

    def read(self, path):
        self._lines += 1  # Hermes answers a repeated read by itself
        return Call("read_file", {"path": path, "limit": self._lines})

    def shell(self, command):
        return Call("terminal", {"command": command})

    def delegate(self):
        """The subagent runs in the background, and ends with its parent."""
        return [Call("delegate_task", {"goal": DELEGATED}), self.shell("sleep 15")]


class OpenCode(Driver):
    name = "opencode"
    fork = "--continue", "--fork"

    def configure(self):
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            self.machine.environment[f"OPENCODE_DISABLE_{feature}"] = "1"
        self.machine.environment["npm_config_offline"] = "true"
        model = {"limit": {"context": 200_000, "output": 1_000}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "none"},
            "models": {"scripted": model, "gpt-5": model},
        }
        settings = {
            "model": "scripted/scripted",
            "share": "disabled",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": provider},
            "permission": {"external_directory": "allow"},
        }
        text = f"// the user's own\n{json.dumps(settings)}"
        self.machine.write(".config/opencode/opencode.jsonc", text)

    def command(self, prompt, *options):
        return self.program, "run", *options, prompt

    def tool(self, name, **arguments):
        return Call(f"vecmem_{name}", arguments)

    def read(self, path):
        return Call("read", {"filePath": path})

    def delegate(self):
        task = {"description": "Look", "prompt": DELEGATED, "subagent_type": "general"}
        return [Call("task", task)]

    def compact(self):
        self.machine.model.full = True
        self.ask("Go on.", *self.resume)

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run"})


class Gemini(Driver):
    name = "gemini"
    resume = "--resume", "latest"

    def configure(self):
        self.machine.environment |= {
            "GEMINI_API_KEY": "none",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self.machine.write(".gemini/settings.json", json.dumps(settings))

    def command(self, prompt, *options):
        return self.program, "-m", "gemini-2.5-flash", "--yolo", *options, "-p", prompt

    def tool(self, name, **arguments):
        return Call(f"mcp_vecmem_{name}", arguments | {"wait_for_previous": True})

    def read(self, path):
        return Call("read_file", {"file_path": path})

    def compact(self):
        """It compresses only between the requests of one run, and keeps the last third."""
        self.machine.model.full = True
        self.ask("Go on. " * 300, *self.resume, calls=[self.shell("true")])

    def shell(self, command):
        return Call("run_shell_command", {"command": command})


class Copilot(Driver):
    name = "copilot"

    def configure(self):
        self.machine.environment |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.url}/v1",
            "COPILOT_MODEL": "scripted",
        }
        (self.machine.user / ".copilot").mkdir(exist_ok=True)

    def command(self, prompt, *options):
        return self.program, "-p", prompt, "--allow-all-tools", *options

    def tool(self, name, **arguments):
        return Call(f"vecmem-{name}", arguments)

    def read(self, path):
        return Call("view", {"path": path})

    def delegate(self):
        task = {"name": "look", "description": "Look", "prompt": DELEGATED, "mode": "sync"}
        return [Call("task", task | {"agent_type": "general-purpose"})]

    def compact(self):
        self.ask("/compact", *self.resume)

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run"})


class Pi(Driver):
    name = "pi"

    def configure(self):
        self.machine.environment |= {
            "PI_OFFLINE": "1",
            "PI_SKIP_VERSION_CHECK": "1",
            "PI_TELEMETRY": "0",
        }
        providers = {"scripted": _provider(self.url)}
        self.machine.write(".pi/agent/models.json", json.dumps({"providers": providers}))

    @property
    def fork(self):
        (session,) = (self.machine.user / ".pi/agent/sessions").rglob("*.jsonl")
        return "--fork", session

    def command(self, prompt, *options):
        return self.program, "--provider", "scripted", "--model", "scripted", *options, "-p", prompt

    def tool(self, name, **arguments):
        return Call(f"mcp__vecmem__{name}", arguments)

    def compact(self):
        settings = {"compaction": {"keepRecentTokens": 1}}
        self.machine.write(".pi/agent/settings.json", json.dumps(settings))
        self.machine.model.full = True
        self.ask("Go on.", *self.resume)

    def read(self, path):
        return Call("read", {"path": path})

    def shell(self, command):
        return Call("bash", {"command": command})


class OpenClaw(Driver):
    name = "openclaw"
    resume = ()  # it always goes on with its agent's one conversation
    keeps_blocks = False

    def configure(self):
        self.machine.environment |= {
            "OPENCLAW_NO_AUTO_UPDATE": "1",
            "OPENCLAW_OFFLINE": "1",
            "OPENCLAW_NO_RESPAWN": "1",  # or a timeout would end only its launcher
            "DO_NOT_TRACK": "1",
        }
        agent = {"model": {"primary": "scripted/scripted"}, "workspace": str(self.machine.project)}
        settings = {
            "update": {"checkOnStart": False},
            "agents": {"defaults": agent},
            "models": {"mode": "replace", "providers": {"scripted": _provider(self.url)}},
        }
        self.settings = self.machine.write(".openclaw/openclaw.json", json.dumps(settings))

    def command(self, prompt, *options):
        return self.program, "agent", "--local", "--agent", "main", *options, "-m", prompt

    def tool(self, name, **arguments):
        return Call("tool_call", {"id": f"vecmem__{name}", "args": arguments})

    def read(self, path):
        return Call("read", {"path": path})

    def shell(self, command):
        return Call("exec", {"command": command})


def _provider(url):
    """As pi and OpenClaw both describe one."""
    model = {"id": "scripted", "name": "scripted", "contextWindow": 200_000, "maxTokens": 4_096}
    return {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": "none",
        "models": [model],
    }


DRIVERS = {driver.name: driver for driver in Driver.__subclasses__()}
