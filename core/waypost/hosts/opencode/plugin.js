// Waypost's plugin for OpenCode 1 and 2. Written by `waypost install`; edits are overwritten.
// It only passes events to `waypost hook opencode` and applies the answers.
import { spawn } from "node:child_process"

const COMMAND = ["waypost", "hook", "opencode"]
const TIMEOUT_MS = 10_000
const MOST_FAILURES = 2

/** The hook's answer; an empty one whatever goes wrong. */
function hook(payload) {
  return new Promise((resolve) => {
    const child = spawn(COMMAND[0], COMMAND.slice(1), {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
      // OpenCode signals its whole process group as it leaves, while the last reply is being saved.
      detached: process.platform !== "win32",
      windowsHide: true,
    })
    let printed = ""
    child.stdout.setEncoding("utf8")
    child.stdout.on("data", (chunk) => (printed += chunk))
    child.on("error", () => resolve(""))
    child.on("close", () => resolve(printed))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
    .then((printed) => JSON.parse(printed).hookSpecificOutput ?? {})
    .catch(() => ({}))
}

/** A message as the hook wants it sent. Parts that it left alone stay the objects that they were. */
function rebuilt(messages, { at, message }, create) {
  const old = messages[at]
  if (!old || !message) return old ?? create(message)
  const key = old.parts ? "parts" : "content"
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b)
  const parts = message[key].map((part, n) => (same(part, old[key][n]) ? old[key][n] : part))
  return create({ ...old, [key]: parts })
}

/** `describe(id)` gives a session's `{parentID, directory}`. */
function bridge(describe, directory) {
  const sessions = new Map()
  let queue = Promise.resolve()

  // One call at a time, so that events are recorded in the order in which they happened.
  const inTurn = (task) => (queue = queue.then(task).catch(() => ({})))
  const call = (session, hook_event_name, fields) =>
    hook({ ...session.ids, ...session.usage, hook_event_name, ...fields })
  const start = async (session, source) => {
    session.brief = (await call(session, "SessionStart", { source })).additionalContext
  }

  // OpenCode has no event for a resume, so a session starts when it is first seen.
  async function open(id) {
    if (!sessions.has(id)) {
      const info = await describe(id).catch(() => undefined)
      const parent = info?.parentID && (await open(info.parentID))
      const own = { session_id: id, cwd: info?.directory ?? directory }
      const session = { ids: parent ? { ...parent.ids, agent_id: id } : own, failures: 0 }
      session.recalled = new Map()
      sessions.set(id, session)
      if (!parent) await start(session, "startup")
    }
    return sessions.get(id)
  }

  const send = (id, name, fields) => inTurn(async () => call(await open(id), name, fields))
  const tool = (tool_name, tool_input, tool_use_id) => ({ tool_name, tool_input, tool_use_id })

  // Whatever goes wrong leaves the messages as they are.
  async function compact(session, messages, create) {
    session.limit ??= (await call(session, "MessagesTransform")).limit ?? 0
    if (!session.limit || session.failures >= MOST_FAILURES) return
    if (JSON.stringify(messages).length <= session.limit) return
    const answer = await call(session, "MessagesTransform", { messages })
    session.failures = "limit" in answer ? 0 : session.failures + 1
    session.limit = answer.limit ?? session.limit
    const sent = answer.messages?.map((one) => rebuilt(messages, one, create))
    if (sent) messages.splice(0, messages.length, ...sent)
  }

  return {
    compact: (id, messages, create = (message) => message) =>
      inTurn(() => open(id))
        .then((session) => compact(session, messages, create))
        .catch(() => {}),
    measured(id, { tokens, summary }) {
      if (sessions.has(id) && tokens?.input && summary !== true) sessions.get(id).usage = { tokens }
    },
    brief: (id) => inTurn(() => open(id)).then((session) => session.brief),
    async prompt(id, prompt, prompt_id) {
      const { additionalContext: text } = await send(id, "UserPromptSubmit", { prompt, prompt_id })
      if (text) sessions.get(id)?.recalled.set(prompt_id, text)
    },
    /** What was recalled goes below its prompt in every request, which keeps the prefix cached. */
    recall(id, messages, add) {
      messages?.forEach((message, at) => {
        const text = sessions.get(id)?.recalled.get((message.info ?? message).id)
        const has = (message.parts ?? message.content)?.some?.((part) => part.text === text)
        if (text && !has) messages[at] = add(message, text)
      })
    },
    reply: (id, text, turn_id) => send(id, "Stop", { last_assistant_message: text, turn_id }),
    async before(id, ...named) {
      const answer = await send(id, "PreToolUse", tool(...named))
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },
    after: (id, result, ...named) =>
      send(id, "PostToolUse", { ...tool(...named), ...result }).then((a) => a.additionalContext),
    compacted: (id) =>
      inTurn(async () => {
        const session = await open(id)
        session.usage = undefined
        await call(session, "PreCompact")
        if (!session.ids.agent_id) await start(session, "compact")
      }),
    close: () =>
      inTurn(async () => {
        for (const session of sessions.values()) {
          if (!session.ids.agent_id) await call(session, "SessionEnd")
        }
        sessions.clear()
      }),
  }
}

/** OpenCode 1. */
async function server({ client, directory }) {
  const waypost = bridge(async (id) => (await client.session.get({ path: { id } })).data, directory)
  return {
    // A command reaches `chat.message`, and the transcript, as its template. This says what was typed.
    "command.execute.before": async ({ command, arguments: given }, { parts }) => {
      const waypost_typed = `/${command} ${given ?? ""}`.trim()
      for (const part of parts ?? []) {
        if (part.type === "text") part.metadata = { ...part.metadata, waypost_typed }
      }
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const spoken = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored)
      const command = spoken.find((part) => part.metadata?.waypost_typed)?.metadata.waypost_typed
      const typed = command ?? spoken.map((part) => part.text).join("\n")
      await waypost.prompt(sessionID, typed, message.id)
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const brief = sessionID && (await waypost.brief(sessionID))
      // Each item becomes a system message, and some servers refuse a second one.
      if (brief) system.push([system.pop(), brief].filter(Boolean).join("\n\n"))
    },
    "experimental.chat.messages.transform": async (_, { messages }) => {
      if (!messages?.length) return
      const sessionID = messages.at(-1).info?.sessionID
      await waypost.compact(sessionID, messages)
      waypost.recall(sessionID, messages, ({ info, parts }, text) => {
        const ids = { id: `prt_${info.id}-recall`, messageID: info.id, sessionID }
        return { info, parts: [...parts, { ...ids, type: "text", text, synthetic: true }] }
      })
    },
    "tool.execute.before": ({ sessionID, tool, callID }, { args }) =>
      waypost.before(sessionID, tool, args, callID),
    "tool.execute.after": async ({ sessionID, tool, args, callID }, result) => {
      const hint = await waypost.after(sessionID, { tool_response: result }, tool, args, callID)
      if (hint && typeof result?.output === "string") result.output += `\n\n${hint}`
      else if (hint) result?.content?.push({ type: "text", text: hint })
    },
    "experimental.text.complete": async ({ sessionID, partID }, { text }) => {
      await waypost.reply(sessionID, text, partID)
    },
    event: async ({ event: { type, properties } }) => {
      const part = type === "message.part.updated" && properties.part
      if (type === "session.compacted") await waypost.compacted(properties.sessionID)
      if (type === "message.updated") waypost.measured(properties.info.sessionID, properties.info)
      // A tool that throws skips the hook after it.
      if (part?.type === "tool" && part.state.status === "error") {
        const { error, input } = part.state
        await waypost.after(part.sessionID, { error }, part.tool, input, part.callID)
      }
    },
    dispose: waypost.close,
  }
}

