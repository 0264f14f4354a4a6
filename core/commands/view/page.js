const EXCERPT_BEFORE = 50
const EXCERPT_AFTER = 130
const filter = document.getElementById('filter')
const sections = [...document.querySelectorAll('section')].map((section) => ({
  section,
  items: [...section.querySelectorAll('.item')],
  count: document.querySelector(`nav a[href="#${section.id}"] b`),
}))
const textsOfItem = new Map()
let words = []
let pattern = null

function insideOf(session) {
  const template = document.createElement('template')
  template.innerHTML = session.querySelector('noscript').textContent
  return template.content
}

// What is stored in an item, a text to each message. Read once, when the filter is first used.
function textsOf(item) {
  if (!textsOfItem.has(item)) {
    const roots = item.matches('.session') ? [item.querySelector('summary'), insideOf(item)] : [item]
    const texts = roots.flatMap((root) => [...root.querySelectorAll('.stored')].map((one) => one.textContent))
    textsOfItem.set(item, { texts, folded: texts.map((text) => text.toLowerCase()) })
  }
  return textsOfItem.get(item)
}

// The place of the first text that has the most of the words, a run of them in order counting for one more.
function bestOf(folded) {
  const phrase = words.join(' ')
  const scores = folded.map((text) => words.filter((word) => text.includes(word)).length + text.includes(phrase))
  return scores.indexOf(scores.reduce((most, score) => Math.max(most, score), 0))
}

function mark(root) {
  for (const old of root.querySelectorAll('mark')) {
    const parent = old.parentNode
    old.replaceWith(old.textContent)
    parent.normalize()
  }
  if (!pattern) return
  for (const element of root.querySelectorAll('.stored, .excerpt')) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
    const nodes = []
    while (walker.nextNode()) nodes.push(walker.currentNode)
    for (const node of nodes) {
      const pieces = node.data.split(pattern)
      if (pieces.length > 1) node.replaceWith(...pieces.map((piece, place) => (place % 2 ? made('mark', piece) : piece)))
    }
  }
}

function made(tag, text, className = '') {
  return Object.assign(document.createElement(tag), { textContent: text, className })
}

// A closed session says why it is listed, unless its heading does.
function showExcerpt(session) {
  const { texts, folded } = textsOf(session)
  const place = bestOf(folded)
  if (place < session.querySelectorAll('summary .stored').length) return
  const found = [words.join(' '), ...words].map((word) => folded[place].indexOf(word)).find((at) => at >= 0)
  const start = Math.max(0, found - EXCERPT_BEFORE)
  const text = (start ? '…' : '') + texts[place].slice(start, found + EXCERPT_AFTER)
  const excerpt = made('span', text, 'excerpt')
  excerpt.addEventListener('click', (event) => {
    event.preventDefault()
    open(session)
    const message = session.querySelectorAll('.stored')[place]
    ;(message.querySelector('mark') ?? message).scrollIntoView({ block: 'center' })
  })
  session.querySelector('summary').append(excerpt)
}

function open(session) {
  session.open = true
  if (session.querySelector('.inside')) return
  session.append(insideOf(session))
  mark(session)
}

function narrow() {
  const typed = filter.value.toLowerCase().match(/"[^"]+"|[^\s"]+/g) ?? []
  words = typed.map((word) => word.replaceAll('"', ''))
  const literals = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).sort((a, b) => b.length - a.length)
  pattern = words.length ? new RegExp(`(${literals.join('|')})`, 'i') : null
  let total = 0
  for (const { section, items, count } of sections) {
    for (const item of items) {
      item.hidden = !words.every((word) => textsOf(item).folded.some((text) => text.includes(word)))
      item.querySelector('.excerpt')?.remove()
      if (item.hidden) continue
      if (pattern && item.matches('.session')) showExcerpt(item)
      mark(item)
    }
    const shown = items.filter((item) => !item.hidden).length
    section.hidden = !shown
    count.textContent = shown.toLocaleString('en')
    total += shown
  }
  document.getElementById('coverage').hidden = !pattern
  document.getElementById('nothing').hidden = total > 0
  document.querySelector('footer').hidden = Boolean(pattern)
}

// While the user types the first word, and in steps so that typing is not held up.
function readAhead(items) {
  items.splice(0, 10).forEach(textsOf)
  if (items.length) setTimeout(readAhead, 0, items)
}

function follow() {
  const session = document.getElementById(location.hash.slice(1))
  if (!session?.matches('.session')) return
  if (session.hidden) {
    filter.value = ''
    narrow()
  }
  open(session)
  session.scrollIntoView()
}

let waiting
filter.addEventListener('input', () => {
  clearTimeout(waiting)
  waiting = setTimeout(narrow, 120)
})
filter.addEventListener('focus', () => readAhead(sections.flatMap(({ items }) => items)), { once: true })
document.addEventListener('toggle', ({ target }) => target.open && open(target), true)
window.addEventListener('hashchange', follow)
document.getElementById('theme').addEventListener('click', () => {
  const style = document.documentElement.style
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  style.colorScheme = isDark ? 'light' : 'dark'
})
follow()
