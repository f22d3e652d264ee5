"""The hosts that send events, and the events' names."""

HOSTS = ("claude", "codex", "hermes", "opencode")
START, PROMPT, TOOL, STOP = "SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"
DONE, FAILED = "PostToolUse", "PostToolUseFailure"
