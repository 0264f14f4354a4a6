// Thread memory for DeepSeek Harness. This file only relays; relay.py beside it says what each request means.
import { randomUUID } from 'node:crypto'
import { Bridge, LONG_WAIT_MS, replyOf, warn } from '../relay.mjs'

export const name = 'thread-memory'
export const inject = ['tools', 'agents', 'llm']

const COMPACTION_MS = 120_000
const APPROVAL_MS = 600_000

const textOf = (message) => message.content.map((block) => block.text ?? '').join('\n')
const asContext = (text) => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind: 'plugin:thread', form: 'instructions' },
})

class DshBridge extends Bridge {
  #known = new WeakSet() // sessions whose history the running child has been sent

  started() {
    this.#known = new WeakSet()
  }

  introduce(session) {
    if (session && !this.#known.has(session)) {
      this.#known.add(session) // resumed history, and whatever a dead child missed, is not emitted again
      this.write({ type: 'history', header: session.header, events: session.snapshotEvents() })
    }
    return { header: session?.header }
  }
}

export async function apply(ctx, config) {
  const agents = new Map()
  const worked = new Set() // extension points, for the contract probe
  const service = (agent, wanted) => ctx.get('agentPresets')?.serviceFor(agent, wanted) ?? ctx.get(wanted)

  async function complete({ session, system, user, provider, model }) {
    try {
      const agent = agents.get(session)
      const route = provider && model ? { provider, model } : (agent.session.requestHeader()?.config ?? agent.options)
      const request = { provider: route.provider, model: route.model, system, messages: [asContext(user)], maxTokens: 4096 }
      let text = ''
      for await (const chunk of ctx.llm.stream({ ...request, signal: AbortSignal.timeout(COMPACTION_MS) })) {
        if (chunk.type === 'text-delta') text += chunk.text
        if (chunk.type === 'finish' && ['error', 'aborted'].includes(chunk.reason.kind)) return { error: chunk.reason.kind }
      }
      return { text }
    } catch (error) {
      return { error: String(error?.message ?? error) }
    }
  }

  const bridge = new DshBridge(config.command, complete)
  const offer = await bridge.hello()

  const on = (event, listener, options) =>
    ctx.on(event, (...values) => (worked.add(event), listener(...values)), options)

  function probe(agent) {
    if (process.env.THREAD_B0_PROBE !== '1') return
    const methods = { skills: 'register', compaction: 'compactNow', tokenMeter: 'measure', approval: 'request', systemPrompt: 'section', llm: 'stream' }
    for (const [wanted, method] of Object.entries(methods)) if (service(agent, wanted)?.[method]) worked.add(wanted)
    bridge.tell('probe', undefined, { worked: [...worked] })
  }

  async function compactUnderPressure(agent, compact) {
    if (!offer?.auto_compact) return
    try {
      const tokens = service(agent, 'tokenMeter').measure(agent.session).totalTokens
      const window = agent.session.requestContext?.()?.contextWindow
      if ((await bridge.ask('pressure', agent.session, { tokens, window }))?.compact) await compact(service(agent, 'compaction'))
    } catch (error) {
      warn(`compaction did not run: ${error?.message ?? error}`)
    }
  }

  // Only the web profile dispatches slash lines itself; the others hand them over as the user's text.
  async function runTypedCommands(agent, messages, signal) {
    const typed = messages.filter((message) => message.source?.kind === 'user')
    const lines = typed.length ? (await bridge.ask('recognise', agent.session, { texts: typed.map(textOf) }))?.lines : []
    const handled = new Set()
    for (const [position, line] of (lines ?? []).entries()) {
      const outcome = line && (await ctx.get('commands')?.execute(agent, line, [], signal))
      if (!outcome) continue
      handled.add(typed[position].id)
      if (ctx.get('profileContext')?.name === 'headless') process.stderr.write(`${outcome.result?.text}\n`)
    }
    return handled
  }

  on('session/event', (session, event) => bridge.tell('events', session, { events: [event] }))
  on('session/disposed', (session) => agents.delete(session.id) && bridge.tell('end', session))
  on('agent/status', ({ agent, status }) => {
    if (status !== 'idle') return
    probe(agent)
    compactUnderPressure(agent, (compaction) => compaction.compactNow(agent, AbortSignal.timeout(COMPACTION_MS)))
  })

  on(
    'agent/pre-step',
    async ({ agent, messages, step, signal }, next) => {
      agents.set(agent.session.id, agent)
      const handled = await runTypedCommands(agent, messages, signal)
      if (step === 1 && handled.size && handled.size === messages.length) return { kind: 'enter', messages: [] }
      // A one-shot run exits before it is idle, so its turn comes when the session is resumed.
      if (step === 1) await compactUnderPressure(agent, (compaction) => compaction.compactIfNeeded(agent, 'context-overflow', signal))
      const decision = await next() // automatic compaction happens in here
      if (decision.kind !== 'enter') return decision
      const kept = decision.messages.filter((message) => !handled.has(message.id))
      const answer = await bridge.ask('step', agent.session, { step, messages: kept.filter((one) => one.source?.kind === 'user') })
      if (answer?.message) warn(answer.message)
      return { ...decision, messages: [...kept, ...(answer?.context ?? []).map(asContext)] }
    },
    { prepend: true },
  )

  const callOf = (exec) => ({ tool: exec.name, call: exec.callId, arguments: exec.arguments })

  on('tools/pre-execute', async (exec, next) => {
    const decision = await next() // another plugin's denial stands, and nothing here ever allows
    if (decision?.kind === 'deny' || !exec.agent) return decision
    const answer = await bridge.ask('before_tool', exec.agent.session, callOf(exec))
    return answer?.denial ? { kind: 'deny', reason: answer.denial } : decision
  })

  on('tools/post-execute', async (exec, result, next) => {
    const decision = await next()
    const failed = result.isError || Boolean(result.value?.exitCode)
    if (!failed || !exec.agent) return decision
    const answer = await bridge.ask('failure', exec.agent.session, { ...callOf(exec), content: result.content })
    if (!answer?.context?.length) return decision
    return { ...decision, additionalContexts: [...(decision?.additionalContexts ?? []), ...answer.context.map(asContext)] }
  })

  async function userAgrees(exec, reason) {
    const approval = service(exec.agent, 'approval')
    if (approval?.effectivePolicy?.(exec.agent.session) !== 'ask') return null
    const signal = AbortSignal.any([exec.signal, AbortSignal.timeout(APPROVAL_MS)])
    const outcome = await approval.request({ agent: exec.agent, toolName: exec.name, callId: exec.callId, reason, signal })
    return { 'allowed-once': true, rejected: false }[outcome] ?? null
  }

  for (const tool of offer?.tools ?? []) {
    ctx.tools.register({
      ...tool,
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
      execute: (_, exec) => bridge.callTool(exec.agent?.session, callOf(exec), (question) => userAgrees(exec, question)),
    })
    worked.add('tools')
  }

  ctx.inject(['commands'], ({ commands }) => {
    for (const command of offer?.commands ?? []) {
      commands.register({
        ...command,
        async handler({ agent, rawInput, commandId }) {
          agents.set(agent.session.id, agent)
          const answer = await bridge.ask('command', agent.session, { line: `/${command.name}${rawInput}`, commandId }, LONG_WAIT_MS)
          return { kind: 'success', text: replyOf(answer) }
        },
      })
      worked.add('commands')
    }
  })

  ctx.effect(() => async () => {
    for (const agent of agents.values()) bridge.tell('end', agent.session)
    await bridge.close()
  })
}
