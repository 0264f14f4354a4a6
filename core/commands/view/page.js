const EXCERPT_BEFORE = 50
const EXCERPT_AFTER = 130
const QUOTE_WORDS = 6
// The elements that hold text. A file is found by its path alone.
const TEXTS = '.stored, small, .badge, .pending kbd, code, dt, td, .left-out'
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

function textElements(root) {
  const found = [...root.querySelectorAll(root.matches?.('.file') ? '.stored' : TEXTS)]
  return found.filter((element) => !element.parentElement?.closest(TEXTS))
}

function fold(text) {
  return text.toLowerCase().replace(/[‘’]/g, "'").replace(/[“”„«»「」＂]/g, '"').replace(/\s/g, ' ')
}

// An item's texts, one for each message or label. Read once, when the filter is first used.
function textsOf(item) {
  if (!textsOfItem.has(item)) {
    const roots = item.matches('.session') ? [item.querySelector('summary'), insideOf(item)] : [item]
    const texts = roots.flatMap((root) => textElements(root).map((one) => one.textContent))
    textsOfItem.set(item, { texts, folded: texts.map(fold) })
  }
  return textsOfItem.get(item)
}

// The place of the first text that has the most of the words, a run of them in order counting for one more.
function bestOf(folded) {
  const phrase = words.join(' ')
  const scores = folded.map((text) => words.filter((word) => text.includes(word)).length + text.includes(phrase))
  return scores.indexOf(scores.reduce((most, score) => Math.max(most, score), 0))
}

function textNodes(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
  const nodes = []
  while (walker.nextNode()) nodes.push(walker.currentNode)
  return nodes
}

function mark(root) {
  for (const old of root.querySelectorAll('mark')) {
    const parent = old.parentNode
    old.replaceWith(old.textContent)
    parent.normalize()
  }
  if (!pattern) return
  for (const node of [...textElements(root), ...root.querySelectorAll('.excerpt')].flatMap(textNodes)) {
    const pieces = node.data.split(pattern)
    if (pieces.length > 1) node.replaceWith(...pieces.map((piece, place) => (place % 2 ? made('mark', piece) : piece)))
  }
}

function made(tag, text, className = '') {
  return Object.assign(document.createElement(tag), { textContent: text, className })
}

// A closed session says why it is listed, unless its heading does.
function showExcerpt(session) {
  const { texts, folded } = textsOf(session)
  const place = bestOf(folded)
  if (place < textElements(session.querySelector('summary')).length) return
  const found = [words.join(' '), ...words].map((word) => folded[place].indexOf(word)).find((at) => at >= 0)
  const start = Math.max(0, found - EXCERPT_BEFORE)
  const text = (start ? '…' : '') + texts[place].slice(start, found + EXCERPT_AFTER)
  const excerpt = made('span', text, 'excerpt')
  excerpt.addEventListener('click', (event) => {
    event.preventDefault()
    open(session)
    const message = textElements(session)[place]
    message.closest('details').open = true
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
  // Markdown's marks for code and bold are not on the page, though they may be in what was pasted.
  const typed = fold(filter.value).replace(/`|(?<![\w/])\*\*(.+?)\*\*/g, '$1').match(/"[^"]+"|[^\s"]+/g) ?? []
  words = typed.map((word) => word.replaceAll('"', ''))
  const literals = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll("'", "['‘’]"))
  pattern = words.length ? new RegExp(`(${literals.sort((a, b) => b.length - a.length).join('|')})`, 'i') : null
  let total = 0
  for (const { section, items, count } of sections) {
    for (const item of items) {
      item.hidden = !words.every((word) => textsOf(item).folded.some((text) => text.includes(word)))
      item.querySelector('.excerpt')?.remove()
      if (item.hidden) continue
      if (pattern && item.matches('.session')) showExcerpt(item)
      mark(item)
    }
    const shown = items.filter((item) => !item.hidden)
    section.hidden = !shown.length
    count.textContent = shown.filter((item) => !item.matches('.uncounted')).length.toLocaleString('en')
    total += shown.length
  }
  for (const group of document.querySelectorAll('.day, .group, .more:has(.item)')) {
    group.hidden = !group.querySelector('.item:not([hidden])')
  }
  for (const more of document.querySelectorAll('.more')) {
    more.open = Boolean(pattern && more.querySelector('mark, .item'))
  }
  document.body.classList.toggle('filtered', Boolean(pattern))
  document.getElementById('coverage').hidden = !pattern
  document.getElementById('nothing').hidden = total > 0 || !pattern
}

// While the user types the first word, and in steps so that typing is not held up.
function readAhead(items) {
  items.splice(0, 10).forEach(textsOf)
  if (items.length) setTimeout(readAhead, 0, items)
}

// Each step in the browser's history keeps its own filter, so that Back brings back both the box and the list.
function setFilter(value) {
  filter.value = value
  history.replaceState({ filter: value }, '')
  narrow()
}

function restoreFilter() {
  const value = history.state?.filter ?? filter.value
  if (value || pattern) setFilter(value)
}

// The address is #session-… or #session-…/event-N. In a long message, `quote` says where to land.
function follow(quote = '') {
  const [name, event] = location.hash.slice(1).split('/')
  const session = document.getElementById(name)
  if (session?.hidden) setFilter('')
  if (!session?.matches('.session')) return session?.scrollIntoView()
  open(session)
  document.querySelector('.cited')?.classList.remove('cited')
  const message = document.getElementById(event)
  if (!message) return session.scrollIntoView()
  message.classList.add('cited')
  const range = rangeOf(message, quote)
  scrollBy(0, (range ?? message).getBoundingClientRect().top - innerHeight / 3)
}

// The longest opening of the quote that stands in one piece in the message.
function rangeOf(message, quote) {
  const opening = fold(quote).replace(/[…`*#]/g, '').split(' ').filter(Boolean).slice(0, QUOTE_WORDS)
  for (; opening.length; opening.pop()) {
    for (const node of textNodes(message.querySelector('.stored'))) {
      const at = fold(node.data).indexOf(opening.join(' '))
      if (at < 0) continue
      const range = new Range()
      range.setStart(node, Math.min(at, node.length - 1))
      range.setEnd(node, Math.min(at + 1, node.length))
      return range
    }
  }
  return null
}

let waiting
filter.addEventListener('input', () => {
  clearTimeout(waiting)
  waiting = setTimeout(() => {
    setFilter(filter.value)
    scrollTo(0, 0)
  }, 120)
})
filter.addEventListener('focus', () => readAhead(sections.flatMap(({ items }) => items)), { once: true })
document.addEventListener('toggle', ({ target }) => target.matches('.session[open]') && open(target), true)
document.addEventListener('click', (event) => {
  const link = event.target.closest('a[href^="#"]')
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault()
    history.pushState({ filter: filter.value }, '', link.hash)
    follow(link.closest('blockquote')?.querySelector('.stored').textContent)
  } else if (event.target.matches('.close')) {
    const session = event.target.closest('.session')
    session.open = false
    session.scrollIntoView({ block: 'nearest' })
  }
})
window.addEventListener('pageshow', restoreFilter)
window.addEventListener('popstate', ({ state }) => (state ? restoreFilter() : follow()))
document.getElementById('theme').addEventListener('click', () => {
  const style = document.documentElement.style
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  style.colorScheme = isDark ? 'light' : 'dark'
})
history.replaceState({ filter: '', ...history.state }, '')
follow()
