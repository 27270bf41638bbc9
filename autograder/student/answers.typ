#set document(title: title)
#set page(paper: "us-letter", margin: 2cm, numbering: "1", header: text(9pt, gray, title))
#set text(11pt)
#set par(spacing: 1em)
#show math.equation: set block(breakable: true)

#let question(name) = {
  pagebreak(weak: true)
  heading(name)
}

// Long unbroken text may wrap anywhere, instead of running off the page.
#show regex("\S{70,}"): word => word.text.clusters().map(box).join()
#let as-typed(source) = block(fill: luma(245), inset: 6pt, width: 100%, raw(source, block: true))

// Whatever is wider than the page is scaled down to it.
#let fitted(body, height: 100cm) = layout(page => {
  let size = measure(body)
  let factor = calc.min(1, page.width / calc.max(size.width, 1pt), height / calc.max(size.height, 1pt))
  align(center, if factor < 1 { scale(factor * 100%, reflow: true, box(width: size.width, body)) } else { body })
})
#let picture(file) = fitted(image(file), height: 10cm)
#let formula(body) = fitted(math.equation(block: true, body))
