// Lays out the tree that blocks.py makes. A string is set as it is, and never evaluated.
#let given = json(bytes(sys.inputs.document))

#set document(title: given.title)
// Any other font is tried after these, and one that is not installed is passed over.
#let fonts = ("Libertinus Serif", "Noto Sans CJK JP", "Noto Naskh Arabic", "Noto Sans Devanagari")
#set text(size: 11pt, lang: given.language, font: fonts)
#set page(paper: given.paper, margin: 2.2cm, footer: context {
  let last = counter(page).final().first()
  if last > 1 { align(center, text(size: 9pt, dir: ltr, str(here().page()) + " / " + str(last))) }
})
#show heading: set block(above: 1.4em, below: 0.9em)

#let sides = ("": start, left: left, center: center, right: right)

// Lets a long word, such as a reference, break before it runs over its cell or the page.
#show regex("\S{28,}"): word => if word.text.match(regex("^[!-~]+$")) == none { word } else {
  word.text.clusters().chunks(7).map(piece => box(piece.join())).join()
}

#let lay(node) = {
  if type(node) == str { return node }
  if type(node) == array { return node.map(lay).join(default: []) }
  let kind = node.kind
  if kind == "paragraph" { parbreak() + lay(node.body) + parbreak() }
  else if kind == "heading" { heading(level: node.level, lay(node.body)) }
  else if kind == "strong" { strong(lay(node.body)) }
  else if kind == "em" { emph(lay(node.body)) }
  else if kind == "s" { strike(lay(node.body)) }
  else if kind == "bullet_list" { list(..node.body.map(lay)) }
  else if kind == "ordered_list" { enum(start: node.start, ..node.body.map(lay)) }
  else if kind == "blockquote" { pad(x: 1.5em, lay(node.body)) }
  else if kind == "hr" { line(length: 100%, stroke: 0.5pt) }
  else if kind == "page_break" { pagebreak(weak: true) }
  else if kind == "code_inline" { text(font: "DejaVu Sans Mono", size: 0.85em, lay(node.body)) }
  else if kind == "fence" { block(text(font: "DejaVu Sans Mono", size: 0.85em, lay(node.body))) }
  else if kind == "image" {
    box(image(node.path, alt: node.name, width: if node.width == none { auto } else { node.width * 1mm }))
  }
  else if kind == "table" {
    let (head, ..rows) = node.body
    table(
      columns: head.body.len(),
      align: head.body.map(cell => sides.at(cell.side)),
      stroke: (_, y) => (bottom: if y == 0 { 0.8pt } else { 0.3pt + gray }),
      inset: (x: 8pt, y: 6pt),
      table.header(..head.body.map(cell => strong(lay(cell.body)))),
      ..rows.map(row => row.body.map(cell => lay(cell.body))).flatten(),
    )
  } else { lay(node.body) }
}

#lay(given.blocks)
