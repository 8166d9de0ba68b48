/** diagram-js follows only a mouse. This lets a finger move the canvas, and gives the function that stops it. */
export function panByTouch(host: HTMLElement, scroll: (delta: { dx: number; dy: number }) => void): () => void {
  const stop = new AbortController();
  let last: Touch | undefined;
  host.addEventListener("touchstart", (event) => (last = event.touches[0]), { signal: stop.signal, passive: true });
  host.addEventListener(
    "touchmove",
    (event) => {
      const [touch, second] = event.touches;
      if (!last || second) return;
      event.preventDefault();
      scroll({ dx: touch.clientX - last.clientX, dy: touch.clientY - last.clientY });
      last = touch;
    },
    { signal: stop.signal, passive: false },
  );
  return () => stop.abort();
}
