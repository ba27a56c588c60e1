#let handout = @@handout
#let ink = rgb("1e3a5f")
#let grey = luma(80)
#let changed(body) = text(fill: rgb("c2410c"), body)
#let blank(width, above, below) = math.class("normal", box(inset: (x: 0.1em), baseline: below, box(
  width: width, height: above + below, stroke: 0.5pt + luma(130), radius: 1.5pt,
)))

#set document(title: @@plain_title, date: none)
#set text(font: "New Computer Modern", size: 10pt, hyphenate: false)
#set heading(bookmarked: handout)
#set math.mat(column-gap: 1em, row-gap: 0.4em)
#set par(leading: 0.5em)
#set block(spacing: 1em)
#show math.equation.where(block: true): set align(left)
#show math.equation.where(block: true): set block(spacing: 0pt)
#show math.equation.where(block: false): it => context if measure(it).width < 11em.to-absolute() { box(it) } else { it }
#show heading: it => block(sticky: true, above: 1.1em, below: 0.8em, width: 100%, inset: (bottom: 0.5em),
  stroke: (bottom: 0.4pt + ink.lighten(70%)), text(fill: ink, size: 12.5pt, it.body))

#let footer(number) = text(size: 6.5pt, fill: grey, [#@@footer #h(1fr) #number])

// Each row is a left side, lines with their indents, and a reason.
#let chain(scale, lefts, ..rows) = context {
  let sized(body) = text(size: scale * 1em, body)
  let margin = calc.max(0pt, ..lefts.map(left => measure(sized(left)).width))
  for (left, lines, reason) in rows.pos() {
    let start = margin - measure(sized(left)).width
    let formula = stack(spacing: 0.6em, ..lines.enumerate().map(((count, (indent, line))) => sized(
      if count == 0 and left != [] { pad(left: start, $ #left.body#line.body $) } else { pad(left: margin + indent, line) }
    )))
    let beside = if reason != none { (text(size: @@{small}em, fill: grey, reason),) } else { () }
    block(breakable: false, inset: (y: if scale > 1 { 1em } else { 0em }), grid(columns: (1fr,) + beside.map(_ => @@{reason}em), align: horizon, formula, ..beside))
  }
}

#let values(count, ..cells) = grid(
  columns: count, row-gutter: 0.75em, align: (left, right), inset: (x, _) => (right: if calc.even(x) { 1em } else { 2.5em }), ..cells,
)

#let slide(title, number, body) = if handout {
  heading(title) + body
} else {
  page(footer: footer(number), heading(title) + body)
}

#set page(..if handout {
  (paper: "a4", margin: (x: 30mm, y: 25mm), footer: context footer(counter(page).display()))
} else {
  (width: 160mm, height: 90mm, margin: (x: 7mm, top: 6mm, bottom: 7mm))
})

#let title = text(size: 20pt, weight: "bold", fill: ink, @@title)
#if handout { title } else { page(align(center + horizon, title + block(above: 2em, text(fill: grey, @@footer)))) }

@@body
