// What every plugin shares. Plugins only relay: each decision is made by one long-lived Python child
// (core/serve/bridge.py), with which they exchange JSON lines. Without an answer the agent simply goes on.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { createInterface } from 'node:readline'

const WAIT_MS = 5_000
export const LONG_WAIT_MS = 30_000
const RESTART_PAUSE_MS = 10_000

export const warn = (text) => process.stderr.write(`thread-memory: ${text}\n`)
export const replyOf = (answer) => answer?.reply ?? `Error: ${answer?.error ?? 'Thread memory did not answer; run `thread doctor`.'}`

export class Bridge {
  #child = null
  #waiting = new Map()
  #failedStarts = 0
  #lastStart = 0
  #closed = false

  constructor(command, onRequest) {
    this.command = command
    this.onRequest = onRequest
  }

  started() {}

  // The fields that say which session a request is about.
  introduce(session) {
    return session
  }

  #start() {
    if (this.#closed || (this.#failedStarts >= 3 && Date.now() - this.#lastStart < RESTART_PAUSE_MS)) return
    this.#lastStart = Date.now()
    this.#failedStarts += 1
    this.started()
    const child = spawn(this.command[0], this.command.slice(1), { stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true })
    this.#child = child
    const gone = () => {
      if (this.#child !== child) return
      this.#child = null
      for (const settle of this.#waiting.values()) settle(undefined)
    }
    child.on('error', gone).on('exit', gone)
    child.stdin.on('error', gone)
    createInterface({ input: child.stdout }).on('line', (line) => this.#receive(line))
    // The child ends when its input closes, so it never outlives the host, and must not keep the host alive.
    for (const handle of [child, child.stdin, child.stdout]) handle.unref?.()
  }

  #receive(line) {
    let message
    try {
      message = JSON.parse(line)
    } catch {
      return
    }
    this.#failedStarts = 0
    if (message.type) this.onRequest(message).then((answer) => this.write({ type: 'answer', id: message.id, ...answer }))
    else this.#waiting.get(message.id)?.(message)
  }

  write(message) {
    this.#child?.stdin.write(`${JSON.stringify(message)}\n`)
  }

  tell(type, session, fields = {}) {
    if (!this.#child) this.#start()
    this.write({ type, ...this.introduce(session), ...fields })
  }

  ask(type, session, fields = {}, waitMs = WAIT_MS) {
    const id = randomUUID()
    return new Promise((resolve) => {
      const timer = setTimeout(() => settle(undefined), waitMs)
      const settle = (answer) => {
        clearTimeout(timer)
        this.#waiting.delete(id)
        resolve(answer)
      }
      this.#waiting.set(id, settle)
      this.tell(type, session, { id, ...fields })
      if (!this.#child) settle(undefined)
    })
  }

  // For a host without hooks of its own: `fields` are those of a hook's payload.
  hook(event, fields) {
    const waitMs = event.includes('ToolUse') ? WAIT_MS : LONG_WAIT_MS
    return this.ask('hook', undefined, { payload: { hook_event_name: event, ...fields } }, waitMs)
  }

  async hello() {
    const offer = await this.ask('hello', undefined, {}, LONG_WAIT_MS)
    if (!offer || offer.error) warn('its Python side did not start, so nothing is remembered; run `thread doctor`.')
    return offer
  }

  // `userAgrees` gives true, false, or null where nobody can be asked.
  async callTool(session, call, userAgrees) {
    let answer = await this.ask('tool', session, call, LONG_WAIT_MS)
    if (answer?.question) answer = await this.ask('tool', session, { ...call, agreed: await userAgrees(answer.question) }, LONG_WAIT_MS)
    if (answer?.text === undefined) throw new Error(answer?.error ?? 'Thread memory did not answer; carry on without it.')
    return answer.text
  }

  async close() {
    if (this.#child) await this.ask('goodbye', undefined, {}, LONG_WAIT_MS)
    this.#closed = true
    this.#child?.stdin.end()
  }
}
