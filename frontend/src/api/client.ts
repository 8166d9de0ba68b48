import { isObject, parseJson, toJson } from "./json";
import { once, WRITE } from "./repeats";
import type { components } from "./schema";
import { IN_WORKSPACE, WORKSPACE } from "./workspace";

export type Schemas = components["schemas"];
export type Page<T> = { results: T[]; next: string | null };
export type Query = Record<string, string | number | boolean | string[] | null | undefined>;

/** A refused or failed request. `problem` is the server's RFC 9457 document; status 0 means no answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly problem: Record<string, unknown> = {},
  ) {
    super(message);
  }

  /** Messages by field name, from a 400. */
  get fields(): Record<string, string> {
    const errors = (this.problem.errors ?? []) as { field: string; message: string }[];
    return Object.fromEntries(errors.map((error) => [error.field, error.message]));
  }
}

/** The thing is closed to this person, or is no more. What was read of it earlier must not be shown or kept. */
export function isGone(error: unknown): error is ApiError {
  return error instanceof ApiError && [403, 404, 410].includes(error.status);
}

/** The address of an API path such as "/cases", for requests and for download links. */
export function apiUrl(path: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...IN_WORKSPACE, ...query })) {
    if (value === undefined || value === null || value === "") continue;
    for (const each of Array.isArray(value) ? value : [value]) search.append(name, String(each));
  }
  return `/api/v1${path}${search.size ? `?${search}` : ""}`;
}

function csrfToken(): string {
  return /(?:^|; )\w*csrf\w*=([^;]+)/.exec(document.cookie)?.[1] ?? "";
}

export function commonHeaders(workspace = WORKSPACE): Record<string, string> {
  return { "X-CSRFToken": csrfToken(), "Kirto-Workspace": workspace };
}

export const unreachable = () => new ApiError(0, "The server cannot be reached. Check your connection.");

type Options = { query?: Query; headers?: Record<string, string>; signal?: AbortSignal };

export async function send(method: string, path: string, body?: unknown, options: Options = {}): Promise<Response> {
  const json = body !== undefined && !(body instanceof FormData);
  const url = apiUrl(path, { workspace: undefined, ...options.query });
  const content = json ? toJson(body) : (body as FormData | undefined);
  const headers: Record<string, string> = {
    ...commonHeaders(String(options.query?.workspace ?? WORKSPACE)),
    ...(json && { "Content-Type": "application/json" }),
    ...options.headers,
  };
  const request = (name?: string) =>
    fetch(url, {
      method,
      signal: options.signal,
      body: content,
      headers: name ? { ...headers, [WRITE]: name } : headers,
    });
  // What can be aborted is a question, and a start has a key of its own, which also outlasts a reload.
  const unnamed = method === "GET" || options.signal || "Idempotency-Key" in headers;
  const reply = unnamed ? request() : once(`${method} ${url} ${headers["Kirto-Workspace"]}`, content, request);
  const response = await reply.catch((error: unknown) => {
    throw options.signal?.aborted ? error : unreachable();
  });
  return accepted(response);
}

/** Throws a refusal as an ApiError. */
export async function accepted(response: Response): Promise<Response> {
  if (response.ok) return response;
  if (response.status === 401) window.dispatchEvent(new Event("kirto:signed-out"));
  const problem = response.headers.get("Content-Type")?.includes("json") ? parseJson(await response.text()) : null;
  if (isObject(problem) && typeof problem.detail === "string")
    throw new ApiError(response.status, problem.detail, problem);
  throw new ApiError(response.status, `The server answered ${response.status} ${response.statusText}.`);
}

async function call<T>(method: string, path: string, body?: unknown, options?: Options): Promise<T> {
  const text = await (await send(method, path, body, options)).text();
  return (text ? parseJson(text) : null) as T;
}

/** Paths are relative to /api/v1. A body is sent as JSON with exact numbers, or as it is when FormData. */
export const api = {
  get: <T>(path: string, query?: Query, options?: Options) => call<T>("GET", path, undefined, { ...options, query }),
  post: <T>(path: string, body?: unknown, options?: Options) => call<T>("POST", path, body, options),
  put: <T>(path: string, body?: unknown, options?: Options) => call<T>("PUT", path, body, options),
  patch: <T>(path: string, body?: unknown, options?: Options) => call<T>("PATCH", path, body, options),
  delete: <T = null>(path: string, options?: Options) => call<T>("DELETE", path, undefined, options),
  text: async (path: string, query?: Query) => (await send("GET", path, undefined, { query })).text(),
};
