// Thread memory for OpenCode: `server` is version 1's entry and `setup` is version 2's. This file only relays.
import { Bridge, replyOf } from '../relay.mjs'

const textOf = (answer) => (answer?.context ?? []).join('\n')

// What both versions share. A card is not kept in the history: it is added to every request, until the next replaces it.
class Memory {
  #sessions = new Map()

  constructor(command, cwd, parentOf, show) {
    this.bridge = new Bridge(command)
    this.cwd = cwd
    this.parentOf = parentOf
    this.show = show
  }

  // `names` says whose session it is: a subagent's stands for that of its topmost parent.
  session(id) {
    if (!this.#sessions.has(id)) this.#sessions.set(id, this.#meet(id))
    return this.#sessions.get(id)
  }

  async #meet(id) {
    const parent = await this.parentOf(id).catch(() => undefined)
    const names = parent ? { ...(await this.session(parent)).names, agent_id: id } : { session_id: id, cwd: this.cwd }
    const start = parent ? 'SubagentStart' : 'SessionStart'
    const answer = await this.bridge.hook(start, { ...names, source: 'resume', has_lost: 'card' })
    if (answer?.message) this.show(id, answer.message)
    return { names, card: textOf(answer) }
  }

  async hook(id, event, fields) {
    const answer = await this.bridge.hook(event, { ...(await this.session(id)).names, ...fields })
    if (answer?.message) this.show(id, answer.message)
    return answer
  }

  async prompt(id, text) {
    // `run` puts quotes around an argument that has spaces in it.
    const prompt = /^"[/$](thread|improve).*"$/s.test(text) ? text.slice(1, -1).replaceAll('\\"', '"') : text
    return this.hook(id, 'UserPromptSubmit', { prompt })
  }

  async judge(id, tool_name, tool_input) {
    const answer = await this.hook(id, 'PreToolUse', { tool_name, tool_input })
    if (answer?.denial) throw new Error(answer.denial)
  }

  async afterTool(id, tool_name, tool_input, error) {
    return textOf(await this.hook(id, error === undefined ? 'PostToolUse' : 'PostToolUseFailure', { tool_name, tool_input, error }))
  }

