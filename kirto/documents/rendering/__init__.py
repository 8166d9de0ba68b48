"""A template and its data as a PDF, for `document:render`.

`templates` fills in the Markdown, `blocks` parses that, and `page.typ` lays the blocks out. Typst runs only
that one program and gets all else as data, so no template or value can read a file or reach the network.
"""
