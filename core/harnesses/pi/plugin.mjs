// Thread memory for pi. This file only relays.
import { Bridge, replyOf, warn } from '../relay.mjs'

const SOURCES = { new: 'clear', fork: 'fork' }
const asMessage = (context) => ({ customType: 'thread-memory', content: context.join('\n'), display: false })
const show = (ctx, text) => (ctx.hasUI ? ctx.ui.notify(text, 'info') : warn(text))

function sessionOf({ sessionManager, cwd }) {
  const transcript_path = sessionManager.getSessionFile() ?? null // none under --no-session
  return { session_id: sessionManager.getSessionId(), transcript_path, cwd, host: String(process.pid) }
}

export const plugin = (command) => async (pi) => {
  const bridge = new Bridge(command)
  const offer = await bridge.hello()
  let goesOn = false // the last answer called tools, so another request follows

  async function hook(ctx, event, fields) {
    const answer = await bridge.hook(event, { ...sessionOf(ctx), ...fields })
    if (answer?.message) show(ctx, answer.message)
    return answer
  }

  // Steering reaches the next request, but makes one where none is due. Without it the message joins the history.
  function inject(answer, deliverAs) {
    if (answer?.context?.length) pi.sendMessage(asMessage(answer.context), deliverAs ? { deliverAs } : { triggerTurn: false })
  }

  pi.on('session_start', async ({ reason }, ctx) => {
    const hasHistory = ctx.sessionManager.getEntries().some((entry) => entry.type === 'message')
    const parent = /_([^_]+)\.jsonl$/.exec(ctx.sessionManager.getHeader()?.parentSession ?? '')?.[1]
    const source = SOURCES[reason] ?? (hasHistory ? 'resume' : 'startup')
    await hook(ctx, 'SessionStart', { source, parent_session: parent, takes_context: false })
  })
  pi.on('session_tree', async (_, ctx) => {
    await hook(ctx, 'SessionStart', { source: 'resume', has_lost: 'context', takes_context: false })
  })
  pi.on('session_compact', async ({ willRetry }, ctx) => {
    inject(await hook(ctx, 'SessionStart', { source: 'compact' }), goesOn || willRetry ? 'steer' : undefined)
  })

  pi.on('input', async ({ text, source, streamingBehavior }, ctx) => {
    const answer = await hook(ctx, 'UserPromptSubmit', { prompt: source === 'extension' ? '' : text })
    if (answer?.reply) {
      show(ctx, answer.reply)
      return { action: 'handled' }
    }
    inject(answer, streamingBehavior)
  })
  pi.on('turn_end', ({ toolResults }) => {
    goesOn = toolResults.length > 0
  })

  pi.on('tool_call', async ({ toolName, input }, ctx) => {
    const answer = await hook(ctx, 'PreToolUse', { tool_name: toolName, tool_input: input })
    return answer?.denial ? { block: true, reason: answer.denial } : undefined
  })
  pi.on('tool_result', async ({ toolName, input, content, isError }, ctx) => {
    const call = { tool_name: toolName, tool_input: input, error: isError ? content : undefined }
    inject(await hook(ctx, isError ? 'PostToolUseFailure' : 'PostToolUse', call), 'steer')
  })

  pi.on('agent_settled', async (_, ctx) => {
    await hook(ctx, 'Stop')
  })
  pi.on('session_shutdown', async ({ reason }, ctx) => {
    if (reason !== 'reload') await hook(ctx, 'SessionEnd', { reason: SOURCES[reason] ?? reason })
    await bridge.close()
  })

  for (const tool of offer?.tools ?? []) {
    pi.registerTool({
      ...tool,
      label: tool.name,
      async execute(call, input, _signal, _update, ctx) {
        const userAgrees = (question) => (ctx.hasUI ? ctx.ui.confirm('Thread', question) : null)
        const text = await bridge.callTool(sessionOf(ctx), { tool: tool.name, call, arguments: input }, userAgrees)
        return { content: [{ type: 'text', text }], details: {} }
      },
    })
  }

  for (const { name, description } of offer?.commands ?? []) {
    pi.registerCommand(name, {
      description,
      handler: async (words, ctx) => show(ctx, replyOf(await hook(ctx, 'UserPromptSubmit', { prompt: `/${name} ${words}` }))),
    })
  }
}
