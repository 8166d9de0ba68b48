/**
 * What makes every write safe to repeat. Each write gets a name, under which the server keeps its outcome.
 *
 * - The same write, asked for while it is under way, shares that request.
 * - The same write, asked for after its answer was lost, goes under the same name.
 * - The second click of a double click is dropped if the first one wrote. By then the write may be over, and
 *   another button may have taken the place of its own.
 */
export const WRITE = "Kirto-Write";

type Attempt = { body: string; name: string; reply?: Promise<Response> };

/** By method and address, the last write whose outcome is not known. */
const unsettled = new Map<string, Attempt>();
let clickWrote = false;

/** "tasks" for "POST /api/v1/tasks/7/claim default". */
const collectionOf = (route: string) => route.split(/[/? ]/)[4];

function textOf(body: string | FormData | undefined): string {
  if (!(body instanceof FormData)) return body ?? "";
  const part = (value: FormDataEntryValue) =>
    typeof value === "string" ? value : [value.name, value.size, value.lastModified];
  return JSON.stringify([...body].map(([name, value]) => [name, part(value)]));
}

function settle(route: string, attempt: Attempt, reply?: Response): void {
  attempt.reply = undefined;
  if (!reply || reply.status >= 500 || reply.status === 429 || reply.headers.has("Retry-After")) return;
  if (unsettled.get(route) === attempt) unsettled.delete(route);
  if (!reply.headers.has(WRITE)) return;
  // To claim a task after releasing it is a new write, even if the answer to an earlier claim was lost.
  for (const [other, { reply: underWay }] of unsettled)
    if (!underWay && collectionOf(other) === collectionOf(route)) unsettled.delete(other);
}

/** `request` sends the write under the name that it is given. */
export async function once(
  route: string,
  content: string | FormData | undefined,
  request: (name: string) => Promise<Response>,
): Promise<Response> {
  const [body, earlier] = [textOf(content), unsettled.get(route)];
  const attempt =
    earlier?.body === body ? earlier : { body, name: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  unsettled.set(route, attempt);
  clickWrote = true;
  attempt.reply ??= request(attempt.name)
    .then(async (reply) => {
      // An answer can also be lost after its headers have come.
      await reply.clone().arrayBuffer();
      settle(route, attempt, reply);
      return reply;
    })
    .catch((error: unknown) => {
      settle(route, attempt);
      throw error;
    });
  return (await attempt.reply).clone();
}

export function dropSecondClicks(): void {
  const onClick = (event: MouseEvent) => {
    if (event.detail === 1) clickWrote = false;
    if (event.detail < 2 || !clickWrote || !(event.target as Element).closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  window.addEventListener("click", onClick, { capture: true });
}
