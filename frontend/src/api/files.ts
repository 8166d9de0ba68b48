/** File values, and the bytes that they describe. */
import { accepted, apiUrl, commonHeaders, type Schemas, send, unreachable } from "./client";
import { isObject, parseJson } from "./json";

export type FileValue = Schemas["FileValue"];

export function isFile(value: unknown): value is FileValue & Record<string, unknown> {
  if (!isObject(value)) return false;
  const { name, type, size, sha256 } = value;
  const described = typeof name === "string" && typeof type === "string" && Number.isSafeInteger(size);
  return described && typeof sha256 === "string" && /^[0-9a-f]{64}$/.test(sha256);
}

function walk(value: unknown): FileValue[] {
  if (isFile(value)) return [value];
  return (Array.isArray(value) ? value : isObject(value) ? Object.values(value) : []).flatMap(walk);
}

/** Every file in a value, once for each content. */
export function filesIn(value: unknown): FileValue[] {
  return [...new Map(walk(value).map((file) => [file.sha256, file])).values()];
}

/** By hash, what this page has uploaded. No case may hold it yet. */
const uploaded = new Map<string, Blob>();

export const wasUploadedHere = (file: FileValue) => uploaded.has(file.sha256);

/** Where an outsider's page sends its files and reads those that its form shows, in place of the API. */
export type FileDoor = { url: string; headers: Record<string, string>; limit: number };

/** The bytes as the case holds them or, with no case, as this page uploaded them. */
export async function contentOf(file: FileValue, caseId?: string, signal?: AbortSignal): Promise<Blob> {
  if (!caseId) return uploaded.get(file.sha256)!;
  return (await send("GET", `/cases/${caseId}/files/${file.sha256}`, undefined, { signal })).blob();
}

export async function contentThrough({ url, headers }: FileDoor, file: FileValue, signal?: AbortSignal): Promise<Blob> {
  return (await accepted(await fetch(`${url}/${file.sha256}`, { headers, signal }))).blob();
}

type Sending = { door?: FileDoor; accept?: string; signal: AbortSignal; onProgress: (share: number) => void };

/** It goes by XMLHttpRequest, since fetch does not tell how much has been sent. */
export async function upload(file: File, { door, accept, signal, onProgress }: Sending): Promise<FileValue> {
  const [request, body] = [new XMLHttpRequest(), new FormData()];
  body.set("file", file);
  const through = door && `${door.url}?${new URLSearchParams(accept ? { accept } : {})}`;
  request.open("POST", through ?? apiUrl("/files", { workspace: undefined, accept }));
  for (const [name, value] of Object.entries(door?.headers ?? commonHeaders())) request.setRequestHeader(name, value);
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  signal.throwIfAborted();
  signal.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });
  if (!request.status) throw unreachable();
  const { status, statusText, responseText } = request;
  const headers = { "Content-Type": request.getResponseHeader("Content-Type") ?? "" };
  await accepted(new Response(responseText, { status, statusText, headers }));
  const value = parseJson<FileValue>(responseText);
  uploaded.set(value.sha256, file);
  return value;
}

/** An answer's own fields. Its citations are shown apart, with Kirto's verdicts. */
export const withoutCitations = (reply: unknown) =>
  isObject(reply) ? Object.fromEntries(Object.entries(reply).filter(([name]) => name !== "_citations")) : reply;
