// Puts one question from stdin to the user's default model and prints the reply. It stands in for dsh's headless
// runner, so there is no agent: no tools, no session, and nothing for other plugins to hook.
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'

export const name = 'thread-ask'
export const inject = ['llm', 'agentDefaultModel']

async function ask(ctx, instructions) {
  await ctx.get('loader')?.await()
  const { provider, model } = ctx.agentDefaultModel.currentSelection()
  const content = [{ type: 'text', text: await text(process.stdin) }]
  const messages = [{ id: randomUUID(), role: 'user', content, source: { kind: 'user' } }]
  let reply = ''
  for await (const chunk of ctx.llm.stream({ provider, model, system: readFileSync(instructions, 'utf8'), messages })) {
    if (chunk.type === 'text-delta') reply += chunk.text
    if (chunk.type === 'finish' && ['error', 'aborted'].includes(chunk.reason.kind)) {
      throw new Error(chunk.reason.failure?.message ?? JSON.stringify(chunk.reason))
    }
  }
  return reply
}

export function apply(ctx, { instructions }) {
  const exit = ctx.get('appExit')
  ask(ctx, instructions).then(
    (reply) => process.stdout.write(reply, () => exit(0)),
    (error) => process.stderr.write(`${error?.message ?? error}\n`, () => exit(1)),
  )
}
