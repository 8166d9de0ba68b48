// What a reader would call a fault of layout, on the page or in its open dialog. Gives a sentence for each.
() => {
  // Text may end in an ellipsis, if at least this many pixels of it show.
  const ENOUGH = 72;
  // A longer word is a key or an address, which may break anywhere.
  const WORD = /(?<!\S)[\p{L}\p{N}]{2,16}(?=[.,:]?(\s|$))/gu;
  // A diagram is panned, and its author places its labels.
  const UNCHECKED = ".djs-container, option, textarea, script, style, a[href='#main']";
  // A list must fit a phone and a wide window. Between the two it may scroll, as a decision table always may.
  const LIST = innerWidth < 768 || innerWidth > 1200 ? ".mantine-Table-table" : ":root";
  const SCROLLS_SIDEWAYS = `table:not(${LIST}), nav, pre, [role=tablist], .cm-editor`;

  const root = [...document.querySelectorAll("[aria-modal=true]")].at(-1) ?? document.body;
  const faults = new Set();
  const quoted = (node) => `“${node.data.trim().slice(0, 40)}”`;
  const width = (box) => box.right - box.left;
  const height = (box) => box.bottom - box.top;
  const common = (a, b) => ({
    left: Math.max(a.left, b.left),
    right: Math.min(a.right, b.right),
    top: Math.max(a.top, b.top),
    bottom: Math.min(a.bottom, b.bottom),
  });

  function linesOf(node, start = 0, end = node.length) {
    const range = new Range();
    range.setStart(node, start);
    range.setEnd(node, end);
    return [...range.getClientRects()].filter((box) => box.width > 1);
  }

  /** The elements around a node that hide what does not fit them, from the inside out. */
  function framesOf(node) {
    const frames = [];
    for (let element = node.parentElement; element; element = element.parentElement) {
      const style = getComputedStyle(element);
      if (style.overflowX !== "visible" && style.display !== "inline")
        frames.push({
          element,
          style,
          box: element.getBoundingClientRect(),
          scrolls: /auto|scroll/.test(style.overflow),
        });
      if (style.position === "fixed") break;
    }
    const box = { left: 0, right: innerWidth, top: 0, bottom: innerHeight };
    return [...frames, { element: document.documentElement, box, scrolls: true }];
  }

  /** Notes how one line of text is cut. Gives what of it shows in its scrolling pane, and what on the screen. */
  function place(node, line, frames) {
    const pane = frames.find((frame) => frame.scrolls);
    let box = line;
    for (const { style, box: frame } of frames.slice(0, frames.indexOf(pane))) {
      const shown = common(box, frame);
      const clamps = style.webkitLineClamp !== "none";
      if (height(shown) < height(box) * 0.7) {
        if (!clamps) faults.add(`${quoted(node)} is cut off at the top or bottom`);
        return null;
      }
      const shortens = (clamps || style.textOverflow === "ellipsis") && width(frame) >= ENOUGH;
      if (width(shown) < width(box) - 1.5 && !shortens) faults.add(`${quoted(node)} is cut off at the side`);
      if (width(shown) <= 0) return null;
      box = shown;
    }
    const sideways = node.parentElement.closest(SCROLLS_SIDEWAYS) && !pane.element.matches("main, html");
    const seen = frames.reduce((left, frame) => common(left, frame.box), box);
    if (width(seen) < width(box) - 1.5 && !sideways) faults.add(`${quoted(node)} runs off the side`);
    return { node, pane: pane.element, box, seen };
  }

  /** Whether one text is on something opaque that floats over the other, such as a menu or a sticky heading. */
  function floatsOver(node, other) {
    for (let element = node.parentElement; !element.contains(other); element = element.parentElement) {
      const { position, backgroundColor } = getComputedStyle(element);
      if (/absolute|fixed|sticky/.test(position) && backgroundColor.startsWith("rgb(")) return true;
    }
    return false;
  }

  const placed = [];
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const node = walker.currentNode;
    if (!node.data.trim() || node.parentElement.closest(UNCHECKED)) continue;
    if (!node.parentElement.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    const frames = framesOf(node);
    // This is how text for screen readers is hidden.
    if (frames.some(({ box }) => width(box) <= 1 && height(box) <= 1)) continue;
    const lines = linesOf(node);
    placed.push(...lines.map((line) => place(node, line, frames)).filter(Boolean));
    for (const { 0: word, index } of lines.length > 1 ? node.data.matchAll(WORD) : []) {
      const parts = linesOf(node, index, index + word.length);
      if (parts.some((part) => part.top !== parts[0].top)) faults.add(`“${word}” breaks in the middle`);
    }
  }

  for (const [index, a] of placed.entries())
    for (const b of placed.slice(index + 1)) {
      const both = a.pane === b.pane ? common(a.box, b.box) : common(a.seen, b.seen);
      if (a.node === b.node || width(both) <= 2 || height(both) <= Math.min(height(a.box), height(b.box)) / 3) continue;
      if (!floatsOver(a.node, b.node) && !floatsOver(b.node, a.node))
        faults.add(`${quoted(a.node)} overlaps ${quoted(b.node)}`);
    }

  for (const diagram of root.querySelectorAll(".djs-container")) {
    const shown = [...diagram.querySelectorAll(".djs-shape")].map((shape) =>
      common(shape.getBoundingClientRect(), diagram.getBoundingClientRect()),
    );
    if (diagram.checkVisibility() && !shown.some((box) => width(box) > 2 && height(box) > 2))
      faults.add("a diagram shows nothing");
  }
  return [...faults];
};
