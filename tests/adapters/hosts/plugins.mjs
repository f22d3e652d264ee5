// Stand-ins for the hosts that load a JavaScript plugin: `node plugins.mjs HOST PLUGIN`.
// Each line of input is a turn, and each line of output is what the model was given with it.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [host, path] = process.argv.slice(2);
const plugin = await import(pathToFileURL(path));
const cwd = process.cwd();
const handlers = {};
const on = (name, handler) => (handlers[name] = handler);
const assistant = (text) => [{ role: "assistant", content: [{ type: "text", text }] }];

async function opencode() {
  const session = {
    messages: async () => ({ data: [] }),
    get: async ({ path }) => ({ data: { parentID: path.id === "subagent" ? "one" : undefined } }),
  };
  const hooks = await plugin.Vecmem({ client: { session }, directory: cwd });
  return async ({ prompt, reply, session: sessionID }) => {
    const parts = [{ type: "text", text: prompt }];
    await hooks["chat.message"]({ sessionID }, { message: { id: "message" }, parts });
    await hooks["experimental.text.complete"]({ sessionID }, { text: reply });
    await hooks.event({ event: { type: "session.idle", properties: { sessionID } } });
    return parts[1]?.text;
  };
}

async function pi() {
  plugin.default({ on });
  handlers.session_start();
  const entries = [];
  return async ({ prompt, reply, session, unsaved }) => {
    const sessionManager = {
      getBranch: () => entries,
      getSessionId: () => session,
      getSessionFile: () => (unsaved ? undefined : `${cwd}/${session}.jsonl`),
    };
    const ctx = { cwd, sessionManager };
    const { message } = (await handlers.before_agent_start({ prompt }, ctx)) ?? {};
    if (message) entries.push({ type: "custom_message", ...message });
    handlers.agent_end({ messages: assistant(reply) });
    await handlers.agent_settled({}, ctx);
    return message?.content;
  };
}

async function openclaw() {
  plugin.default.register({ on });
  return async ({ prompt, reply, session, ...more }) => {
    const ctx = { sessionId: session, workspaceDir: cwd, ...more };
    await handlers.before_model_resolve({ prompt }, ctx);
    const answer = await handlers.before_prompt_build({ prompt }, ctx);
    await handlers.agent_end({ messages: assistant(reply), success: true }, ctx);
    return answer?.prependContext;
  };
}

const takeTurn = await { opencode, pi, openclaw }[host]();
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify((await takeTurn(JSON.parse(line))) ?? ""));
}