/** OpenCode 2. */
async function setup({ session, tool, event, location }) {
  if (!session?.hook) return
  const describe = async (sessionID) => {
    const info = await session.get({ sessionID })
    return { parentID: info.parentID, directory: info.location?.directory }
  }
  const waypost = bridge(describe, location.directory)
  await session.hook("prompt", async ({ sessionID, prompt, messageID }) => {
    await waypost.prompt(sessionID, prompt.text, messageID)
  })
  await session.hook("context", async ({ sessionID, system, messages }) => {
    const brief = await waypost.brief(sessionID)
    if (brief) system.push({ type: "text", text: brief }) // OpenCode 2 joins them into one message
    const kind = Object.getPrototypeOf(messages?.[0] ?? {})
    await waypost.compact(sessionID, messages, (fields) => Object.setPrototypeOf(fields, kind))
    waypost.recall(sessionID, messages, (message, text) => {
      const content = [...message.content, { type: "text", text }]
      return Object.setPrototypeOf({ ...message, content }, kind)
    })
  })
  await tool.hook("execute.before", (c) => waypost.before(c.sessionID, c.tool, c.input, c.id))
  await tool.hook("execute.after", async (c) => {
    const { output, content } = c.result ?? {}
    const tool_response = { output: output?.output ?? content, metadata: output }
    const result = c.status === "error" ? { error: c.error.message } : { tool_response }
    const hint = await waypost.after(c.sessionID, result, c.tool, c.input, c.id)
    if (hint && c.result) {
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content
      c.result = { ...c.result, content: [...(parts ?? []), { type: "text", text: hint }] }
    }
  })
  const follow = async () => {
    for await (const { type, data, id, location: where } of event.subscribe()) {
      // One server streams the events of every folder that it has open.
      if (where && where.directory !== location.directory) continue
      if (type === "session.text.ended") waypost.reply(data.sessionID, data.text, id)
      if (type === "session.step.ended") waypost.measured(data.sessionID, data)
      if (type === "session.compaction.ended") waypost.compacted(data.sessionID)
    }
  }
  follow().catch(() => {})
  return waypost.close
}

export default { id: "waypost", server, setup }
