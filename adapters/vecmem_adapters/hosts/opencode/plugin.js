// vecmem for OpenCode. `vecmem init` manages this file; delete this line to keep your own edits.
import { randomBytes } from "node:crypto";
import { Bridge, FENCE, SERVER, textOf, toolEvent } from "../bridge.js";

const GUARDED = new Set(["write", "edit", "multiedit", "patch", "apply_patch", "memory_save"]);
const ACTIONS = new Set(["read", "write", "edit", "multiedit", "patch", "apply_patch", "bash"]);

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

async function isSubagent(client, id) {
  try {
    return Boolean((await client.session.get({ path: { id } })).data.parentID);
  } catch {
    return false;
  }
}

export const Vecmem = async ({ client, directory }) => {
  const vecmem = new Bridge("opencode");
  const followed = new Set(); // conversations whose working memory is known to be in step
  const turns = new Map(); // by conversation, what has been said in a person's turn so far
  let handedOver; // the last turn's way to the child, which `opencode run` would not wait for
  const ask = (sessionID, event) => vecmem.ask({ session_id: sessionID, cwd: directory, ...event });
  vecmem.start();

  return {
    config: async (config) => {
      config.mcp ??= {};
      config.mcp.vecmem ??= { type: "local", command: SERVER };
    },

    event: async ({ event }) => {
      const sessionID = event.properties?.sessionID;
      if (event.type === "session.compacted") {
        followed.delete(sessionID);
        delete turns.get(sessionID)?.last_assistant_message; // that was the summary
      }
      if (event.type === "session.idle" && turns.has(sessionID)) {
        handedOver = ask(sessionID, { hook_event_name: "Stop", ...turns.get(sessionID) });
        turns.delete(sessionID);
      }
    },

    dispose: async () => {
      for (const [sessionID, turn] of turns) {
        handedOver = ask(sessionID, { hook_event_name: "Stop", ...turn });
      }
      turns.clear();
      await handedOver;
      vecmem.stop();
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const prompt = textOf(parts.filter((part) => !part.synthetic));
      if (!prompt) return;
      if (!(await isSubagent(client, sessionID))) turns.set(sessionID, { user_message: prompt });
      const stands = followed.has(sessionID) ? {} : await standing(client, sessionID);
      followed.add(sessionID);
      const event = { hook_event_name: "UserPromptSubmit", prompt, ...stands };
      const { additionalContext, systemMessage } = await ask(sessionID, event);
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

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (turns.has(sessionID)) turns.get(sessionID).last_assistant_message = text;
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!GUARDED.has(tool)) return;
      const answer = await ask(sessionID, { hook_event_name: "PreToolUse", tool, args });
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!ACTIONS.has(tool) || typeof result?.output !== "string") return;
      const output = tool === "bash" ? result.output : "";
      const event = toolEvent(tool, args, output, result.metadata?.exit);
      const { additionalContext, systemMessage } = await ask(sessionID, event);
      if (!additionalContext) return;
      announce(client, systemMessage);
      result.output += `\n\n${additionalContext}`;
    },
  };
};
