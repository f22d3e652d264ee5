// vecmem for pi. `vecmem init` manages this file; delete this line to keep your own edits.
import { Bridge, FENCE, SERVER, textOf, toolEvent } from "../bridge.js";

const SHELLS = new Set(["bash", "powershell"]);
const ACTIONS = new Set(["read", "write", "edit", ...SHELLS]);

// What the model still sees, after any compaction, fork or move in the session's tree.
function standing(sessions) {
  const entries = sessions.buildContextEntries?.() ?? sessions.getBranch();
  const isOurs = (entry) => entry.type === "custom_message" && entry.customType === "vecmem";
  const results = entries.filter((entry) => entry.message?.role === "toolResult");
  const texts = [...entries.filter(isOurs), ...results.map((entry) => entry.message)]
    .map(({ content }) => textOf(content))
    .filter((text) => text.includes(FENCE));
  // A compaction keeps the latest messages, and so may keep some blocks but not the opening one.
  const opening = !entries.some((entry) => isOurs(entry) && entry.details?.opening);
  return { opening, held: texts.join("\n") };
}

export default function (pi) {
  const vecmem = new Bridge("pi");
  let first = true; // of this session's prompts, in this run of pi
  let moved = true; // whether the model may have lost, or inherited, some of what it was given
  let turn;

  async function ask(ctx, event) {
    const session_id = ctx.sessionManager.getSessionId();
    const { additionalContext, systemMessage } = await vecmem.ask({ session_id, cwd: ctx.cwd, ...event });
    if (systemMessage && ctx.hasUI) ctx.ui.notify(systemMessage, "info");
    return additionalContext;
  }

  const [command, ...args] = SERVER;
  pi.registerMcpServer?.("vecmem", { command, args, exposure: "direct" });

  pi.on("session_start", () => {
    first = moved = true;
    vecmem.start();
  });
  pi.on("session_compact", () => void (moved = true));
  pi.on("session_tree", () => void (moved = true));
  pi.on("session_shutdown", () => vecmem.stop());

  pi.on("before_agent_start", async ({ prompt }, ctx) => {
    const { opening, held } = standing(ctx.sessionManager);
    const event = { hook_event_name: "UserPromptSubmit", prompt, start: first, opening };
    if (moved) event.held = held;
    first = moved = false;
    turn = { user_message: prompt };
    const content = await ask(ctx, event);
    if (!content) return;
    return { message: { customType: "vecmem", content, display: false, details: { opening } } };
  });

  pi.on("tool_result", async ({ toolName, input, content, structuredContent, isError }, ctx) => {
    if (!ACTIONS.has(toolName)) return;
    const output = SHELLS.has(toolName) ? textOf(content) : "";
    const text = await ask(ctx, toolEvent(toolName, input, output, isError));
    if (text) return { content: [...content, { type: "text", text }], structuredContent };
  });

  pi.on("agent_end", ({ messages }) => {
    const reply = messages.findLast(({ role }) => role === "assistant");
    if (turn) turn.last_assistant_message = textOf(reply?.content);
  });

  // A retry may follow `agent_end`; this is the end of the turn.
  pi.on("agent_settled", async (_, ctx) => {
    const said = turn;
    turn = undefined;
    const transcript_path = ctx.sessionManager.getSessionFile();
    // With no file the person has asked, by --no-session, that nothing be kept.
    if (said && transcript_path) await ask(ctx, { hook_event_name: "Stop", transcript_path, ...said });
  });
}
