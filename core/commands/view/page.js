const filter = document.getElementById('filter')
const sections = [...document.querySelectorAll('section')].map((section) => ({
  items: [...section.querySelectorAll('.item')].map((element) => [element, element.textContent.toLowerCase()]),
  none: section.querySelector('.none'),
  count: document.querySelector(`nav a[href="#${section.id}"] b`),
}))

filter.addEventListener('input', () => {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean)
  for (const { items, none, count } of sections) {
    let shown = 0
    for (const [element, text] of items) {
      element.hidden = !words.every((word) => text.includes(word))
      shown += !element.hidden
    }
    none.hidden = shown > 0
    count.textContent = shown.toLocaleString('en')
  }
})

document.getElementById('theme').addEventListener('click', () => {
  const style = document.documentElement.style
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  style.colorScheme = isDark ? 'light' : 'dark'
})
