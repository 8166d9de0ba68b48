/** A page is in one workspace, which its address names. To change to another is to load a page. */
export const DEFAULT_WORKSPACE = "default";

const prefix = typeof location === "undefined" ? null : /^\/w\/([a-z][a-z0-9_-]*)(?=\/|$)/.exec(location.pathname);

export const WORKSPACE = prefix?.[1] ?? DEFAULT_WORKSPACE;
export const BASE_PATH = prefix?.[0] ?? "/";

/** The address of a page such as "/inbox" in a workspace. */
export function pageUrl(path: string, workspace = WORKSPACE): string {
  return workspace === DEFAULT_WORKSPACE ? path : `/w/${workspace}${path}`;
}

/** Names the workspace where no header can: in a download link or a websocket's address. */
export const IN_WORKSPACE = WORKSPACE === DEFAULT_WORKSPACE ? {} : { workspace: WORKSPACE };

/** The page is for someone with no account. It asks for no session, and keeps nothing beyond its tab. */
export const IS_PUBLIC =
  typeof location !== "undefined" && location.pathname.slice(prefix?.[0].length).startsWith("/public/");
