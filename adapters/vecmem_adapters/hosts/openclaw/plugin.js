// vecmem for OpenClaw. `vecmem init` manages this file; delete this line to keep your own edits.
import { Bridge, textOf, toolEvent } from "../bridge.js";

const ACTIONS = new Set(["read", "write", "edit", "apply_patch", "exec"]);
const MOST_FOLLOWED = 1000; // a gateway runs for months

// OpenClaw loads a plugin more than once in a process, and one child serves them all.
const shared = (globalThis[Symbol.for("vecmem")] ??= {
  vecmem: new Bridge("openclaw"),
  sessions: new Map(),
});
const { vecmem, sessions } = shared;

// Other people read what the agent says there, so it is told none of the user's memories.
const isGroup = (ctx) => /:(group|channel):/.test(ctx.sessionKey ?? "");

const isFromPerson = (ctx) =>
  !["cron", "heartbeat", "memory"].includes(ctx.trigger) &&
  !/:(subagent|cron):/.test(ctx.sessionKey ?? "") &&
  (ctx.inputProvenance?.kind ?? "external_user") === "external_user";

// What is known of a conversation, which is then the last to be forgotten.
function follow({ sessionId }) {
  const session = sessions.get(sessionId) ?? { first: true };
  sessions.delete(sessionId);
  sessions.set(sessionId, session);
  if (sessions.size > MOST_FOLLOWED) sessions.delete(sessions.keys().next().value);
  return session;
}

const ask = (ctx, { cwd }, event) => vecmem.ask({ session_id: ctx.sessionId, cwd, ...event });

async function beforePrompt(event, ctx) {
  if (isGroup(ctx)) return;
  if (["heartbeat", "memory"].includes(ctx.trigger)) return;
  const session = follow(ctx);
  const prompt = event.currentUserMessage ?? event.prompt;
  const { first, compacted } = session;
  Object.assign(session, { first: false, compacted: false, cwd: ctx.workspaceDir });
  session.prompt = isFromPerson(ctx) ? prompt : undefined;
  // The block is in this turn's requests and in no later one, so each prompt gets a whole one.
  const { additionalContext } = await ask(ctx, session, {
    hook_event_name: "UserPromptSubmit",
    prompt,
    start: first,
    opening: true,
    lasting: false,
    source: compacted ? "compact" : undefined,
  });
  if (additionalContext) return { prependContext: additionalContext };
}

async function afterTool({ toolName, args, isError, result }, ctx) {
  const session = sessions.get(ctx.sessionId);
  if (!session || !ACTIONS.has(toolName)) return;
  const output = toolName === "exec" ? textOf(result.content) : "";
  const event = toolEvent(toolName, args, output, isError || result.details?.exitCode);
  const { additionalContext: text } = await ask(ctx, session, event);
  if (text) return { result: { ...result, content: [...result.content, { type: "text", text }] } };
}

async function afterTurn({ messages, success }, ctx) {
  const session = sessions.get(ctx.sessionId);
  if (!session?.prompt || !success) return;
  const reply = messages.findLast((message) => message?.role === "assistant");
  const said = { user_message: session.prompt, last_assistant_message: textOf(reply?.content) };
  session.prompt = undefined;
  await ask(ctx, session, { hook_event_name: "Stop", ...said });
}

export default {
  id: "vecmem",
  name: "vecmem",
  register(api) {
    api.on("gateway_start", () => vecmem.start());
    api.on("gateway_stop", () => vecmem.stop());
    // With no gateway, the model loads while the turn is prepared, and not in the prompt's 15 s.
    api.on("before_model_resolve", () => vecmem.start());
    api.on("before_prompt_build", beforePrompt);
    api.on("after_compaction", (_, ctx) => {
      if (sessions.has(ctx.sessionId)) sessions.get(ctx.sessionId).compacted = true;
    });
    api.on("agent_end", afterTurn);
    api.registerAgentToolResultMiddleware?.(afterTool, { runtimes: ["openclaw"] });
  },
};
