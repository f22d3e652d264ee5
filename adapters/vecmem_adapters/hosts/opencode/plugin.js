// vecmem for OpenCode. `vecmem init` manages this file; delete this line to keep your own edits.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";

const VECMEM = { program: ["vecmem"], options: [] };
const GUARDED = new Set(["write", "edit", "memory_save"]);
const ACTIONS = new Set(["read", "write", "edit", "multiedit", "patch", "apply_patch", "bash"]);
const FENCE = "<vecmem-memories>";
const TIMEOUT_MS = 30000; // behind the hook's own hook_deadline_seconds

const command = (...words) => [...VECMEM.program, ...words, ...VECMEM.options];

// What `vecmem hook` answers. Whatever goes wrong, that is an empty object.
function ask(payload) {
  return new Promise((resolve, reject) => {
    const [program, ...words] = command("hook", "opencode");
    const stdio = ["pipe", "pipe", "ignore"];
    const child = spawn(program, words, { stdio, windowsHide: true });
    const timer = setTimeout(() => child.kill("SIGKILL"), TIMEOUT_MS);
    const settle = (how, value) => (clearTimeout(timer), how(value));
    let output = "";
    child.on("error", (error) => settle(reject, error));
    child.on("close", () => settle(resolve, output));
    child.stdout.on("data", (chunk) => (output += chunk));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .then(({ hookSpecificOutput, systemMessage }) => ({ ...hookSpecificOutput, systemMessage }))
    .catch(() => ({}));
}

// A line for the person, which only the interactive screen shows. Nothing waits for it.
async function announce(client, message) {
  try {
    if (message) await client.tui.showToast({ body: { message, variant: "info" } });
  } catch {}
}

// The blocks that a conversation holds since its last compaction. With none it starts afresh.
async function standing(client, id) {
  try {
    const { data: messages } = await client.session.messages({ path: { id } });
    const summary = messages.findLastIndex(({ info }) => info.summary === true);
    const parts = messages.slice(summary + 1).flatMap((message) => message.parts);
    const blocks = parts.filter((part) => part.synthetic && part.text?.includes(FENCE));
    const results = parts.map((part) => part.state?.output).filter((text) => text?.includes?.(FENCE));
    const held = [...blocks.map((part) => part.text), ...results].join("\n");
    return { start: !blocks.length, held };
  } catch {
    return { start: true };
  }
}

export const Vecmem = async ({ client, directory }) => {
  const followed = new Set(); // conversations whose working memory is known to be in step

  return {
    config: async (config) => {
      config.mcp ??= {};
      config.mcp.vecmem ??= { type: "local", command: command("mcp") };
    },

    event: async ({ event }) => {
      if (event.type === "session.compacted") followed.delete(event.properties?.sessionID);
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const stands = followed.has(sessionID) ? {} : await standing(client, sessionID);
      followed.add(sessionID);
      const { additionalContext, systemMessage } = await ask({
        hook_event_name: "UserPromptSubmit",
        session_id: sessionID,
        cwd: directory,
        prompt: typed.map((part) => part.text).join("\n"),
        ...stands,
      });
      if (!additionalContext) return;
      announce(client, systemMessage);
      // Parts are ordered by id, and this one must follow what the user typed.
      const last = parts.at(-1).id ?? "prt_";
      parts.push({
        id: `${last}${randomBytes(4).toString("hex")}`,
        sessionID,
        messageID: message.id,
        type: "text",
        text: additionalContext,
        synthetic: true,
      });
    },

    "tool.execute.before": async ({ tool }, { args }) => {
      if (!GUARDED.has(tool)) return;
      const answer = await ask({ hook_event_name: "PreToolUse", tool, args, cwd: directory });
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!ACTIONS.has(tool) || typeof result?.output !== "string") return;
      const failed = Boolean(result.metadata?.exit);
      const { additionalContext, systemMessage } = await ask({
        hook_event_name: failed ? "PostToolUseFailure" : "PostToolUse",
        session_id: sessionID,
        cwd: directory,
        tool_name: tool,
        tool_input: args,
        [failed ? "error" : "tool_response"]: tool === "bash" ? result.output : "",
      });
      if (!additionalContext) return;
      announce(client, systemMessage);
      result.output += `\n\n${additionalContext}`;
    },
  };
};
