// A plugin's line to one `vecmem mcp` child, which keeps the model loaded from prompt to prompt.
import { spawn } from "node:child_process";

export const SERVER = ["vecmem", "mcp"];
export const FENCE = "<vecmem-memories>";
const TIMEOUT_MS = 27000; // the child keeps hook_deadline_seconds itself; this is for one that hangs

// The text of a message's content, which is a string or a list of parts.
export function textOf(content) {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  const texts = content.filter((part) => part?.type === "text" && part.text);
  return texts.map((part) => part.text).join("\n");
}

// The fields of the event that follows a call of a tool.
export function toolEvent(name, input, output, failed) {
  return {
    hook_event_name: failed ? "PostToolUseFailure" : "PostToolUse",
    tool_name: name,
    tool_input: input,
    [failed ? "error" : "tool_response"]: output,
  };
}

// It never throws, and never keeps its host from exiting. A child that has died is replaced.
export class Bridge {
  #host;
  #child;
  #waiting = new Map();
  #number = 0;
  #failure; // told to the next child, which logs it for `vecmem check`

  constructor(host) {
    this.#host = host;
  }

  start() {
    if (this.#child) return;
    const [program, ...words] = SERVER;
    // In a group of its own, since Ctrl-C interrupts a turn and not the server.
    const options = { detached: process.platform !== "win32", windowsHide: true };
    try {
      this.#listen(spawn(program, words, { ...options, stdio: ["pipe", "pipe", "ignore"] }));
    } catch (error) {
      this.#failure = `\`vecmem mcp\` could not be started: ${error.code}`;
    }
  }

  #listen(child) {
    let unread = "";
    child.on("error", (error) => this.#lose(child, `could not be started: ${error.code}`));
    child.on("close", () => this.#lose(child, "has stopped"));
    child.stdin.on("error", () => {});
    child.stdout.setEncoding("utf8");
    child.stdout.on("data", (chunk) => {
      const lines = (unread + chunk).split("\n");
      unread = lines.pop();
      for (const line of lines) {
        try {
          const { id, result } = JSON.parse(line);
          this.#waiting.get(id)?.(result?.content?.[0]?.text);
        } catch {}
      }
    });
    for (const handle of [child, child.stdin, child.stdout]) handle.unref?.();
    this.#child = child;
  }

  #lose(child, why) {
    if (child !== this.#child) return;
    this.#child = undefined;
    this.#failure = `\`vecmem mcp\` ${why}`;
    child.kill("SIGKILL");
    for (const settle of [...this.#waiting.values()]) settle();
  }

  // The hook's answer: `additionalContext` for the model and `systemMessage` for the person.
  async ask(payload) {
    this.start();
    const [child, id] = [this.#child, ++this.#number];
    if (!child) return {};
    const params = { host: this.#host, payload, failure: this.#failure };
    this.#failure = undefined;
    const late = `gave no answer within ${TIMEOUT_MS / 1000} s`;
    const timer = setTimeout(() => this.#lose(child, late), TIMEOUT_MS);
    try {
      const text = await new Promise((resolve) => {
        this.#waiting.set(id, resolve);
        const request = { jsonrpc: "2.0", id, method: "vecmem/hook", params };
        child.stdin.write(`${JSON.stringify(request)}\n`);
      });
      const { hookSpecificOutput, systemMessage } = JSON.parse(text || "{}");
      return { ...hookSpecificOutput, systemMessage };
    } catch {
      return {};
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(id);
    }
  }

  // The child answers what it has been sent, and ends when its input does.
  stop() {
    const child = this.#child;
    this.#child = undefined;
    child?.stdin.end();
  }
}