  async compacted(id) {
    if (!this.#sessions.has(id)) return
    const renew = async (session) => ({ ...session, card: textOf(await this.bridge.hook('SessionStart', { ...session.names, source: 'compact' })) || session.card })
    this.#sessions.set(id, this.session(id).then(renew))
  }

  async callTool(id, tool, call, input) {
    return this.bridge.callTool((await this.session(id)).names, { tool, call, arguments: input }, () => null)
  }

  async turnEnded(id) {
    if (this.#sessions.has(id)) await this.hook(id, 'Stop')
  }

  async close() {
    for (const id of this.#sessions.keys()) await this.hook(id, 'SessionEnd')
    await this.bridge.close()
  }
}

async function version1(command, { client, directory }) {
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data?.parentID
  const toast = (_, message) => client.tui.showToast({ body: { title: 'Thread', message, variant: 'info' } }).catch(() => {})
  const memory = new Memory(command, directory, parentOf, toast)
  const offer = await memory.bridge.hello()
  const tools = new Map((offer?.tools ?? []).map((tool) => [tool.name, tool]))
  const commands = offer?.commands ?? []
  const partOf = (message, id, text) => ({ id, sessionID: message.sessionID, messageID: message.id, type: 'text', text, synthetic: true })

  const busy = new Set()
  const notes = new Map() // by call: what follows its result in each request

  // Throwing is the only way to keep a line from the model. An ignored part is shown to the user alone, but in a
  // running turn it would count as the latest prompt, and change the agent.
  async function answerItself(id, text) {
    if (busy.has(id)) await toast(id, text)
    else await client.session.prompt({ path: { id }, body: { noReply: true, parts: [{ type: 'text', text, ignored: true }] } })
    throw new Error(text)
  }

  function afterTool(id, call, ...outcome) {
    notes.set(call, memory.afterTool(id, ...outcome))
    return notes.get(call)
  }

  return {
    async config(config) {
      for (const { name, description } of commands) (config.command ??= {})[name] = { description, template: `/${name} $ARGUMENTS` }
    },
    async 'command.execute.before'({ command: name, sessionID, arguments: words }) {
      if (!commands.some((ours) => ours.name === name)) return
      await answerItself(sessionID, replyOf(await memory.prompt(sessionID, `/${name} ${words}`)))
    },
    async 'chat.message'({ sessionID }, { message, parts }) {
      const typed = parts.filter((part) => part.type === 'text' && !part.synthetic && !part.ignored)
      if (!typed.length) return
      const answer = await memory.prompt(sessionID, typed.map((part) => part.text).join('\n'))
      if (answer?.reply) await answerItself(sessionID, answer.reply)
      if (answer?.context?.length) parts.push(partOf(message, `${typed[0].id}t`, textOf(answer)))
    },
    async 'experimental.chat.messages.transform'(_, { messages }) {
      const first = messages.find((message) => message.info.role === 'user')
      if (!first) return
      const { card } = await memory.session(first.info.sessionID)
      if (card) first.parts.unshift(partOf(first.info, 'prt_thread_card', card))
      for (const part of messages.flatMap((message) => message.parts)) {
        const note = await notes.get(part.callID)
        const field = part.state?.status === 'error' ? 'error' : 'output'
        if (note) part.state = { ...part.state, [field]: `${part.state[field]}\n\n${note}` }
      }
    },
    'tool.execute.before': ({ tool, sessionID }, { args }) => memory.judge(sessionID, tool, args),
    'tool.execute.after': ({ tool, sessionID, callID, args }, result) =>
      afterTool(sessionID, callID, tool, args, result?.metadata?.exit ? result.output : undefined),
    async 'shell.env'({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = (await memory.session(sessionID)).names.session_id
    },
    async event({ event: { type, properties } }) {
      const { part, sessionID } = properties ?? {}
      if (type === 'session.idle') await memory.turnEnded(sessionID)
      else if (type === 'session.status') properties.status.type === 'idle' ? busy.delete(sessionID) : busy.add(sessionID)
      else if (type === 'session.compacted') await memory.compacted(sessionID)
      else if (type === 'message.part.updated' && part.state?.status === 'error') {
        await afterTool(part.sessionID, part.callID, part.tool, part.state.input, part.state.error)
      }
    },
    tool: Object.fromEntries(
      [...tools.values()].map(({ name, description, parameters }) => [
        name,
        { description, args: parameters.properties, execute: (input, ctx) => memory.callTool(ctx.sessionID, name, ctx.callID, input) },
      ]),
    ),
    async 'tool.definition'({ toolID }, definition) {
      if (tools.has(toolID)) definition.jsonSchema = tools.get(toolID).parameters // `args` would make every field required
    },
    dispose: () => memory.close(),
  }
}

async function version2(command, ctx) {
  const parentOf = async (sessionID) => (await ctx.session.get({ sessionID })).parentID
  // The user sees the description, and the model gets the text with the next prompt.
  const add = (sessionID, text, description) => ctx.session.synthetic({ sessionID, text, description, resume: false })
  const show = (id, text) => add(id, 'Thread showed the user a message.', text).catch(() => {})
  const memory = new Memory(command, ctx.location.directory, parentOf, show)
  const offer = await memory.bridge.hello()

  await ctx.session.hook('prompt', async ({ sessionID, prompt }) => {
    const answer = await memory.prompt(sessionID, prompt.text)
    if (answer?.reply) {
      await show(sessionID, answer.reply)
      throw new Error(answer.reply)
    }
    if (answer?.context?.length) await add(sessionID, textOf(answer))
  })
  const compacting = new Set()
  await ctx.session.hook('compaction', ({ sessionID }) => void compacting.add(sessionID))
  await ctx.session.hook('context', async ({ sessionID, system }) => {
    if (compacting.delete(sessionID)) await memory.compacted(sessionID)
    const { card } = await memory.session(sessionID)
    if (card) system.push({ type: 'text', text: card })
  })
  await ctx.tool.hook('execute.before', ({ tool, sessionID, input }) => memory.judge(sessionID, tool, input))
  await ctx.tool.hook('execute.after', async ({ tool, sessionID, input, result, error }) => {
    const note = await memory.afterTool(sessionID, tool, input, error?.message ?? (result?.metadata?.exit ? result.content : undefined))
    if (note) await add(sessionID, note)
  })
  await ctx.tool.transform((editor) => {
    for (const { name, description, parameters } of offer?.tools ?? []) {
      const execute = async (input, call) => ({ content: await memory.callTool(call.sessionID, name, call.id, input) })
      editor.add({ name, description, input: parameters, options: { codemode: false }, execute })
    }
  })
  await ctx.command.transform((editor) => {
    for (const { name, description } of offer?.commands ?? []) {
      const execute = async ({ sessionID, prompt }) => show(sessionID, replyOf(await memory.prompt(sessionID, `/${name} ${prompt.text}`)))
      editor.add({ name, description, execute })
    }
  })

  await ctx.session.hook('experimental.idle', ({ sessionID }) => memory.turnEnded(sessionID))
  return () => memory.close()
}

// Version 1 loads plugins from both its usual folder and OPENCODE_CONFIG_DIR, and we may be installed in both.
const served = new WeakSet()

export const plugin = (command) => ({
  id: 'thread-memory',
  server: async (input) => (served.has(input) ? {} : served.add(input) && version1(command, input)),
  setup: (ctx) => version2(command, ctx),
})
