#set document(title: title)
#set page(paper: "us-letter", margin: 2cm, numbering: "1", header: text(9pt, gray, title))
#set text(11pt)
#set par(spacing: 1em)
#set table(stroke: 0.4pt + gray, inset: 0.4em)
#set raw(tab-size: 4)
#show math.equation: set block(breakable: true)
#show math.equation: set text(top-edge: "bounds", bottom-edge: "bounds")

#let alarm = rgb("#c62828")
#let question(name) = {
  pagebreak(weak: true)
  heading(name)
}
#let caption(body) = block(sticky: true, below: 0.6em, text(9pt, luma(90), body))
#let status(body) = block(strong(text(alarm, body)))
#let gap(body) = box(stroke: (paint: alarm, dash: "dashed", thickness: 0.5pt), inset: 4pt, text(9pt, body))
#let indented(body) = block(stroke: (left: 2pt + luma(210)), inset: (left: 8pt, y: 2pt), width: 100%, body)

// Long unbroken text may wrap anywhere, instead of running off the page.
#show regex("\S{70,}"): word => word.text.clusters().map(box).join()
#let as-typed(source, fill: luma(245)) = block(fill: fill, inset: 6pt, width: 100%, raw(source, block: true))

// Whatever is larger than the page is scaled down to it. The height leaves room for a heading.
#let fitted(body) = layout(room => {
  let size = measure(body)
  let factor = calc.min(1, room.width / calc.max(size.width, 1pt), 22cm / calc.max(size.height, 1pt))
  if factor < 1 { scale(factor * 100%, reflow: true, box(width: size.width, body)) } else { body }
})
#let picture(file, width) = box(fitted(image(file, width: width)))
#let formula(body) = block(width: 100%, align(center, fitted(math.equation(block: true, body))))
// A long chain of steps goes on over several lines, where scaling would make it too small to read.
#let chain(body) = layout(room => {
  let is_long = measure(math.equation(block: true, body)).width > 1.25 * room.width
  if is_long { block(par(leading: 1em, math.equation(math.display(body)))) } else { formula(body) }
})
#let unbroken(body) = context {
  if measure(math.equation(body)).width > 15cm { formula(body) } else { math.equation(body) }
}
#let framed(body) = box(stroke: 0.5pt, inset: 3pt, math.equation(math.display(body)))
